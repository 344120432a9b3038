//! Sees one output before and after the job.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use crate::evidence::committed::{Committed, Purpose};
use crate::evidence::content::read_file;
use crate::evidence::disk::to_time;
use crate::evidence::history::Measures;
use crate::evidence::lineage::Lineages;
use crate::evidence::observation::{Changed, Member, Observation};
use crate::evidence::sources::Observe;
use crate::evidence::worktree::{self, Compared, Delta, Snapshot};
use crate::evidence::{Context, Question, blocking};
use crate::judge::outputs::age::Due;
use crate::judge::outputs::shrink;
use crate::judge::proof;
use crate::manifest::{Job, Landing, Output};
use crate::model::{Check, Fact, Rule, Status, Unknown, Via};
use crate::schedule::Time;

/// The start of the run, for when freshdog is called only at its end.
#[derive(Clone)]
pub struct Start {
    pub commit: Fact<String>,
    pub time: Fact<SystemTime>,
}

enum Before {
    Files(Fact<Snapshot>),
    Clock(Fact<Option<Time>>),
    Start(Start),
}

pub struct Baseline {
    pub output: Arc<Output>,
    is_on_disk: bool,
    before: Before,
    /// Its versions before the job ran, for `max_shrink`.
    past: Option<Fact<Lineages>>,
    /// The files as the job left them.
    result: Option<Snapshot>,
    /// The job has changed some of them, or left none.
    is_altered: bool,
    /// The job has deleted some of them.
    has_lost: bool,
}

fn is_on_disk(output: &Output, context: &Context) -> bool {
    let is_checked_out = |branch: &String| {
        context
            .checkout()
            .is_ok_and(|checkout| checkout.current_ref() == Some(format!("refs/heads/{branch}")))
    };
    matches!(output.spec.landing, Landing::Commit | Landing::Disk)
        && Committed::of(output).branch.as_ref().is_none_or(is_checked_out)
}

fn is_output_of(job: &Job, output: &Output) -> bool {
    job.outputs.iter().any(|it| (it.spec.key, &it.subject) == (output.spec.key, &output.subject))
}

/// Whether something else makes the output from this job's result, such as a deployment.
pub fn comes_later(job: &Job, output: &Output, context: &Context) -> bool {
    !is_on_disk(output, context) && output.follows.as_ref().is_some_and(|it| is_output_of(job, it))
}

fn is_changed(file: &Compared) -> bool {
    file.delta == Delta::Changed
}

/// Whether the followed output asks for work that the history does not show yet, or does not explain
/// why its follower `has_lost` a file.
async fn is_at_odds(output: &Arc<Output>, has_lost: bool, context: &Context) -> Fact<bool> {
    if output.spec.landing != Landing::Commit || !is_on_disk(output, context) {
        return Ok(has_lost);
    }
    let (checkout, remote) = (context.checkout()?, context.local()?.remote.clone());
    let files = snapshot(output, context).await?.since_commit(checkout, remote, "HEAD", output)?;
    let ignored = worktree::ignored(checkout, output)?;
    Ok(files.iter().any(|it| is_changed(it) && !ignored.contains(&it.file.name))
        || (has_lost && !worktree::lost_a_member(checkout, output, "HEAD")?))
}

async fn snapshot(output: &Arc<Output>, context: &Context) -> Fact<Snapshot> {
    let (directory, output) = (context.local()?.directory.clone(), output.clone());
    blocking(move || Snapshot::take(&directory, &output)).await
}

/// `seen` is the output before the job ran, if it was seen then.
async fn past_of(
    output: &Arc<Output>,
    seen: Option<&Fact<Observation>>,
    context: &Context,
) -> Option<Fact<Lineages>> {
    output.content.max_shrink?;
    if Committed::holds(output) {
        return Some(
            Measures { output: Observe(output.clone()), purpose: Purpose::Check }
                .read(context)
                .await,
        );
    }
    Some(match seen {
        Some(Ok(Observation::Found { members, .. })) => Ok(shrink::up_to(output, members, true)),
        Some(Err(why)) => Err(why.clone()),
        Some(Ok(_)) => Ok(Lineages::default()),
        None => Observe(output.clone()).read(context).await.map(|seen| match seen {
            Observation::Found { members, .. } => shrink::up_to(output, &members, false),
            _ => Lineages::default(),
        }),
    })
}

impl Baseline {
    /// `seen` is the output as `check` would see it now.
    pub async fn before(
        output: &Arc<Output>,
        seen: &Fact<Observation>,
        context: &Context,
    ) -> Baseline {
        let is_on_disk = is_on_disk(output, context);
        let before = match is_on_disk {
            true => Before::Files(snapshot(output, context).await),
            false => Before::Clock(proof::clock_before(output, seen)),
        };
        let past = past_of(output, Some(seen), context).await;
        Baseline {
            output: output.clone(),
            is_on_disk,
            before,
            past,
            result: None,
            is_altered: false,
            has_lost: false,
        }
    }

