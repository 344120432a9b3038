//! What a script is given when it starts.

use std::rc::Rc;

use crate::workflow::interpret::value::{Value, Values};
use crate::workflow::syntax::{Files, ScriptFiles};

#[derive(Clone)]
pub struct Start<'a> {
    pub env: Rc<Values>,
    /// Gives a variable that `env` lacks, if anything is known of it.
    pub ambient: &'a dyn Fn(&str) -> Option<Value>,
    /// The value of each `${{ }}`.
    pub holes: &'a [Value],
    pub scripts: &'a ScriptFiles,
    /// Where to read a script file that has not been read yet.
    pub files: Option<&'a dyn Files>,
    pub errexit: bool,
    pub pipefail: bool,
    pub directory: Rc<str>,
    /// Simulate a failure of the command at this offset, and follow only the paths through it.
    pub failing: Option<usize>,
    /// The same for a command that succeeds, to compare with. Only the paths through it are kept.
    pub passing: Option<usize>,
}
