//! The few questions about meaning whose answers change how a run is followed.

use super::trace::StepRun;
use crate::workflow::interpret::shell::Call;
use crate::workflow::syntax::Step;

/// `classify` implements this, because the answers come from its vocabulary.
pub trait Classifier {
    /// The step uses freshdog's own Action, whose inner steps are not followed.
    fn is_freshdog(&self, step: &Step) -> bool;

    /// The step's text has a way to fail on purpose. Asked only if its code is not followed.
    fn can_fail(&self, step: &Step) -> bool;

    /// The step uses an action that logs in or makes a token.
    fn is_login(&self, run: &StepRun) -> bool;

    /// The command does work, so it is worth asking what happens when it fails.
    fn is_work(&self, call: &Call) -> bool;
}
