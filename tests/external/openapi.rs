//! Our requests and our fake's replies against GitHub's description of its REST API.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{finish, node_script, tool};

/// Requires every exchange to be valid, and gives the operations that succeeded.
#[track_caller]
pub fn validate(exchanges: &[Exchange]) -> BTreeSet<String> {
    let checked = check(exchanges);
    assert!(checked["problems"] == json!([]), "{:#}", checked["problems"]);
    serde_json::from_value(checked["operations"].clone()).unwrap()
}

fn check(exchanges: &[Exchange]) -> Value {
    let described = |Exchange { request, reply, .. }: &Exchange| {
        let is_json = reply.header_value("content-type").is_some_and(|it| it.contains("/json"));
        json!({
            "method": request.method, "query": request.query, "request": request.json(),
            "path": request.path.replace("/repositories/1", "/repos/acme/site"),
            "status": reply.status,
            "reply": is_json.then(|| serde_json::from_slice::<Value>(&reply.body).unwrap()),
        })
    };
    let exchanges = exchanges.iter().filter(|exchange| !exchange.faulty).map(described).collect();
    node_script("openapi", &exchanges).exits(0).json.clone()
}

const MANIFEST: &str = r#"
[[job]]
name = "scout"
workflow = "scout.yml"
outputs = ["data.json", { path = "feed.json", branch = "feeds", format = "json" }]
owners = ["octocat"]

[[job]]
name = "publish"
workflow = "publish.yml"
outputs = [
  "site/*.html",
  { release = "v*", asset = "*.json", format = "json" },
  { artifact = "dump" },
  { pull_request = "scout/*" },
  { issue = "digest" },
  { release = "v1" },
  { workflow_run = "scout.yml", repo = "acme/site" },
  { deployment = "github-pages" },
  { code_scanning = "CodeQL" },
]

[alert]
labels = ["watchdog"]
"#;

const SCOUT: &str = r#"
on:
  schedule:
    - cron: "17 6 * * 1"
jobs:
  scout:
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v7
      - run: ./scout > data.json
        env:
          API_KEY: ${{ secrets.API_KEY }}
          REGION: ${{ vars.REGION }}
      - name: Propose
        uses: peter-evans/create-pull-request@v7
"#;

const PUBLISH: &str = r#"
on:
  schedule:
    - cron: "17 6 * * 1"
permissions:
  contents: write
jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: ./publish && git add site && git commit -m Publish && git push
"#;

/// A repository with one of everything, whose outputs are all stale.
fn busy_site() -> (Repo, GitHub) {
    let (repo, long_ago) = (Repo::new(), days_ago(42));
    repo.manifest(MANIFEST).workflow("scout.yml", SCOUT).workflow("publish.yml", PUBLISH);
    repo.write("data.json", "[1]").write("site/index.html", "<p>").commit(long_ago);
    repo.branch("feeds").write("feed.json", "[1]").commit(long_ago).switch("main");
    repo.branch("scout/new").write("data.json", "[2]").commit(days_ago(30)).switch("main");
    repo.write("README.md", "A later commit").commit(days_ago(1));

    let github = GitHub::hosting(&repo);
    let mut site = github.repo();
    site.parent = Some("upstream/site".to_owned());
    site.secret("OTHER").variable("OTHER").rule("main", "pull_request").rule("main", "update");
    site.organization.secret("SHARED").variable("SHARED");
    site.environment("production").secret("STAGED").variable("STAGED");
    let failed = Job::new("scout").conclusion("failure").step("Propose", "failure");
    let failed = failed.annotation("Process completed with exit code 1.").log("It broke");
    site.run("scout.yml", days_ago(14));
    site.run("scout.yml", hours_ago(8)).conclusion("failure").job(failed);
    site.run("publish.yml", hours_ago(8));
    site.run("publish.yml", hours_ago(1)).event("workflow_dispatch").unfinished("queued");
    site.release("v1", long_ago).asset("data.json", "[1]", long_ago);
    site.release("v2", days_ago(1)).draft();
    site.artifact("dump", long_ago);
    site.deployment("github-pages", long_ago, &["queued", "success"]);
    site.analysis("CodeQL", long_ago);
    site.open_pull("scout/new", &["data.json"], days_ago(30)).label("data").updated(days_ago(29));
    site.open_pull("patch", &["README.md"], days_ago(20)).in_fork().merged(days_ago(19));
    site.open_issue("Digest", long_ago).label("digest").comment(Author::owner(), "Read", long_ago);
    drop(site);
    (repo, github)
}

