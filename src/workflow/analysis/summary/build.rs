//! Fills the summary from a healthy scheduled run.

use super::types::{Effect, Grant, Operation, ReachedJob, Summary};
use crate::model::Level;
use crate::workflow::analysis::api_writes::{self, ApiWrite};
use crate::workflow::analysis::{committed_paths, crons, deliveries};
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::names;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::watchdog;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::interpret::run::{JobRun, StepRun, Trace};
use crate::workflow::interpret::shell::Handling;
use crate::workflow::interpret::value::{Origin, Truth};
use crate::workflow::syntax::File;

/// Everything but the credentials.
pub fn build(file: &File, trace: &Trace) -> Summary {
    let writes = api_writes::find(trace);
    let deliveries = deliveries::find(&trace.jobs, &writes);
    let main = work::main(&work::items(trace));
    let is_watchdog = |step: &StepRun| watchdog::runs(step, &["check", "fleet"]);
    let watching: Vec<_> = trace.steps().filter(|(_, step)| is_watchdog(step)).collect();
    // Building freshdog, and saving its logbook or report, do not count as other work.
    let is_other_work = |item: &WorkItem| {
        let builds = item.call.is_some_and(|call| call.program() == "cargo");
        let is_freshdog = item
            .step
            .is_some_and(|step| watchdog::runs(step, &["check", "fleet", "audit", "replay"]));
        item.produces() && !builds && !is_freshdog && !item.step.is_some_and(is_upload)
    };
    let reached = trace.jobs.iter().filter(|job| job.gate.truth != Truth::No);
    let uses_token =
        |write: &&ApiWrite| write.uses_default_token != Truth::No && !write.scopes.is_empty();
    Summary {
        crons: crons::entries(file).iter().filter_map(|entry| crons::parse(entry).ok()).collect(),
        scheduled_at: file.trigger("schedule").map(|(key, _)| key.place()),
        credentials: Vec::new(),
        operations: writes.iter().filter(uses_token).map(operation).collect(),
        jobs: reached.map(|job| reached_job(job, &main)).collect(),
        committed_paths: committed_paths::find(trace, &deliveries),
        deliveries,
        is_watchdog: !watching.is_empty() && !main.iter().any(is_other_work),
        watchdog_steps: watching.iter().map(|(job, step)| names::step_ref(job, step)).collect(),
        not_followed: trace.not_followed.clone(),
        programs: main.iter().filter_map(unread_program).collect(),
        cut_short: trace.cut_short,
    }
}

fn unread_program(item: &WorkItem) -> Option<String> {
    let call = item.call.filter(|call| !call.is_followed && !step_role::is_request(call))?;
    (item.produces() && call.program() != "gh" && call.words.first()?.known().is_some())
        .then(|| call.short())
}

fn is_upload(step: &StepRun) -> bool {
    step.step.action_name().is_some_and(|name| name.contains("upload-"))
}

fn reached_job(job: &JobRun, main: &[WorkItem]) -> ReachedJob {
    ReachedJob { grant: grant(job), does_work: main.iter().any(|item| item.job.key == job.key) }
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

fn operation(write: &ApiWrite) -> Operation {
    let (job, step) = (write.job, write.step);
    let is_switched = [&job.gate, &step.gate]
        .iter()
        .any(|gate| gate.truth == Truth::Maybe && gate.origins.has(&Origin::Switch));
    let is_side = step_role::of_step(step) <= Role::Side
        || write.kind == WriteKind::Comment
        || step_role::is_side_job(job);
    // A cleanup whose failure is ignored is not required.
    let is_tidying = write.kind == WriteKind::Other
        && (step.continues_on_error.is_some()
            || write.call.is_some_and(|call| call.handling != Handling::Stops));
    // Most actions succeed without a request when they have nothing to deliver.
    let always_asks = match write.call {
        Some(call) => call.certain && call.handling == Handling::Stops,
        None if matches!(write.action(), Some("actions/github-script" | "actions/stale")) => false,
        None => matches!(
            write.kind,
            WriteKind::Release
                | WriteKind::Deploy
                | WriteKind::Dispatch
                | WriteKind::Package
                | WriteKind::Other
        ),
    };
    let is_whole_step = std::ptr::eq(step.step, step.outer) || step.gate.truth == Truth::Yes;
    Operation {
        what: write.what.clone(),
        effect: match (&write.branch, write.kind) {
            (Some(branch), _) => Effect::Push(branch.clone()),
            (None, WriteKind::PullRequest) => Effect::OpenPullRequest,
            _ => Effect::Other,
        },
        needs: write.scopes.iter().map(|scope| (scope.to_string(), Level::Write)).collect(),
        grant: grant(job),
        at: write.spot().place(),
        step: names::step_ref(job, step),
        required: write.uses_default_token == Truth::Yes && !is_side && !is_switched && !is_tidying,
        ignores_given_token: write.ignores_given_token,
        can_swallow: step.continues_on_error.is_some()
            || write.call.is_some_and(|call| call.handling != Handling::Stops),
        proven_by_success: always_asks && is_whole_step && step.continues_on_error.is_none(),
    }
}
