//! What each step does to GitHub, and with which token.

use super::Branch;
use super::git::{self, Checkout, Checkouts};
use super::needs::{self, Kind, Need, Token};
use super::run::{JobRun, StepRun, Trace};
use super::shell::Call;
use super::syntax::Spot;
use super::value::{Truth, Value, Values};

/// Far more than any real workflow has.
const MAX_ACTS: usize = 300;

/// A push, a pull request, a release or the like, by a command or an action.
pub struct Act<'t, 'a> {
    pub job: &'t JobRun<'a>,
    pub step: &'t StepRun<'a>,
    pub call: Option<&'t Call>,
    pub what: String,
    pub kind: Kind,
    pub scopes: Vec<&'static str>,
    pub uses_default_token: Truth,
    /// It is aimed at this repository, as far as the file shows.
    pub is_own: bool,
    /// The branch that it pushes to. `None` when it pushes no branch.
    pub branch: Option<Branch>,
}

impl<'a> Act<'_, 'a> {
    pub fn spot(&self) -> Spot<'a> {
        self.step.step.spot(self.call.map_or(0, |call| call.offset))
    }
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

pub fn find<'t, 'a>(trace: &'t Trace<'a>) -> Vec<Act<'t, 'a>> {
    let mut acts: Vec<Act> = Vec::new();
    for job in &trace.jobs {
        let mut logged_in = false;
        walk(job, |step, call, checkouts| {
            logged_in = logs_in(step, call).unwrap_or(logged_in);
            if acts.len() >= MAX_ACTS {
                return;
            }
            let found = match call {
                Some(call) => of_call(job, step, call, checkouts, logged_in),
                None => of_action(job, step, checkouts, logged_in),
            };
            let is_new = |act: &Act| {
                !acts.iter().any(|seen| seen.spot() == act.spot() && seen.job.key == act.job.key)
            };
            acts.extend(found.filter(is_new));
        });
    }
    acts
}

/// For a login to `ghcr.io`, whether it is with the default token.
fn logs_in(step: &StepRun, call: Option<&Call>) -> Option<bool> {
    let is_ghcr = |value: &Value| value.text.contains("ghcr.io");
    match call {
        Some(call) if call.word(1) == "login" && call.words.iter().any(is_ghcr) => Some(
            step.received.has(&super::value::Origin::DefaultToken) && !step.received.has_secret(),
        ),
        None if step.input("registry").is_some_and(is_ghcr) => {
            step.input("password").map(git::is_default_token)
        }
        _ => None,
    }
}

fn token_in(env: &Values) -> Option<&Value> {
    ["GH_TOKEN", "GITHUB_TOKEN"]
        .iter()
        .find_map(|name| env.get(*name).filter(|v| !v.text.is_empty()))
}

fn act<'t, 'a>(
    job: &'t JobRun<'a>,
    step: &'t StepRun<'a>,
    call: Option<&'t Call>,
    need: &Need,
) -> Act<'t, 'a> {
    Act {
        job,
        step,
        call,
        what: call.filter(|call| call.word(1) == "api").map_or(need.name, |_| "gh api").to_owned(),
        kind: need.kind,
        scopes: need.scopes.to_vec(),
        uses_default_token: Truth::No,
        is_own: true,
        branch: None,
    }
}

fn of_call<'t, 'a>(
    job: &'t JobRun<'a>,
    step: &'t StepRun<'a>,
    call: &'t Call,
    checkouts: &Checkouts,
    logged_in: bool,
) -> Option<Act<'t, 'a>> {
    if let Some(git) = git::Command::of(call).filter(|git| git.verb == "push") {
        let need = Need {
            name: "git push",
            kind: Kind::Commit,
            token: Token::Checkout,
            scopes: &["contents"],
        };
        let (is_own, has_default_token, branch) = push(&git, checkouts.at(&git.directory))?;
        let uses_default_token = (has_default_token && !git.has_secret_setting).into();
        return Some(Act {
            is_own,
            branch,
            uses_default_token,
            ..act(job, step, Some(call), &need)
        });
    }
    let need = needs::of_call(call)?;
    let checkout = checkouts.at(&call.directory);
    let is_default = match need.token {
        Token::Checkout => checkout.is_some_and(|checkout| checkout.has_default_token),
        Token::Registry => {
            logged_in && call.words.iter().any(|word| word.text.starts_with("ghcr.io"))
        }
        _ => token_in(&call.env).is_some_and(git::is_default_token),
    };
    // The default token works nowhere else, so a repository that it is used on is this one.
    let named = call.option(&["--repo", "-R"]).or_else(|| call.env.get("GH_REPO").cloned());
    let is_own = is_default
        || named.map_or(checkout.is_none_or(|c| c.is_own), |name| git::is_own_repository(&name));
    let branch = (need.kind == Kind::PagesBranch).then(|| Branch::Named("gh-pages".into()));
    Some(Act {
        is_own,
        branch,
        uses_default_token: is_default.into(),
        ..act(job, step, Some(call), need)
    })
}

