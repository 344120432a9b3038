//! Fills the summary from a healthy scheduled run.

use chrono_tz::Tz;

use super::acts::{self, Act};
use super::needs::Kind;
use super::role::{self, Role};
use super::run::{JobRun, StepRun, Trace};
use super::shell::Handling;
use super::syntax::File;
use super::syntax::yaml::Node;
use super::value::{Origin, Truth};
use super::work::{self, Piece};
use super::{
    Effect, Grant, Operation, ReachedJob, ShownName, Summary, deliveries, names, watchdog, written,
};
use crate::model::Level;
use crate::schedule::{Cron, parse_zone};

/// Far more than any workflow has, and a bound on the time that reading them takes.
const MAX_CRONS: usize = 200;

pub fn schedule(file: &File) -> &[Node] {
    let entries = file.on.get("schedule").items();
    entries.get(..MAX_CRONS).unwrap_or(entries)
}

/// One entry of `schedule`. The error is the end of a sentence.
pub fn cron(entry: &Node) -> Result<Cron, String> {
    let text = entry.get("cron").filled().ok_or("it has no `cron`")?;
    let zone = entry
        .get("timezone")
        .filled()
        .map_or(Ok(Tz::UTC), |name| parse_zone(&name.value).map_err(|why| why.to_string()))?;
    Cron::parse(&text.value, zone)
}

/// Everything but the credentials.
pub fn summarise(file: &File, trace: &Trace) -> Summary {
    let acts = acts::find(trace);
    let deliveries = deliveries::find(&trace.jobs, &acts);
    let main = work::main(&work::pieces(trace));
    let is_watchdog = |step: &StepRun| watchdog::runs(step, &["check", "fleet"]);
    let watching: Vec<_> = trace.steps().filter(|(_, step)| is_watchdog(step)).collect();
    // Building freshdog, and keeping its logbook or its report, belong to watching.
    let is_other_work = |piece: &Piece| {
        let builds = piece.call.is_some_and(|call| call.program() == "cargo");
        let is_freshdog = piece
            .step
            .is_some_and(|step| watchdog::runs(step, &["check", "fleet", "audit", "replay"]));
        piece.produces() && !builds && !is_freshdog && !piece.step.is_some_and(is_upload)
    };
    let reached = trace.jobs.iter().filter(|job| job.gate.truth != Truth::No);
    let uses_token = |act: &&Act| act.uses_default_token != Truth::No && !act.scopes.is_empty();
    Summary {
        crons: schedule(file).iter().filter_map(|entry| cron(entry).ok()).collect(),
        scheduled_at: file.trigger("schedule").map(|(key, _)| key.place()),
        credentials: Vec::new(),
        operations: acts.iter().filter(uses_token).map(operation).collect(),
        jobs: reached.map(|job| reached_job(job, &main)).collect(),
        committed_paths: written::committed(trace, &deliveries),
        deliveries,
        is_watchdog: !watching.is_empty() && !main.iter().any(is_other_work),
        watchdog_steps: watching.iter().map(|(job, step)| names::step_ref(job, step)).collect(),
        not_followed: trace.not_followed.clone(),
        cut_short: trace.cut_short,
    }
}

fn is_upload(step: &StepRun) -> bool {
    step.step.action_name().is_some_and(|name| name.contains("upload-"))
}

fn reached_job(job: &JobRun, main: &[Piece]) -> ReachedJob {
    let own: Vec<&Piece> = main.iter().filter(|piece| piece.job.key == job.key).collect();
    let mut expected_steps: Vec<ShownName> = Vec::new();
    let all_names: Vec<ShownName> = job.job.steps.iter().map(names::of_step).collect();
    let mut steps: Vec<&StepRun> = own.iter().filter_map(|piece| piece.step).collect();
    steps.dedup_by_key(|step| std::ptr::from_ref(step.outer));
    for step in steps {
        let name = names::of_step(step.outer);
        // A name that two steps share, or that is all wildcard, would not pick this one out.
        let sharing = all_names.iter().filter(|other| **other == name).count();
        let is_distinct = sharing == 1 && !name.0.trim_start_matches("Run ").starts_with('*');
        if step.gate.healthy() == Truth::Yes && is_distinct && !expected_steps.contains(&name) {
            expected_steps.push(name);
        }
    }
    // A job that only works out whether the others should run is a preflight.
    let publishes = own.iter().any(|piece| piece.role == Role::Publish);
    let id = &job.job.id.value;
    let gates = |other: &Piece| {
        let condition = other.job.job.condition.as_ref();
        condition.is_some_and(|text| text.value.contains(&format!("needs.{id}.outputs")))
    };
    let is_preflight = !publishes && main.iter().any(gates);
    let does_work = !own.is_empty();
    ReachedJob {
        name: ShownName(job.shown.clone()),
        grant: grant(job),
        expected: does_work && !is_preflight && job.gate.healthy() == Truth::Yes,
        does_work,
        expected_steps,
    }
}

fn grant(job: &JobRun) -> Grant {
    let Some((key, block)) = job.permissions else { return Grant::RepositoryDefault };
    let level = |text: &str| match text.trim().to_lowercase().as_str() {
        "write" | "write-all" => Level::Write,
        "read" | "read-all" => Level::Read,
        _ => Level::None,
    };
    let scopes = block.pairs().into_iter();
    Grant::Block {
        scopes: scopes
            .map(|(scope, value)| (scope.value.to_lowercase(), level(&value.value)))
            .collect(),
        others: block.scalar().map_or(Level::None, |all| level(&all.value)),
        at: key.place(),
    }
}

fn operation(act: &Act) -> Operation {
    let (job, step) = (act.job, act.step);
    let is_switched = [&job.gate, &step.gate]
        .iter()
        .any(|gate| gate.truth == Truth::Maybe && gate.origins.has(&Origin::Switch));
    let is_side = step.role <= Role::Side || act.kind == Kind::Comment || role::is_side_job(job);
    // Tidying up with its failure ignored is not what the run is for.
    let is_tidying = act.kind == Kind::Other
        && (step.continues_on_error.is_some()
            || act.call.is_some_and(|call| call.handling != Handling::Stops));
    // Most actions succeed without a request when they have nothing to deliver.
    let always_asks = match act.call {
        Some(call) => call.certain && call.handling == Handling::Stops,
        None if act.what == "actions/github-script" => false,
        None => matches!(
            act.kind,
            Kind::Release | Kind::Deploy | Kind::Dispatch | Kind::Package | Kind::Other
        ),
    };
    let is_whole_step = std::ptr::eq(step.step, step.outer) || step.gate.truth == Truth::Yes;
    Operation {
        what: act.what.clone(),
        effect: match (&act.branch, act.kind) {
            (Some(branch), _) => Effect::Push(branch.clone()),
            (None, Kind::PullRequest) => Effect::OpenPullRequest,
            _ => Effect::Other,
        },
        needs: act.scopes.iter().map(|scope| (scope.to_string(), Level::Write)).collect(),
        grant: grant(job),
        at: act.spot().place(),
        step: names::step_ref(job, step),
        required: act.uses_default_token == Truth::Yes && !is_side && !is_switched && !is_tidying,
        can_swallow: step.continues_on_error.is_some()
            || act.call.is_some_and(|call| call.handling != Handling::Stops),
        proven_by_success: always_asks && is_whole_step && step.continues_on_error.is_none(),
    }
}
