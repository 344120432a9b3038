//! The work that a run may do, as a list of items that can be compared between scenarios.

use std::collections::HashSet;

use super::files_written;
use super::git::GitCommand;
use super::known_actions::{self, WriteKind};
use super::names::{self, WorkName};
use super::step_role::{self, Role};
use super::vocabulary::{CHORES, first_word, has_word, listed};
use crate::workflow::interpret::run::{JobRun, StepRun, Trace};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Truth;
use crate::workflow::syntax::Spot;

/// A command, an action, or a call of a remote workflow.
#[derive(Debug, Clone, Copy)]
pub struct WorkItem<'t, 'a> {
    pub job: &'t JobRun<'a>,
    pub step: Option<&'t StepRun<'a>>,
    pub call: Option<&'t Call>,
    pub role: Role,
    /// Its position in the run.
    pub order: usize,
}

impl<'t, 'a> WorkItem<'t, 'a> {
    /// Identifies the item across scenarios. A dry run of a command is a different item.
    fn key(&self) -> (&'t str, usize, bool) {
        let owner = self.step.map_or(&self.job.key, |step| &step.key);
        (owner, self.call.map_or(0, |call| call.offset), self.is_dry_run())
    }

    pub fn is_dry_run(&self) -> bool {
        const FLAGS: [&str; 4] = ["--dry-run", "--dryrun", "--dry", "--dry_run"];
        let is_off = |call: &Call| call.option(&FLAGS).is_some_and(|it| &*it.text == "false");
        self.call.is_some_and(|call| call.has(&FLAGS) && !is_off(call))
    }

    /// Whether it makes something. Staging and committing do not.
    pub fn produces(&self) -> bool {
        self.role == Role::Work && self.call.is_none_or(|call| GitCommand::of(call).is_none())
    }

    /// It makes the result, and is more than a chore, a look-up or a few lines of inline code.
    pub fn is_major(&self) -> bool {
        let is_glue = || match self.call {
            Some(call) => {
                call.program() == "gh"
                    || call.is_inline_code()
                    || (call.captured && step_role::is_request(call))
            }
            None => self.what() == "actions/github-script",
        };
        self.produces() && !is_glue() && !self.is_chore()
    }

    pub fn is_chore(&self) -> bool {
        let manages_containers = |call: &Call| {
            call.program() == "docker"
                && !listed("build buildx run exec compose push", call.word(1))
        };
        // A script is named after its subject, such as `refresh_cache.py`.
        let says_so = |word: &str| match word.rsplit('/').next() {
            Some(file) if self.call.is_some() && file.contains('.') => {
                listed("clean prune remove delete rotate restore", &first_word(file))
                    || (has_word(file, &["cleanup"]) && !has_word(file, &["and"]))
            }
            _ => has_word(word, &[CHORES]),
        };
        self.call.is_some_and(manages_containers)
            || self.call.and_then(GitCommand::of).is_some_and(|git| git.deletes())
            || self.call.is_some_and(|call| {
                call.has(&["--fix", "pre-commit"]) || call.program() == "pre-commit"
            })
            || self.what().split(' ').any(says_so)
    }

    /// It hands the result over. An issue or a dispatch only tells of it.
    pub fn delivers(&self) -> bool {
        self.role == Role::Publish
            && !matches!(self.kind(), Some(WriteKind::Issue | WriteKind::Dispatch))
    }

    /// It only runs a script file, whose commands are items too.
    pub fn is_followed(&self) -> bool {
        self.call.is_some_and(|call| call.is_followed)
    }

    pub fn kind(&self) -> Option<WriteKind> {
        let known = match self.call {
            Some(call) => known_actions::of_call(call),
            None => known_actions::of_step(self.step?.step),
        };
        known.map(|known| known.kind)
    }

    /// Its command, its action, or the workflow that it calls.
    pub fn what(&self) -> String {
        let called = || Some(self.job.job.uses.as_ref()?.value.clone());
        let action = || self.step.map_or_else(called, |run| run.step.action_name());
        self.call.map(Call::short).or_else(action).unwrap_or_default()
    }

