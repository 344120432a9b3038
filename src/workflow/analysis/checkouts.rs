//! The git clones that a job has, and how its steps change them.

use crate::text::file_name;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::{Origin, Truth, Value};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Branch {
    Default,
    Named(String),
    Unknown,
}

/// A working copy in the workspace.
#[derive(Debug, Clone)]
pub struct Checkout {
    pub folder: String,
    /// It is this repository, not another.
    pub is_own: bool,
    pub branch: Branch,
    /// The header that `actions/checkout` left, and whether it holds the default token. Git sends it
    /// to GitHub in place of any token in a URL or from a credential helper.
    pub header: Option<bool>,
    pub origin: Remote,
    pub uses_ssh: bool,
    pub is_shallow: bool,
}

/// What a remote's address says about the token for a push.
#[derive(Debug, Clone, Copy, Default)]
pub struct Remote {
    pub is_github_https: bool,
    pub has_default_token: bool,
    pub has_other_token: bool,
}

impl Remote {
    pub const GITHUB: Remote =
        Remote { is_github_https: true, has_default_token: false, has_other_token: false };

    pub fn of(url: &Value) -> Remote {
        let is_github_https = url.text.starts_with("https://") && url.text.contains("github.com/");
        let has_default_token = is_default_token(url);
        let has_other_token = url.text.contains('@') && !has_default_token;
        Remote { is_github_https, has_default_token, has_other_token }
    }

    pub fn uses_default_token(self, from: Option<&Checkout>) -> bool {
        let header = from.and_then(|checkout| checkout.header).filter(|_| self.is_github_https);
        header.unwrap_or(self.has_default_token)
    }
}

impl Checkout {
    /// Whether a plain push from it uses the default token.
    pub fn has_default_token(&self) -> bool {
        self.origin.uses_default_token(Some(self))
    }

    fn forget_token(&mut self) {
        (self.header, self.origin.has_default_token) = (None, false);
    }
}

#[derive(Debug, Default)]
pub struct Checkouts(Vec<Checkout>);

impl Checkouts {
    /// The innermost one that holds `directory`.
    pub fn at(&self, directory: &str) -> Option<&Checkout> {
        self.position(directory).and_then(|index| self.0.get(index))
    }

    /// As `at`, but a subfolder may be a clone whose name is partly computed, such as `*.wiki`.
    pub fn pushed_from(&self, directory: &str) -> Option<&Checkout> {
        let outer = self.at(directory)?;
        let may_be_it = |clone: &&Checkout| {
            let name = Value::text(&clone.folder).pattern();
            name.contains('*') && !name.ends_with('*') && paths::covers(&name, directory)
        };
        self.0.iter().rfind(may_be_it).or(Some(outer))
    }

    fn position(&self, directory: &str) -> Option<usize> {
        let is_computed = Value::text(directory).known().is_none();
        let all = self.0.iter().enumerate().filter(|_| !is_computed);
        let holding =
            all.filter(|(_, checkout)| paths::inside(&checkout.folder, directory).is_some());
        holding.max_by_key(|(_, checkout)| checkout.folder.len()).map(|(index, _)| index)
    }

    pub fn follow_action(&mut self, run: &StepRun) {
        let Some(action) = run.step.action_name() else { return };
        // These actions may put another token or key in the clone.
        let is_unread = action.starts_with('.') && run.step.action.is_none();
        let sets_up_git = action.contains("-git") && run.received.has_secret();
        if is_unread || sets_up_git || action.contains("ssh") || action.contains("git-credentials")
        {
            self.0.iter_mut().for_each(Checkout::forget_token);
        }
        if action != "actions/checkout" {
            return;
        }
        let is =
            |name: &str, value: &str| run.input(name).is_some_and(|given| &*given.text == value);
        self.0.push(Checkout {
            folder: paths::resolve("", run.input("path").map_or("", |path| &path.text)),
            is_own: run.input("repository").is_none_or(is_own_repository),
            branch: run.input("ref").map_or(Branch::Default, branch),
            header: (!is("persist-credentials", "false"))
                .then(|| run.input("token").is_none_or(is_default_token)),
            origin: Remote { is_github_https: !run.with.contains_key("ssh-key"), ..Remote::GITHUB },
            uses_ssh: run.with.contains_key("ssh-key"),
            is_shallow: run.input("fetch-depth").is_none() || is("fetch-depth", "1"),
        });
    }

