//! `freshdog prove`: runs a job's command, and looks for proof that the work was done.

mod baseline;
mod child;
mod run;

pub use run::{Options, run};
