//! Experiments that show each theorem at work.
