//! Each job's runs, changes and stale stretches over time.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::TimeDelta;

use super::CheckInput;
use super::outputs::age::Due;
use super::outputs::replay::{self, Beside};
use super::outputs::{follows, missing};
use super::runs::list::RunSource;
use crate::evidence::committed::Purpose;
use crate::evidence::history::{Measures, Versions};
use crate::evidence::observation::Observation;
use crate::evidence::runs::Selection;
use crate::evidence::sources::Observe;
use crate::evidence::{Asked, Facts, together};
use crate::manifest::Landing;
use crate::manifest::{Job, Output};
use crate::model::{Episode, Lane, Part, RunLane, Status, Timeline, Unknown};
use crate::schedule::{Cadence, Time, after};
use crate::text::words;

/// A timeline in `check` shows about this many runs, within these bounds.
const RUNS_SHOWN: i32 = 16;
const SHORTEST: TimeDelta = TimeDelta::days(30);
const LONGEST: TimeDelta = TimeDelta::days(3 * 365);

/// The recent past of a job.
pub fn recent(input: &CheckInput<'_>, job: &Job, facts: &Facts) -> Asked<Timeline> {
    JobPast::new(input, job, facts).recent()
}

/// The whole past of a job, or the part after `since`.
pub fn whole(
    input: &CheckInput<'_>,
    job: &Job,
    facts: &Facts,
    since: Option<Time>,
) -> Asked<Timeline> {
    let past = JobPast::new(input, job, facts);
    let outputs = together(job.outputs.iter().map(|output| past.replayed(output, since)))?;
    let first = outputs.iter().filter_map(|lane| lane.known_from).min();
    let from = first.or(since).unwrap_or(after(input.now, -input.retention));
    Ok(Timeline { job: job.name.clone(), from, runs: past.runs(from)?, outputs })
}

struct JobPast<'a> {
    input: &'a CheckInput<'a>,
    job: &'a Job,
    facts: &'a Facts,
    cadence: Option<Cadence>,
}

