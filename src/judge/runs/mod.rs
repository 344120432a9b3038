//! Do the scheduled runs happen, and what do they do?

pub mod age;
pub mod attribution;
pub mod authorship;
pub mod diagnosis;
mod ending;
mod failed;
mod lapse;
mod last_success;
pub mod list;
pub mod outcome;
mod rule;
mod skipped;
mod standing;
pub mod steps;
pub mod suspects;
mod work;
pub mod work_rule;

pub use rule::judge;
