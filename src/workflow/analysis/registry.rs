//! Whether a job logs in to GitHub's container registry, and whether its image goes there.

use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Value;

fn is_ghcr(value: &Value) -> bool {
    value.text.contains("ghcr.io")
}

/// Whether a login to `ghcr.io` uses the default token. `None` if this is no such login.
pub fn logs_in(step: &StepRun, call: Option<&Call>) -> Option<bool> {
    match call {
        Some(call) if call.word(1) == "login" && call.words.iter().any(is_ghcr) => {
            Some(step.received.is_default_token())
        }
        None if step.input("registry").is_some_and(is_ghcr) => {
            step.input("password").map(|password| password.origins.is_default_token())
        }
        _ => None,
    }
}

/// Whether an image with these tags goes to `ghcr.io`. A job may log in there only to pull.
pub fn is_target(job: &JobRun, tags: Option<&Value>) -> bool {
    // Computed tags most often come from the `images` of `docker/metadata-action`.
    let images = job.steps.iter().filter_map(|step| step.input("images"));
    let is_telling = |names: &&Value| {
        is_ghcr(names)
            || !names.pattern().starts_with('*')
            || names.origins.credentials().next().is_some()
    };
    let logs_in_elsewhere = |step: &StepRun| {
        let by_command = |call: &Call| call.word(1) == "login" && !call.words.iter().any(is_ghcr);
        let by_action = step.step.action_name().is_some_and(|action| action.contains("login"));
        (by_action && logs_in(step, None).is_none()) || step.calls().iter().any(by_command)
    };
    match tags.into_iter().chain(images).find(is_telling) {
        Some(names) => is_ghcr(names),
        None => !job.steps.iter().any(logs_in_elsewhere),
    }
}
