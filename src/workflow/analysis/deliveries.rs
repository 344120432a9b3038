//! Where a run puts its results.

use super::api_writes::ApiWrite;
use super::checkouts::{self, Branch, Checkouts};
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::names::{self, StepRef};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::JobRun;
use crate::workflow::interpret::value::{Truth, Value};

/// Where a step puts its result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    /// `paths` are pathspecs from the repository's root; none means everything that changed.
    /// In all of these, `*` stands for a part that only the run knows.
    Commit {
        paths: Vec<String>,
        branch: Branch,
        messages: Vec<String>,
    },
    PullRequest {
        head: Option<String>,
        base: Branch,
        paths: Vec<String>,
        /// Its commits' messages and its title, one of which a merge leaves in history.
        messages: Vec<String>,
        /// A healthy run may pass it by.
        is_conditional: bool,
    },
    Release {
        tag: Option<String>,
        is_conditional: bool,
    },
    Artifact {
        name: String,
    },
    Issue {
        label: Option<String>,
    },
    /// A site is deployed.
    Deployment {
        step: StepRef,
    },
}

/// What a job has staged and committed.
#[derive(Default, Clone)]
struct Staged {
    paths: Vec<String>,
    everything: bool,
    messages: Vec<String>,
}

impl Staged {
    fn add(&mut self, checkouts: &Checkouts, directory: &str, path: &str) {
        let root = checkouts.at(directory).map_or("", |checkout| &checkout.folder);
        let full = Value::text(&paths::resolve(directory, path)).pattern();
        match paths::inside(root, &full) {
            _ if path.starts_with(':') => {}
            Some("" | "*") | None => self.everything = true,
            Some(path) if !self.paths.iter().any(|seen| seen == path) => {
                self.paths.push(path.to_owned())
            }
            Some(_) => {}
        }
    }

    fn add_list(&mut self, checkouts: &Checkouts, directory: &str, list: Option<&Value>) {
        let list = list.map_or(".", |list| &list.text);
        let items = list.split(|c: char| c.is_whitespace() || c == ',');
        let items = items.map(|item| item.trim_matches(['"', '\'', '[', ']']));
        let mut paths = items.filter(|item| !item.is_empty() && !item.starts_with('-')).peekable();
        self.everything |= paths.peek().is_none();
        paths.for_each(|path| self.add(checkouts, directory, path));
    }

    fn follow(&mut self, git: &GitCommand, checkouts: &Checkouts) {
        if !matches!(git.verb, "add" | "commit") {
            return;
        }
        let operands = git.operands();
        operands.iter().for_each(|path| self.add(checkouts, &git.directory, &path.text));
        self.everything |= git.stages_tracked() || (git.verb == "add" && operands.is_empty());
        self.add_message(git.message().as_ref());
    }

    fn add_message(&mut self, message: Option<&Value>) {
        let subject = message.and_then(|text| text.pattern().lines().next().map(str::to_owned));
        self.messages.extend(subject.filter(|subject| !self.messages.contains(subject)));
    }

    fn paths(&self) -> Vec<String> {
        if self.everything { Vec::new() } else { self.paths.clone() }
    }
}

pub fn find(jobs: &[JobRun], writes: &[ApiWrite]) -> Vec<Delivery> {
    let mut found = Vec::new();
    for job in jobs.iter().filter(|job| job.gate.healthy() != Truth::No) {
        let own = writes.iter().filter(|write| write.job.key == job.key && write.is_own);
        let own: Vec<&ApiWrite> = own.filter(|write| !write.step.gate.on_failure).collect();
        let opens_pull_request = own.iter().any(|write| write.kind == WriteKind::PullRequest);
        let (mut staged, mut head) = (Staged::default(), None);
        checkouts::walk(job, |step, call, checkouts| {
            if let Some(git) = call.and_then(GitCommand::of) {
                staged.follow(&git, checkouts);
            }
            let here = step.step.spot(call.map_or(0, |call| call.offset));
            let Some(write) = own.iter().find(|write| write.spot() == here) else { return };
            let delivery = match &write.branch {
                Some(branch)
                    if opens_pull_request
                        && *branch != Branch::Default
                        && write.kind == WriteKind::Commit =>
                {
                    head = if let Branch::Named(name) = branch { Some(name.clone()) } else { None };
                    None
                }
                _ => delivery(write, &mut staged, head.clone(), checkouts),
            };
            found.extend(delivery.filter(|delivery| !found.contains(delivery)));
        });
    }
    // A branch that is pushed only to open a pull request is not a separate delivery.
    let heads: Vec<Delivery> = found.clone();
    found.retain(|delivery| match delivery {
        Delivery::Commit { branch: Branch::Named(name), .. } => !heads.iter().any(
            |other| matches!(other, Delivery::PullRequest { head: Some(head), .. } if head == name),
        ),
        _ => true,
    });
    found
}

