//! Goes through a run's steps for what they publish.

use super::destination::{Destination, input, patterns, telling};
use super::{buckets, hints, images, issues, scans};
use crate::workflow::analysis::api_writes::{self, ApiWrite};
use crate::workflow::analysis::checkouts::Branch;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::step_role;
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::{Environment, JobRun, StepRun, Trace};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::{Truth, Value};

#[derive(Debug, Clone)]
pub struct Publication {
    pub to: Destination,
    /// `OWNER/NAME`, where it goes to another repository.
    pub repo: Option<String>,
    /// Every healthy run makes it.
    pub is_certain: bool,
}

/// `own` is this repository's name, and `branch` its default branch.
pub fn find(trace: &Trace, own: Option<&str>, branch: &str) -> Vec<Publication> {
    let mut found: Vec<Publication> = Vec::new();
    let mut add = |to: Destination, repo: Option<String>, truth: Truth| {
        let is_certain = truth == Truth::Yes;
        // An issue that is opened only sometimes reports trouble.
        if truth == Truth::No || (!is_certain && matches!(to, Destination::Issue { .. })) {
            return;
        }
        match found.iter_mut().find(|seen| seen.to == to && seen.repo == repo) {
            Some(seen) => seen.is_certain |= is_certain,
            None => found.push(Publication { to, repo, is_certain }),
        }
    };
    // Conditions that only keep a step to the default branch, or to this repository, hold for every run.
    let is_settled = trace.conditions.iter().all(|condition| is_settled(&condition.value));
    let truth = |job: &JobRun, step: &StepRun, call: Option<&Call>| {
        let gate = job.gate.healthy().min(step.gate.healthy());
        let is_open = step.input("push").is_some_and(|push| push.known().is_none());
        match gate {
            _ if is_open || call.is_some_and(|call| !call.certain) => gate.min(Truth::Maybe),
            Truth::Maybe if is_settled => Truth::Yes,
            _ => gate,
        }
    };
    for job in &trace.jobs {
        scans::of_job(job).into_iter().for_each(|to| add(to, None, job.gate.healthy()));
    }
    for (job, step) in trace.steps() {
        let of_action =
            scans::of_action(job, step, branch).into_iter().chain(buckets::of_action(step));
        for to in of_action.chain(images::of_action(job, step, branch)) {
            add(to, None, truth(job, step, None));
        }
        for call in step.calls() {
            for to in buckets::of_call(call).into_iter().chain(images::of_call(job, call, branch)) {
                add(to, None, truth(job, step, Some(call)));
            }
        }
    }
    for write in api_writes::find(trace) {
        let repo =
            repository(&write).filter(|name| own.is_none_or(|own| !own.eq_ignore_ascii_case(name)));
        let is_unnamed =
            repo.as_ref().map_or(!write.is_own && own.is_none(), |name| name.contains('*'));
        let is_side = write.kind == WriteKind::Issue
            && step_role::is_side_job(write.job)
            && trace.jobs.len() > 1;
        if let Some(to) = of_write(&write, repo.is_some()).filter(|_| !is_unnamed && !is_side) {
            add(to, repo, truth(write.job, write.step, write.call));
        }
    }
    if found.is_empty() {
        let hinted =
            trace.jobs.iter().filter(|job| job.gate.healthy() != Truth::No).find_map(hints::of_job);
        found.extend(hinted.map(|to| Publication { to, repo: None, is_certain: false }));
    }
    found
}

fn is_settled(condition: &str) -> bool {
    const OPEN: [&str; 11] = [
        "steps.",
        "needs.",
        "vars.",
        "secrets.",
        "env.",
        "inputs.",
        "matrix.",
        "hashFiles",
        "event.schedule",
        "refs/heads/",
        "ref_name == '",
    ];
    let usual = ["refs/heads/main", "refs/heads/master", "refs/heads/{0}"];
    let rest = usual.iter().fold(condition.to_owned(), |rest, branch| rest.replace(branch, ""));
    !OPEN.iter().any(|part| rest.contains(part))
}

fn of_write(write: &ApiWrite, is_elsewhere: bool) -> Option<Destination> {
    let named = |options: &[&str], inputs: &[&str]| match write.call {
        Some(call) => call.option(options).map(|value| value.pattern()),
        None => input(write.step, inputs).map(Value::pattern),
    };
    let operand = write.call.and_then(|call| call.words.get(3)).map(Value::pattern);
    let operand = operand.filter(|word| !word.starts_with('-'));
    Some(match write.kind {
        WriteKind::Deploy => Destination::Environment(match &write.job.environment {
            Some(Environment::Named(name)) => name.clone(),
            _ if write.action()?.eq_ignore_ascii_case("actions/deploy-pages") => {
                "github-pages".into()
            }
            _ => return None,
        }),
        WriteKind::Issue => issues::of_write(write)?,
        WriteKind::Dispatch => dispatched(write, operand)?,
        WriteKind::Release if named(&[], &["draft"]).is_some_and(|draft| draft == "true") => {
            return None;
        }
        WriteKind::Release => {
            let tag = operand.or(named(&[], &["tag_name", "tag", "automatic_release_tag"]));
            Destination::Release(tag.unwrap_or("*".to_owned()))
        }
        WriteKind::Commit | WriteKind::PagesBranch if is_elsewhere => {
            Destination::Branch(match write.branch.as_ref()? {
                Branch::Default => None,
                Branch::Named(name) if !name.contains('*') => Some(name.clone()),
                _ => return None,
            })
        }
        WriteKind::PullRequest => {
            let usual = write.call.is_none().then(|| "create-pull-request/patch".to_owned());
            // To `gh api`, `-H` is a header.
            let head = named(&["--head", "-H"], &["branch"]).filter(|head| !head.contains(' '));
            Destination::PullRequest(head.or(usual).and_then(telling).unwrap_or("*".to_owned()))
        }
        _ => return None,
    })
}

