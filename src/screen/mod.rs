//! What a screen says of the program behind it.
