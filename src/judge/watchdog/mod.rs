//! Is the watchdog itself in order?

pub mod coverage;
pub mod gap;
pub mod presence;
pub mod token_expiry;
