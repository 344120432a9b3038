//! Follows a run, and answers its questions from the word lists.

use super::step_role::{self, Role};
use super::vocabulary::{LOGIN_WORDS, has_word};
use super::watchdog;
use crate::workflow::interpret::run::{Classifier, Scenario, StepRun, Trace, follow_run};
use crate::workflow::interpret::shell::Call;
use crate::workflow::syntax::{File, Step};

pub fn follow<'a>(file: &'a File, scenario: &Scenario) -> Trace<'a> {
    follow_run(file, scenario, &ByVocabulary)
}

struct ByVocabulary;

impl Classifier for ByVocabulary {
    fn is_freshdog(&self, step: &Step) -> bool {
        watchdog::is_action(step)
    }

    fn can_fail(&self, step: &Step) -> bool {
        step_role::hints(step).can_fail
    }

    fn is_login(&self, run: &StepRun) -> bool {
        step_role::of_step(run) == Role::Setup
            && run.step.action_name().is_some_and(|action| has_word(&action, &[LOGIN_WORDS]))
    }

    fn is_work(&self, call: &Call) -> bool {
        step_role::of_call(call) >= Role::Work
    }
}
