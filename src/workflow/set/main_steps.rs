//! The steps by which a run of any event shows that it did its work.

use crate::model::{Conclusion, RunJob};
use crate::workflow::classify::names::{self, ShownName};
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::{self, work};
use crate::workflow::interpret::run::{Event, Scenario};
use crate::workflow::syntax::expression::{Comparison, Expr, Func};
use crate::workflow::syntax::{Files, load};

/// Each is a job and its step. A job that calls another workflow has no step here.
#[derive(Debug, Default)]
pub struct MainSteps(Vec<(ShownName, Option<ShownName>)>);

struct Alone;

impl Files for Alone {
    fn read(&self, _: &str) -> Option<Vec<u8>> {
        None
    }
}

/// A test such as `vars.DEBUG == 'true'`. A test that a variable exists guards the work itself.
fn is_switch(condition: &Expr) -> bool {
    let reads = |expr: &Expr, root: &str| expr.dotted().is_some_and(|name| name.contains(root));
    match condition {
        Expr::Compare(Comparison::Equal, setting, value) => {
            matches!(
                value.literal().map(str::to_lowercase).as_deref(),
                Some("true" | "1" | "yes" | "on")
            ) && (reads(setting, "vars.") || reads(setting, "inputs."))
        }
        Expr::And(all) => {
            all.iter().all(|it| is_switch(it) || matches!(it, Expr::Call(Func::Always, _)))
        }
        other => reads(other, "inputs."),
    }
}

impl MainSteps {
    /// The steps that deliver, if any always do, else the work of the jobs that nothing waits for.
    pub fn of(path: &str, bytes: &[u8]) -> MainSteps {
        let Ok(file) = load(path, bytes, &Alone) else { return MainSteps::default() };
        let trace = classify::follow(&file, &Scenario { event: Event::Any, ..Scenario::default() });
        let mut items = work::main(&work::items(&trace));
        items.retain(|item| item.step.is_none_or(|step| !step.gate.on_failure));
        // An upload that a setting switches on may be an extra, such as a log.
        let is_switched = |item: &work::WorkItem| {
            let condition = item.step.and_then(|run| run.outer.condition.as_ref());
            condition.is_some_and(
                |it| matches!(it.condition().holes.as_slice(), [(_, only)] if is_switch(only)),
            )
        };
        // A commit or a pull request is rightly skipped when there is nothing new.
        let deploys = |item: &work::WorkItem| {
            use classify::known_actions::WriteKind::{Deploy, Package, PagesBranch, Release};
            item.role == Role::Publish
                && (matches!(item.kind(), Some(Deploy | PagesBranch | Package | Release))
                    || (item.call.is_some_and(step_role::is_upload) && !is_switched(item)))
        };
        // A preflight only decides whether the rest runs.
        let conditions = items.iter().flat_map(|item| {
            let of_step = item.step.filter(|_| item.role != Role::Publish);
            [item.job.job.condition.as_ref(), of_step.and_then(|run| run.outer.condition.as_ref())]
        });
        let conditions: Vec<&str> = conditions.flatten().map(|text| text.value.as_str()).collect();
        let is_read = |name: String| conditions.iter().any(|text| text.contains(&name));
        let is_preflight = |item: &work::WorkItem| {
            let id = item.step.and_then(|run| run.outer.id.as_ref());
            is_read(format!("needs.{}.outputs", item.job.job.id.value))
                || id.is_some_and(|id| is_read(format!("steps.{}.outputs", id.value)))
        };
        let has_deployment = items.iter().any(deploys);
        let telling = items.iter().filter(|item| match has_deployment {
            true => deploys(item),
            false => !is_preflight(item),
        });
        let named = telling.map(|item| {
            (ShownName(item.job.shown.clone()), item.step.map(|run| names::of_step(run.outer)))
        });
        MainSteps(named.collect())
    }

    /// What a green run with these jobs did in place of its work: "skipped the step `x`".
    pub fn left_out_by(&self, jobs: &[RunJob]) -> Option<String> {
        let mut endings: Vec<(&Conclusion, String)> = Vec::new();
        for (job_name, step_name) in &self.0 {
            for job in jobs.iter().filter(|job| job_name.matches(&job.name)) {
                match step_name.as_ref().filter(|_| job.conclusion == Conclusion::Success) {
                    None => endings.push((&job.conclusion, format!("the job `{}`", job.name))),
                    Some(name) => endings.extend(
                        job.steps()
                            .filter(|step| name.matches(&step.name))
                            .map(|step| (&step.conclusion, format!("the step `{}`", step.name))),
                    ),
                }
            }
        }
        // The file may have changed since the run, or be unknown.
        if endings.is_empty() {
            endings.extend(
                jobs.iter().map(|job| (&job.conclusion, format!("the job `{}`", job.name))),
            );
        }
        if endings.iter().any(|(conclusion, _)| **conclusion == Conclusion::Success) {
            return None;
        }
        let (conclusion, what) = endings.first()?;
        Some(format!("{} {what}", if conclusion.went_wrong() { "failed in" } else { "skipped" }))
    }
}
