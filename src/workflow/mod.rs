//! Workflow YAML to a model of what a `schedule` event reaches and needs.

mod summary;

pub use summary::*;
