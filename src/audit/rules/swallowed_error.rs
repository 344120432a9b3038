//! The work or its delivery can fail while the step stays green.

use crate::audit::finding::Finding;
use crate::audit::ignores;
use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::text::words;
use crate::workflow::PathState;
use crate::workflow::analysis::committed_paths;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::vocabulary::listed;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::classify::{files_written, names};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::shell::{Call, Handling};
use crate::workflow::syntax::Edit;

const MAX_FINDINGS: usize = 50;

pub fn check(cx: &AuditInput) -> Vec<Finding> {
    let mut main = work::main(&work::by_structure(cx.trace));
    let is_plain =
        |item: &WorkItem| item.call.is_some_and(|it| step_role::by_program(it) < Role::Work);
    main.retain(|item| item.role >= Role::Work && !is_plain(item));
    // A script that tidies up may be what the workflow is for.
    let is_one_script =
        matches!(main.as_slice(), [only] if only.call.is_some() && only.what().contains('.'));
    main.retain(|item| is_one_script || !item.is_chore());
    let (mut found, is_ignored) = (Vec::new(), ignores::is_ignored(cx.workflow));
    for items in main.chunk_by(|a, b| a.job.key == b.job.key) {
        if let Some(whole) = hidden_by_job(cx, items) {
            found.push(whole.into());
            continue;
        }
        let (job, mut tolerated) = (JobWork::of(items), Vec::new());
        for step in items.chunk_by(|a, b| step_key(a) == step_key(b)) {
            let room = MAX_FINDINGS.saturating_sub(found.len() + tolerated.len());
            let in_script = |item| {
                hidden_by_script(cx, &job, item).or_else(|| unchecked_request(cx, &job, item))
            };
            let own = match step.iter().take(room).find_map(|item| hidden_by_step(&job, item)) {
                Some(whole) => vec![whole.into()],
                None => merged(step.iter().filter_map(in_script), &is_ignored),
            };
            let delivers = step.iter().any(|item| item.role == Role::Publish);
            for finding in own.into_iter().take(room) {
                let is_own_kind =
                    delivers || !finding.edits.is_empty() || is_ignored(&finding.check);
                if is_own_kind { found.push(finding) } else { tolerated.push(finding) }
            }
        }
        found.extend(summed_up(tolerated));
    }
    without_repeats(found, is_ignored)
}

/// The same command, hidden in the same way in several places, is one finding.
fn without_repeats(all: Vec<Finding>, is_ignored: impl Fn(&Check) -> bool) -> Vec<Finding> {
    let mut kept: Vec<(Finding, Vec<String>)> = Vec::new();
    for finding in all {
        let Check { subject, fix, file, line, .. } = &finding.check;
        let is_same = |(Finding { check, edits, .. }, _): &&mut (Finding, Vec<String>)| {
            (&check.subject, &check.fix, &check.file) == (subject, fix, file)
                && edits.is_empty() == finding.edits.is_empty()
                && !is_ignored(check)
                && !is_ignored(&finding.check)
        };
        match kept.iter_mut().find(is_same) {
            Some((first, lines)) if first.check.line != *line => {
                lines.extend(
                    line.map(|line| format!("line {line}")).filter(|it| !lines.contains(it)),
                );
                first.edits.extend(finding.edits);
            }
            Some(_) => {}
            None => kept.push((finding, Vec::new())),
        }
    }
    let told = kept.into_iter().map(|(mut finding, lines)| {
        if !lines.is_empty() {
            finding.check.message += &format!("; so too at {}", words::some_of(&lines));
        }
        finding
    });
    told.collect()
}

/// A job that lets much of its work fail does so by one decision, and gets one finding.
fn summed_up(mut findings: Vec<Finding>) -> Vec<Finding> {
    if findings.len() > 2 {
        let others = findings.split_off(1).into_iter();
        let mut others: Vec<String> = others.map(|it| format!("`{}`", it.check.subject)).collect();
        others.dedup();
        for first in &mut findings {
            others.retain(|other| *other != format!("`{}`", first.check.subject));
            if !others.is_empty() {
                first.check.message += &format!("; so too for {}", words::some_of(&others));
            }
        }
    }
    findings
}

/// A step's findings, with only the first of those that one repair deals with.
fn merged(all: impl Iterator<Item = Finding>, is_ignored: impl Fn(&Check) -> bool) -> Vec<Finding> {
    let mut kept: Vec<Finding> = Vec::new();
    for finding in all {
        let is_same = |old: &&mut Finding| {
            !old.edits.is_empty()
                && old.check.fix == finding.check.fix
                && !is_ignored(&old.check)
                && !is_ignored(&finding.check)
        };
        match kept.iter_mut().find(is_same) {
            Some(old) => old.edits.extend(finding.edits),
            None => kept.push(finding),
        }
    }
    kept
}

fn step_key<'t>(item: &WorkItem<'t, '_>) -> Option<&'t String> {
    item.step.map(|step| &step.key)
}

