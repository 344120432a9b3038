//! Does the job have the secrets and permissions that it needs?

pub mod logs;
mod past_runs;
pub mod permissions;
pub mod secrets;
