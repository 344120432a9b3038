//! What popular actions and commands do to GitHub, and which permission that takes.
//!
//! To add one, add its line, with the token input and the scopes that its documentation gives.

use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::{ANY, fits};
use crate::workflow::syntax::Step;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    /// Commits and pushes to the branch that is checked out, unless told another.
    Commit,
    /// Pushes a folder to a branch, by default `gh-pages`.
    PagesBranch,
    PullRequest,
    Release,
    Issue,
    Deploy,
    Package,
    Dispatch,
    Comment,
    Artifact,
    Other,
}

/// Where an action takes its token from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenSource {
    /// The first of these inputs that is given; with none, the default token.
    Input(&'static [&'static str]),
    /// The first of these inputs, else `GH_TOKEN` or `GITHUB_TOKEN`; with none, it is unknown.
    Given(&'static [&'static str]),
    /// Whatever `actions/checkout` left in the clone.
    Checkout,
    /// Whatever a login to `ghcr.io` used.
    Registry,
}

#[derive(Debug)]
pub struct KnownAction {
    pub name: &'static str,
    pub kind: WriteKind,
    pub token: TokenSource,
    /// Scopes that must be `write`.
    pub scopes: &'static [&'static str],
}

const fn known(
    name: &'static str,
    kind: WriteKind,
    token: TokenSource,
    scopes: &'static [&'static str],
) -> KnownAction {
    KnownAction { name, kind, token, scopes }
}

use TokenSource::*;
use WriteKind::*;

const GH: TokenSource = Given(&[]);
const SCRIPT: TokenSource = Input(&["github-token"]);
const CONTENTS: &[&str] = &["contents"];
const BRANCH_AND_PULL: &[&str] = &["contents", "pull-requests"];

#[rustfmt::skip]
const ACTIONS: &[KnownAction] = &[
    known("actions-js/push", Commit, Given(&["github_token"]), CONTENTS),
    known("actions-x/commit", Commit, Input(&["token"]), CONTENTS),
    known("actions/attest-build-provenance", Other, Input(&["github-token"]), &["id-token", "attestations"]),
    known("actions/create-release", Release, GH, CONTENTS),
    known("actions/delete-package-versions", Other, Input(&["token"]), &["packages"]),
    known("actions/deploy-pages", Deploy, Input(&["token"]), &["pages", "id-token"]),
    known("actions/stale", Other, Input(&["repo-token"]), &[]),
    known("actions/upload-artifact", Artifact, GH, &[]),
    known("actions/upload-release-asset", Release, GH, CONTENTS),
    known("ad-m/github-push-action", Commit, Input(&["ssh", "token", "github_token"]), CONTENTS),
    known("advanced-security/maven-dependency-submission-action", Other, Input(&["token"]), CONTENTS),
    known("amondnet/vercel-action", Deploy, GH, &[]),
    known("benc-uk/workflow-dispatch", Dispatch, Input(&["token"]), &["actions"]),
    known("changesets/action", PullRequest, Given(&["github-token"]), BRANCH_AND_PULL),
    known("cloudflare/pages-action", Deploy, GH, &[]),
    known("cloudflare/wrangler-action", Deploy, GH, &[]),
    known("crazy-max/ghaction-github-pages", PagesBranch, GH, CONTENTS),
    known("dacbd/create-issue-action", Issue, Given(&["token"]), &["issues"]),
    known("determinatesystems/update-flake-lock", PullRequest, Input(&["token"]), BRANCH_AND_PULL),
    known("devops-infra/action-commit-push", Commit, Given(&["github_token"]), CONTENTS),
    known("devops-infra/action-pull-request", PullRequest, Given(&["github_token"]), &["pull-requests"]),
    known("docker/build-push-action", Package, Registry, &["packages"]),
    known("endbug/add-and-commit", Commit, Checkout, CONTENTS),
    known("firebaseextended/action-hosting-deploy", Deploy, GH, &[]),
    known("github/codeql-action/analyze", Other, Input(&["token"]), &["security-events"]),
    known("github/codeql-action/upload-sarif", Other, Input(&["token"]), &["security-events"]),
    known("googleapis/release-please-action", PullRequest, Input(&["token"]), BRANCH_AND_PULL),
    known("gr2m/create-or-update-pull-request-action", PullRequest, GH, BRANCH_AND_PULL),
    known("imjohnbo/issue-bot", Issue, Input(&["token"]), &["issues"]),
    known("jamesives/github-pages-deploy-action", PagesBranch, Input(&["ssh-key", "ssh", "access_token", "token"]), CONTENTS),
    known("jasonetco/create-an-issue", Issue, GH, &["issues"]),
    known("marvinpinto/action-automatic-releases", Release, Given(&["repo_token"]), CONTENTS),
    known("mattraks/delete-workflow-runs", Other, Input(&["token"]), &["actions"]),
    known("ncipollo/release-action", Release, Input(&["token"]), CONTENTS),
    known("nwtgck/actions-netlify", Deploy, GH, &[]),
    known("peaceiris/actions-gh-pages", PagesBranch, Given(&["deploy_key", "personal_token", "github_token"]), CONTENTS),
    known("peter-evans/create-issue-from-file", Issue, Input(&["token"]), &["issues"]),
    known("peter-evans/create-or-update-comment", Comment, Input(&["token"]), &[]),
    known("peter-evans/create-pull-request", PullRequest, Input(&["token"]), BRANCH_AND_PULL),
    known("peter-evans/repository-dispatch", Dispatch, Input(&["token"]), CONTENTS),
    known("planetscale/ghcommit-action", Commit, GH, CONTENTS),
    known("pypa/gh-action-pypi-publish", Package, GH, &[]),
    known("release-drafter/release-drafter", Release, Input(&["token"]), CONTENTS),
    known("repo-sync/pull-request", PullRequest, Input(&["github_token"]), &["pull-requests"]),
    known("softprops/action-gh-release", Release, Input(&["token"]), CONTENTS),
    known("stefanzweifel/git-auto-commit-action", Commit, Checkout, CONTENTS),
    known("svenstaro/upload-release-action", Release, Input(&["repo_token"]), CONTENTS),
];

