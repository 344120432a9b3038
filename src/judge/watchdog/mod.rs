//! Is the watchdog itself in order?

pub mod coverage;
pub mod gap;
pub mod token_expiry;
