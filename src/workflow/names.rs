//! Job and step names as a run shows them.

use super::run::{JobRun, StepRun};
use super::syntax::{Step, Text};
use super::value::{ANY, fits};
use super::{ShownName, StepRef};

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

/// A long name is shown as its start and three dots.
fn is_cut(form: &str, shown: &str) -> bool {
    let fixed = form.split(ANY).next().unwrap_or_default();
    shown.strip_suffix("...").is_some_and(|start| {
        start.len() > 60
            && (fixed.starts_with(start) || (fixed != form && start.starts_with(fixed)))
    })
}

/// The text with `*` for each expression.
pub fn pattern(text: &Text) -> String {
    let mut pattern = text.value.clone();
    for (range, _) in text.template().holes.iter().rev() {
        pattern.replace_range(range.clone(), "*");
    }
    pattern.trim().to_owned()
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
