//! What a workflow's own steps say that it delivers.

use chrono::TimeDelta;

use super::job::SourceKind;
use super::{Job, Output, Repository};
use crate::manifest::Pattern;
use crate::model::Level;
use crate::schedule::Cadence;
use crate::text::file_name;
use crate::workflow::syntax::Step;
use crate::workflow::value::{ANY, fits};
use crate::workflow::{Branch, Delivery, Workflow, names};

/// Artifacts that report on a run, and are not its result.
const BY_PRODUCTS: &[&str] =
    &["log", "logs", "coverage", "junit", "test", "tests", "sarif", "debug", "trace", "traces"];

/// A branch that a workflow commits to, or may.
pub struct CommitTarget<'a> {
    pub workflow: &'a Workflow,
    pub cadence: Option<Cadence>,
    /// `None` for the default branch.
    pub branch: Option<String>,
    /// What it stages, relative to the directory checked. Empty means everything.
    pub paths: Vec<String>,
    pub messages: Vec<String>,
    pub sign: Sign,
    /// It arrives by pull request, so whenever a person merges it.
    pub is_proposed: bool,
}

/// How much the steps show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// A commit that reaches this branch.
    Commit,
    /// A commit that may reach it: its branch is known only at run time, or it is only proposed.
    CommitSomewhere,
    /// No commit, but a script or an action that could make one.
    Nothing,
}

impl CommitTarget<'_> {
    pub fn stages(&self, file: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| covers(path, file))
    }

    /// Whether a step spells out this file's name.
    pub fn mentions(&self, file: &str) -> bool {
        let name = file_name(file);
        let is_apart = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
        let mut texts = all_steps(self.workflow).flat_map(Step::texts);
        texts.any(|text| text.value.split(is_apart).any(|word| word == name))
    }
}

/// Whether `text` fits `pattern`, in which `*` stands for anything.
pub fn is_like(pattern: &str, text: &str) -> bool {
    fits(&pattern.replace('*', &ANY.to_string()), text)
}

/// Whether the pathspec names `file` or a folder above it.
pub fn covers(pathspec: &str, file: &str) -> bool {
    if !pathspec.contains('*') {
        return file
            .strip_prefix(pathspec)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    }
    let pathspec = pathspec.replace("**/", "*");
    is_like(&pathspec, file) || is_like(&format!("{pathspec}/*"), file)
}

pub fn all_steps(workflow: &Workflow) -> impl Iterator<Item = &Step> {
    let called = workflow.file.jobs.iter().filter_map(|job| job.callee.as_ref());
    workflow.file.jobs.iter().chain(called.flat_map(|file| &file.jobs)).flat_map(|job| &job.steps)
}

fn using<'a>(workflow: &'a Workflow, action: &'a str) -> impl Iterator<Item = &'a Step> {
    all_steps(workflow).filter(move |step| step.action_name().as_deref() == Some(action))
}

fn input(step: &Step, key: &str) -> Option<String> {
    let found = step.with.iter().find(|(name, _)| name.value.eq_ignore_ascii_case(key));
    found.map(|(_, value)| names::pattern(value))
}

/// One for each branch.
pub fn targets<'a>(workflow: &'a Workflow, repository: &Repository) -> Vec<CommitTarget<'a>> {
    let mut found: Vec<CommitTarget<'a>> = Vec::new();
    let deliveries = &workflow.summary.deliveries;
    let is_proposed = deliveries.iter().any(|it| matches!(it, Delivery::PullRequest { .. }))
        && !deliveries
            .iter()
            .any(|it| matches!(it, Delivery::Commit { paths, .. } if paths.is_empty()));
    let mut add = |branch: &Branch, paths: &[String], messages: &[String], sign: Sign| {
        let is_default = |name: &str| match &repository.default_branch {
            Some(default) => default == name,
            None => matches!(name, "main" | "master"),
        };
        let is_plain = |name: &str| {
            let is_allowed = |c: char| c.is_alphanumeric() || "._-/".contains(c);
            name.starts_with(char::is_alphanumeric)
                && name.chars().all(is_allowed)
                && !name.contains("..")
        };
        let (branch, sign) = match branch {
            Branch::Named(name) if is_default(name) => (None, sign),
            Branch::Named(name) if is_plain(name) => (Some(name.clone()), sign),
            Branch::Default => (None, sign),
            _ if sign == Sign::Nothing => (None, sign),
            _ => (None, Sign::CommitSomewhere),
        };
        let paths: Vec<String> =
            paths.iter().map(|path| repository.prefix.localise(path)).collect();
        let Some(known) = found.iter_mut().find(|known| known.branch == branch) else {
            let cadence = workflow.cadence();
            let messages = messages.to_vec();
            return found.push(CommitTarget {
                workflow,
                cadence,
                branch,
                paths,
                messages,
                sign,
                is_proposed,
            });
        };
        match paths.is_empty() || known.paths.is_empty() {
            true => known.paths.clear(),
            false => known.paths.extend(paths),
        }
        known.messages.extend_from_slice(messages);
    };
    let mut shows_result = false;
    for delivery in &workflow.summary.deliveries {
        match delivery {
            Delivery::Commit { paths, branch, messages } => {
                add(branch, paths, messages, Sign::Commit)
            }
            // A pull request's files reach the branch when it is merged.
            Delivery::PullRequest { paths, base, messages, is_conditional, .. }
                if *base != Branch::Unknown =>
            {
                let is_due = !paths.is_empty() && !is_conditional;
                add(
                    base,
                    paths,
                    messages,
                    if is_due { Sign::Commit } else { Sign::CommitSomewhere },
                )
            }
            Delivery::PullRequest { .. } | Delivery::Release { .. } => {}
            _ => continue,
        }
        shows_result = true;
    }
    if !shows_result && may_push_unseen(workflow) {
        // An action that is not known here may still be told what to call its commit.
        let keys = ["commit-message", "commit_message", "commit-msg", "commit_msg"];
        let messages = all_steps(workflow).flat_map(|step| keys.map(|key| input(step, key)));
        add(&Branch::Default, &[], &messages.flatten().collect::<Vec<String>>(), Sign::Nothing);
        let own =
            using(workflow, "actions/checkout").filter(|step| input(step, "repository").is_none());
        for branch in own.filter_map(|step| input(step, "ref")) {
            add(&Branch::Named(branch), &[], &[], Sign::Nothing);
        }
    }
    found
}

