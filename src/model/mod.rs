//! The types that every other part shares. Nothing here reads or writes.

mod access;
mod check;
pub mod explain;
mod fact;
mod outline;
mod part;
mod report;
mod rule;
mod run;
mod timeline;

pub use access::{CredentialKind, Level};
pub use check::{Check, Status, Via};
pub use fact::{Fact, Unknown};
pub use outline::Block;
pub use part::Part;
pub use report::{JobReport, LoggedSize, Report, Stop, Verdict, worst_of};
pub use rule::Rule;
pub use run::{Conclusion, Event, Progress, Run, RunJob, RunList, RunStep};
pub use timeline::{Episode, Lane, NO_OUTPUTS, Replay, RunLane, Timeline};
