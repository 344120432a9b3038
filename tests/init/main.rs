//! `freshdog init`, on real repositories with made-up histories.

#[path = "../support/mod.rs"]
mod support;

mod authorship;
mod files;
mod outputs;
mod rig;
mod tolerance;
mod update;
mod workflow;