fn may_push_unseen(workflow: &Workflow) -> bool {
    let summary = &workflow.summary;
    let may_write = |level: Option<Level>| level.is_none_or(|level| level == Level::Write);
    let is_opaque = |step: &Step| {
        let is_githubs = |name: &str| name.starts_with("actions/") || name.starts_with("github/");
        step.action_name().is_none_or(|name| !is_githubs(&name) || name == "actions/github-script")
    };
    let has_token = summary.jobs.iter().any(|job| may_write(job.grant.level("contents")))
        || !summary.credentials.is_empty();
    has_token && all_steps(workflow).any(is_opaque)
}

/// Adds the outputs that live on GitHub. `may_guess` allows one whose name the steps do not give.
pub fn add_uploads(job: &mut Job, workflow: &Workflow, may_guess: bool) {
    const IF_IDLE: &str =
        "Expected from every run. If a run may have nothing new, set a tolerance.";
    let has_commits = !job.outputs.is_empty();
    let deliveries = &workflow.summary.deliveries;
    let proposed = deliveries.iter().filter_map(|delivery| match delivery {
        Delivery::PullRequest { head: Some(head), is_conditional: false, .. } if !has_commits => {
            Some(Output::new(SourceKind::PullRequest, head).remark(IF_IDLE))
        }
        Delivery::Release { tag, is_conditional: false }
            if tag.is_some() || (may_guess && !has_commits) =>
        {
            let tag = tag.as_deref().unwrap_or("*");
            // A release with a fixed tag is published once, and only its assets change.
            let asset = (!tag.contains('*')).then(|| "*".to_owned());
            Some(Output { asset, ..Output::new(SourceKind::Release, tag).remark(IF_IDLE) })
        }
        _ => None,
    });
    let mut outputs: Vec<Output> = proposed.collect();
    let is_upload = |delivery: &Delivery| matches!(delivery, Delivery::Artifact { .. });
    if !has_commits && deliveries.iter().all(is_upload) {
        outputs.extend(deliveries.iter().filter_map(|delivery| match delivery {
            Delivery::Artifact { name } if is_lasting_result(workflow, job, name) => {
                Some(Output::new(SourceKind::Artifact, name))
            }
            _ => None,
        }));
    }
    let is_name = |output: &Output| {
        let says_something =
            output.kind == SourceKind::Release || output.target.contains(char::is_alphanumeric);
        says_something && Pattern::name(&output.target).is_ok()
    };
    job.outputs.extend(outputs.into_iter().filter(is_name));
}

/// Whether every run uploads it for people to use, and it is kept until the next one is overdue.
fn is_lasting_result(workflow: &Workflow, job: &Job, name: &str) -> bool {
    let needed = job.cadence.as_ref().map_or(TimeDelta::MAX, |cadence| cadence.allowance(None));
    let is_this = |step: &&Step| match input(step, "archive").as_deref() {
        Some("false") => input(step, "path").is_some_and(|path| path.trim().ends_with(name)),
        _ => is_like(&input(step, "name").unwrap_or("artifact".into()), name),
    };
    let lasts = |step: &Step| {
        let days = input(step, "retention-days").map_or(Some(90), |days| days.parse::<u16>().ok());
        let always = step.condition.as_ref().is_none_or(|test| test.value.contains("always()"));
        let may_be_absent = input(step, "if-no-files-found").is_some_and(|then| then == "ignore");
        always && !may_be_absent && days.is_some_and(|days| TimeDelta::days(days.into()) >= needed)
    };
    !names::words(name).iter().any(|word| BY_PRODUCTS.contains(&word.as_str()))
        && using(workflow, "actions/download-artifact").next().is_none()
        && using(workflow, "actions/upload-artifact").filter(is_this).any(lasts)
}

pub fn why_no_output(workflow: &Workflow) -> String {
    let seen = workflow.summary.deliveries.iter().find_map(|delivery| match delivery {
        Delivery::Commit { .. } => Some("It commits, but neither its steps nor history show what"),
        Delivery::PullRequest { is_conditional: true, .. }
        | Delivery::Release { is_conditional: true, .. } => {
            Some("It delivers only when a condition holds, and history does not show how often")
        }
        Delivery::PullRequest { .. } => {
            Some("It opens pull requests from a branch that only the run knows")
        }
        Delivery::Deployment { .. } => Some("It deploys a site whose address is not known here"),
        _ => None,
    });
    let seen = seen.unwrap_or("No output is visible");
    format!(
        "{seen}, so it is watched by its runs' steps and logs. An output proves more: \
         if it changes a file or a page, add outputs = [\"PATH or URL\"]."
    )
}
