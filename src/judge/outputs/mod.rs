//! Is each output fresh, and does it hold what it should?

pub mod age;
pub mod content;
pub mod follows;
pub mod missing;
pub mod quiet;
pub mod replay;
mod rule;
pub mod shrink;

pub use rule::judge;
