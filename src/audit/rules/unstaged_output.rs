//! The output is made but never reaches the commit.

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::analysis::committed_paths;
use crate::workflow::classify::files_written;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::vocabulary::listed;
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::shell::{Call, Handling};
use crate::workflow::interpret::value::{Origin, Truth, Value};
use crate::workflow::{Branch, Delivery, PathState};

/// A command of the job, or one of its actions.
struct Activity<'t, 'a> {
    step: &'t StepRun<'a>,
    call: Option<&'t Call>,
    git: Option<GitCommand<'t>>,
}

impl<'t> Activity<'t, '_> {
    fn git(&self, verb: &str) -> Option<&GitCommand<'t>> {
        self.git.as_ref().filter(|git| git.verb == verb)
    }

    fn diff(&self) -> Option<&GitCommand<'t>> {
        self.git("diff").or(self.git("diff-index"))
    }

    fn role(&self) -> Role {
        self.call.map_or_else(|| step_role::by_content(self.step), step_role::by_program)
    }

    fn is_certain(&self) -> bool {
        self.step.gate.truth == Truth::Yes && self.call.is_none_or(|call| call.certain)
    }

    fn finding(&self, status: Status, subject: &str, what: &str, fix: &str) -> Check {
        let at = self.step.step.spot(self.call.map_or(0, |call| call.offset)).place();
        Check::new(Rule::UnstagedOutput, status, subject, format!("{at} {what}")).at(&at).fix(fix)
    }
}

const ADD_THEN_DIFF: &str = "`git add` first, then test `git diff --cached --quiet`";

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let mut checks = Vec::new();
    for job in &cx.trace.jobs {
        let activities = activities(job);
        let new_file = new_file(cx, &activities);
        checks.extend(blind_diff(&activities, new_file.as_deref()));
        checks.extend(new_file.and_then(|file| tracked_only(&activities, &file)));
        checks.extend(ignored(cx, &activities));
    }
    checks
}

fn activities<'t, 'a>(job: &'t JobRun<'a>) -> Vec<Activity<'t, 'a>> {
    let mut activities = Vec::new();
    for step in job.steps.iter().filter(|step| step.gate.healthy() != Truth::No) {
        activities.extend(step.calls.is_none().then_some(Activity { step, call: None, git: None }));
        activities.extend(step.calls().iter().map(|call| Activity {
            step,
            call: Some(call),
            git: GitCommand::of(call),
        }));
    }
    activities
}

fn added(git: &GitCommand) -> Vec<Value> {
    let resolve =
        |path: &Value| Value::text(&paths::resolve(&git.directory, &path.text)).with(&path.origins);
    git.operands().into_iter().map(resolve).collect()
}

/// An output that git does not track yet, since it is named for the day or was never committed.
fn new_file(cx: &AuditInput, activities: &[Activity]) -> Option<String> {
    let deliveries = &cx.workflow.summary.deliveries;
    let named: Vec<Value> =
        activities.iter().filter_map(|activity| activity.git("add")).flat_map(added).collect();
    let made = activities.iter().filter_map(|activity| files_written::by(activity.call?));
    let is_committed = |file: &Value| committed_paths::is_committed(deliveries, &file.pattern());
    let made: Vec<Value> =
        made.filter(|file| is_committed(file) && !is_scratch(activities, file)).collect();
    let state = |file: &Value| cx.set.paths.get(&*file.text).copied();
    // If another output is tracked, an untracked file may be only a temporary file.
    let has_tracked = named.iter().chain(&made).any(|file| state(file) == Some(PathState::Tracked));
    let is_new = |file: &&Value| {
        file.origins.has(&Origin::Date) || (!has_tracked && state(file) == Some(PathState::Absent))
    };
    named.iter().chain(&made).find(is_new).map(Value::pattern)
}

