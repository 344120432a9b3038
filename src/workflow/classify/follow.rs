//! Follows a run, and answers its questions from the vocabulary.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::step_role::{self, Role};
use super::vocabulary::has_word;
use super::watchdog;
use crate::workflow::interpret::run::{Classifier, Scenario, StepRun, Trace, follow_run};
use crate::workflow::interpret::shell::Call;
use crate::workflow::syntax::{File, Files, Step};

pub fn follow<'a>(file: &'a File, scenario: &Scenario) -> Trace<'a> {
    follow_run(file, scenario, &ByVocabulary, None)
}

/// A healthy scheduled run. It reads the script files that `follow` then goes into.
pub fn follow_first<'a>(file: &'a File, healthy: &Scenario, files: &dyn Files) -> Trace<'a> {
    let trace = follow_run(file, healthy, &ByVocabulary, Some(files));
    if !trace.cut_short || !file.scripts.give_up() {
        return trace;
    }
    let mut trace = follow(file, healthy);
    let path = file.sources().next().map_or("", |source| &source.path);
    trace.not_followed.push(format!("the script files of {path} are too large to follow"));
    trace
}

struct ByVocabulary;

impl Classifier for ByVocabulary {
    fn is_freshdog(&self, step: &Step) -> bool {
        watchdog::is_action(step)
    }

    fn can_fail(&self, step: &Step) -> bool {
        static FAILURES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
            AhoCorasick::new(["setFailed", "throw ", "exit 1", "exit(1)", "Write-Error", "raise "])
                .ok()
        });
        let fails = |text: &str| FAILURES.as_ref().is_some_and(|all| all.is_match(text));
        step.can_fail.get(|| step.texts().any(|text| fails(&text.value)))
    }

    fn is_login(&self, run: &StepRun) -> bool {
        let logs_in = |action: String| has_word(&action, &["token login auth credentials"]);
        step_role::by_content(run) == Role::Setup && run.step.action_name().is_some_and(logs_in)
    }

    fn is_work(&self, call: &Call) -> bool {
        step_role::by_program(call) >= Role::Work
    }
}
