//! `freshdog init`, on real repositories with made-up histories.

mod authorship;
mod files;
mod normal;
mod outputs;
mod publications;
pub mod rig;
mod tolerance;
mod update;
mod workflow;
