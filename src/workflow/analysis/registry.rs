//! Whether a job logs in to GitHub's container registry, and whether its image goes there.

use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::{Truth, Value};

fn is_ghcr(value: &Value) -> bool {
    value.options().iter().any(|text| text.contains("ghcr.io"))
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

/// Whether the step's image goes to `ghcr.io`, given a login there. That may be only for pulling.
pub fn is_target(job: &JobRun, push: &StepRun) -> Truth {
    let Some(tags) = push.input("tags") else { return Truth::Yes };
    // Computed tags come from the `images` of `docker/metadata-action`, or from another login.
    let is_source = |run: &&StepRun| {
        let id = run.step.id.as_ref().map(|id| format!("steps.{}.", id.value));
        let written = push.step.with.iter().find(|(key, _)| key.value == "tags");
        id.zip(written).is_some_and(|(id, (_, text))| text.value.contains(&id))
    };
    let sources = || job.steps.iter().filter(is_source);
    let names = || sources().filter_map(|run| run.input("images")).chain([tags]);
    let is_other = |name: &Value| !name.pattern().starts_with('*') || name.origins.has_secret();
    if names().any(is_ghcr) {
        Truth::Yes
    } else if names().any(is_other) || sources().any(logs_in_elsewhere) {
        Truth::No
    } else if job.steps.iter().any(logs_in_elsewhere) {
        Truth::Maybe
    } else {
        Truth::Yes
    }
}

fn logs_in_elsewhere(step: &StepRun) -> bool {
    let by_command = |call: &Call| call.word(1) == "login" && !call.words.iter().any(is_ghcr);
    let by_action = step.step.action_name().is_some_and(|action| action.contains("login"));
    (by_action && logs_in(step, None).is_none()) || step.calls().iter().any(by_command)
}
