//! What each step does to GitHub, and with which token.

use super::checkouts::{self, Branch, Checkout, Checkouts, Remote};
use super::registry;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::known_actions::{self, KnownAction, TokenSource, WriteKind};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::{JobRun, StepRun, Trace};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::{Truth, Value, Values};
use crate::workflow::syntax::Spot;

/// Far more than any real workflow has.
const MAX_WRITES: usize = 300;

/// A push, a pull request, a release or the like, by a command or an action.
pub struct ApiWrite<'t, 'a> {
    pub job: &'t JobRun<'a>,
    pub step: &'t StepRun<'a>,
    pub call: Option<&'t Call>,
    /// For messages only.
    pub what: String,
    pub kind: WriteKind,
    pub scopes: Vec<&'static str>,
    pub uses_default_token: Truth,
    /// It is given another token, which the checkout's default token overrides.
    pub ignores_given_token: bool,
    /// It is aimed at this repository, as far as the file shows.
    pub is_own: bool,
    /// The branch that it pushes to. `None` when it pushes no branch.
    pub branch: Option<Branch>,
}

impl<'a> ApiWrite<'_, 'a> {
    /// The action that does it, as the file spells it and without its version.
    pub fn action(&self) -> Option<&'a str> {
        let uses = self.step.step.uses.as_ref().filter(|_| self.call.is_none())?;
        uses.value.split('@').next()
    }

    pub fn spot(&self) -> Spot<'a> {
        self.step.step.spot(self.call.map_or(0, |call| call.offset))
    }
}

pub fn find<'t, 'a>(trace: &'t Trace<'a>) -> Vec<ApiWrite<'t, 'a>> {
    let mut writes: Vec<ApiWrite> = Vec::new();
    for job in &trace.jobs {
        let mut logged_in = false;
        checkouts::walk(job, |step, call, checkouts| {
            logged_in = registry::logs_in(step, call).unwrap_or(logged_in);
            if writes.len() >= MAX_WRITES {
                return;
            }
            let found = match call {
                Some(call) => of_call(job, step, call, checkouts, logged_in),
                None => of_action(job, step, checkouts, logged_in),
            };
            let is_new = |write: &ApiWrite| {
                !writes
                    .iter()
                    .any(|seen| seen.spot() == write.spot() && seen.job.key == write.job.key)
            };
            writes.extend(found.filter(is_new));
        });
    }
    writes
}

fn token_in(env: &Values) -> Option<&Value> {
    ["GH_TOKEN", "GITHUB_TOKEN"]
        .iter()
        .find_map(|name| env.get(*name).filter(|v| !v.text.is_empty()))
}

