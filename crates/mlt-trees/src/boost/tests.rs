//! Tests of boosting.
