//! The output is made but never reaches the commit.

use super::Subject;
use crate::model::{Check, Rule, Status};
use crate::workflow::git::Command;
use crate::workflow::role::{self, Role};
use crate::workflow::run::{JobRun, StepRun};
use crate::workflow::shell::{Call, Handling};
use crate::workflow::value::{Origin, Truth, Value};
use crate::workflow::{Branch, Delivery, PathState, paths, written};

/// A command of the job, or one of its actions.
struct Event<'t, 'a> {
    step: &'t StepRun<'a>,
    call: Option<&'t Call>,
    git: Option<Command<'t>>,
}

impl<'t> Event<'t, '_> {
    fn git(&self, verb: &str) -> Option<&Command<'t>> {
        self.git.as_ref().filter(|git| git.verb == verb)
    }

    fn finding(&self, status: Status, subject: &str, what: &str, fix: &str) -> Check {
        let at = self.step.step.spot(self.call.map_or(0, |call| call.offset)).place();
        Check::new(Rule::UnstagedOutput, status, subject, format!("{at} {what}")).at(&at).fix(fix)
    }
}

const ADD_THEN_DIFF: &str = "`git add` first, then test `git diff --cached --quiet`";

pub fn check(subject: &Subject) -> Vec<Check> {
    let mut checks = Vec::new();
    for job in &subject.trace.jobs {
        let events = events(job);
        let new_file = new_file(subject, &events);
        checks.extend(blind_diff(&events, new_file.as_deref()));
        checks.extend(new_file.and_then(|file| tracked_only(&events, &file)));
        checks.extend(ignored(subject, &events));
    }
    checks
}

fn events<'t, 'a>(job: &'t JobRun<'a>) -> Vec<Event<'t, 'a>> {
    let mut events = Vec::new();
    for step in job.steps.iter().filter(|step| step.gate.healthy() != Truth::No) {
        events.extend(step.calls.is_none().then_some(Event { step, call: None, git: None }));
        events.extend(step.calls().iter().map(|call| Event {
            step,
            call: Some(call),
            git: Command::of(call),
        }));
    }
    events
}

fn added(git: &Command) -> Vec<Value> {
    let resolve =
        |path: &Value| Value::text(&paths::resolve(&git.directory, &path.text)).with(&path.origins);
    git.operands().into_iter().map(resolve).collect()
}

/// An output that git does not track yet, since it is named for the day or was never committed.
fn new_file(subject: &Subject, events: &[Event]) -> Option<String> {
    let deliveries = &subject.workflow.summary.deliveries;
    let named: Vec<Value> =
        events.iter().filter_map(|event| event.git("add")).flat_map(added).collect();
    let made = events.iter().filter_map(|event| written::by(event.call?));
    let made: Vec<Value> =
        made.filter(|file| written::is_committed(deliveries, &file.pattern())).collect();
    let state = |file: &Value| subject.set.paths.get(&*file.text).copied();
    // Beside an output that is tracked, a file that is not may be only a scratch file.
    let has_tracked = named.iter().chain(&made).any(|file| state(file) == Some(PathState::Tracked));
    let is_new = |file: &&Value| {
        file.origins.has(&Origin::Date) || (!has_tracked && state(file) == Some(PathState::Absent))
    };
    named.iter().chain(&made).find(is_new).map(Value::pattern)
}