/// Of `a|b`, the one that the job grants, or else the first.
fn chosen_scope(job: &JobRun, choices: &'static str) -> &'static str {
    let is_granted = |scope: &&str| {
        let level = job.permissions.and_then(|(_, block)| block.get(scope).scalar());
        level.is_some_and(|level| level.value == "write")
    };
    choices.split('|').find(is_granted).or(choices.split('|').next()).unwrap_or(choices)
}

fn api_write<'t, 'a>(
    job: &'t JobRun<'a>,
    step: &'t StepRun<'a>,
    call: Option<&'t Call>,
    known: &KnownAction,
) -> ApiWrite<'t, 'a> {
    ApiWrite {
        job,
        step,
        call,
        what: call.filter(|call| call.word(1) == "api").map_or(known.name, |_| "gh api").to_owned(),
        kind: known.kind,
        scopes: known.scopes.iter().map(|choices| chosen_scope(job, choices)).collect(),
        ignores_given_token: false,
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
) -> Option<ApiWrite<'t, 'a>> {
    if let Some(git) = GitCommand::of(call).filter(|git| git.verb == "push") {
        let known = KnownAction {
            name: "git push",
            kind: WriteKind::Commit,
            token: TokenSource::Checkout,
            scopes: &["contents"],
        };
        let checkout = checkouts.pushed_from(&git.directory);
        let (is_own, remote, branch) = push(&git, checkout)?;
        let is_default = remote.uses_default_token(checkout) && !git.has_secret_setting;
        let uses_default_token = is_default.into();
        return Some(ApiWrite {
            ignores_given_token: is_default && remote.has_other_token,
            is_own,
            branch,
            uses_default_token,
            ..api_write(job, step, Some(call), &known)
        });
    }
    let known = known_actions::of_call(call).filter(|_| !call.has(&["--dry-run"]))?;
    let checkout = checkouts.at(&call.directory);
    let is_default = match known.token {
        TokenSource::Checkout
            if call.option(&["--remote-name"]).is_some_and(|it| &*it.text != "origin") =>
        {
            false
        }
        TokenSource::Checkout => checkout.is_some_and(Checkout::has_default_token),
        TokenSource::Registry => {
            logged_in && call.words.iter().any(|word| word.text.starts_with("ghcr.io"))
        }
        _ => token_in(&call.env).is_some_and(checkouts::is_default_token),
    };
    // The default token works only on this repository, so that must be the target.
    let named = call.option(&["--repo", "-R"]).or_else(|| call.env.get("GH_REPO").cloned());
    let is_own = is_default
        || named
            .map_or(checkout.is_none_or(|c| c.is_own), |name| checkouts::is_own_repository(&name));
    let branch = (known.kind == WriteKind::PagesBranch).then(|| Branch::Named("gh-pages".into()));
    Some(ApiWrite {
        is_own,
        branch,
        uses_default_token: is_default.into(),
        ..api_write(job, step, Some(call), known)
    })
}

/// Returns whether the push goes to this repository, its remote, and its branch.
fn push(git: &GitCommand, checkout: Option<&Checkout>) -> Option<(bool, Remote, Option<Branch>)> {
    if git.has(&["--dry-run", "-n"]) {
        return None;
    }
    let operands = git.operands();
    let (is_own, remote) = match (operands.first(), checkout) {
        (Some(url), _) if &*url.text != "origin" => {
            (checkouts::is_default_token(url) || checkouts::is_own_repository(url), Remote::of(url))
        }
        (_, Some(checkout)) if checkout.is_own => (true, checkout.origin),
        _ => (false, Remote::default()),
    };
    let current = checkout.map_or(Branch::Unknown, |checkout| checkout.branch.clone());
    let branch = match operands.get(1) {
        _ if git.deletes() => None,
        None if git.has(&["--tags"]) => None,
        None => Some(current),
        Some(refspec) => match refspec.text.trim_start_matches('+').rsplit_once(':') {
            _ if refspec.text.contains("refs/tags/") => None,
            Some((_, target)) => {
                Some(checkouts::branch(&Value::text(target).with(&refspec.origins)))
            }
            None if &*refspec.text == "HEAD" => Some(current),
            None => Some(checkouts::branch(refspec)),
        },
    };
    Some((is_own, remote, branch))
}

fn of_action<'t, 'a>(
    job: &'t JobRun<'a>,
    step: &'t StepRun<'a>,
    checkouts: &Checkouts,
    logged_in: bool,
) -> Option<ApiWrite<'t, 'a>> {
    let known = known_actions::of_step(step.step)?;
    let first = |names: &[&str]| names.iter().find_map(|name| step.input(name));
    let is = |names: &[&str], value: &str| {
        first(names).is_some_and(|given| given.text.eq_ignore_ascii_case(value))
    };
    let is_idle = is(&["push", "upload"], "false")
        || is(&["upload"], "never")
        || is(&["upload"], "failure-only")
        || is(&["dry-run", "dry_run", "skip_push", "debug-only"], "true");
    if is_idle || (known.token == TokenSource::Registry && first(&["push"]).is_none()) {
        return None;
    }
    let (folder, elsewhere) = match known.token {
        TokenSource::Checkout => (first(&["repository", "cwd"]), None),
        _ => (
            first(&["directory", "path"]).filter(|_| known.kind != WriteKind::Artifact),
            first(&[
                "repository",
                "external_repository",
                "repository-name",
                "repo",
                "repo_name",
                "push-to-fork",
            ]),
        ),
    };
    let checkout = checkouts.at(&paths::resolve("", folder.map_or("", |folder| &folder.text)));
    // A step that makes a token only after a failure has no output in the healthy run.
    let is_made_later = |names: &[&str]| {
        let mut given =
            step.step.with.iter().filter(|(key, _)| names.contains(&key.value.as_str()));
        first(names).is_none() && given.any(|(_, text)| text.value.contains("steps."))
    };
    let reaches_github = match known.token {
        TokenSource::Registry => registry::is_target(job, step),
        _ => Truth::Yes,
    };
    let is_default = match known.token {
        TokenSource::Input(names) if step.gate.on_failure && is_made_later(names) => false,
        TokenSource::Input(names) => first(names)
            .or(token_in(&step.env).filter(|_| reads_token_from_env(step)))
            .is_none_or(checkouts::is_default_token),
        TokenSource::GivenOrDefault(names) => {
            first(names).or(token_in(&step.env)).is_none_or(checkouts::is_default_token)
        }
        TokenSource::Env(names) => {
            let given = names.iter().find_map(|name| step.env.get(*name));
            given.is_some_and(checkouts::is_default_token)
        }
        TokenSource::CheckoutOr(names) => {
            let has_default_token = first(names).is_none_or(checkouts::is_default_token);
            let remote = Remote { has_default_token, ..Remote::GITHUB };
            !is(&["ssh"], "true")
                && !checkout.is_some_and(|checkout| checkout.uses_ssh)
                && remote.uses_default_token(checkout)
        }
        TokenSource::Given(names) => {
            first(names).or(token_in(&step.env)).is_some_and(checkouts::is_default_token)
        }
        TokenSource::Checkout => checkout.is_some_and(Checkout::has_default_token),
        TokenSource::Registry => logged_in && reaches_github != Truth::No,
    };
    let uses_clone = matches!(known.kind, WriteKind::Commit | WriteKind::PullRequest);
    let in_own_clone = !uses_clone || checkout.is_none_or(|checkout| checkout.is_own);
    let named =
        first(&["branch", "publish_branch", "target_branch", "new_branch"]).map(checkouts::branch);
    let named = if is(&["add_timestamp"], "true") { Some(Branch::Unknown) } else { named };
    let mut write = ApiWrite {
        what: step.step.uses.as_ref()?.value.split('@').next()?.to_owned(),
        is_own: elsewhere.map_or(in_own_clone, checkouts::is_own_repository),
        branch: match known.kind {
            WriteKind::Commit => {
                named.or(Some(checkout.map_or(Branch::Default, |c| c.branch.clone())))
            }
            WriteKind::PagesBranch => named.or(Some(Branch::Named("gh-pages".into()))),
            _ => None,
        },
        ignores_given_token: is_default
            && matches!(known.token, TokenSource::CheckoutOr(names)
                if !first(names).is_none_or(checkouts::is_default_token)),
        ..api_write(job, step, None, known)
    };
    write.uses_default_token = match is_default {
        true if !write.is_own
            || first(&["push", "upload"]).is_some_and(|flag| flag.known().is_none()) =>
        {
            Truth::Maybe
        }
        true => reaches_github,
        false => Truth::No,
    };
    // If the branch is pushed with another token or over SSH, the default token needs no
    // `contents`.
    let pushes_otherwise =
        first(&["branch-token"]).is_some() || checkout.is_some_and(|c| c.uses_ssh);
    if known.kind == WriteKind::PullRequest && pushes_otherwise {
        write.scopes.retain(|scope| *scope != "contents");
    }
    if is(&["skip-github-pull-request"], "true") {
        write.scopes.retain(|scope| *scope != "pull-requests");
    }
    Some(write)
}

/// `softprops/action-gh-release` preferred `GITHUB_TOKEN` to its input's default before 2.5.3. A
/// commit's hash does not show its version.
fn reads_token_from_env(step: &StepRun) -> bool {
    let uses = step.step.uses.as_ref().map_or("", |uses| uses.value.trim());
    let Some(version) = uses.strip_prefix("softprops/action-gh-release@") else { return false };
    let numbers = version.strip_prefix('v').unwrap_or_default().split('.');
    let mut numbers: Vec<u32> = numbers.map_while(|number| number.parse().ok()).collect();
    // A tag such as `v2` moves with the newest release under it.
    numbers.extend(numbers.first().map(|_| u32::MAX));
    version != "master" && numbers < vec![2, 5, 3]
}
