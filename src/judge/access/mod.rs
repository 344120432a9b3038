//! Does the job have the secrets and permissions that it needs?

mod past_runs;
pub mod permissions;
pub mod secrets;
