//! Turns facts and the time into checks and causes. It reads nothing itself, not even the clock.

mod access;
pub mod audit_findings;
mod causes;
mod context;
pub mod inferred;
mod input;
mod job;
mod output_state;
pub mod outputs;
pub mod proof;
mod report;
mod runs;
pub mod timeline;
pub mod waivers;
mod watchdog;
mod workflow_state;

pub use input::{CheckInput, Running};
pub use report::{report, tasks};
pub use watchdog::token_expiry;

#[cfg(test)]
mod tests;
