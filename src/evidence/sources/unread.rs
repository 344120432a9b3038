//! Finds the outputs that a run should leave out, before any is judged.

use std::sync::Arc;

use futures_util::future::join_all;

use super::registry::Observe;
use crate::evidence::context::Context;
use crate::evidence::observation::Observation;
use crate::evidence::store::{Facts, Question};
use crate::manifest::{Landing, Location, Manifest, Output};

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

/// One repository's manifest must not make a fleet's token reveal anything of a private other one.
/// A repository that does not exist is treated alike, since the difference would tell too.
pub async fn close_private_repositories(manifest: &mut Manifest, context: &Context) {
    let outputs = manifest.jobs.iter_mut().flat_map(|job| &mut job.outputs);
    let is_closed = async |output: &Output| {
        let Some(Ok(api)) = output.repo.as_deref().map(|name| context.api_of(name)) else {
            return false;
        };
        match api.repository().await {
            Ok(repository) => repository.private != Some(false),
            Err(error) => matches!(error.status(), Some(403 | 404)),
        }
    };
    let closing = outputs.map(async |output| {
        if join_all(output.with_upstream().map(&is_closed)).await.contains(&true) {
            Arc::make_mut(output).location =
                Location::Host("another repository is read only if it is public");
        }
    });
    join_all(closing).await;
}
