//! Leaves out the inferred outputs that cannot be read.

use futures_util::future::join_all;

use super::context::Context;
use super::observation::Observation;
use super::sources::Observe;
use super::store::{Facts, Question};
use crate::manifest::{Landing, Location, Manifest};

/// A guess must not turn a healthy repository red. So an inferred output that needs more than this
/// repository's contents and cannot be read is dropped, and its job is watched without it.
/// Gives the job's name and a note for each.
pub async fn drop_unreadable_guesses(
    manifest: &mut Manifest,
    facts: &Facts,
    context: &Context,
) -> Vec<(String, String)> {
    let jobs = manifest.jobs.iter_mut().map(async |job| {
        let read = job.outputs.iter().map(async |output| {
            let question = Observe(output.clone());
            if output.spec.landing != Landing::Deployment
                || matches!(output.location, Location::Host(_))
            {
                return None;
            }
            let answer = question.read(context).await;
            let why = match &answer {
                Ok(Observation::Found { members, .. }) => {
                    let gaps = members.iter().map(|member| member.changed.exact().err());
                    gaps.collect::<Option<Vec<_>>>().and_then(|mut gaps| gaps.pop())
                }
                Ok(_) => None,
                Err(why) => Some(why.clone()),
            };
            facts.learn(question, answer);
            why
        });
        let mut reasons = join_all(read).await.into_iter();
        let mut notes = Vec::new();
        job.outputs.retain(|output| {
            let Some(why) = reasons.next().flatten() else { return true };
            let fix = why.fix.map(|fix| format!("; {fix}")).unwrap_or_default();
            let name = output.describe(&output.subject);
            let note = format!("left out of {}: {name} ({}{fix})", job.name, why.why);
            notes.push((job.name.clone(), note));
            false
        });
        notes
    });
    join_all(jobs).await.concat()
}