#[rustfmt::skip]
const COMMANDS: &[KnownAction] = &[
    known("docker push", Package, Registry, &["packages"]),
    known("firebase deploy", Deploy, GH, &[]),
    known("flyctl deploy", Deploy, GH, &[]),
    known("gh cache delete", Other, GH, &["actions"]),
    known("gh issue close", Other, GH, &["issues"]),
    known("gh issue comment", Comment, GH, &["issues"]),
    known("gh issue create", Issue, GH, &["issues"]),
    known("gh issue edit", Other, GH, &["issues"]),
    known("gh issue reopen", Other, GH, &["issues"]),
    known("gh pr close", Other, GH, &["pull-requests"]),
    known("gh pr comment", Comment, GH, &[]),
    known("gh pr create", PullRequest, GH, &["pull-requests"]),
    known("gh pr edit", Other, GH, &["pull-requests"]),
    known("gh pr merge", Other, GH, CONTENTS),
    known("gh release create", Release, GH, CONTENTS),
    known("gh release delete", Other, GH, CONTENTS),
    known("gh release edit", Other, GH, CONTENTS),
    known("gh release upload", Release, GH, CONTENTS),
    known("gh run cancel", Other, GH, &["actions"]),
    known("gh run delete", Other, GH, &["actions"]),
    known("gh run rerun", Other, GH, &["actions"]),
    known("gh workflow enable", Other, GH, &["actions"]),
    known("gh workflow run", Dispatch, GH, &["actions"]),
    known("mkdocs gh-deploy", PagesBranch, Checkout, CONTENTS),
    known("netlify deploy", Deploy, GH, &[]),
    known("npm publish", Package, GH, &[]),
    known("vercel --prod", Deploy, GH, &[]),
    known("vercel deploy", Deploy, GH, &[]),
    known("wrangler deploy", Deploy, GH, &[]),
    known("wrangler pages deploy", Deploy, GH, &[]),
];

/// Requests that write, by the end of their path for `gh api` and by their name in `github-script`.
#[rustfmt::skip]
const REQUESTS: &[(&str, KnownAction)] = &[
    ("/*/issues", known("issues.create(", Issue, SCRIPT, &["issues"])),
    ("/*/pulls", known("pulls.create(", PullRequest, SCRIPT, &["pull-requests"])),
    ("/*/releases", known("repos.createRelease(", Release, SCRIPT, CONTENTS)),
    ("/actions/workflows/*/dispatches", known("actions.createWorkflowDispatch(", Dispatch, SCRIPT, &["actions"])),
    ("/*/dispatches", known("repos.createDispatchEvent(", Dispatch, SCRIPT, CONTENTS)),
    ("/*/contents/*", known("repos.createOrUpdateFileContents(", Other, SCRIPT, CONTENTS)),
];

/// The action, or for `actions/github-script` the first request in its script that writes.
pub fn of_step(step: &Step) -> Option<&'static KnownAction> {
    step.known_action.get(|| by_action(step))
}

fn by_action(step: &Step) -> Option<&'static KnownAction> {
    let action = step.action_name()?;
    let script = step.with.iter().find(|(name, _)| name.value == "script");
    let Some((_, script)) = script.filter(|_| action == "actions/github-script") else {
        return ACTIONS.iter().find(|known| known.name == action);
    };
    let code = script.value.lines().filter(|line| !line.trim_start().starts_with("//"));
    let calls: Vec<&str> = code.flat_map(|line| line.split("github.rest.").skip(1)).collect();
    let is_made = |known: &&KnownAction| calls.iter().any(|call| call.starts_with(known.name));
    REQUESTS.iter().map(|(_, known)| known).find(is_made)
}

fn of_api_call(call: &Call) -> Option<&'static KnownAction> {
    let has_body = call.has(&["-f", "-F", "--field", "--raw-field", "--input"]);
    let method = call.option(&["-X", "--method"]);
    let writes = method.map_or(has_body && !call.has(&["-XGET"]), |method| {
        matches!(&*method.text, "POST" | "PUT")
    });
    let path = call
        .words
        .iter()
        .find_map(|word| word.text.trim_start_matches('/').strip_prefix("repos"))?;
    let is_path = |end: &str| fits(&format!("*{end}").replace('*', &ANY.to_string()), path);
    REQUESTS.iter().find(|(end, _)| writes && is_path(end)).map(|(_, known)| known)
}

pub fn of_call(call: &Call) -> Option<&'static KnownAction> {
    if call.program() == "gh" && call.word(1) == "api" {
        return of_api_call(call);
    }
    // `npx --yes wrangler@4 deploy` is `wrangler deploy`.
    let launcher = match (call.program(), call.word(1)) {
        ("npx" | "bunx" | "pnpx", "-y" | "--yes") | ("pnpm" | "yarn", "exec" | "dlx") => 2,
        ("npx" | "bunx" | "pnpx", _) => 1,
        _ => 0,
    };
    let program = match launcher {
        0 => call.program(),
        _ => call.word(launcher).split('@').next()?.trim_end_matches("-cli"),
    };
    COMMANDS.iter().filter(|known| known.name.starts_with(program)).find(|known| {
        let mut words = known.name.split(' ');
        words.next() == Some(program)
            && words.zip(launcher + 1..).all(|(word, at)| call.word(at) == word)
    })
}