    pub fn since(output: &Arc<Output>, start: &Start, context: &Context) -> Baseline {
        let is_on_disk = is_on_disk(output, context);
        Baseline {
            output: output.clone(),
            is_on_disk,
            before: Before::Start(start.clone()),
            past: None,
            result: None,
            is_altered: false,
            has_lost: false,
        }
    }

    pub async fn after(
        &mut self,
        due: Due<'_>,
        context: &Context,
        allows_unchanged: bool,
    ) -> Vec<Check> {
        let checks = self.compare(due, context, allows_unchanged).await;
        let is_idle = |check: &Check| check.rule == Rule::Proof && check.status == Status::Broken;
        let is_idle = checks.iter().any(is_idle) && !self.is_altered;
        let upstream = self.output.follows.clone().filter(|_| is_idle);
        // The job's own output has just changed.
        let Some(upstream) = upstream.filter(|it| !is_output_of(due.job, it)) else {
            return checks;
        };
        if is_at_odds(&upstream, self.has_lost, context).await.unwrap_or(true) {
            return checks;
        }
        let (own, upstream) = (Observe(self.output.clone()), Observe(upstream));
        let seen = own.read(context).await.ok().zip(upstream.read(context).await.ok());
        let not_due =
            seen.and_then(|(own, upstream)| proof::not_due(&self.output, &own, &upstream));
        not_due.map_or(checks, |check| vec![check])
    }

    async fn compare(
        &mut self,
        due: Due<'_>,
        context: &Context,
        allows_unchanged: bool,
    ) -> Vec<Check> {
        if self.past.is_none() {
            self.past = past_of(&self.output, None, context).await;
        }
        let before = match &self.before {
            Before::Clock(before) => before.clone(),
            // A server's clock counts whole seconds.
            Before::Start(start) if !self.is_on_disk => {
                start.time.clone().map(|time| Some(to_time(time) - chrono::TimeDelta::seconds(1)))
            }
            _ => {
                let checks = self.on_disk(due, context, allows_unchanged).await;
                return checks.unwrap_or_else(|why| vec![proof::unknown(&self.output, &why)]);
            }
        };
        let seen = Observe(self.output.clone()).read(context).await;
        let mut checks = proof::of_remote(due, &before, &seen);
        if let (Some(past), Ok(Observation::Found { members, .. })) = (&self.past, &seen) {
            proof::add_size(due, past, members, &mut checks);
        }
        checks
    }

    async fn on_disk(
        &mut self,
        due: Due<'_>,
        context: &Context,
        allows_unchanged: bool,
    ) -> Fact<Vec<Check>> {
        let (output, is_committed) = (&self.output, self.output.spec.landing == Landing::Commit);
        let result = self.result.insert(snapshot(output, context).await?);
        let mut files: Vec<Compared> = match &self.before {
            Before::Start(start) if is_committed => result.since_commit(
                context.checkout()?,
                context.local()?.remote.clone(),
                &start.commit.clone()?,
                output,
            )?,
            Before::Start(start) => result.written_after(start.time.clone()?),
            Before::Files(before) => result.since(before.as_ref().map_err(Unknown::clone)?),
            Before::Clock(_) => Vec::new(),
        };
        result.discount_repeats(&mut files, output);
        self.has_lost = match &self.before {
            Before::Files(Ok(before)) => result.first_deleted(before).is_some(),
            Before::Start(Start { commit: Ok(commit), .. }) if is_committed => {
                worktree::lost_a_member(context.checkout()?, output, commit).unwrap_or(true)
            }
            _ => false,
        };
        self.is_altered = files.is_empty() || files.iter().any(is_changed);
        let ignored = if is_committed {
            context.checkout().and_then(|checkout| worktree::ignored(checkout, output))
        } else {
            Ok(HashSet::new())
        };
        let work = match proof::work_on_disk(
            output,
            &files,
            ignored.as_ref().unwrap_or(&HashSet::new()),
            allows_unchanged,
        ) {
            Ok(work) => work,
            Err(check) => return Ok(vec![*check]),
        };
        let members = work.into_iter().map(|Compared { file, .. }| {
            Member::new(&file.name, Changed::At(due.now)).with_content(
                output,
                Ok(file.size),
                || read_file(&file.path),
            )
        });
        let members: Vec<Member> = members.collect();
        let mut checks = proof::of_work(due, &members);
        self.past.iter().for_each(|past| proof::add_size(due, past, &members, &mut checks));
        let question = format!("whether {} can be committed", output.subject);
        checks.extend(
            ignored
                .err()
                .map(|why| why.check(Rule::Proof, &output.subject, &question).via(Via::Git)),
        );
        Ok(checks)
    }

    /// A file that has been altered since [`Baseline::after`] saw it.
    pub async fn first_altered(&self, context: &Context) -> Fact<Option<String>> {
        let Some(result) = &self.result else { return Ok(None) };
        Ok(snapshot(&self.output, context).await?.first_altered(result))
    }
}
