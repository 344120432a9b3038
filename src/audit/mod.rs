//! The rules that need only the workflow files. `rules` has one file for each.

mod finding;
mod input;
mod rules;
mod run;
mod skipped_work;

pub use finding::Finding;
pub use rules::missing_scope;
pub use run::run;
