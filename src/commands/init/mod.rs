//! `freshdog init`.

mod files;
mod options;
mod run;
mod summary;

pub use options::Options;
pub use run::{infer, run};
