//! Many repositories through the one judge, with no clones; and the reports of shards as one.

mod guesswork;
mod member;
mod merge;
mod report;
mod scope;
mod sweep;

pub use member::{Connections, Inquiry};
pub use merge::merge;
pub use report::FleetReport;
pub use scope::{Scope, Shard, Target};
pub use sweep::{sweep, unswept};