    pub fn spot(&self) -> Spot<'a> {
        match self.step {
            Some(run) => run.step.spot(self.call.map_or(0, |call| call.offset)),
            None => self.job.job.id.spot(0),
        }
    }

    pub fn name(&self) -> WorkName {
        match (self.step, self.call) {
            // With no condition on the caller, only a part of a composite action is at stake.
            (Some(run), _) if run.step.name.is_some() && run.outer.condition.is_none() => {
                WorkName::Step(names::of_step(run.step).0)
            }
            (Some(run), Some(call)) if run.outer.name.is_none() => WorkName::Command(call.short()),
            (Some(run), _) => WorkName::Step(names::of_step(run.outer).0),
            (None, _) => WorkName::Job(self.job.key.clone()),
        }
    }
}

/// Everything that a healthy run may do, in order, with the roles that names suggest.
pub fn items<'t, 'a>(trace: &'t Trace<'a>) -> Vec<WorkItem<'t, 'a>> {
    with_roles(trace, step_role::is_side_job, step_role::of_step, step_role::of_call)
}

/// As `items`, but no name of a job, step or secret has a say.
pub fn by_structure<'t, 'a>(trace: &'t Trace<'a>) -> Vec<WorkItem<'t, 'a>> {
    with_roles(trace, |_| false, step_role::by_content, step_role::by_program)
}

fn with_roles<'t, 'a>(
    trace: &'t Trace<'a>,
    is_side_job: fn(&JobRun) -> bool,
    of_step: fn(&StepRun) -> Role,
    of_call: fn(&Call) -> Role,
) -> Vec<WorkItem<'t, 'a>> {
    let mut all = Vec::new();
    for job in trace.jobs.iter().filter(|job| job.gate.healthy() != Truth::No) {
        let ceiling = if is_side_job(job) { Role::Side } else { Role::Publish };
        let mut add = |step, call, role: Role| {
            all.push(WorkItem { job, step, call, role: role.min(ceiling), order: all.len() });
        };
        if job.job.uses.is_some() {
            add(None, None, Role::Work);
        }
        for step in job.steps.iter().filter(|step| step.gate.healthy() != Truth::No) {
            let role = of_step(step);
            if step.calls.is_none() {
                add(Some(step), None, role);
            }
            for call in step.calls() {
                add(Some(step), Some(call), of_call(call).min(role));
            }
        }
    }
    all
}

/// One item for each script that only prints. Used when a workflow has no other work.
pub fn printing<'t, 'a>(trace: &'t Trace<'a>) -> Vec<WorkItem<'t, 'a>> {
    let bare = trace.steps().filter(|(_, step)| step.calls.as_ref().is_some_and(Vec::is_empty));
    bare.map(|(job, step)| WorkItem {
        job,
        step: Some(step),
        call: None,
        role: Role::Plumbing,
        order: 0,
    })
    .collect()
}

/// The main work. If a workflow has no ordinary work, this falls back to notices, then to work in
/// steps named like a setup, then to plain commands that write a file.
pub fn main<'t, 'a>(all: &[WorkItem<'t, 'a>]) -> Vec<WorkItem<'t, 'a>> {
    let tiers: [&dyn Fn(&WorkItem) -> bool; 4] = [
        &|item| item.role >= Role::Work,
        &|item| item.role == Role::Side && item.kind() != Some(WriteKind::Artifact),
        &|item| item.call.is_some_and(|call| step_role::by_program(call) >= Role::Work),
        &|item| item.role == Role::Plumbing && item.call.is_some_and(|call| call.writes.is_some()),
    ];
    let mut found =
        tiers.iter().map(|tier| all.iter().copied().filter(|item| tier(item)).collect());
    let mut main = found.find(|items: &Vec<WorkItem>| !items.is_empty()).unwrap_or_default();
    // If the only work is a commit, the plain commands that write its files are work too.
    if main.iter().all(|item| item.role >= Role::Work && !item.produces()) {
        let writes = |item: &&WorkItem| {
            item.role == Role::Plumbing
                && item
                    .call
                    .is_some_and(|call| call.writes.is_some() && files_written::by(call).is_some())
        };
        main.extend(all.iter().filter(writes).map(|item| WorkItem { role: Role::Work, ..*item }));
        main.sort_by_key(|item| item.order);
    }
    main
}

/// Splits `items` into those that `other` lacks and those that it has too.
pub fn compare<'t, 'a>(
    items: &[WorkItem<'t, 'a>],
    other: &[WorkItem],
) -> (Vec<WorkItem<'t, 'a>>, Vec<WorkItem<'t, 'a>>) {
    let keys: HashSet<_> = other.iter().map(WorkItem::key).collect();
    items.iter().partition(|item| !keys.contains(&item.key()))
}
