//! Pairs the jobs and steps of a real run with those of the workflow file.

use std::rc::Rc;

use crate::evidence::log::{Expected, JobLog, LogOf};
use crate::evidence::{Asked, Facts};
use crate::model::{Conclusion, Fact, RunJob, RunStep};
use crate::workflow::plan::{Plan, PlannedJob, PlannedStep};

/// The starts of the names of steps that the runner adds.
const ADDED: [&str; 7] = [
    "Set up job",
    "Set up runner",
    "Complete ",
    "Initialize containers",
    "Stop containers",
    "Pre ",
    "Post ",
];

/// One job of a run. A matrix has several for one job of the workflow.
pub struct Leg<'a> {
    pub job: &'a RunJob,
    /// Its place in the plan. `None` where the workflow has changed since.
    pub planned: Option<(usize, &'a PlannedJob)>,
    pub steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub shown: &'a RunStep,
    /// Its place in its planned job.
    pub planned: Option<(usize, &'a PlannedStep)>,
}

pub fn legs<'a>(plan: &'a Plan, jobs: &'a [RunJob]) -> Vec<Leg<'a>> {
    let legs = jobs.iter().flat_map(|job| {
        let named = plan.jobs.iter().enumerate().filter(|(_, it)| it.name.matches(&job.name));
        // A skipped call of another workflow stands for all of that workflow's jobs.
        let is_skipped_call = |(_, it): &(usize, &PlannedJob)| {
            job.conclusion == Conclusion::Skipped
                && it.name.0.contains(" / ")
                && !job.name.contains(" / ")
        };
        let mut planned: Vec<_> = named.clone().filter(is_skipped_call).map(Some).collect();
        if planned.is_empty() {
            let closeness = |(_, it): &(usize, &PlannedJob)| {
                (it.name.0 == job.name, it.name.0.replace('*', "").len())
            };
            planned.push(named.rev().max_by_key(closeness));
        }
        planned.into_iter().map(move |planned| Leg { job, planned, steps: pair(job, planned) })
    });
    legs.collect()
}

/// Both lists are in the same order, and names may repeat, so each takes the next that fits. If
/// the workflow's steps have been renamed since, but are as many and have not moved, their places
/// decide.
fn pair<'a>(job: &'a RunJob, planned: Option<(usize, &'a PlannedJob)>) -> Vec<Step<'a>> {
    let (all, mut next) = (planned.map_or(&[][..], |(_, job)| &job.steps), 0);
    let is_added = |shown: &RunStep| ADDED.iter().any(|start| shown.name.starts_with(start));
    let steps = job.steps().map(|shown| {
        let fits = |step: &PlannedStep| {
            let is_vague = step.name.0.starts_with('*');
            without_version(&step.name.0) == without_version(&shown.name)
                || (!(is_added(shown) && is_vague) && step.name.matches(&shown.name))
        };
        let planned = all.iter().enumerate().skip(next).find(|(_, step)| fits(step));
        next = planned.map_or(next, |(place, _)| place + 1);
        Step { shown, planned }
    });
    let mut steps: Vec<Step<'a>> = steps.collect();
    let own = steps.iter_mut().filter(|step| step.planned.is_some() || !is_added(step.shown));
    let own: Vec<&mut Step<'a>> = own.collect();
    let is_in_place =
        |(place, step): (usize, &&mut Step<'a>)| step.planned.is_none_or(|it| it.0 == place);
    if own.len() == all.len() && own.iter().enumerate().all(is_in_place) {
        own.into_iter().zip(all.iter().enumerate()).for_each(|(step, it)| step.planned = Some(it));
    }
    steps
}

/// A step with no name is shown as `Run OWNER/ACTION@VERSION`.
fn without_version(name: &str) -> &str {
    name.split_once('@').filter(|_| name.starts_with("Run ")).map_or(name, |(action, _)| action)
}

impl<'a> Leg<'a> {
    pub fn is_of(&self, place: usize) -> bool {
        self.planned.is_some_and(|(own, _)| own == place)
    }

    pub fn has_run(&self) -> bool {
        self.job.conclusion != Conclusion::Skipped
    }

    /// In the order of the log's steps.
    pub fn ran(&self) -> impl Iterator<Item = Step<'a>> {
        self.steps.iter().copied().filter(Step::has_run)
    }

    pub fn log(&self, facts: &Facts) -> Asked<Fact<Rc<JobLog>>> {
        let steps = self.ran().map(|step| Expected {
            times: step.shown.started_at.zip(step.shown.completed_at),
            headers: step.planned.map(|(_, step)| step.headers.clone()).unwrap_or_default(),
        });
        facts.ask(LogOf { job: self.job.id, steps: steps.collect() })
    }

    /// The job's page, opened at `step`.
    pub fn link(&self, step: Option<Step<'_>>) -> Option<String> {
        let anchor =
            step.and_then(|step| step.shown.number).map(|number| format!("#step:{number}:1"));
        Some(self.job.html_url.clone()? + &anchor.unwrap_or_default())
    }
}

impl Step<'_> {
    pub fn has_run(&self) -> bool {
        self.shown.conclusion != Conclusion::Skipped
    }

    /// ``the step `Fetch` ``.
    pub fn describe(&self) -> String {
        format!("the step `{}`", self.shown.name)
    }
}
