//! Stage 1: a workflow as it is written, with its expressions and its shell scripts.

mod error;
pub mod expression;
mod file;
mod load;
mod memo;
pub mod shell;
mod text;
pub mod yaml;

pub use error::{Invalid, LoadError};
pub use file::{Action, File, Job, Pairs, Step};
pub use load::{Files, load};
pub use memo::Memo;
pub use text::{Spot, Text, pattern};
