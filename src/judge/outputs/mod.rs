//! Is each output fresh, and does it hold what it should?

pub mod age;
pub mod content;
pub mod missing;
pub mod replay;
mod rule;

pub use rule::judge;
