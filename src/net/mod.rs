//! HTTP for the GitHub client, `url` outputs and the heartbeat: one budget and one retry policy.

mod budget;
mod fault;
mod reply;
mod retry;
mod web;

pub use budget::Budget;
pub use fault::Fault;
pub use reply::{REDIRECT_LIMIT, Reply, Sink};
pub use retry::{Repeat, Retries, rate_limit_wait, until_reset};
pub use web::{Web, is_loopback};