    pub fn follow_call(&mut self, call: &Call) {
        if call.program() == "gh" && call.word(2) == "setup-git" {
            self.0.iter_mut().for_each(|checkout| checkout.origin.has_default_token = false);
        }
        let Some(git) = GitCommand::of(call) else {
            if call.program() == "gh" && (call.word(2) == "clone" || call.has(&["--clone"])) {
                let folder = call.words.get(4).filter(|word| !word.text.starts_with('-'));
                self.add_clone(&call.directory, call.words.get(3), folder, None);
            }
            return;
        };
        let operands = git.operands();
        match (git.verb, operands.as_slice()) {
            ("clone", [url, rest @ ..]) => {
                let branch = git.option(&["-b", "--branch"]);
                let bare = Value::text(&format!("{}.git", folder_of(url)));
                let bare = git.has(&["--bare", "--mirror"]).then_some(&bare);
                let folder = rest.first().copied().or(bare);
                return self.add_clone(&git.directory, Some(url), folder, branch);
            }
            ("submodule", [verb, url, rest @ ..]) if &*verb.text == "add" => {
                return self.add_clone(&git.directory, Some(url), rest.first().copied(), None);
            }
            ("init", rest) => {
                let here = Value::text(".");
                return self.add_clone(
                    &git.directory,
                    None,
                    rest.first().copied().or(Some(&here)),
                    None,
                );
            }
            ("worktree", [_, folder, rest @ ..]) => {
                let Some(mut added) = self.at(&git.directory).cloned() else { return };
                added.folder = paths::resolve(&git.directory, &folder.text);
                let named = git.option(&["-b", "-B"]).or(rest.first().copied());
                added.branch = named.map_or(Branch::Unknown, branch);
                return self.0.push(added);
            }
            _ => {}
        }
        let Some(checkout) = self.position(&git.directory).and_then(|at| self.0.get_mut(at)) else {
            return;
        };
        let mentions =
            |text: &str| git.arguments.iter().any(|word| word.text.to_lowercase().contains(text));
        match (git.verb, operands.as_slice()) {
            ("remote", [_, name, url]) | ("config", [name, url])
                if matches!(&*name.text, "origin" | "remote.origin.url") =>
            {
                checkout.origin = Remote::of(url);
                checkout.is_own &= is_own_repository(url) || !is_default_token(url);
            }
            // A rewrite to SSH leaves the header unused.
            ("config", _) if ["extraheader", "includeif", "git@"].into_iter().any(mentions) => {
                checkout.forget_token();
            }
            ("config", _) if mentions("insteadof") || mentions("credential") => {
                checkout.origin.has_default_token = false;
            }
            ("checkout" | "switch", _) if git.has(&["-b", "-B", "-c", "-C", "--orphan"]) => {
                let named = git.option(&["-b", "-B", "-c", "-C", "--orphan"]);
                checkout.branch = named.map_or(Branch::Unknown, branch);
            }
            ("checkout" | "switch", [name]) if !git.has(&["--"]) && !name.text.contains('.') => {
                checkout.branch = branch(name);
            }
            ("fetch" | "pull", _)
                if mentions("--unshallow")
                    || mentions("--deepen")
                    || mentions("--depth")
                    || mentions("--shallow") =>
            {
                checkout.is_shallow = false;
            }
            _ => {}
        }
    }

    fn add_clone(
        &mut self,
        directory: &str,
        url: Option<&Value>,
        folder: Option<&Value>,
        on: Option<&Value>,
    ) {
        let folder = folder.map(|it| &*it.text).or(url.map(folder_of)).unwrap_or_default();
        self.0.push(Checkout {
            folder: paths::resolve(directory, folder),
            is_own: url.is_some_and(is_own_repository),
            branch: on.map_or(Branch::Default, branch),
            header: None,
            origin: url.map(Remote::of).unwrap_or_default(),
            uses_ssh: false,
            is_shallow: false,
        });
    }
}

/// The folder that git names after the address.
fn folder_of(url: &Value) -> &str {
    file_name(url.text.trim_end_matches('/').trim_end_matches(".git"))
}

/// Calls `visit` for each action and command of a job, with the clones as they are by then.
pub fn walk<'t, 'a>(
    job: &'t JobRun<'a>,
    mut visit: impl FnMut(&'t StepRun<'a>, Option<&'t Call>, &Checkouts),
) {
    let mut checkouts = Checkouts::default();
    for step in job.steps.iter().filter(|step| step.gate.truth != Truth::No) {
        if step.calls.is_none() {
            visit(step, None, &checkouts);
            checkouts.follow_action(step);
        }
        for call in step.calls() {
            visit(step, Some(call), &checkouts);
            checkouts.follow_call(call);
        }
    }
}

pub fn is_default_token(value: &Value) -> bool {
    value.origins.is_default_token()
}

pub fn is_own_repository(value: &Value) -> bool {
    let ends_open = Value::text(value.text.trim_end_matches(".git")).pattern().ends_with("*/*");
    value.origins.has(&Origin::Repository) && ends_open
}

/// Assumes that `main` and `master` are the default branch.
pub fn branch(name: &Value) -> Branch {
    let pattern = name.pattern();
    match pattern.trim_start_matches("refs/heads/").trim_start_matches("origin/") {
        "main" | "master" => Branch::Default,
        "*" if name.origins.has(&Origin::DefaultBranch) => Branch::Default,
        "*" => Branch::Unknown,
        named => Branch::Named(named.to_owned()),
    }
}
