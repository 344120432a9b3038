//! The work or its delivery can fail while the step stays green.

use super::Subject;
use crate::report::{Check, Status};
use crate::rule::Rule;
use crate::workflow::role::Role;
use crate::workflow::shell::{Call, Handling};
use crate::workflow::work::{self, Piece};
use crate::workflow::{git, names, written};

/// In a command or a step's name, these mark something whose failure costs no output.
const TIDYING: &str = "clean cleanup prune rm delete remove stop down kill logs ps cache label debug \
                       optional effort teardown outdated audit previous";

/// In a job with more steps that make something, no one of them is the producer.
const FEW_MAKERS: usize = 3;
const MAX_FINDINGS: usize = 50;

pub fn check(subject: &Subject) -> Vec<Check> {
    let mut main = work::main(&work::pieces(subject.trace));
    main.retain(|piece| piece.role >= Role::Work && !is_tidying(piece));
    let same_step =
        |a: &Piece, b: &Piece| a.step.map(|step| &step.key) == b.step.map(|step| &step.key);
    let mut checks = Vec::new();
    for step in main.chunk_by(same_step) {
        let makers = main
            .iter()
            .filter(|other| step.first().is_some_and(|own| own.job.key == other.job.key));
        let job: Vec<Piece> = makers.copied().collect();
        let in_script =
            |piece| hidden_by_script(piece, &job).or_else(|| error_page(subject, piece));
        let whole = step.iter().find_map(|piece| hidden_by_step(piece, &job));
        checks.extend(
            whole.map_or_else(|| step.iter().filter_map(in_script).collect(), |check| vec![check]),
        );
        if checks.len() >= MAX_FINDINGS {
            break;
        }
    }
    checks
}

fn is_tidying(piece: &Piece) -> bool {
    let name = piece.step.and_then(|run| run.step.name.as_ref()).map_or("", |name| &name.value);
    let command = piece.call.map(Call::short).unwrap_or_default();
    let words = names::words(&format!("{command} {}", if piece.produces() { name } else { "" }));
    words.iter().any(|word| TIDYING.split_whitespace().any(|known| known == word))
}

/// The only step of its job that makes something, or one of a few in a job that hands it over.
fn is_producer(piece: &Piece, job: &[Piece]) -> bool {
    let has_major = job.iter().any(Piece::is_major);
    let makes = |other: &Piece| {
        other.is_major()
            || (!has_major
                && other.produces()
                && other.call.is_none_or(|call| call.program() != "gh"))
    };
    let mut makers: Vec<_> = job
        .iter()
        .filter(|other| makes(other))
        .map(|other| other.step.map(|step| &step.key))
        .collect();
    makers.dedup();
    let publishes = job.iter().any(|other| other.role == Role::Publish);
    makes(piece) && makers.len() <= if publishes { FEW_MAKERS } else { 1 }
}

fn warning(piece: &Piece, what: &str, how: &str, fix: impl Into<String>) -> Check {
    let at = piece.spot().place();
    let message = format!("{at} stays green when `{what}` fails: {how}");
    Check::new(Rule::SwallowedError, Status::Warning, what, message).at(&at).fix(fix)
}

fn hidden_by_script(piece: &Piece, job: &[Piece]) -> Option<Check> {
    let call = piece.call.filter(|call| call.swallowed)?;
    let delivers =
        piece.role == Role::Publish || git::Command::of(call).is_some_and(|git| git.verb == "add");
    if !delivers && (call.captured || !is_producer(piece, job)) {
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
    Some(warning(piece, &call.short(), how, fix))
}

fn hidden_by_step(piece: &Piece, job: &[Piece]) -> Option<Check> {
    let step = piece.step?;
    let flag = step.continues_on_error?;
    let is_read = |id: &str| {
        let mut ends = ["outcome", "conclusion", "outputs"].iter();
        ends.any(|end| flag.source.text.contains(&format!("steps.{id}.{end}")))
    };
    let mut ids = step.step.id.iter().chain(&step.outer.id);
    if ids.any(|id| is_read(&id.value)) || !(piece.role == Role::Publish || is_producer(piece, job))
    {
        return None;
    }
    let (name, at) = (names::of_step(step.outer).0, flag.place());
    let message =
        format!("{at} stays green when step `{name}` fails, and nothing reads its outcome");
    let fix = "remove `continue-on-error`, or fail a later step on `steps.ID.outcome == 'failure'`";
    Some(Check::new(Rule::SwallowedError, Status::Warning, name, message).at(&at).fix(fix))
}

/// Without `--fail`, curl saves an error page as if it were the data.
fn error_page(subject: &Subject, piece: &Piece) -> Option<Check> {
    let call = piece.call.filter(|call| call.program() == "curl")?;
    let is_checked = call.has(&["--fail", "--fail-with-body", "--write-out"])
        || call.has_short('f')
        || call.has_short('w');
    let file = written::by(call).filter(|_| !is_checked)?;
    written::is_committed(&subject.workflow.summary.deliveries, &file.pattern()).then(|| {
        let how = format!("it saves an error page to `{}`", file.pattern());
        warning(piece, "curl", &how, "`curl --fail …`")
    })
}
