//! `freshdog init`, on real repositories with made-up histories.

mod authorship;
mod files;
mod outputs;
pub mod rig;
mod tolerance;
mod update;
mod workflow;
