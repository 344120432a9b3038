//! What a run delivers other than by a commit to its own repository.

mod buckets;
mod destination;
mod find;
mod hints;
mod images;
mod issues;

mod scans;

pub use destination::Destination;
pub use find::{Publication, find};
