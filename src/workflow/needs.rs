//! What popular actions and commands do to GitHub, and which permission that takes.
//!
//! To add one, add its line, with the token input and the scopes that its documentation gives.

use super::shell::Call;
use super::syntax::Step;
use super::value::{ANY, fits};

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

#[derive(Debug)]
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
const SCRIPT: Token = Input(&["github-token"]);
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
    need("ad-m/github-push-action", Commit, Input(&["ssh", "token", "github_token"]), CONTENTS),
    need("advanced-security/maven-dependency-submission-action", Other, Input(&["token"]), CONTENTS),
    need("amondnet/vercel-action", Deploy, GH, &[]),
    need("benc-uk/workflow-dispatch", Dispatch, Input(&["token"]), &["actions"]),
    need("changesets/action", PullRequest, Given(&["github-token"]), BRANCH_AND_PULL),
    need("cloudflare/pages-action", Deploy, GH, &[]),
    need("cloudflare/wrangler-action", Deploy, GH, &[]),
    need("crazy-max/ghaction-github-pages", PagesBranch, GH, CONTENTS),
    need("dacbd/create-issue-action", Issue, Given(&["token"]), &["issues"]),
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
    need("jamesives/github-pages-deploy-action", PagesBranch, Input(&["ssh-key", "ssh", "access_token", "token"]), CONTENTS),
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
    need("release-drafter/release-drafter", Release, Input(&["token"]), CONTENTS),
    need("repo-sync/pull-request", PullRequest, Input(&["github_token"]), &["pull-requests"]),
    need("softprops/action-gh-release", Release, Input(&["token"]), CONTENTS),
    need("stefanzweifel/git-auto-commit-action", Commit, Checkout, CONTENTS),
    need("svenstaro/upload-release-action", Release, Input(&["repo_token"]), CONTENTS),
];

#[rustfmt::skip]
const COMMANDS: &[Need] = &[
    need("docker push", Package, Registry, &["packages"]),
    need("firebase deploy", Deploy, GH, &[]),
    need("flyctl deploy", Deploy, GH, &[]),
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
    need("vercel --prod", Deploy, GH, &[]),
    need("vercel deploy", Deploy, GH, &[]),
    need("wrangler deploy", Deploy, GH, &[]),
    need("wrangler pages deploy", Deploy, GH, &[]),
];

/// Requests that write, by the end of their path for `gh api` and by their name in `github-script`.
#[rustfmt::skip]
const REQUESTS: &[(&str, Need)] = &[
    ("/*/issues", need("issues.create(", Issue, SCRIPT, &["issues"])),
    ("/*/pulls", need("pulls.create(", PullRequest, SCRIPT, &["pull-requests"])),
    ("/*/releases", need("repos.createRelease(", Release, SCRIPT, CONTENTS)),
    ("/actions/workflows/*/dispatches", need("actions.createWorkflowDispatch(", Dispatch, SCRIPT, &["actions"])),
    ("/*/dispatches", need("repos.createDispatchEvent(", Dispatch, SCRIPT, CONTENTS)),
    ("/*/contents/*", need("repos.createOrUpdateFileContents(", Other, SCRIPT, CONTENTS)),
];

/// The action, or for `actions/github-script` the first request in its script that writes.
pub fn of_step(step: &Step) -> Option<&'static Need> {
    *step.need.get_or_init(|| by_action(step))
}

fn by_action(step: &Step) -> Option<&'static Need> {
    let action = step.action_name()?;
    let script = step.with.iter().find(|(name, _)| name.value == "script");
    let Some((_, script)) = script.filter(|_| action == "actions/github-script") else {
        return ACTIONS.iter().find(|need| need.name == action);
    };
    let code = script.value.lines().filter(|line| !line.trim_start().starts_with("//"));
    let calls: Vec<&str> = code.flat_map(|line| line.split("github.rest.").skip(1)).collect();
    let is_made = |need: &&Need| calls.iter().any(|call| call.starts_with(need.name));
    REQUESTS.iter().map(|(_, need)| need).find(is_made)
}

fn of_api_call(call: &Call) -> Option<&'static Need> {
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
    REQUESTS.iter().find(|(end, _)| writes && is_path(end)).map(|(_, need)| need)
}

pub fn of_call(call: &Call) -> Option<&'static Need> {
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
    COMMANDS.iter().filter(|need| need.name.starts_with(program)).find(|need| {
        let mut words = need.name.split(' ');
        words.next() == Some(program)
            && words.zip(launcher + 1..).all(|(word, at)| call.word(at) == word)
    })
}