/// Whether it goes to this repository, whether with the default token, and to which branch.
fn push(git: &git::Command, checkout: Option<&Checkout>) -> Option<(bool, bool, Option<Branch>)> {
    if git.has(&["--dry-run"]) {
        return None;
    }
    let operands = git.operands();
    let (is_own, has_default_token) = match operands.first() {
        Some(remote) if &*remote.text != "origin" => {
            let is_default = git::is_default_token(remote);
            (is_default || git::is_own_repository(remote), is_default)
        }
        _ => {
            checkout.map_or((false, false), |own| (own.is_own, own.is_own && own.has_default_token))
        }
    };
    let current = checkout.map_or(Branch::Unknown, |checkout| checkout.branch.clone());
    let branch = match operands.get(1) {
        _ if git.has(&["--delete", "-d"]) => None,
        None if git.has(&["--tags"]) => None,
        None => Some(current),
        Some(refspec) => match refspec.text.trim_start_matches('+').rsplit_once(':') {
            _ if refspec.text.contains("refs/tags/") || refspec.text.starts_with(':') => None,
            Some((_, target)) => Some(git::branch(&Value::text(target).with(&refspec.origins))),
            None if &*refspec.text == "HEAD" => Some(current),
            None => Some(git::branch(refspec)),
        },
    };
    Some((is_own, has_default_token, branch))
}

fn of_action<'t, 'a>(
    job: &'t JobRun<'a>,
    step: &'t StepRun<'a>,
    checkouts: &Checkouts,
    logged_in: bool,
) -> Option<Act<'t, 'a>> {
    let need = needs::of_step(step.step)?;
    let first = |names: &[&str]| names.iter().find_map(|name| step.input(name));
    let is = |names: &[&str], value: &str| first(names).is_some_and(|given| &*given.text == value);
    let is_idle = is(&["push", "upload"], "false")
        || is(&["upload"], "never")
        || is(&["dry-run", "dry_run", "skip_push"], "true");
    if is_idle || (need.token == Token::Registry && first(&["push"]).is_none()) {
        return None;
    }
    let (folder, elsewhere) = match need.token {
        Token::Checkout => (first(&["repository", "cwd"]), None),
        _ => (
            first(&["directory", "path"]).filter(|_| need.kind != Kind::Artifact),
            first(&[
                "repository",
                "external_repository",
                "repository-name",
                "repo",
                "push-to-fork",
            ]),
        ),
    };
    let checkout =
        checkouts.at(&super::paths::resolve("", folder.map_or("", |folder| &folder.text)));
    let is_default = match need.token {
        Token::Input(names) => first(names)
            .or(token_in(&step.env).filter(|_| need.kind == Kind::Release))
            .is_none_or(git::is_default_token),
        Token::Given(names) => {
            first(names).or(token_in(&step.env)).is_some_and(git::is_default_token)
        }
        Token::Checkout => checkout.is_some_and(|checkout| checkout.has_default_token),
        Token::Registry => {
            logged_in
                && first(&["tags"]).is_none_or(|tags| {
                    tags.text.contains("ghcr.io") || tags.pattern().starts_with('*')
                })
        }
    };
    let uses_clone = matches!(need.kind, Kind::Commit | Kind::PullRequest);
    let in_own_clone = !uses_clone || checkout.is_none_or(|checkout| checkout.is_own);
    let named =
        first(&["branch", "publish_branch", "target_branch", "new_branch"]).map(git::branch);
    let mut act = Act {
        what: step.step.uses.as_ref()?.value.split('@').next()?.to_owned(),
        is_own: elsewhere.map_or(in_own_clone, git::is_own_repository),
        branch: match need.kind {
            Kind::Commit => named.or(Some(checkout.map_or(Branch::Default, |c| c.branch.clone()))),
            Kind::PagesBranch => named.or(Some(Branch::Named("gh-pages".into()))),
            _ => None,
        },
        ..act(job, step, None, need)
    };
    act.uses_default_token = match is_default {
        true if !act.is_own
            || first(&["push", "upload"]).is_some_and(|flag| flag.known().is_none()) =>
        {
            Truth::Maybe
        }
        is_default => is_default.into(),
    };
    // The branch of a pull request goes up with a token of its own, or over SSH.
    let pushes_otherwise =
        first(&["branch-token"]).is_some() || checkout.is_some_and(|c| c.uses_ssh);
    if need.kind == Kind::PullRequest && pushes_otherwise {
        act.scopes.retain(|scope| *scope != "contents");
    }
    Some(act)
}
