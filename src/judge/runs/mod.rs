//! Do the scheduled runs happen, and what do they do?

pub mod age;
pub mod attribution;
pub mod authorship;
pub mod diagnosis;
mod last_success;
pub mod list;
pub mod outcome;
mod rule;

pub use rule::judge;
