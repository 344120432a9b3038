//! Stage 2: follows a run without running it. A condition is true, false or unknown.

pub mod paths;
pub mod run;
pub mod shell;
pub mod value;
