//! What was learned by following a script.

use std::rc::Rc;

use super::call::Call;
use crate::workflow::interpret::value::{Origins, Truth, Values};

#[derive(Debug, Default)]
pub struct Outcome {
    pub calls: Vec<Call>,
    pub tests: Vec<ScriptTest>,
    /// Where the script may end in failure by its own logic.
    pub failures: Vec<usize>,
    pub early_exits: Vec<usize>,
    /// The first offset of each script file that was followed.
    pub files: Vec<usize>,
    pub can_succeed: bool,
    /// By lower-case name.
    pub outputs: Rc<Values>,
    pub exports: Rc<Values>,
    /// Something else may have written outputs.
    pub opaque: bool,
    /// The script ends in success despite the simulated failure.
    pub hides_failure: bool,
}

#[derive(Debug)]
pub struct ScriptTest {
    pub offset: usize,
    pub origins: Origins,
    pub truth: Truth,
}
