//! Starts an agent by its profile and gets one reply.
