//! The workflows of one repository, and how they start each other.

mod deployments;
mod main_steps;
mod waits;
mod workflow_set;

pub use deployments::deploys_on;
pub use main_steps::MainSteps;
pub use waits::BrokenWait;
pub use workflow_set::{PathState, WorkflowSet};
