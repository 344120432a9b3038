//! The work that a run skipped, by the conclusions of its jobs and steps.

use super::lapse::{Kind, Lapse};
use super::steps::Leg;
use crate::manifest::Job;
use crate::workflow::plan::{Condition, Duty, Opens, Plan, PlannedJob};
use crate::workflow::{Skip, WorkName, Workflow};

/// The longest condition that a message repeats.
const CONDITION_LIMIT: usize = 100;

/// A step that does work, or a whole job where its steps are not known or were all skipped.
struct Unit<'a> {
    place: (usize, Option<usize>),
    job: &'a PlannedJob,
    noun: &'static str,
    name: &'a str,
    link: Option<String>,
    duty: Duty,
    gate: Option<&'a Condition>,
    /// It only decides whether other work runs.
    decides: bool,
    /// In any leg of a matrix.
    has_run: bool,
}

impl Unit<'_> {
    fn opens(&self) -> Opens {
        self.gate.map_or(Opens::Always, |gate| gate.opens)
    }
}

/// The first skip that matters.
pub fn find(workflow: &Workflow, job: &Job, legs: &[Leg<'_>]) -> Option<Lapse> {
    let is_optional = |name: &String| {
        job.credentials.iter().any(|it| !it.required && it.name.eq_ignore_ascii_case(name))
    };
    let guards = workflow.skips.iter().chain(&workflow.partial_skips);
    let (optional, required): (Vec<&Skip>, Vec<&Skip>) =
        guards.partition(|skip| skip.secrets.iter().any(is_optional));
    let is_guarded = |unit: &Unit<'_>| {
        let loses_it = |skip: &&Skip| matches!(&skip.lost, WorkName::Step(it) if it == unit.name);
        optional.iter().any(loses_it) || !(optional.is_empty() || required.iter().any(loses_it))
    };
    let is_switched_off = |unit: &Unit<'_>| {
        unit.gate.is_some_and(|gate| {
            gate.variables.iter().any(is_optional)
                || (gate.opens == Opens::Always && is_guarded(unit))
        })
    };
    let units = units(&workflow.plan, legs);
    let ran = || units.iter().filter(|unit| unit.has_run);
    let made = ran().filter(|unit| unit.duty == Duty::Work && !unit.decides).count();
    let skipped = || units.iter().filter(|unit| !unit.has_run);
    // Whether the skip is worth telling, and if so whether the main work may be done without it.
    let weigh = |unit: &Unit<'_>| {
        let is_independent =
            |other: &Unit<'_>| other.place.0 != unit.place.0 && !unit.job.has_needs;
        let went_on = ran().any(|other| other.place > unit.place || is_independent(other));
        let is_lost = !went_on || (made == 0 && unit.duty == Duty::Work);
        let mut other_branches =
            ran().filter(|other| other.opens() == unit.opens() && !other.decides);
        let is_partial = made > skipped().count();
        match unit.opens() {
            _ if is_switched_off(unit) => None,
            Opens::OnFailure => None,
            Opens::Always => {
                let is_extra = is_partial || (made > 0 && !workflow.partial_skips.is_empty());
                Some(unit.gate.is_some() && is_extra && workflow.skips.is_empty())
            }
            Opens::Sometimes => ran().all(|other| other.decides).then_some(false),
            _ if is_lost && other_branches.clone().next().is_none() => Some(is_partial),
            // A setting does not change from run to run, so this delivery never happens.
            Opens::OnSetting if unit.duty == Duty::Publish || unit.place.1.is_none() => {
                other_branches.all(|other| other.duty < unit.duty).then_some(true)
            }
            Opens::OnSetting | Opens::OnData => None,
        }
    };
    let weighed = skipped().filter_map(|unit| Some((unit, weigh(unit)?)));
    let Some((unit, is_partial)) =
        weighed.min_by_key(|(unit, it)| (*it, unit.opens() != Opens::Always))
    else {
        let what = "every job was skipped".to_owned();
        let all = Lapse::new(Kind::Skipped(Opens::OnSetting), (None, None), "jobs", what);
        return (!legs.iter().any(Leg::has_run) && !skipped().any(is_switched_off)).then_some(all);
    };
    // A job that is skipped because one before it was has no condition of its own.
    let earlier = skipped().filter(|other| other.place <= unit.place).rev();
    let written = earlier.filter_map(|other| other.gate?.written.as_ref()).next();
    let by = written.map(|(text, at)| format!(" by `if: {}` at {at}", shortened(text)));
    let what = format!("the {} `{}` was skipped{}", unit.noun, unit.name, by.unwrap_or_default());
    Some(Lapse {
        at: Some(written.map_or(&unit.job.at, |(_, at)| at).clone()),
        link: unit.link.clone(),
        is_partial,
        ..Lapse::new(
            Kind::Skipped(unit.opens()),
            (Some(unit.place.0), unit.place.1),
            unit.name,
            what,
        )
    })
}

fn shortened(condition: &str) -> String {
    let text = condition.replace('`', "'");
    let inner = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
    let text = inner.unwrap_or(&text).trim();
    match text.char_indices().nth(CONDITION_LIMIT) {
        Some((end, _)) => format!("{}…", text.split_at(end).0),
        None => text.to_owned(),
    }
}

fn units<'a>(plan: &'a Plan, legs: &'a [Leg<'a>]) -> Vec<Unit<'a>> {
    let mut units = Vec::new();
    for (place, job) in plan.jobs.iter().enumerate().filter(|(_, job)| job.duty.is_work()) {
        let own: Vec<&Leg<'_>> = legs.iter().filter(|leg| leg.is_of(place)).collect();
        let Some(first) = own.first() else { continue };
        let whole = || Unit {
            place: (place, None),
            job,
            noun: "job",
            name: &first.job.name,
            link: first.link(None),
            duty: Duty::Work,
            gate: job.gate.as_ref(),
            decides: job.decides && job.duty != Duty::Publish,
            has_run: own.iter().any(|leg| leg.has_run()),
        };
        let before = units.len();
        for (number, step) in job.steps.iter().enumerate().filter(|(_, step)| step.duty.is_work()) {
            let mut shown = own.iter().flat_map(|leg| leg.steps.iter().map(move |it| (leg, *it)));
            let is_it =
                |it: &super::steps::Step<'_>| it.planned.is_some_and(|(own, _)| own == number);
            let Some((leg, seen)) = shown.clone().find(|(_, it)| is_it(it)) else { continue };
            let has_run = shown.any(|(_, it)| is_it(&it) && it.has_run());
            units.push(Unit {
                place: (place, Some(number)),
                noun: "step",
                name: &seen.shown.name,
                link: leg.link(Some(seen)),
                duty: step.duty,
                gate: step.gate.as_ref().or(job.gate.as_ref().filter(|_| has_run)),
                decides: step.decides || whole().decides,
                has_run,
                ..whole()
            });
        }
        if units.len() == before {
            units.push(whole());
        }
    }
    units
}

/// The places of the work that did not run, whether or not that matters.
pub fn places(plan: &Plan, legs: &[Leg<'_>]) -> Vec<(usize, Option<usize>)> {
    units(plan, legs).into_iter().filter(|unit| !unit.has_run).map(|unit| unit.place).collect()
}
