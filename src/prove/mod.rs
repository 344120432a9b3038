//! Runs a job's command and its verifier, and gathers the proof that the work was done.

pub mod child;
mod witness;

pub use witness::{Start, Witness};