impl<'a> JobPast<'a> {
    fn new(input: &'a CheckInput<'a>, job: &'a Job, facts: &'a Facts) -> JobPast<'a> {
        JobPast { input, job, facts, cadence: input.cadence_of(job) }
    }

    fn due(&'a self, output: &'a Output) -> Due<'a> {
        Due { job: self.job, output, cadence: self.cadence.as_ref(), now: self.input.now }
    }

    fn recent(&self) -> Asked<Timeline> {
        let now = self.input.now;
        let outputs = self.job.outputs.iter().filter(|_| self.input.asks(Part::Outputs));
        let latest = together(outputs.clone().map(|output| self.latest(output)))?;
        // Far enough back to show how things went before the oldest output stopped.
        let ages = latest.iter().filter_map(|lane| lane.known_from).map(|last| (now - last) * 2);
        let usual = self.cadence.as_ref().map(|cadence| cadence.period() * RUNS_SHOWN);
        let from =
            after(now, -ages.chain(usual).max().unwrap_or_default().clamp(SHORTEST, LONGEST));

        let runs = self.runs(from);
        let lanes = together(outputs.zip(latest).map(|(output, latest)| {
            let replayed = self.replayed(output, Some(from))?;
            Ok(match (replayed.known_from, latest.known_from) {
                (Some(_), _) => replayed,
                (None, Some(_)) => {
                    Lane { remark: Some("only its last change is known".to_owned()), ..latest }
                }
                (None, None) => latest,
            })
        }));
        Ok(Timeline { job: self.job.name.clone(), from, runs: runs?, outputs: lanes? })
    }

    fn replayed(&self, output: &Arc<Output>, since: Option<Time>) -> Asked<Lane> {
        let due = self.due(output);
        if output.spec.landing != Landing::Commit {
            let remark = format!("no history: git keeps none of this `{}` output", output.spec.key);
            return Ok(Lane { remark: Some(remark), ..replay::lane(due) });
        }
        let is_in_git = |it: &Output| it.spec.landing == Landing::Commit && it.may_have_history();
        if output.follows.as_deref().is_some_and(|it| !is_in_git(it)) {
            let remark = "no history: git keeps none of the output that it follows".to_owned();
            return Ok(Lane { remark: Some(remark), ..replay::lane(due) });
        }
        let versions = |it: &Arc<Output>, since| {
            self.facts.ask(Versions { output: Observe(it.clone()), since })
        };
        let (purpose, own) = (Purpose::Replay(since), versions(output, since));
        let sizes = output
            .content
            .max_shrink
            .map(|_| self.facts.ask(Measures { output: Observe(output.clone()), purpose }));
        let upstream = output.follows.as_ref().map(|it| versions(it, None));
        let (own, sizes, upstream) = (own?, sizes.transpose()?, upstream.transpose()?);
        let replayed = own.and_then(|history| {
            let (sizes, upstream) = (sizes.transpose()?, upstream.transpose()?);
            let upstream: Option<Vec<Time>> = upstream.map(|upstream| {
                let all = upstream.series.iter().flat_map(|it| replay::changes(it, due.now));
                all.collect::<BTreeSet<Time>>().into_iter().collect()
            });
            if upstream.as_ref().is_some_and(Vec::is_empty) {
                let why = Unknown::because("the output that it follows was never committed");
                return Err(why.fix("correct `follows`"));
            }
            Ok(replay::replay(due, &history, &Beside { sizes: sizes.as_deref(), upstream }, since))
        });
        Ok(replayed.unwrap_or_else(|unknown| Lane {
            remark: Some(format!("no history: {}", unknown.why)),
            fix: unknown.fix,
            incomplete: true,
            ..replay::lane(due)
        }))
    }

    /// A lane from the output as it is now.
    fn latest(&self, output: &Arc<Output>) -> Asked<Lane> {
        let due = self.due(output);
        let unknown = |why: String| Ok(Lane { remark: Some(why), ..replay::lane(due) });
        let (check, is_exact) = match self.facts.ask(Observe(output.clone()))?.as_deref() {
            Ok(Observation::Found { via, members }) => {
                let is_exact = output.content.timestamp.is_some()
                    || members
                        .iter()
                        .all(|member| member.changed.earliest() == member.changed.latest());
                let age = follows::judge(self.facts, due, due.of_members(members, *via), members)?;
                (missing::excuse_if_new(due, age), is_exact)
            }
            Ok(Observation::Missing(missing)) => return unknown(missing.how.clone()),
            Ok(Observation::Misread { why, .. }) => return unknown(why.clone()),
            Err(gap) => return unknown(format!("not known: {}", gap.why)),
        };
        let (Some(last), Some(deadline)) = (check.last_change, check.deadline) else {
            return unknown(check.message);
        };
        let episode = (check.status == Status::Stale).then(|| Episode {
            job: self.job.name.clone(),
            subject: output.subject.clone(),
            rule: check.rule,
            last_change: Some(last),
            stale_at: deadline,
            recovered_at: None,
            message: format!("no change since {}", words::day(last)),
        });
        Ok(Lane {
            known_from: Some(last),
            changes: is_exact.then_some(last).into_iter().collect(),
            episodes: episode.into_iter().collect(),
            ..replay::lane(due)
        })
    }

    fn runs(&self, from: Time) -> Asked<Option<RunLane>> {
        let workflow = self.input.workflow_of(self.job).filter(|_| self.input.asks(Part::Runs));
        let Some(workflow) = workflow else { return Ok(None) };
        let source = RunSource { facts: self.facts, workflow, now: self.input.now };
        // Unfiltered, since a filtered list that is out of date would draw runs as missing.
        let list = match source.list(Selection::AllSince(from))? {
            Ok(list) => list,
            Err(unknown) => {
                let remark = Some(format!("not known: {}", unknown.why));
                return Ok(Some(RunLane { remark, ..RunLane::default() }));
            }
        };
        let oldest = list.runs.last().map(|run| run.created_at);
        let kept_from = after(source.now, -self.input.retention);
        let known_from = match oldest {
            Some(oldest) if !list.is_whole => oldest,
            oldest => oldest.map_or(kept_from, |oldest| oldest.min(kept_from)),
        };
        let shown = list.runs.iter().rev().filter(|run| {
            run.is_scheduled() && run.has_ended() && (from..=source.now).contains(&run.created_at)
        });
        Ok(Some(RunLane {
            known_from: Some(known_from.max(from)),
            runs: shown.map(|run| (run.created_at, run.is_green())).collect(),
            remark: (known_from > from)
                .then(|| format!("not known before {}", words::day(known_from))),
        }))
    }
}