fn dispatched(write: &ApiWrite, operand: Option<String>) -> Option<Destination> {
    let step = write.step;
    if let Some(event) = step.input("event-type") {
        return Some(Destination::Event(event.pattern()));
    }
    // A request in a script, or by `gh api`, names the workflow's file somewhere.
    let texts = write.call.map_or(Vec::new(), |call| call.words.iter().collect());
    let texts: Vec<String> =
        texts.into_iter().chain(step.input("script")).flat_map(patterns).collect();
    let mut words = texts.iter().flat_map(|text| text.split(['/', '\'', '"', '`', ' ']));
    let file =
        words.find(|word| word.ends_with(".yml") || word.ends_with(".yaml")).map(str::to_owned);
    let by_name = operand.filter(|_| write.call.is_some_and(|call| call.word(1) == "workflow"));
    let name = step.input("workflow").map(Value::pattern).or(file).or(by_name)?;
    (!name.contains('*')).then_some(Destination::Workflow(name))
}

/// The repository that a write names, or whose clone it is made in.
fn repository(write: &ApiWrite) -> Option<String> {
    const INPUTS: [&str; 5] =
        ["repository", "external_repository", "repository-name", "repo", "repo_name"];
    let step = write.step;
    let git = write.call.and_then(GitCommand::of);
    let (named, folder) = match (write.call, &git) {
        (_, Some(git)) => {
            (git.operands().first().and_then(|it| in_address(it)), git.directory.to_string())
        }
        (Some(call), None) => {
            let named = call.option(&["--repo", "-R"]).or_else(|| call.env.get("GH_REPO").cloned());
            let in_path = || {
                let path = call
                    .words
                    .iter()
                    .find_map(|it| Some(it.pattern().split_once("repos/")?.1.to_owned()))?;
                Some(path.split('/').take(2).collect::<Vec<&str>>().join("/"))
            };
            (named.map(|name| name.pattern()).or_else(in_path), call.directory.to_string())
        }
        (None, _) => {
            let parts = [step.input("owner"), input(step, &INPUTS)].into_iter().flatten();
            let name = parts.map(Value::pattern).collect::<Vec<String>>().join("/");
            let folder =
                input(step, &["repository", "cwd", "path", "directory"]).map_or("", |it| &it.text);
            let is_folder =
                write.kind == WriteKind::Commit && !write.action()?.ends_with("push-action");
            (Some(name).filter(|it| it.contains('/') && !is_folder), paths::resolve("", folder))
        }
    };
    let uses_clone =
        matches!(write.kind, WriteKind::Commit | WriteKind::PullRequest) || write.call.is_some();
    let name =
        named.or_else(|| cloned_at(write.job, &folder).filter(|_| uses_clone && !write.is_own))?;
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./*".contains(c));
    let is_own = write.is_own && name.contains('*');
    Some(if is_plain && name.matches('/').count() == 1 { name } else { "*".to_owned() })
        .filter(|_| !is_own)
}

fn in_address(address: &Value) -> Option<String> {
    let pattern = address.pattern();
    let (_, path) = pattern.split_once("github.com")?;
    Some(path.trim_matches([':', '/']).trim_end_matches(".git").to_owned())
}

/// The other repository whose clone holds `folder`.
fn cloned_at(job: &JobRun, folder: &str) -> Option<String> {
    let checked_out = job.steps.iter().filter_map(|step| {
        let name = step
            .input("repository")
            .filter(|_| step.step.action_name().is_some_and(|it| it == "actions/checkout"))?;
        Some((paths::resolve("", step.input("path").map_or("", |path| &path.text)), name.pattern()))
    });
    let cloned = job.steps.iter().flat_map(StepRun::calls).filter_map(|call| {
        let git = GitCommand::of(call).filter(|git| git.verb == "clone")?;
        let operands = git.operands();
        let mut places = operands.iter().skip_while(|it| in_address(it).is_none());
        let name = in_address(places.next()?)?;
        let into = places.next().map_or(name.rsplit('/').next()?, |it| &it.text);
        Some((paths::resolve(&git.directory, into), name.clone()))
    });
    let holding =
        checked_out.chain(cloned).filter(|(root, _)| paths::inside(root, folder).is_some());
    holding.max_by_key(|(root, _)| root.len()).map(|(_, name)| name)
}
