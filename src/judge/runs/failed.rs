//! The work that failed inside a green run, by its jobs' conclusions and their logs.

use super::lapse::{Kind, Lapse};
use super::steps::{Leg, Step};
use crate::evidence::log::{AnnotationsOf, JobLog, Seen, Speaker, StepLog};
use crate::evidence::{Asked, Facts, together};
use crate::model::{Unknown, Via};
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::plan::{Duty, Plan, PlannedStep};

/// How many logs are read of one run.
const LOG_LIMIT: usize = 6;

#[derive(Default)]
pub struct Logs {
    pub lapses: Vec<Lapse>,
    /// Why a log cannot be had.
    pub unavailable: Option<&'static str>,
    /// Why a log was not read this time.
    pub doubt: Option<Unknown>,
    /// The places of the work that did not run.
    pub not_run: Vec<(usize, Option<usize>)>,
}

impl Logs {
    pub fn lacks(&self, (job, step): (Option<usize>, Option<usize>)) -> bool {
        self.not_run.iter().any(|it| Some(it.0) == job && (it.1.is_none() || it.1 == step))
    }
}

/// Jobs that failed under `continue-on-error`.
pub fn jobs(plan: &Plan, legs: &[Leg<'_>]) -> Vec<Lapse> {
    let planned = plan.jobs.iter().enumerate().filter(|(_, job)| job.duty > Duty::Side);
    let failed = planned.filter_map(|(place, job)| {
        let mut own = legs.iter().filter(|leg| leg.is_of(place) && leg.has_run());
        let leg = own.clone().find(|leg| leg.job.conclusion.went_wrong())?;
        let step = leg.ran().find(|step| step.shown.conclusion.went_wrong());
        let at_step = step.map(|step| format!(" at {}", step.describe())).unwrap_or_default();
        let is_test = step.and_then(|step| step.planned).is_some_and(|(_, step)| step.is_test);
        let works = |other: &Leg<'_>| {
            other.has_run()
                && !other.is_of(place)
                && other.planned.is_some_and(|it| it.1.duty.is_work())
        };
        let what = format!("the job `{}` failed{at_step}", leg.job.name);
        Some(Lapse {
            fix: Some("fix that job, and do not let it fail in silence".to_owned()),
            at: Some(job.at.clone()),
            link: leg.link(step),
            is_partial: !job.duty.is_work()
                || own.any(|leg| !leg.job.conclusion.went_wrong())
                || (is_test && legs.iter().any(works)),
            ..Lapse::new(Kind::Failed, (Some(place), None), &leg.job.name, what)
        })
    });
    failed.collect()
}

pub fn has_tolerated_step(leg: &Leg<'_>) -> bool {
    leg.ran().filter_map(|step| step.planned).any(|(_, step)| is_tolerated(step))
}

fn is_tolerated(step: &PlannedStep) -> bool {
    step.tolerated_at.is_some() && step.duty > Duty::Side
}