/// It is only the text of a message, such as a pull request's, or is gone before git looks for it.
fn is_scratch(activities: &[Activity], file: &Value) -> bool {
    let calls = activities.iter().filter_map(|activity| activity.call);
    let mut read = calls.filter_map(|call| call.option(&["--body-file", "--notes-file", "-F"]));
    let is_first = |it: &&Activity| it.git("diff").or(it.git("commit")).is_none();
    let (mut is_sure, mut is_gone) = (false, false);
    for activity in activities.iter().take_while(is_first) {
        let Some(call) = activity.call else { continue };
        let is_file = |word: &Value| paths::resolve(&call.directory, &word.text) == *file.text;
        // A computed name may stand for another file, such as last month's.
        let removes = listed("rm mv", call.program()) && file.known().is_some();
        if files_written::by(call).is_some_and(|written| written.text == file.text) {
            (is_sure, is_gone) = (activity.is_certain(), false);
        } else if removes && call.words.iter().skip(1).any(is_file) {
            // An output may be removed only when it is bad.
            is_gone |= activity.is_certain() || !is_sure;
        }
    }
    is_gone || read.any(|read| read.text == file.text)
}

/// A `git diff` with no revision, which compares the files with what is staged.
fn sees_only_unstaged(diff: &GitCommand, before: &[Activity]) -> bool {
    let adds = before.iter().filter_map(|activity| activity.git("add"));
    let staged: Vec<&Value> = adds.flat_map(GitCommand::operands).collect();
    let mut before_paths = diff.arguments.iter().take_while(|word| &*word.text != "--");
    let is_revision = |word: &Value| {
        diff.has(&["--"])
            || (word.known().is_none() && word.pattern() == "*" && !staged.contains(&word))
            || ["HEAD", "origin/", "upstream/"].iter().any(|it| word.text.contains(it))
            || listed("@ main master develop gh-pages", &word.text)
    };
    diff.verb == "diff"
        && !diff.has(&["--cached", "--staged", "--no-index"])
        && !before_paths.any(|word| !word.text.starts_with('-') && is_revision(word))
}

/// Whether the delivery may depend on the test that starts `after`, with no other test to see what
/// is staged.
fn may_decide(before: &[Activity], after: &[Activity]) -> bool {
    let sees_staged =
        |git: &GitCommand| git.has(&["--quiet", "--exit-code"]) && !sees_only_unstaged(git, before);
    let until_commit = after.iter().take_while(|it| it.git("commit").is_none());
    // A second commit or push may only be a retry.
    let first = |verb: &str| after.iter().find(|it| it.git(verb).is_some());
    let others = after.iter().filter(|it| it.git.is_none() && it.role() == Role::Publish);
    let mut deliveries = others.chain(first("commit")).chain(first("push"));
    !until_commit.filter_map(Activity::diff).any(sees_staged)
        && !deliveries.all(Activity::is_certain)
}

