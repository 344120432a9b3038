//! What popular actions and commands do to GitHub, and which permission that takes.
//!
//! To add one, add its line. Each line follows the action's or command's own documentation.

use super::shell::Call;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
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
pub enum Token {
    /// The first of these inputs that is given; with none, the default token.
    Input(&'static [&'static str]),
    /// The first of these inputs, else `GH_TOKEN` or `GITHUB_TOKEN`; with none, it is unknown.
    Given(&'static [&'static str]),
    /// Whatever `actions/checkout` left in the clone.
    Checkout,
    /// Whatever a login to `ghcr.io` used.
    Registry,
}

pub struct Need {
    pub name: &'static str,
    pub kind: Kind,
    pub token: Token,
    /// Scopes that must be `write`.
    pub scopes: &'static [&'static str],
}

const fn need(
    name: &'static str,
    kind: Kind,
    token: Token,
    scopes: &'static [&'static str],
) -> Need {
    Need { name, kind, token, scopes }
}

use Kind::*;
use Token::*;

const GH: Token = Given(&[]);
const CONTENTS: &[&str] = &["contents"];
const BRANCH_AND_PULL: &[&str] = &["contents", "pull-requests"];

#[rustfmt::skip]
const ACTIONS: &[Need] = &[
    need("actions-js/push", Commit, Given(&["github_token"]), CONTENTS),
    need("actions-x/commit", Commit, Input(&["token"]), CONTENTS),
    need("actions/attest-build-provenance", Other, Input(&["github-token"]), &["id-token", "attestations"]),
    need("actions/create-release", Release, GH, CONTENTS),
    need("actions/delete-package-versions", Other, Input(&["token"]), &["packages"]),
    need("actions/deploy-pages", Deploy, Input(&["token"]), &["pages", "id-token"]),
    need("actions/stale", Other, Input(&["repo-token"]), &[]),
    need("actions/upload-artifact", Artifact, GH, &[]),
    need("actions/upload-release-asset", Release, GH, CONTENTS),
    need("ad-m/github-push-action", Commit, Input(&["ssh", "github_token"]), CONTENTS),
    need("advanced-security/maven-dependency-submission-action", Other, Input(&["token"]), CONTENTS),
    need("amondnet/vercel-action", Deploy, GH, &[]),
    need("benc-uk/workflow-dispatch", Dispatch, Input(&["token"]), &["actions"]),
    need("changesets/action", PullRequest, GH, BRANCH_AND_PULL),
    need("cloudflare/pages-action", Deploy, GH, &[]),
    need("cloudflare/wrangler-action", Deploy, GH, &[]),
    need("crazy-max/ghaction-github-pages", PagesBranch, GH, CONTENTS),
    need("dacbd/create-issue-action", Issue, Input(&["token"]), &["issues"]),
    need("determinatesystems/update-flake-lock", PullRequest, Input(&["token"]), BRANCH_AND_PULL),
    need("devops-infra/action-commit-push", Commit, Given(&["github_token"]), CONTENTS),
    need("devops-infra/action-pull-request", PullRequest, Given(&["github_token"]), &["pull-requests"]),
    need("docker/build-push-action", Package, Registry, &["packages"]),
    need("endbug/add-and-commit", Commit, Checkout, CONTENTS),
    need("firebaseextended/action-hosting-deploy", Deploy, GH, &[]),
    need("github/codeql-action/analyze", Other, Input(&["token"]), &["security-events"]),
    need("github/codeql-action/upload-sarif", Other, Input(&["token"]), &["security-events"]),
    need("googleapis/release-please-action", PullRequest, Input(&["token"]), BRANCH_AND_PULL),
    need("gr2m/create-or-update-pull-request-action", PullRequest, GH, BRANCH_AND_PULL),
    need("imjohnbo/issue-bot", Issue, Input(&["token"]), &["issues"]),
    need("jamesives/github-pages-deploy-action", PagesBranch, Input(&["ssh-key", "token"]), CONTENTS),
    need("jasonetco/create-an-issue", Issue, GH, &["issues"]),
    need("marvinpinto/action-automatic-releases", Release, Given(&["repo_token"]), CONTENTS),
    need("mattraks/delete-workflow-runs", Other, Input(&["token"]), &["actions"]),
    need("ncipollo/release-action", Release, Input(&["token"]), CONTENTS),
    need("nwtgck/actions-netlify", Deploy, GH, &[]),
    need("peaceiris/actions-gh-pages", PagesBranch, Given(&["deploy_key", "personal_token", "github_token"]), CONTENTS),
    need("peter-evans/create-issue-from-file", Issue, Input(&["token"]), &["issues"]),
    need("peter-evans/create-or-update-comment", Comment, Input(&["token"]), &[]),
    need("peter-evans/create-pull-request", PullRequest, Input(&["token"]), BRANCH_AND_PULL),
    need("peter-evans/repository-dispatch", Dispatch, Input(&["token"]), CONTENTS),
    need("planetscale/ghcommit-action", Commit, GH, CONTENTS),
    need("pypa/gh-action-pypi-publish", Package, GH, &[]),
    need("release-drafter/release-drafter", Release, GH, CONTENTS),
    need("repo-sync/pull-request", PullRequest, Input(&["github_token"]), &["pull-requests"]),
    need("softprops/action-gh-release", Release, Input(&["token"]), CONTENTS),
    need("stefanzweifel/git-auto-commit-action", Commit, Checkout, CONTENTS),
    need("svenstaro/upload-release-action", Release, Input(&["repo_token"]), CONTENTS),
];

