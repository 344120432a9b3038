//! The `run-log` evidence: what the last run's log shows of a secret, a variable or a scope.

use crate::evidence::Asked;
use crate::evidence::log::{Arrival, JobLog};
use crate::evidence::runs::{JobsOf, Selection};
use crate::judge::context::JobContext;
use crate::judge::runs::list;
use crate::judge::runs::steps::{self, Leg, Step};
use crate::model::{CredentialKind, Event, Level, Run};
use crate::workflow::plan::{CredentialName, Plan, PlannedJob};
use crate::workflow::{Environment, ShownName};

/// A run that was cancelled early shows nothing, so this many are tried.
const RUNS_OPENED: usize = 3;

pub struct Logged<T> {
    pub shown: T,
    pub run: Run,
    pub link: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivered {
    Set,
    Empty,
    /// The run was green, and no step that ran can show it.
    NotShown,
}

/// What `read` finds in the newest run that shows anything.
fn newest<T>(
    cx: &JobContext<'_>,
    read: impl Fn(&Plan, &Run, &[Leg<'_>]) -> Asked<Search<T>>,
) -> Asked<Option<Logged<T>>> {
    let Some((source, _)) = list::of_job(cx) else { return Ok(None) };
    let Ok(latest) = source.list(Selection::Latest)? else { return Ok(None) };
    let runs = latest.runs.iter().filter(|run| {
        run.has_ended()
            && run.created_at <= cx.input.now
            && matches!(run.event, Event::Schedule | Event::Manual)
    });
    for run in runs.take(RUNS_OPENED) {
        let Ok(jobs) = cx.facts.ask(JobsOf(run.id))? else { break };
        match read(&source.workflow.plan, run, &steps::legs(&source.workflow.plan, &jobs))? {
            Search::Found(shown, link) => {
                return Ok(Some(Logged { shown, run: run.clone(), link }));
            }
            Search::Unreadable => break,
            Search::NotHere => {}
        }
    }
    Ok(None)
}

enum Search<T> {
    Found(T, Option<String>),
    /// An older run must not answer for a newer one that may say otherwise.
    Unreadable,
    NotHere,
}

pub fn credential(
    cx: &JobContext<'_>,
    kind: CredentialKind,
    name: &str,
    environment: Option<&Environment>,
) -> Asked<Option<Logged<Delivered>>> {
    let wanted: CredentialName = (kind, name.into());
    let is_its_job = |job: &PlannedJob| job.environment.as_ref() == environment;
    let carries = |step: &Step<'_>| {
        let headers = step.planned.into_iter().flat_map(|(_, step)| &step.headers);
        headers.flat_map(|header| &header.entries).any(|entry| entry.name == wanted)
    };
    newest(cx, |plan, run, legs| {
        let own = || legs.iter().filter(|leg| leg.planned.is_some_and(|(_, job)| is_its_job(job)));
        if let Some((leg, step)) = own().find_map(|leg| Some((leg, leg.ran().find(carries)?))) {
            let arrival = match leg.log(cx.facts)?.as_deref() {
                Ok(JobLog::Read(log)) => log.arrivals.get(&wanted).copied(),
                _ => None,
            };
            return Ok(match arrival {
                Some(Arrival::Set) => Search::Found(Delivered::Set, leg.link(Some(step))),
                Some(Arrival::Empty) => Search::Found(Delivered::Empty, leg.link(Some(step))),
                Some(Arrival::Disputed) | None => Search::Unreadable,
            });
        }
        let is_work = |step: Step<'_>| step.planned.is_some_and(|(_, step)| step.duty.is_work());
        let has_worked = |leg: &Leg<'_>| {
            let is_call =
                leg.planned.is_some_and(|(_, job)| job.steps.is_empty() && job.duty.is_work());
            leg.has_run() && (is_call || leg.ran().any(is_work))
        };
        let is_gate =
            kind == CredentialKind::Variable && plan.gating_variables.iter().any(|it| it == name);
        let is_known = legs
            .iter()
            .any(|leg| has_worked(leg) || leg.steps.iter().any(|it| it.planned.is_some()));
        Ok(match run.is_green() {
            _ if is_gate && legs.iter().any(has_worked) => {
                Search::Found(Delivered::Set, run.html_url.clone())
            }
            true if is_known => Search::Found(Delivered::NotShown, run.html_url.clone()),
            _ => Search::NotHere,
        })
    })
}

/// The default token's level for `scope`, in this job or else in the first that does work.
pub fn scope(
    cx: &JobContext<'_>,
    job: Option<&ShownName>,
    scope: &str,
) -> Asked<Option<Logged<Level>>> {
    newest(cx, |_, _, legs| {
        let is_it = |leg: &&Leg<'_>| match job {
            Some(name) => name.matches(&leg.job.name),
            None => leg.planned.is_some_and(|(_, job)| job.duty.is_work()),
        };
        let Some(leg) = legs.iter().filter(|leg| leg.ran().next().is_some()).find(is_it) else {
            return Ok(Search::NotHere);
        };
        let log = leg.log(cx.facts)?;
        let Ok(JobLog::Read(log)) = log.as_deref() else { return Ok(Search::Unreadable) };
        Ok(log.scopes.as_ref().map_or(Search::Unreadable, |scopes| {
            let level = scopes.get(&scope.replace('-', "")).copied().unwrap_or(Level::None);
            Search::Found(level, leg.link(leg.ran().next()))
        }))
    })
}