/// Every request that the fake answers, with the operation that it is.
const ENDPOINTS: &[(&str, &str)] = &[
    ("GET ", "repos/get"),
    ("GET /actions/workflows", "actions/list-repo-workflows"),
    ("GET /actions/workflows/scout.yml", "actions/get-workflow"),
    ("GET /actions/workflows/publish.yml/runs", "actions/list-workflow-runs"),
    ("GET /actions/runs", "actions/list-workflow-runs-for-repo"),
    ("GET /actions/runs/5002/jobs", "actions/list-jobs-for-workflow-run"),
    ("GET /actions/jobs/5002000/logs", "actions/download-job-logs-for-workflow-run"),
    ("GET /check-runs/5002000/annotations", "checks/list-annotations"),
    ("GET /actions/secrets", "actions/list-repo-secrets"),
    ("GET /actions/variables", "actions/list-repo-variables"),
    ("GET /actions/organization-secrets", "actions/list-repo-organization-secrets"),
    ("GET /actions/organization-variables", "actions/list-repo-organization-variables"),
    ("GET /environments/production/secrets", "actions/list-environment-secrets"),
    ("GET /environments/production/variables", "actions/list-environment-variables"),
    (
        "GET /actions/permissions/workflow",
        "actions/get-github-actions-default-workflow-permissions-repository",
    ),
    ("GET /rules/branches/main", "repos/get-branch-rules"),
    ("GET /commits?path=data.json", "repos/list-commits"),
    ("GET /commits/scout/new", "repos/get-commit"),
    ("GET /contents/site", "repos/get-content"),
    ("GET /contents/feed.json?ref=feeds", "repos/get-content"),
    ("GET /git/trees/main?recursive=1", "git/get-tree"),
    ("GET /git/blobs/main:data.json", "git/get-blob"),
    ("GET /releases", "repos/list-releases"),
    ("GET /releases/tags/v1", "repos/get-release-by-tag"),
    ("GET /deployments?environment=github-pages", "repos/list-deployments"),
    ("GET /deployments/901/statuses", "repos/list-deployment-statuses"),
    ("GET /code-scanning/analyses", "code-scanning/list-recent-analyses"),
    ("GET /releases/assets/701000", "repos/get-release-asset"),
    ("GET /actions/artifacts?name=dump", "actions/list-artifacts-for-repo"),
    ("GET /pulls?state=all", "pulls/list"),
    ("GET /pulls/1/files", "pulls/list-files"),
    ("GET /issues?state=all", "issues/list-for-repo"),
    ("GET /issues/3", "issues/get"),
    ("GET /issues/3/comments", "issues/list-comments"),
    (r#"POST /issues {"title":"A","assignees":["octocat"]}"#, "issues/create"),
    (r#"PATCH /issues/3 {"state":"closed"}"#, "issues/update"),
    (r#"POST /issues/3/comments {"body":"A"}"#, "issues/create-comment"),
];

/// Sends `METHOD PATH [BODY]` with an administrator's token.
fn send(github: &GitHub, request: &str) {
    let words: Vec<&str> = request.splitn(3, ' ').collect();
    let mut curl = tool("curl");
    curl.args(["--silent", "--request", words[0], "--oauth2-bearer", Token::Settings.value()]);
    curl.args(words.get(2).map(|body| ["--data", body]).into_iter().flatten());
    finish(curl.arg(format!("{}/repos/acme/site{}", github.url(), words[1]))).exits(0);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn every_reply_of_the_fake_is_one_that_github_could_give() {
    let (_repo, github) = busy_site();
    ENDPOINTS.iter().for_each(|(request, _)| send(&github, request));
    github.repo().refuse("no");
    send(&github, r#"POST /issues {"title":"A","labels":["no"]}"#);

    let operations = ENDPOINTS.iter().map(|(_, operation)| operation.to_string()).collect();
    assert_eq!(validate(&github.exchanges()), operations);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn the_validator_notices_each_kind_of_mistake() {
    let (_repo, github) = busy_site();
    github
        .route(|_, request| request.is("GET", "/releases").then(|| Reply::json(200, json!([{}]))));
    let mistakes = [
        ("GET /workflows", "no such operation"),
        ("GET /commits?branch=main", "unknown parameter branch"),
        ("GET /pulls?state=merged", "state must be equal to one of the allowed values"),
        (r#"POST /issues {"title":"A","label":"b"}"#, "unknown field label"),
        (r#"PATCH /issues/3 {"state":"done"}"#, "request/state must be equal to one of"),
        ("GET /releases", "reply/0 must have required property"),
    ];
    mistakes.iter().for_each(|(request, _)| send(&github, request));

    let problems = check(&github.exchanges())["problems"].to_string();
    for (request, complaint) in mistakes {
        assert!(problems.contains(complaint), "{request} passed: {problems}");
    }
}

/// The fake answers these, but `check` has no use for them.
const UNUSED_BY_CHECK: &[&str] = &["actions/get-workflow", "git/get-blob", "issues/get"];

#[test]
#[ignore = "needs .ci/install-tools"]
fn every_request_of_the_binary_is_one_that_github_describes() {
    let (repo, github) = busy_site();
    let clone = repo.shallow_clone();
    let check = || freshdog(&clone, "check --issues on").github(&github);
    check().json().exits(1);

    // A reminder whose outcome is unknown is looked for before it is sent again.
    github.on("POST", "/comments").times(1).status(502);
    check().settings_token().now(days_ago(-30)).json().exits(1);

    let alarm = github.open_issues().pop().unwrap().number;
    github.repo().issue(alarm).close("completed", days_ago(-30));
    check().json().exits(1);
    assert!(github.repo().issue(alarm).is_open());

    // The checkout falls behind, so the output is read from GitHub.
    repo.write("data.json", "[3]").commit(days_ago(-30));
    check().json().exits(1);

    let waiver = |job| format!("[[waive]]\njob = '{job}'\nuntil = 2027-01-01\nreason = 'frozen'\n");
    clone.manifest(&(MANIFEST.to_owned() + &waiver("scout") + &waiver("publish")));
    check().json();
    assert_eq!(github.open_issues().len(), 1, "only the digest is left");

    let used = ENDPOINTS.iter().map(|(_, it)| *it).filter(|it| !UNUSED_BY_CHECK.contains(it));
    let (expected, seen) = (used.map(str::to_owned).collect(), validate(&github.exchanges()));
    let strays: Vec<_> = seen.symmetric_difference(&expected).collect();
    assert!(strays.is_empty(), "never requested, or not expected: {strays:?}");
}