/// Reads the logs of the jobs that `is_wanted`.
pub fn in_logs(
    facts: &Facts,
    legs: &[Leg<'_>],
    is_wanted: &dyn Fn(&Leg<'_>) -> bool,
) -> Asked<Logs> {
    let chosen = choose(legs, is_wanted);
    let read = together(chosen.iter().map(|leg| leg.log(facts)))?;
    let (mut logs, mut by_leg) = (Logs::default(), Vec::new());
    for (leg, log) in chosen.iter().zip(&read) {
        match log.as_deref() {
            Ok(JobLog::Read(log)) => {
                let steps = leg.ran().zip(&log.steps);
                by_leg
                    .push((leg, steps.filter_map(|(step, log)| of_step(leg, step, log)).collect()));
            }
            Ok(JobLog::Unavailable(why)) => {
                logs.unavailable = Some(why);
                by_leg.extend(by_annotations(facts, leg)?.map(|lapse| (leg, vec![lapse])));
            }
            Err(why) => logs.doubt = Some(why.clone()),
        }
    }
    for (leg, lapses) in &by_leg {
        for lapse in lapses as &Vec<Lapse> {
            let mut siblings = by_leg.iter().filter(|(other, _)| place_of(other) == place_of(leg));
            let is_everywhere =
                siblings.all(|(_, its)| its.iter().any(|it| lapse.is_repeated_by(it)));
            if !logs.lapses.iter().any(|told| (told.unit, told.kind) == (lapse.unit, lapse.kind)) {
                let is_partial = lapse.is_partial || !is_everywhere;
                // Words in one leg among healthy ones are too little to report.
                let kind = if !is_everywhere && lapse.kind == Kind::Said {
                    Kind::Hint
                } else {
                    lapse.kind
                };
                logs.lapses.push(Lapse { is_partial, kind, ..lapse.clone() });
            }
        }
    }
    Ok(logs)
}

fn place_of(leg: &Leg<'_>) -> Option<usize> {
    leg.planned.map(|(place, _)| place)
}

/// Of a matrix: the shortest leg, which is the most likely to have stopped early, the longest, and
/// the second shortest.
fn choose<'l, 'a>(legs: &'l [Leg<'a>], is_wanted: &dyn Fn(&Leg<'_>) -> bool) -> Vec<&'l Leg<'a>> {
    let duty = |leg: &Leg<'_>| leg.planned.map_or(Duty::Support, |(_, job)| job.duty);
    let passed = legs.iter().filter(|leg| leg.has_run() && !leg.job.conclusion.went_wrong());
    let mut passed: Vec<&Leg<'_>> =
        passed.filter(|leg| duty(leg) > Duty::Side && is_wanted(leg)).collect();
    passed.sort_by_key(|leg| {
        (!has_tolerated_step(leg), !duty(leg).is_work(), place_of(leg), leg.job.length())
    });
    let of_jobs = passed.chunk_by(|one, other| place_of(one) == place_of(other));
    let sampled = of_jobs.flat_map(|legs| {
        let mut places = vec![0, legs.len() - 1, 1];
        places.truncate(legs.len());
        places.into_iter().filter_map(|place| legs.get(place).copied())
    });
    sampled.take(LOG_LIMIT).collect()
}

fn of_step(leg: &Leg<'_>, step: Step<'_>, log: &StepLog) -> Option<Lapse> {
    let planned = step.planned.map(|(_, planned)| planned);
    let duty = planned.map_or(Duty::Support, |step| step.duty);
    // The steps of a workflow in another repository are not known, so any of them may be the work,
    // and the log does not show for sure which one is speaking.
    let is_remote = leg.planned.is_some_and(|(_, job)| job.duty.is_work() && job.steps.is_empty());
    let (name, who) = match is_remote {
        true => (&leg.job.name, format!("a step of the job `{}`", leg.job.name)),
        false => (&step.shown.name, step.describe()),
    };
    let lapse = |kind: Kind, what: &str, seen: Option<&Seen>| Lapse {
        fix: seen.map(|seen| seen.trouble.fix.to_owned()),
        at: planned.map(|step| step.at.clone()),
        link: leg.link(Some(step).filter(|_| !is_remote)),
        via: Via::RunLog,
        ..Lapse::new(
            kind,
            (place_of(leg), step.planned.map(|(place, _)| place)),
            name,
            format!("{who} {what}"),
        )
    };
    // In any other step, a line like the runner's came from the job itself or from inside an action.
    let has_failed = match planned {
        Some(step) => is_tolerated(step) && (log.has_failed || (step.is_action && log.has_error)),
        None => log.has_failed,
    };
    let only_had_nothing = log.had_nothing && !log.seen.iter().any(|seen| seen.is_last);
    if has_failed && !only_had_nothing {
        let seen = log.seen.first();
        let why = seen.map(|seen| format!(": it {}", seen.trouble.words)).unwrap_or_default();
        let failed = lapse(Kind::Failed, &format!("failed under `continue-on-error`{why}"), seen);
        return Some(tolerated(leg, planned, failed));
    }
    let has_tests = leg.ran().any(|step| step.planned.is_some_and(|(_, step)| step.is_test));
    if duty == Duty::Side {
        let seen = log.seen.iter().find(|seen| seen.trouble.is_empty_upload())?;
        // Tests often upload what only a failure leaves behind.
        let may_be_empty = has_tests || planned.is_some_and(|step| step.gate.is_some());
        let kind = if may_be_empty { Kind::Hint } else { Kind::Failed };
        return Some(Lapse { is_partial: true, ..lapse(kind, seen.trouble.words, Some(seen)) });
    }
    if planned.is_some_and(|step| step.is_test) {
        return None;
    }
    let is_said = |seen: &&Seen| seen.is_last && seen.trouble.speaker == Speaker::Program;
    match log.seen.iter().find(is_said).filter(|_| duty.is_work() || is_remote) {
        Some(seen) => Some(Lapse {
            is_partial: is_remote,
            ..lapse(Kind::Said, seen.trouble.words, Some(seen))
        }),
        None => log.seen.first().map(|seen| lapse(Kind::Hint, seen.trouble.words, Some(seen))),
    }
}

/// Weighs the failure of a step that is allowed to fail.
fn tolerated(leg: &Leg<'_>, step: Option<&PlannedStep>, lapse: Lapse) -> Lapse {
    let Some(step) = step else { return Lapse { is_partial: true, ..lapse } };
    let ran = || leg.ran().filter_map(|step| step.planned);
    let is_handled = ran().any(|(place, _)| step.handlers.contains(&place));
    // Such as removing an old release, before the new one is made.
    let later = ran().skip_while(|(_, it)| !std::ptr::eq(*it, step)).skip(1);
    let mut later = later.filter(|(_, it)| it.tolerated_at.is_none());
    // Two uploads may go to different places, so one stands in only for the same command.
    let is_redone = |kind: &WriteKind| *kind != WriteKind::Other && step.writes.contains(kind);
    let is_alike = |it: &PlannedStep| {
        step.writes.is_empty()
            || it.writes.iter().any(is_redone)
            || (it.script.is_some() && it.script == step.script)
    };
    let is_published =
        step.duty == Duty::Publish && later.any(|(_, it)| it.duty == Duty::Publish && is_alike(it));
    let has_other_work = ran().any(|(_, it)| it.duty.is_work() && it.tolerated_at.is_none());
    Lapse {
        fix: lapse.fix.or(Some("fix that step, and remove its `continue-on-error`".to_owned())),
        at: step.tolerated_at.clone(),
        is_partial: !step.duty.is_work()
            || is_handled
            || is_published
            || (step.is_test && has_other_work),
        ..lapse
    }
}

/// An annotation does not name its step. It is enough where only one step may fail.
fn by_annotations(facts: &Facts, leg: &Leg<'_>) -> Asked<Option<Lapse>> {
    if !has_tolerated_step(leg)
        || !facts.ask(AnnotationsOf(leg.job.id))?.is_ok_and(|it| it.has_failed_step)
    {
        return Ok(None);
    }
    let may_fail = |step: &Step<'_>| step.planned.is_some_and(|(_, it)| it.tolerated_at.is_some());
    let candidates: Vec<Step<'_>> = leg.ran().filter(may_fail).collect();
    let failed = StepLog::failed();
    Ok(match candidates.as_slice() {
        [step] => of_step(leg, *step, &failed).map(|lapse| Lapse { via: Via::Api, ..lapse }),
        _ => {
            let what =
                format!("a step of the job `{}` failed under `continue-on-error`", leg.job.name);
            let lapse = Lapse::new(Kind::Failed, (place_of(leg), None), &leg.job.name, what);
            Some(Lapse { is_partial: true, link: leg.link(None), ..lapse })
        }
    })
}