/// A test for changes that cannot see the output.
fn blind_diff(events: &[Event], new_file: Option<&str>) -> Option<Check> {
    let is_commit =
        |event: &Event| event.git("commit").is_some() || event.step.role == Role::Publish;
    events.iter().enumerate().find_map(|(index, event)| {
        let diff = event.git("diff").or(event.git("diff-index"))?;
        let decides =
            diff.has(&["--quiet", "--exit-code"]) && diff.call.handling != Handling::Stops;
        let (before, after) = events.split_at(index);
        if !(decides || diff.call.captured && diff.call.handling == Handling::Tested)
            || !after.iter().any(is_commit)
        {
            return None;
        }
        let is_staged_diff = |git: &Command| git.has(&["--cached", "--staged"]);
        let sees_more = |other: &&Event| {
            other.git("status").is_some_and(|git| git.call.captured || git.call.piped_to.is_some())
                || other.git("ls-files").is_some()
                || other.git("diff").is_some_and(is_staged_diff)
        };
        if events.iter().filter(sees_more).any(|other| other.step.key == event.step.key) {
            return None;
        }
        let is_between = |other: &&Event| {
            let role = other.call.map_or(other.step.role, role::of_call);
            other.git("add").is_some()
                || (role < Role::Work
                    && other.git("reset").is_none()
                    && other.call.and_then(written::by).is_none())
        };
        let mut adds = before
            .iter()
            .rev()
            .take_while(is_between)
            .filter_map(|other| other.git("add"))
            .peekable();
        let is_plain = diff.verb == "diff"
            && !diff
                .operands()
                .iter()
                .any(|word| word.text.contains("HEAD") || word.text.contains("origin/"));
        let is_added = adds.peek().is_some();
        let stages_it = |add: &Command| {
            let (staged, looked_at) = (added(add), added(diff));
            let is_staged = |path: &Value| {
                staged.iter().any(|own| {
                    own.text.is_empty() || written::covers(&own.pattern(), &path.pattern())
                })
            };
            !add.has(&["-N", "--intent-to-add"])
                && (staged.is_empty() || looked_at.iter().all(is_staged))
        };
        if is_plain && adds.any(stages_it) {
            let what = "runs `git diff` after `git add`, when it no longer sees the change";
            return Some(event.finding(
                Status::Broken,
                "git diff",
                what,
                "`git diff --cached --quiet`",
            ));
        }
        let was_added = is_added || before.iter().any(|other| other.git("add").is_some());
        let what = format!(
            "runs `git diff` before `git add`, so it does not see the new file `{}`",
            new_file?
        );
        (!was_added).then(|| event.finding(Status::Warning, "git diff", &what, ADD_THEN_DIFF))
    })
}

/// `commit -a` and `add -u` leave out new files.
fn tracked_only(events: &[Event], file: &str) -> Option<Check> {
    let is_partial =
        |git: &Command| git.stages_tracked() || (git.verb == "add" && git.has(&["-u", "--update"]));
    if events.iter().filter_map(|event| event.git("add")).any(|add| !is_partial(add)) {
        return None;
    }
    let event = events.iter().find(|event| event.git.as_ref().is_some_and(is_partial))?;
    let what = format!("commits only files that git already tracks, and `{file}` is new");
    Some(event.finding(Status::Warning, file, &what, "`git add -A` before the commit"))
}

fn ignored(subject: &Subject, events: &[Event]) -> Option<Check> {
    let is_ignored = |path: &str| subject.set.paths.get(path) == Some(&PathState::Ignored);
    if events
        .iter()
        .filter_map(|event| event.git("add"))
        .any(|add| add.has(&["--force"]) || add.call.has_short('f'))
    {
        return None;
    }
    let forces = |event: &Event| {
        event
            .step
            .with
            .values()
            .any(|value| value.text.split(' ').any(|word| matches!(word, "-f" | "--force")))
    };
    let stages = |event: &&Event| {
        event.git("add").is_some() || (event.call.is_none() && event.step.role == Role::Publish)
    };
    let event = events.iter().find(stages).filter(|event| !forces(event))?;
    let made: Vec<String> =
        events.iter().filter_map(|event| Some(written::by(event.call?)?.pattern())).collect();
    let path = subject.workflow.summary.deliveries.iter().find_map(|delivery| match delivery {
        Delivery::Commit { paths, branch: Branch::Default, .. }
        | Delivery::PullRequest { paths, .. } => {
            let is_taken =
                |file: &&String| written::is_committed(std::slice::from_ref(delivery), file);
            let only_output =
                made.iter().find(is_taken).filter(|_| made.iter().all(|file| is_ignored(file)));
            paths.iter().find(|path| is_ignored(path)).or(only_output)
        }
        _ => None,
    })?;
    let what = format!("cannot stage `{path}`, which git ignores and does not track");
    Some(event.finding(Status::Warning, path, &what, &format!("`git add --force {path}`")))
}