#[rustfmt::skip]
const COMMANDS: &[Need] = &[
    need("docker push", Package, Registry, &["packages"]),
    need("gh cache delete", Other, GH, &["actions"]),
    need("gh issue close", Other, GH, &["issues"]),
    need("gh issue comment", Comment, GH, &["issues"]),
    need("gh issue create", Issue, GH, &["issues"]),
    need("gh issue edit", Other, GH, &["issues"]),
    need("gh issue reopen", Other, GH, &["issues"]),
    need("gh pr close", Other, GH, &["pull-requests"]),
    need("gh pr comment", Comment, GH, &[]),
    need("gh pr create", PullRequest, GH, &["pull-requests"]),
    need("gh pr edit", Other, GH, &["pull-requests"]),
    need("gh pr merge", Other, GH, CONTENTS),
    need("gh release create", Release, GH, CONTENTS),
    need("gh release delete", Other, GH, CONTENTS),
    need("gh release edit", Other, GH, CONTENTS),
    need("gh release upload", Release, GH, CONTENTS),
    need("gh run cancel", Other, GH, &["actions"]),
    need("gh run delete", Other, GH, &["actions"]),
    need("gh run rerun", Other, GH, &["actions"]),
    need("gh workflow enable", Other, GH, &["actions"]),
    need("gh workflow run", Dispatch, GH, &["actions"]),
    need("mkdocs gh-deploy", PagesBranch, Checkout, CONTENTS),
    need("netlify deploy", Deploy, GH, &[]),
    need("npm publish", Package, GH, &[]),
    need("vercel deploy", Deploy, GH, &[]),
    need("wrangler deploy", Deploy, GH, &[]),
    need("wrangler pages deploy", Deploy, GH, &[]),
];

/// `action` is in lower case, without its version.
pub fn of_action(action: &str) -> Option<&'static Need> {
    ACTIONS.iter().find(|need| need.name == action)
}

pub fn of_call(call: &Call) -> Option<&'static Need> {
    COMMANDS.iter().find(|need| {
        let mut words = need.name.split(' ');
        words.next() == Some(call.program())
            && words.zip(1..).all(|(word, at)| call.word(at) == word)
    })
}
