//! How one run ended, by its conclusion and its jobs and steps.

use super::list::RunSource;
use crate::evidence::Asked;
use crate::evidence::runs::JobsOf;
use crate::model::{Conclusion, Run, RunJob, RunStep};
use crate::workflow::StepRef;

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