fn delivery(
    write: &ApiWrite,
    staged: &mut Staged,
    head: Option<String>,
    checkouts: &Checkouts,
) -> Option<Delivery> {
    let input = |names: &[&str]| names.iter().find_map(|name| write.step.input(name));
    let named = |options: &[&str], inputs: &[&str]| {
        let value = write.call.map_or_else(|| input(inputs).cloned(), |call| call.option(options));
        value.map(|value| value.pattern()).filter(|pattern| pattern != "*")
    };
    let folder = input(&["repository", "cwd", "path"]).map_or("", |folder| &folder.text);
    let folder = &paths::resolve("", folder);
    let is_on = |name: &str| input(&[name]).is_some_and(|value| &*value.text == "true");
    let is_conditional = write.job.gate.healthy() != Truth::Yes
        || write.step.gate.healthy() != Truth::Yes
        || write.call.is_some_and(|call| !call.certain);
    Some(match write.kind {
        WriteKind::Commit => {
            if write.action().is_some_and(|action| !action.ends_with("github-push-action")) {
                staged.add_list(checkouts, folder, input(&["file_pattern", "add", "files"]));
                staged.add_message(input(&["commit_message", "message"]));
            }
            let messages = staged.messages.clone();
            Delivery::Commit { paths: staged.paths(), branch: write.branch.clone()?, messages }
        }
        WriteKind::PagesBranch => {
            let folder = named(&[], &["destination_dir", "target-folder"]);
            let messages = named(&[], &["commit_message", "commit-message"]).into_iter().collect();
            Delivery::Commit {
                paths: folder.into_iter().collect(),
                branch: write.branch.clone()?,
                messages,
            }
        }
        WriteKind::PullRequest => {
            if write.call.is_none() && staged.messages.is_empty() {
                staged.add_list(checkouts, folder, input(&["add-paths"]));
            }
            let usual = match write.action().unwrap_or_default().to_lowercase().as_str() {
                _ if input(&["branch"]).is_some() => None,
                "peter-evans/create-pull-request" => Some("create-pull-request/patch".to_owned()),
                "determinatesystems/update-flake-lock" => {
                    Some("update_flake_lock_action".to_owned())
                }
                _ => head,
            };
            let head = named(&["--head", "-H"], &["branch", "source_branch"]).or(usual);
            let suffix = if input(&["branch-suffix"]).is_some() { "-*" } else { "" };
            let base = match write.call {
                Some(call) => call.option(&["--base", "-B"]).as_ref().map(checkouts::branch),
                None => input(&["base", "destination_branch", "target_branch"])
                    .map(checkouts::branch)
                    .or(checkouts
                        .at(folder)
                        .map(|it| it.branch.clone())
                        .filter(|_| staged.messages.is_empty())),
            };
            let mut messages = staged.messages.clone();
            messages.extend(named(&["--title", "-t"], &["title", "pr-title", "pr_title"]));
            messages.extend(named(&[], &["commit-message", "commit-msg"]));
            messages.extend(usual_messages(write).iter().map(|message| message.to_string()));
            Delivery::PullRequest {
                head: head.map(|head| head + suffix),
                base: base.unwrap_or(Branch::Default),
                paths: staged.paths(),
                messages,
                is_conditional,
            }
        }
        // A draft is not published.
        WriteKind::Release
            if is_on("draft")
                || write.call.is_some_and(|call| call.has(&["--draft", "-d", "--draft=true"])) =>
        {
            return None;
        }
        WriteKind::Release
            if write.action().is_some_and(|it| it.ends_with("/release-drafter"))
                && !is_on("publish") =>
        {
            return None;
        }
        WriteKind::Release => {
            let operand = write.call.and_then(|call| call.words.get(3)).map(Value::pattern);
            let operand = operand.filter(|tag| !tag.starts_with('-') && tag != "*");
            Delivery::Release {
                tag: operand
                    .or(named(&[], &["tag_name", "tag", "automatic_release_tag"]))
                    .filter(|tag| !tag.is_empty()),
                is_conditional: is_conditional || is_on("skipifreleaseexists"),
            }
        }
        // Without an archive, the artifact is named after the file.
        WriteKind::Artifact if input(&["archive"]).is_some_and(|it| &*it.text == "false") => {
            Delivery::Artifact {
                name: input(&["path"])?.pattern().trim().rsplit('/').next()?.to_owned(),
            }
        }
        WriteKind::Artifact => {
            Delivery::Artifact { name: input(&["name"]).map_or("artifact".into(), Value::pattern) }
        }
        WriteKind::Issue => {
            let labels = named(&["--label", "-l"], &["labels"]);
            let first = labels
                .and_then(|all| all.split([',', '\n']).next().map(|one| one.trim().to_owned()));
            Delivery::Issue { label: first }
        }
        WriteKind::Deploy => Delivery::Deployment { step: names::step_ref(write.job, write.step) },
        WriteKind::Package | WriteKind::Dispatch | WriteKind::Comment | WriteKind::Other => {
            return None;
        }
    })
}

/// What an action calls its commit and its pull request unless it is told otherwise.
fn usual_messages(write: &ApiWrite) -> &'static [&'static str] {
    match write.action().unwrap_or_default().to_lowercase().as_str() {
        "peter-evans/create-pull-request" => {
            &["[create-pull-request] automated change", "Changes by create-pull-request action"]
        }
        "determinatesystems/update-flake-lock" => &["flake.lock: Update"],
        _ => &[],
    }
}
