//! Stage 3: says what each step and command is for, such as setup, main work or a notice.

pub mod files_written;
mod follow;
pub mod git;
pub mod known_actions;
pub mod main_work;
pub mod names;
pub mod step_role;
pub mod vocabulary;
pub mod watchdog;
pub mod work;

pub use follow::{follow, follow_first};
