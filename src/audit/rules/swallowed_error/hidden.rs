//! Goes through the work of each job, and finds the failures that its scripts hide.

use super::job_work::{JobWork, Weight, is_same_step, may_fail_unread};
use super::warning::{group, warning};
use super::{tolerance, unchecked_request};
use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::model::Check;
use crate::workflow::PathState;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::vocabulary::listed;
use crate::workflow::classify::work::{self, WorkItem};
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
    let is_script = |item: &WorkItem| item.call.is_some() && item.what().contains('.');
    let is_only_script = main.iter().filter(|item| item.produces()).count() == 1;
    main.retain(|item| {
        !item.is_chore()
            || item.kind() == Some(WriteKind::Package)
            || (is_only_script && is_script(item))
    });
    let mut found = Vec::new();
    for items in main.chunk_by(|a, b| a.job.key == b.job.key) {
        let job = JobWork::of(cx, items);
        if let Some(whole) = tolerance::of_job(cx, &job, items) {
            found.push(whole.into());
            continue;
        }
        for step in items.chunk_by(is_same_step) {
            let room = MAX_FINDINGS.saturating_sub(found.len());
            let in_script = |item| {
                hidden_by_script(cx, &job, item)
                    .or_else(|| unchecked_request::check(cx, &job, item))
            };
            let whole = step.iter().take(room).filter_map(|item| tolerance::of_step(&job, item));
            match whole.min_by_key(|check| check.minor) {
                Some(whole) => found.push(whole.into()),
                None => found.extend(step.iter().filter_map(in_script).take(room)),
            }
        }
    }
    found
}

fn hidden_by_script(cx: &AuditInput, job: &JobWork, item: &WorkItem) -> Option<Finding> {
    let call = item.call.filter(|call| call.swallowed)?;
    let delivers = item.role == Role::Publish || may_not_stage(cx, item, call);
    let weight = match call.captured {
        _ if delivers => Weight::Main,
        true => Weight::None,
        false => job.weight(item),
    };
    // A pipe to a log or a file hides a failure by accident, whatever else the job does.
    let is_kept = matches!(call.reader(), Some("tee" | "jq")) || call.writes.is_some();
    let configures = call.writes.as_ref().is_some_and(|file| file.text.starts_with("/etc/"));
    let matters = weight > Weight::None || item.is_major();
    let is_piped = delivers || (is_kept && !configures && !call.captured && matters);
    // In `a | b || true`, `pipefail` would change nothing.
    let is_ignored = call.piped_to.as_ref().is_some_and(|it| it.handling == Handling::Ignored);
    let (how, fix) = match if is_piped && is_ignored { Handling::Ignored } else { call.handling } {
        Handling::Piped if is_piped => {
            let minor = !delivers
                && !job.writes_result(call)
                && (job.is_afterthought(item)
                    || item.step.is_some_and(may_fail_unread)
                    || call.piped_to.as_deref().is_some_and(rejects_bad_input)
                    || is_output_tested(cx, item, call));
            return hidden_by_pipe(cx, item, call, minor);
        }
        _ if weight == Weight::None => return None,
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
    let check = warning(item, &call.short(), how, fix).group(group(item, how));
    Some(Check { minor: weight == Weight::Minor, ..check }.into())
}

/// After a failure, `grep` is likely to find no match, and an archive is not whole. With `grep -v`,
/// an error message or half of the output would pass.
fn rejects_bad_input(reader: &Call) -> bool {
    let needs_match = reader.program().ends_with("grep")
        && !(reader.has_short('v') || reader.has(&["--invert-match"]));
    let unpacks = listed("gunzip zcat bunzip2 bzcat unxz xzcat unzstd", reader.program())
        || (listed("gzip bzip2 xz zstd", reader.program())
            && (reader.has_short('d') || reader.has(&["--decompress"])));
    reader.handling == Handling::Stops && (needs_match || (unpacks && !reader.has_short('f')))
}

/// A later command looks into the file that `tee` or `jq` wrote, in a step that may then fail.
fn is_output_tested(cx: &AuditInput, item: &WorkItem, call: &Call) -> bool {
    let is_plain = matches!(call.reader(), Some("tee" | "jq"));
    let Some(file) = call.writes.as_ref().filter(|_| is_plain) else { return false };
    let reads = |later: &Call| {
        matches!(later.program(), "grep" | "egrep" | "fgrep" | "jq")
            && later.words.iter().any(|word| word.text == file.text)
    };
    let later =
        item.job.steps.iter().skip_while(|run| item.step.is_some_and(|it| it.key != run.key));
    later.filter(|run| run.calls().iter().any(reads)).any(|run| cx.trace.may_fail(run))
}

/// `git add` stages nothing at all if one of its paths is missing, which a tracked path never is.
/// One path with a `git add` of its own is an optional file, if another add is sure to work.
fn may_not_stage(cx: &AuditInput, item: &WorkItem, call: &Call) -> bool {
    let as_add = |call| GitCommand::of(call).filter(|git| git.verb == "add");
    let may_miss = |add: &GitCommand| {
        add.operands().into_iter().any(|path| {
            let path = paths::resolve(&add.directory, &path.pattern());
            match cx.set.paths.get(&path) {
                Some(state) => *state != PathState::Tracked,
                None => cx.set.paths.is_empty() && !path.is_empty() && !path.contains('*'),
            }
        })
    };
    let Some(add) = as_add(call).filter(may_miss) else { return false };
    let mut adds = item.job.steps.iter().flat_map(|run| run.calls()).filter_map(as_add);
    add.operands().len() > 1 || adds.all(|other| other.call.swallowed && may_miss(&other))
}

fn hidden_by_pipe(cx: &AuditInput, item: &WorkItem, call: &Call, minor: bool) -> Option<Finding> {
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
                // Without `set -e` the script would go on all the same.
                && (line.contains(" -e") || text.value.contains("set -e"))
        });
        let edit =
            first.map(|line| Edit::insert(&text.source, line.len(), "set -o pipefail\n".into()));
        ("run the script with bash, and start it with `set -eo pipefail`", edit)
    };
    let check = warning(item, &call.short(), "a pipeline reports only its last command", fix);
    Some(Finding::repaired(Check { minor, ..check.group(fix) }, edit))
}
