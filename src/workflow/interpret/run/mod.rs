//! Follows the jobs and steps of one run, in a given scenario.
//!
//! To learn what one cause does, follow two scenarios that differ only in that cause.

mod classifier;
mod contexts;
mod evaluate;
mod follow;
mod gates;
mod jobs;
mod matrix;
mod runner;
mod scenario;
mod scripts;
mod steps;
mod trace;

pub use classifier::Classifier;
pub use follow::follow_run;
pub use scenario::{Event, Scenario};
pub use trace::{Environment, Gate, JobRun, Mention, StepRun, Test, Trace};
