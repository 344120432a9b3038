//! The rules that need only the workflow files. `rules` has one file for each.

mod finding;
pub mod ignores;
mod input;
pub mod repair;
mod repeats;
mod rules;
mod run;
mod skipped_work;

pub use finding::Finding;
pub use repeats::join_repeats;
pub use rules::missing_scope;
pub use run::{finish, healthy, run, start};
