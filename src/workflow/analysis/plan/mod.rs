//! What each job and step of a scheduled run is for, to compare a real run with.

mod build;
mod headers;
mod named_files;
mod types;

pub use build::build;
pub use headers::{CredentialName, Header, Section};
pub use types::{Condition, Duty, Opens, Plan, PlannedJob, PlannedStep};