/// A test for changes that cannot see the output.
fn blind_diff(activities: &[Activity], new_file: Option<&str>) -> Option<Check> {
    let is_commit = |activity: &Activity| {
        activity.git("commit").is_some() || step_role::by_content(activity.step) == Role::Publish
    };
    activities.iter().enumerate().find_map(|(index, activity)| {
        let diff = activity.diff()?;
        let decides =
            diff.has(&["--quiet", "--exit-code"]) && diff.call.handling != Handling::Stops;
        let (before, after) = activities.split_at(index);
        if !(decides || diff.call.captured && diff.call.handling == Handling::Tested)
            || !after.iter().any(is_commit)
        {
            return None;
        }
        let is_staged_diff = |git: &GitCommand| git.has(&["--cached", "--staged", "--no-index"]);
        let sees_more = |other: &&Activity| {
            other.git("status").is_some_and(|git| git.call.captured || git.call.piped_to.is_some())
                || other.git("ls-files").is_some()
                || other.diff().is_some_and(is_staged_diff)
        };
        if activities.iter().filter(sees_more).any(|other| other.step.key == activity.step.key) {
            return None;
        }
        let is_between = |other: &&Activity| {
            other.git("add").is_some()
                || (other.role() < Role::Work
                    && other
                        .git
                        .as_ref()
                        .is_none_or(|git| !listed("reset restore stash", git.verb))
                    && other.call.and_then(files_written::by).is_none())
        };
        let mut adds = before
            .iter()
            .rev()
            .take_while(is_between)
            .filter_map(|other| other.git("add"))
            .peekable();
        let is_added = adds.peek().is_some();
        let stages_it = |add: &GitCommand| {
            let (staged, looked_at) = (added(add), added(diff));
            let is_staged = |path: &Value| {
                staged.iter().any(|own| {
                    own.text.is_empty() || paths::covers(&own.pattern(), &path.pattern())
                })
            };
            !(add.call.has_short('N') || add.has(&["--intent-to-add", "--dry-run", "-n"]))
                && (staged.is_empty() || looked_at.iter().all(is_staged))
        };
        if adds.any(stages_it) && sees_only_unstaged(diff, before) && may_decide(before, after) {
            let what = "runs `git diff` after `git add`, when it no longer sees the change";
            return Some(activity.finding(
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
        (!was_added).then(|| activity.finding(Status::Warning, "git diff", &what, ADD_THEN_DIFF))
    })
}

/// `commit -a` and `add -u` leave out new files.
fn tracked_only(activities: &[Activity], file: &str) -> Option<Check> {
    let is_partial = |git: &GitCommand| {
        git.stages_tracked() || (git.verb == "add" && git.has(&["-u", "--update"]))
    };
    if activities.iter().filter_map(|activity| activity.git("add")).any(|add| !is_partial(add)) {
        return None;
    }
    let activity =
        activities.iter().find(|activity| activity.git.as_ref().is_some_and(is_partial))?;
    let what = format!("commits only files that git already tracks, and `{file}` is new");
    Some(activity.finding(Status::Warning, file, &what, "`git add -A` before the commit"))
}

fn ignored(cx: &AuditInput, activities: &[Activity]) -> Option<Check> {
    let is_ignored = |path: &str| cx.set.paths.get(path) == Some(&PathState::Ignored);
    if activities
        .iter()
        .filter_map(|activity| activity.git("add"))
        .any(|add| add.has(&["--force"]) || add.call.has_short('f'))
    {
        return None;
    }
    let forces = |activity: &Activity| {
        activity
            .step
            .with
            .values()
            .any(|value| value.text.split(' ').any(|word| matches!(word, "-f" | "--force")))
    };
    let stages = |activity: &&Activity| {
        activity.git("add").is_some()
            || (activity.call.is_none() && activity.role() == Role::Publish)
    };
    let activity = activities.iter().find(stages).filter(|activity| !forces(activity))?;
    let written = |activity: &Activity| Some(files_written::by(activity.call?)?.pattern());
    let made: Vec<String> = activities.iter().filter_map(written).collect();
    // If the last program's output is not known, the known files may only be its input.
    let is_program = |activity: &&Activity| {
        activity.git.is_none() && activity.call.is_some() && activity.role() == Role::Work
    };
    let before_staging = || activities.iter().take_while(|activity| !stages(activity));
    let is_hidden =
        before_staging().filter(is_program).last().is_some_and(|it| written(it).is_none());
    let path = cx.workflow.summary.deliveries.iter().find_map(|delivery| match delivery {
        Delivery::Commit { paths, branch: Branch::Default, .. }
        | Delivery::PullRequest { paths, .. } => {
            let is_taken = |file: &&String| {
                committed_paths::is_committed(std::slice::from_ref(delivery), file)
            };
            let only_output = made
                .iter()
                .find(is_taken)
                .filter(|_| !is_hidden && made.iter().all(|file| is_ignored(file)));
            paths.iter().find(|path| is_ignored(path)).or(only_output)
        }
        _ => None,
    })?;
    let names_it = |add: &GitCommand| added(add).iter().any(|own| *own.text == **path);
    let activity =
        activities.iter().find(|it| it.git("add").is_some_and(names_it)).unwrap_or(activity);
    let what = format!("cannot stage `{path}`, which git ignores and does not track");
    Some(activity.finding(Status::Warning, path, &what, &format!("`git add --force {path}`")))
}
