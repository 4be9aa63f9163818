//! Reply text in, calls and problems out.
