//! When an output would have been stale.
