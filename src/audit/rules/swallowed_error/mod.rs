//! The work or its delivery can fail while the step stays green.

mod hidden;
mod job_work;
mod tolerance;
mod unchecked_request;
mod warning;

pub use hidden::check;
