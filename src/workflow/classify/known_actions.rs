//! What popular actions and commands do to GitHub, and which permission that takes.
//!
//! To add one, add its line, with the token input and the scopes that its documentation gives, and
//! end the line with the place where you read them. A file's name means that file in the action's own
//! repository. "secure-repo" is the action's entry in `knowledge-base/actions` of
//! step-security/secure-repo. "token docs" is `github-token-scope-descriptions.md` in github/docs,
//! which says what each scope covers.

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
    /// As `Given`, but with none of them, the default token.
    GivenOrDefault(&'static [&'static str]),
    /// The first of these environment variables; with none, it is unknown.
    Env(&'static [&'static str]),
    /// Whatever `actions/checkout` left in the clone.
    Checkout,
    /// As `Checkout`. Only if that left nothing, as `Input`.
    CheckoutOr(&'static [&'static str]),
    /// Whatever a login to `ghcr.io` used.
    Registry,
}

#[derive(Debug)]
pub struct KnownAction {
    pub name: &'static str,
    pub kind: WriteKind,
    pub token: TokenSource,
    /// Scopes that must be `write`. In `a|b`, either is enough.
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
const ISSUE_OR_PULL: &[&str] = &["issues|pull-requests"];
const BRANCH_AND_PULL: &[&str] = &["contents", "pull-requests"];

#[rustfmt::skip]
const ACTIONS: &[KnownAction] = &[
    known("actions-js/push", Commit, CheckoutOr(&["github_token"]), CONTENTS), // start.sh
    known("actions-x/commit", Commit, CheckoutOr(&["token"]), CONTENTS), // entrypoint.sh
    known("actions/attest-build-provenance", Other, Input(&["github-token"]), &["id-token", "attestations"]), // action.yml, token docs
    known("actions/create-release", Release, GH, CONTENTS), // secure-repo
    known("actions/delete-package-versions", Other, Input(&["token"]), &["packages"]), // secure-repo
    known("actions/deploy-pages", Deploy, Input(&["token"]), &["pages", "id-token"]), // README
    known("actions/stale", Other, Input(&["repo-token"]), ISSUE_OR_PULL), // README
    known("actions/upload-artifact", Artifact, GH, &[]), // action.yml takes no token
    known("actions/upload-release-asset", Release, GH, CONTENTS), // secure-repo
    known("ad-m/github-push-action", Commit, CheckoutOr(&["token", "github_token"]), CONTENTS), // README
    known("advanced-security/maven-dependency-submission-action", Other, Input(&["token"]), CONTENTS), // README
    known("amondnet/vercel-action", Deploy, GH, &[]), // action.yml: deploys with its own key
    known("benc-uk/workflow-dispatch", Dispatch, Input(&["token"]), &["actions"]), // src/, token docs
    known("changesets/action", PullRequest, GivenOrDefault(&["github-token"]), BRANCH_AND_PULL), // action.yml, src/index.ts
    known("cloudflare/pages-action", Deploy, GH, &[]), // action.yml: deploys with its own key
    known("cloudflare/wrangler-action", Deploy, GH, &[]), // action.yml: deploys with its own key
    known("crazy-max/ghaction-github-pages", PagesBranch, Env(&["GH_PAT", "GITHUB_TOKEN"]), CONTENTS), // README
    known("dacbd/create-issue-action", Issue, Given(&["token"]), &["issues"]), // its code, token docs
    known("determinatesystems/update-flake-lock", PullRequest, Input(&["token"]), BRANCH_AND_PULL), // README
    known("devops-infra/action-commit-push", Commit, Given(&["github_token"]), CONTENTS), // action.yml, token docs
    known("devops-infra/action-pull-request", PullRequest, Given(&["github_token"]), &["pull-requests"]), // README
    known("docker/build-push-action", Package, Registry, &["packages"]), // starter-workflows ci/docker-publish.yml
    known("endbug/add-and-commit", Commit, Checkout, CONTENTS), // README, token docs
    known("firebaseextended/action-hosting-deploy", Deploy, GH, &[]), // secure-repo: a token only to comment
    known("github/codeql-action/analyze", Other, Input(&["token"]), &["security-events"]), // README
    known("github/codeql-action/upload-sarif", Other, Input(&["token"]), &["security-events"]), // README
    known("googleapis/release-please-action", PullRequest, Input(&["token"]), BRANCH_AND_PULL), // README
    known("gr2m/create-or-update-pull-request-action", PullRequest, GH, BRANCH_AND_PULL), // secure-repo
    known("imjohnbo/issue-bot", Issue, Input(&["token"]), &["issues"]), // its code, token docs
    known("jamesives/github-pages-deploy-action", PagesBranch, Input(&["ssh-key", "ssh", "access_token", "token"]), CONTENTS), // secure-repo
    known("jasonetco/create-an-issue", Issue, GH, &["issues"]), // secure-repo
    known("marvinpinto/action-automatic-releases", Release, Given(&["repo_token"]), CONTENTS), // secure-repo
    known("mattraks/delete-workflow-runs", Other, Input(&["token"]), &["actions"]), // README
    known("ncipollo/release-action", Release, Input(&["token"]), CONTENTS), // secure-repo
    known("nwtgck/actions-netlify", Deploy, GH, &[]), // action.yml: deploys with its own key
    known("peaceiris/actions-gh-pages", PagesBranch, Given(&["deploy_key", "github_token", "personal_token"]), CONTENTS), // src/set-tokens.ts
    known("peter-evans/create-issue-from-file", Issue, Input(&["token"]), &["issues"]), // src/, token docs
    known("peter-evans/create-or-update-comment", Comment, Input(&["token"]), ISSUE_OR_PULL), // README
    known("peter-evans/create-pull-request", PullRequest, Input(&["token"]), BRANCH_AND_PULL), // README
    known("peter-evans/repository-dispatch", Dispatch, Input(&["token"]), CONTENTS), // README
    known("planetscale/ghcommit-action", Commit, GH, CONTENTS), // README
    known("pypa/gh-action-pypi-publish", Package, Input(&["password"]), &["id-token"]), // README
    known("release-drafter/release-drafter", Release, GivenOrDefault(&["token"]), CONTENTS), // secure-repo
    known("repo-sync/pull-request", PullRequest, Input(&["github_token"]), &["pull-requests"]), // secure-repo
    known("softprops/action-gh-release", Release, Input(&["token"]), CONTENTS), // src/util.ts
    known("stefanzweifel/git-auto-commit-action", Commit, Checkout, CONTENTS), // README
    known("svenstaro/upload-release-action", Release, Input(&["repo_token"]), CONTENTS), // README
];

#[rustfmt::skip]
const COMMANDS: &[KnownAction] = &[
    known("docker push", Package, Registry, &["packages"]), // token docs
    known("firebase deploy", Deploy, GH, &[]), // not on GitHub
    known("flyctl deploy", Deploy, GH, &[]), // not on GitHub
    known("gh cache delete", Other, GH, &["actions"]), // token docs
    known("gh issue close", Other, GH, &["issues"]), // token docs
    known("gh issue comment", Comment, GH, &["issues"]), // token docs
    known("gh issue create", Issue, GH, &["issues"]), // token docs
    known("gh issue edit", Other, GH, &["issues"]), // token docs
    known("gh issue reopen", Other, GH, &["issues"]), // token docs
    known("gh pr close", Other, GH, &["pull-requests"]), // token docs
    known("gh pr comment", Comment, GH, ISSUE_OR_PULL), // token docs
    known("gh pr create", PullRequest, GH, &["pull-requests"]), // token docs
    known("gh pr edit", Other, GH, &["pull-requests"]), // token docs
    known("gh pr merge", Other, GH, CONTENTS), // token docs
    known("gh release create", Release, GH, CONTENTS), // token docs
    known("gh release delete", Other, GH, CONTENTS), // token docs
    known("gh release edit", Other, GH, CONTENTS), // token docs
    known("gh release upload", Release, GH, CONTENTS), // token docs
    known("gh run cancel", Other, GH, &["actions"]), // token docs
    known("gh run delete", Other, GH, &["actions"]), // token docs
    known("gh run rerun", Other, GH, &["actions"]), // token docs
    known("gh workflow enable", Other, GH, &["actions"]), // token docs
    known("gh workflow run", Dispatch, GH, &["actions"]), // token docs
    known("mkdocs gh-deploy", PagesBranch, Checkout, CONTENTS), // a git push
    known("netlify deploy", Deploy, GH, &[]), // not on GitHub
    known("npm publish", Package, GH, &[]), // not on GitHub
    known("vercel --prod", Deploy, GH, &[]), // not on GitHub
    known("vercel deploy", Deploy, GH, &[]), // not on GitHub
    known("wrangler deploy", Deploy, GH, &[]), // not on GitHub
    known("wrangler pages deploy", Deploy, GH, &[]), // not on GitHub
];

/// Requests that write, by the end of their path for `gh api` and by their name in `github-script`.
#[rustfmt::skip]
const REQUESTS: &[(&str, KnownAction)] = &[
    ("/*/issues", known("issues.create(", Issue, SCRIPT, &["issues"])), // token docs
    ("/*/pulls", known("pulls.create(", PullRequest, SCRIPT, &["pull-requests"])), // token docs
    ("/*/releases", known("repos.createRelease(", Release, SCRIPT, CONTENTS)), // token docs
    ("/actions/workflows/*/dispatches", known("actions.createWorkflowDispatch(", Dispatch, SCRIPT, &["actions"])), // token docs
    ("/*/dispatches", known("repos.createDispatchEvent(", Dispatch, SCRIPT, CONTENTS)), // token docs
    ("/*/contents/*", known("repos.createOrUpdateFileContents(", Other, SCRIPT, CONTENTS)), // token docs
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
    let is_like = |known: &&KnownAction| known.name.bytes().next() == program.bytes().next();
    COMMANDS.iter().filter(is_like).find(|known| {
        let mut words = known.name.split(' ');
        words.next() == Some(program)
            && words.zip(launcher + 1..).all(|(word, at)| call.word(at) == word)
    })
}
