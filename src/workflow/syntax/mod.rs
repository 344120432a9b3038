//! Stage 1: a workflow as it is written, with its expressions and its shell scripts.

mod edit;
mod error;
pub mod expression;
mod file;
mod load;
mod memo;
mod script_files;
pub mod shell;
mod text;
pub mod yaml;

pub use edit::Edit;
pub use error::{Invalid, LoadError};
pub use file::{Action, File, Job, Pairs, Step};
pub use load::load;
pub use memo::Memo;
pub use script_files::{Files, ScriptFile, ScriptFiles};
pub use text::{Source, Spot, Text, pattern};
