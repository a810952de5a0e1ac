//! Learning from a stream and from rewards, with bounds on regret and on values.
