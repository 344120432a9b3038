//! Follows a shell script without running it: which commands it may reach, and how it may end.

mod builtin;
mod call;
mod conditions;
mod expand;
mod flow;
mod outcome;
mod script_file;
mod start;
mod state;
mod trap;

pub use call::{Call, Handling};
pub use flow::follow_script;
pub use outcome::Outcome;
pub use start::Start;
