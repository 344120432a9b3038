//! `freshdog fleet`: checks many repositories with no clones, and merges the reports of shards.

mod merge;
mod report;
mod repository;
mod run;
mod scope;
mod sweep;

pub use run::{Options, run};
