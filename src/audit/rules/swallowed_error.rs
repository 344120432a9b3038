//! The work or its delivery can fail while the step stays green.

use std::collections::HashSet;

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::analysis::committed_paths;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::step_role::Role;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::classify::{files_written, names};
use crate::workflow::interpret::shell::{Call, Handling};

/// In a command or a step's name, these words mark a cleanup, whose failure loses no output.
const TIDYING: &str = "clean cleanup prune rm delete remove stop down kill logs ps cache label debug \
                       optional effort teardown outdated audit previous";

/// If more steps of a job than this produce something, none counts as the main producer.
const FEW_MAKERS: usize = 3;
const MAX_FINDINGS: usize = 50;

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let mut main = work::main(&work::items(cx.trace));
    main.retain(|item| item.role >= Role::Work && !is_tidying(item));
    let mut checks = Vec::new();
    for job in main.chunk_by(|a, b| a.job.key == b.job.key) {
        if let Some(whole) = hidden_by_job(job, job.len() == main.len()) {
            checks.push(whole);
            continue;
        }
        let producers = producers(job);
        for step in job.chunk_by(|a, b| step_key(a) == step_key(b)) {
            let is_producer = |item: &WorkItem| producers.contains(&item.order);
            let in_script = |item: &WorkItem| {
                hidden_by_script(item, is_producer(item)).or_else(|| error_page(cx, item))
            };
            let room = MAX_FINDINGS.saturating_sub(checks.len());
            match step.iter().take(room).find_map(|item| hidden_by_step(item, is_producer(item))) {
                Some(whole) => checks.push(whole),
                None => checks.extend(step.iter().filter_map(in_script).take(room)),
            }
        }
    }
    checks
}

fn step_key<'t>(item: &WorkItem<'t, '_>) -> Option<&'t String> {
    item.step.map(|step| &step.key)
}

fn is_tidying(item: &WorkItem) -> bool {
    let name = item.step.and_then(|run| run.step.name.as_ref()).map_or("", |name| &name.value);
    let command = item.call.map(Call::short).unwrap_or_default();
    let words = names::words(&format!("{command} {}", if item.produces() { name } else { "" }));
    words.iter().any(|word| TIDYING.split_whitespace().any(|known| known == word))
}

/// The `order` of each item that produces the job's result. Empty if too many steps produce
/// something: more than one, or more than `FEW_MAKERS` in a job that delivers.
fn producers(job: &[WorkItem]) -> HashSet<usize> {
    let mut makers: Vec<&WorkItem> = job.iter().filter(|item| item.is_major()).collect();
    if makers.is_empty() {
        let is_gh = |item: &WorkItem| item.call.is_some_and(|call| call.program() == "gh");
        makers.extend(job.iter().filter(|item| item.produces() && !is_gh(item)));
    }
    let steps: HashSet<_> = makers.iter().map(|item| step_key(item)).collect();
    let publishes = job.iter().any(|item| item.role == Role::Publish);
    let are_few = steps.len() <= if publishes { FEW_MAKERS } else { 1 };
    makers.iter().filter(|_| are_few).map(|item| item.order).collect()
}

fn warning(item: &WorkItem, what: &str, how: &str, fix: impl Into<String>) -> Check {
    let at = item.spot().place();
    let message = format!("{at} stays green when `{what}` fails: {how}");
    Check::new(Rule::SwallowedError, Status::Warning, what, message).at(&at).fix(fix)
}

fn hidden_by_script(item: &WorkItem, is_producer: bool) -> Option<Check> {
    let call = item.call.filter(|call| call.swallowed)?;
    let delivers =
        item.role == Role::Publish || GitCommand::of(call).is_some_and(|git| git.verb == "add");
    if !delivers && (call.captured || !is_producer) {
        return None;
    }
    let (how, fix) = match call.handling {
        Handling::Ignored => ("`||` hides the failure", "remove the `||` and what follows it"),
        Handling::Piped if delivers || matches!(call.piped_to.as_deref(), Some("tee" | "jq")) => (
            "a pipeline reports only its last command",
            "give the step `shell: bash`, which sets `pipefail`",
        ),
        Handling::Chained | Handling::Tested if call.is_retried => (
            "the loop that retries it ends in success",
            "leave the loop with `exit 0`, and write `exit 1` after it",
        ),
        Handling::Unchecked if delivers => ("`set -e` is off", "follow it with `|| exit 1`"),
        _ => return None,
    };
    Some(warning(item, &call.short(), how, fix))
}

/// A job with `continue-on-error` counts as an experiment if other jobs work too and it delivers
/// nothing.
fn hidden_by_job(items: &[WorkItem], is_all_work: bool) -> Option<Check> {
    let run = items.first()?.job;
    let flag = run.job.continue_on_error.as_ref().filter(|_| run.continues_on_error)?;
    let id = &run.job.id.value;
    let is_read = flag.source.text.contains(&format!("needs.{id}."));
    if is_read || !(is_all_work || items.iter().any(|item| item.role == Role::Publish)) {
        return None;
    }
    let at = flag.place();
    let message = format!("{at} keeps the run green when job `{id}` fails");
    let check = Check::new(Rule::SwallowedError, Status::Warning, id, message);
    Some(check.at(&at).fix("remove `continue-on-error`"))
}

fn hidden_by_step(item: &WorkItem, is_producer: bool) -> Option<Check> {
    let step = item.step?;
    let flag = step.continues_on_error?;
    let is_read = |id: &str| {
        let mut ends = ["outcome", "conclusion", "outputs"].iter();
        ends.any(|end| flag.source.text.contains(&format!("steps.{id}.{end}")))
    };
    let mut ids = step.step.id.iter().chain(&step.outer.id);
    if ids.any(|id| is_read(&id.value)) || !(item.role == Role::Publish || is_producer) {
        return None;
    }
    let (name, at) = (names::of_step(step.outer).0, flag.place());
    let message =
        format!("{at} stays green when step `{name}` fails, and nothing reads its outcome");
    let fix = "remove `continue-on-error`, or fail a later step on `steps.ID.outcome == 'failure'`";
    Some(Check::new(Rule::SwallowedError, Status::Warning, name, message).at(&at).fix(fix))
}

/// Without `--fail`, curl saves an error page as if it were the data.
fn error_page(cx: &AuditInput, item: &WorkItem) -> Option<Check> {
    let call = item.call.filter(|call| call.program() == "curl")?;
    let is_checked = call.has(&["--fail", "--fail-with-body", "--write-out"])
        || call.has_short('f')
        || call.has_short('w');
    let file = files_written::by(call).filter(|_| !is_checked)?;
    committed_paths::is_committed(&cx.workflow.summary.deliveries, &file.pattern()).then(|| {
        let how = format!("it saves an error page to `{}`", file.pattern());
        warning(item, "curl", &how, "`curl --fail …`")
    })
}
