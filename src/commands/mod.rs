//! One module a command. Each has its `Options`, and a `run` that joins evidence, judge and alerts.

mod alerts;
pub mod audit;
pub mod check;
mod connect;
mod console;
mod environment;
mod examine;
pub mod explain;
mod failure;
pub mod fleet;
pub mod init;
mod invocation;
mod outcome;
pub mod prove;
pub mod replay;

pub use failure::Failure;
pub use invocation::{Invocation, Shared};
pub use outcome::Outcome;
