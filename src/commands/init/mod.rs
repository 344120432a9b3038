//! `freshdog init`.

mod files;
mod options;
mod run;
mod summary;

pub(super) use files::write as write_file;
pub use options::Options;
pub use run::{infer, run};
