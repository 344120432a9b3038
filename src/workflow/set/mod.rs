//! The workflows of one repository, and how they start each other.

mod deployments;
mod waits;
mod workflow_set;

pub use waits::BrokenWait;
pub use workflow_set::{PathState, WorkflowSet};
