//! Reads workflow YAML, and finds out what a scheduled run does and needs.
//!
//! There are four stages: `syntax`, `interpret`, `classify` and `analysis`. Each imports only from
//! the stages before it. Start at `read`, which takes one file through all four.

pub mod analysis;
pub mod classify;
pub mod interpret;
mod read;
mod set;
pub mod syntax;

pub use analysis::checkouts::Branch;
pub use analysis::credentials::Credential;
pub use analysis::deliveries::Delivery;
pub use analysis::missing_secret::Skip;
pub use analysis::plan;
pub use analysis::summary::{Effect, Grant, Operation};
pub use classify::names;
pub use classify::names::{ShownName, StepRef, WorkName};
pub use interpret::run::Environment;
pub use interpret::value;
pub use read::Workflow;
pub use set::{BrokenWait, MainSteps, PathState, WorkflowSet, deploys_on};
pub use syntax::yaml::MAX_BYTES;
pub use syntax::{Files, Invalid};
