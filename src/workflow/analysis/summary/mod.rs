//! What the rest of freshdog needs to know about a workflow.

mod build;
mod types;

pub use build::build;
pub use types::{Effect, Grant, Operation, Summary};
