//! What one run did, by its conclusion and its jobs and steps.

use super::list::RunSource;
use crate::evidence::Asked;
use crate::evidence::runs::JobsOf;
use crate::model::{Conclusion, Fact, Run, RunJob, RunStep, Unknown};
use crate::workflow::{ShownName, StepRef};

/// The steps of a run that `step` stands for: several in a matrix.
pub fn matching<'a>(jobs: &'a [RunJob], step: &'a StepRef) -> impl Iterator<Item = &'a RunStep> {
    let jobs = jobs.iter().filter(|job| step.job.matches(&job.name));
    jobs.flat_map(RunJob::steps).filter(|shown| step.step.matches(&shown.name))
}

impl RunSource<'_> {
    /// Green, or red only because freshdog, as one of its steps, raised an alarm.
    pub fn succeeded(&self, run: &Run) -> Asked<bool> {
        let watching = &self.workflow.summary.watchdog_steps;
        if watching.is_empty() || run.conclusion != Conclusion::Failure {
            return Ok(run.is_green());
        }
        let jobs = self.facts.ask(JobsOf(run.id))?.unwrap_or_default();
        let is_own = |job: &RunJob| {
            let mut failed = job.steps().filter(|step| step.conclusion.went_wrong()).peekable();
            let is_watching = |step: &RunStep| {
                watching
                    .iter()
                    .any(|own| own.job.matches(&job.name) && own.step.matches(&step.name))
            };
            failed.peek().is_some() && failed.all(is_watching)
        };
        let mut failed = jobs.iter().filter(|job| job.conclusion.went_wrong()).peekable();
        Ok(failed.peek().is_some() && failed.all(is_own))
    }

    /// The work that a run left out, as "the job `x`" or "the step `y`".
    pub fn skipped_work(&self, run: &Run) -> Asked<Fact<Option<String>>> {
        let jobs = match self.facts.ask(JobsOf(run.id))? {
            Ok(jobs) if jobs.is_empty() => {
                return Ok(Err(Unknown::because("GitHub lists no jobs for its last run")));
            }
            Ok(jobs) => jobs,
            Err(unknown) => return Ok(Err(unknown)),
        };
        // After freshdog's own alarm, later steps are skipped through no fault of the job.
        if !run.is_green() {
            return Ok(Ok(None));
        }
        let named = |name: &ShownName| -> Vec<&RunJob> {
            // A skipped call of another workflow shows as the calling job alone.
            let caller = name.0.split_once(" / ").map(|(caller, _)| ShownName(caller.to_owned()));
            let is_caller =
                |job: &RunJob| caller.as_ref().is_some_and(|caller| caller.matches(&job.name));
            jobs.iter().filter(|job| name.matches(&job.name) || is_caller(job)).collect()
        };
        let mut expected = self.workflow.summary.jobs.iter().filter(|job| job.expected);
        let skipped = expected.find_map(|expected| {
            let shown = named(&expected.name);
            if shown.iter().all(|job| job.conclusion == Conclusion::Skipped) {
                return Some(format!("the job `{}`", shown.first()?.name));
            }
            expected.expected_steps.iter().find_map(|name| {
                let steps: Vec<&RunStep> = shown
                    .iter()
                    .flat_map(|job| job.steps())
                    .filter(|step| name.matches(&step.name))
                    .collect();
                let step = steps
                    .first()
                    .filter(|_| steps.iter().all(|step| step.conclusion == Conclusion::Skipped))?;
                Some(format!("the step `{}`", step.name))
            })
        });
        let all_skipped = jobs.iter().all(|job| job.conclusion == Conclusion::Skipped);
        Ok(Ok(skipped.or(all_skipped.then(|| "every job".to_owned()))))
    }

    /// How a run that was not green ended: "failed at the step `x`".
    pub fn ending(&self, run: &Run) -> Asked<String> {
        let how = match &run.conclusion {
            Conclusion::NotEnded => return Ok("has not ended".to_owned()),
            Conclusion::StartupFailure => return Ok("failed at startup, before any job".to_owned()),
            Conclusion::ActionRequired => return Ok("is held until someone approves it".to_owned()),
            Conclusion::Skipped => return Ok("skipped every job".to_owned()),
            Conclusion::Failure => "failed".to_owned(),
            Conclusion::Cancelled => "was cancelled".to_owned(),
            Conclusion::TimedOut => "timed out".to_owned(),
            Conclusion::Success => "succeeded".to_owned(),
            Conclusion::Neutral => "ended as `neutral`".to_owned(),
            Conclusion::Other(other) => format!("ended as `{other}`"),
        };
        let jobs = self.facts.ask(JobsOf(run.id))?.unwrap_or_default();
        let place = jobs.iter().find(|job| job.conclusion.went_wrong()).map(|job| {
            match job.steps().find(|step| step.conclusion.went_wrong()) {
                Some(step) => format!(" at the step `{}`", step.name),
                None => format!(" in the job `{}`", job.name),
            }
        });
        Ok(how + &place.unwrap_or_default())
    }
}