/// The work of one job.
struct JobWork<'t, 'a> {
    /// What makes its result, in order.
    makers: Vec<WorkItem<'t, 'a>>,
    /// The `order` of its last delivery.
    last_delivery: Option<usize>,
    /// No failure of any maker would show.
    tolerates_all: bool,
}

impl<'t, 'a> JobWork<'t, 'a> {
    fn of(items: &[WorkItem<'t, 'a>]) -> Self {
        let mut makers: Vec<WorkItem> = items.iter().copied().filter(WorkItem::is_major).collect();
        if makers.is_empty() {
            let is_gh = |item: &WorkItem| item.call.is_some_and(|call| call.program() == "gh");
            makers.extend(items.iter().filter(|item| item.produces() && !is_gh(item)));
        }
        let last_delivery = items.iter().rfind(|item| item.delivers()).map(|item| item.order);
        JobWork { tolerates_all: makers.iter().all(is_tolerated), makers, last_delivery }
    }

    fn delivers_one_result(&self) -> bool {
        self.last_delivery.is_some()
            && self.makers.iter().filter(|it| !it.is_followed()).count() == 1
    }

    /// Whether the job's result depends on the item.
    fn needs(&self, item: &WorkItem) -> bool {
        let Ok(position) = self.makers.binary_search_by_key(&item.order, |it| it.order) else {
            return item.role == Role::Publish;
        };
        let later = || self.makers.iter().skip(position + 1).filter(|it| !is_tolerated(it));
        let words = |it: &WorkItem| {
            it.call.map(|call| call.words.iter().map(|it| it.text.clone()).collect::<Vec<_>>())
        };
        let is_tried_again = later().any(|it| words(it) == words(item) && it.what() == item.what());
        // A tool's first command makes what its later commands fetch.
        let program = |it: &WorkItem| it.call.map(|call| call.word(0).to_owned());
        let starts_tool =
            position == 0 && item.call.is_some() && later().any(|it| program(it) == program(item));
        !is_tried_again
            && (self.tolerates_all || self.last_delivery > Some(item.order) || starts_tool)
    }
}

fn is_tolerated(item: &WorkItem) -> bool {
    item.call.is_some_and(|call| call.swallowed)
        || item.step.is_some_and(|step| step.continues_on_error.is_some())
}

fn warning(item: &WorkItem, what: &str, how: &str, fix: impl Into<String>) -> Check {
    let at = item.spot().place();
    let message = format!("{at} stays green when `{what}` fails: {how}");
    Check::new(Rule::SwallowedError, Status::Warning, what, message).at(&at).fix(fix)
}

fn hidden_by_script(cx: &AuditInput, job: &JobWork, item: &WorkItem) -> Option<Finding> {
    let call = item.call.filter(|call| call.swallowed)?;
    let delivers = item.role == Role::Publish || may_not_stage(cx, call);
    let is_needed = delivers || (!call.captured && job.needs(item));
    // A pipe to a log or a file hides a failure by accident, whatever else the job does.
    let is_kept = matches!(call.piped_to.as_deref(), Some("tee" | "jq")) || call.writes.is_some();
    let configures = call.writes.as_ref().is_some_and(|file| file.text.starts_with("/etc/"));
    let is_piped =
        delivers || (is_kept && !configures && !call.captured && (is_needed || item.is_major()));
    let (how, fix) = match call.handling {
        Handling::Piped if is_piped => return hidden_by_pipe(cx, item, call),
        _ if !is_needed => return None,
        Handling::Ignored => ("`||` hides the failure", "remove the `||` and what follows it"),
        Handling::Chained | Handling::Tested if call.is_retried => (
            "the loop that retries it ends in success",
            "leave the loop with `exit 0`, and write `exit 1` after it",
        ),
        Handling::Tested if call.is_only_reported => {
            ("the `if` only prints the failure", "end that branch with `exit 1`")
        }
        Handling::Unchecked if delivers || job.delivers_one_result() => {
            ("`set -e` is off", "follow it with `|| exit 1`")
        }
        _ => return None,
    };
    Some(warning(item, &call.short(), how, fix).into())
}

/// `git add` stages nothing at all if one of its paths is missing, which a tracked path never is.
fn may_not_stage(cx: &AuditInput, call: &Call) -> bool {
    let Some(add) = GitCommand::of(call).filter(|git| git.verb == "add") else { return false };
    add.operands().into_iter().any(|path| {
        let path = paths::resolve(&add.directory, &path.pattern());
        match cx.set.paths.get(&path) {
            Some(state) => *state != PathState::Tracked,
            None => cx.set.paths.is_empty() && !path.is_empty() && !path.contains('*'),
        }
    })
}

