//! Job and step names as a run shows them.

use std::fmt;

use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::value::{ANY, fits};
use crate::workflow::syntax::Step;

pub use crate::workflow::syntax::pattern;

/// A job or step name as a run shows it. `*` stands for a part that only the run knows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShownName(pub String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StepRef {
    pub job: ShownName,
    /// For a step inside a composite action, the step that calls the action.
    pub step: ShownName,
}

impl ShownName {
    /// Whether a job or step that a run shows as `shown` is this one.
    pub fn matches(&self, shown: &str) -> bool {
        let shown = shown.trim();
        let parts: Vec<String> =
            self.0.split(" / ").map(|part| part.trim().replace('*', &ANY.to_string())).collect();
        // A matrix adds its values to the job that has it, and a called workflow adds its jobs.
        let with_matrix_at = |place: usize| {
            let named = parts.iter().enumerate().map(|(index, part)| match index == place {
                true => format!("{part} ({ANY})"),
                false => part.clone(),
            });
            named.collect::<Vec<String>>().join(" / ")
        };
        let everywhere = parts.iter().map(|part| format!("{part} ({ANY})"));
        let everywhere = everywhere.collect::<Vec<String>>().join(" / ");
        let mut forms = (0..=parts.len()).map(with_matrix_at).chain([everywhere]);
        forms.any(|form| {
            fits(&form, shown) || fits(&format!("{form} / {ANY}"), shown) || is_cut(&form, shown)
        })
        // A call that was skipped shows under the caller's name alone.
        || (parts.len() > 1 && parts.first().is_some_and(|caller| fits(caller, shown)))
    }
}

/// GitHub shortens a long name to its start and three dots.
fn is_cut(form: &str, shown: &str) -> bool {
    let fixed = form.split(ANY).next().unwrap_or_default();
    shown.strip_suffix("...").is_some_and(|start| {
        start.len() > 60
            && (fixed.starts_with(start) || (fixed != form && start.starts_with(fixed)))
    })
}

pub fn of_step(step: &Step) -> ShownName {
    if let Some(name) = &step.name {
        return ShownName(pattern(name));
    }
    let what = pattern(step.spot(0).text);
    ShownName(format!("Run {}", what.lines().next().unwrap_or_default().trim()))
}

pub fn step_ref(job: &JobRun, step: &StepRun) -> StepRef {
    StepRef { job: ShownName(job.shown.clone()), step: of_step(step.outer) }
}

/// A name as its lower-case words: `SLACK_WEBHOOK_URL` is `slack`, `webhook` and `url`.
pub fn words(name: &str) -> Vec<String> {
    let parts = name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    parts.map(str::to_lowercase).collect()
}

/// What the workflow's author called some work.
#[derive(Debug, Clone)]
pub enum WorkName {
    Command(String),
    Step(String),
    Job(String),
}

impl fmt::Display for WorkName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            WorkName::Command(name) => write!(f, "`{name}`"),
            WorkName::Step(name) => write!(f, "step `{name}`"),
            WorkName::Job(name) => write!(f, "job `{name}`"),
        }
    }
}