fn hidden_by_pipe(cx: &AuditInput, item: &WorkItem, call: &Call) -> Option<Finding> {
    let (run, text) = (item.step?, item.spot().text);
    let is_inline = run.step.run.as_deref().is_some_and(|own| std::ptr::eq(own, text));
    let defaults = [&run.step.defaults, &item.job.job.defaults, &cx.workflow.file.defaults];
    let (fix, edit) = if is_inline && defaults.iter().all(|it| it.shell.is_none()) {
        let key = run.step.run_key.as_ref()?.spot(0);
        let edit = Edit::add_entry(run.step.start.spot(0), key, "shell: bash");
        // A container may have no bash.
        (
            "give the step `shell: bash`, which sets `pipefail`",
            edit.filter(|_| !item.job.job.has_container),
        )
    } else {
        let first = text.value.split_inclusive('\n').next().filter(|line| {
            !is_inline
                && line.starts_with("#!")
                && line.contains("bash")
                && !text.value.contains("pipefail")
        });
        let edit =
            first.map(|line| Edit::insert(&text.source, line.len(), "set -o pipefail\n".into()));
        ("run the script with bash, and start it with `set -o pipefail`", edit)
    };
    let check = warning(item, &call.short(), "a pipeline reports only its last command", fix);
    Some(Finding::repaired(check, edit))
}

fn hidden_by_job(cx: &AuditInput, items: &[WorkItem]) -> Option<Check> {
    let run = items.first()?.job;
    let flag = run.job.continue_on_error.as_ref().filter(|_| run.continues_on_error)?;
    let id = &run.job.id.value;
    // In a test of pull requests, a job that may fail is an experiment, such as a nightly compiler.
    let is_experiment = cx.workflow.file.trigger("pull_request").is_some()
        && cx.trace.jobs.iter().any(|other| !other.continues_on_error)
        && !items
            .iter()
            .any(|it| it.delivers() || it.step.is_some_and(|run| run.received.has_secret()));
    if is_experiment || flag.source.text.contains(&format!("needs.{id}.")) {
        return None;
    }
    let at = flag.place();
    let message = format!("{at} keeps the run green when job `{id}` fails");
    let check = Check::new(Rule::SwallowedError, Status::Warning, id, message);
    Some(check.at(&at).fix("remove `continue-on-error`"))
}

fn hidden_by_step(job: &JobWork, item: &WorkItem) -> Option<Check> {
    let step = item.step?;
    let flag = step.continues_on_error?;
    let is_read = |id: &str| {
        let mut ends = ["outcome", "conclusion", "outputs"].iter();
        ends.any(|end| flag.source.text.contains(&format!("steps.{id}.{end}")))
    };
    let mut ids = step.step.id.iter().chain(&step.outer.id);
    if ids.any(|id| is_read(&id.value)) || !job.needs(item) {
        return None;
    }
    let (name, at) = (names::of_step(step.outer).0, flag.place());
    let message =
        format!("{at} stays green when step `{name}` fails, and nothing reads its outcome");
    let fix = "remove `continue-on-error`, or fail a later step on `steps.ID.outcome == 'failure'`";
    Some(Check::new(Rule::SwallowedError, Status::Warning, name, message).at(&at).fix(fix))
}

/// Without `--fail`, curl takes an error page for success.
fn unchecked_request(cx: &AuditInput, job: &JobWork, item: &WorkItem) -> Option<Finding> {
    let fails = |call: &Call| call.has(&["--fail", "--fail-with-body"]) || call.has_short('f');
    let call = item.call.filter(|call| call.program() == "curl" && !fails(call))?;
    let key = step_key(item)?;
    let shows_status = call.has(&["--write-out"]) || call.has_short('w');
    let saved = files_written::by(call).map(|file| file.pattern()).filter(|file| {
        let is_parsed = |later: &Call| {
            later.words.iter().any(|word| word.text.trim_start_matches("./") == file)
                && later.handling == Handling::Stops
                && (listed("bash sh tar unzip gunzip", later.program())
                    || (later.program() == "jq" && later.has_short('e')))
        };
        let calls = item.job.steps.iter().flat_map(|run| run.calls());
        !shows_status
            && committed_paths::is_committed(&cx.workflow.summary.deliveries, file)
            && !calls.skip_while(|it| !std::ptr::eq(*it, call)).any(is_parsed)
    });
    // The script may look at an answer that it keeps, and then fail or tell a later step.
    let is_kept = call.captured || call.piped_to.is_some() || files_written::target(call).is_some();
    let is_judged = is_kept
        && (item.spot().text.value.contains("GITHUB_OUTPUT")
            || call.piped_to.as_deref().is_some_and(|reader| reader != "jq" || call.captured)
            || item
                .job
                .steps
                .iter()
                .any(|run| cx.trace.failures.iter().any(|it| it.step == run.key)));
    let only_requests = job.makers.iter().all(|it| it.call.is_some_and(step_role::is_request));
    let is_last_work = job.makers.last().is_some_and(|last| step_key(last) == Some(key));
    let is_the_work = only_requests && is_last_work && job.last_delivery.is_none();
    let how = match saved {
        Some(file) => format!("it saves an error page to `{file}`"),
        None if (is_the_work || item.delivers())
            && !is_judged
            && call.handling == Handling::Stops =>
        {
            "it exits 0 on an HTTP error".to_owned()
        }
        None => return None,
    };
    let edit = Edit::replace(item.spot(), "curl", "curl --fail");
    Some(Finding::repaired(warning(item, "curl", &how, "`curl --fail …`"), edit))
}
