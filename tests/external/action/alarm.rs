//! The alarm that the Action raises itself when freshdog leaves no report.

use super::act::{Step, step};
use super::binary::executable;
use super::{MANIFEST, site};
use crate::openapi;
use crate::support::*;

const MARKER: &str = "<!-- freshdog v1 manifest=watchdog.toml shared -->";

/// There is no release, and the build fails.
fn without_binary<'a>(repo: &'a Repo, github: &'a GitHub) -> Step<'a> {
    step(repo, github).with("binary", "")
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn with_no_binary_it_opens_one_issue_that_the_binary_later_closes() {
    let (repo, github) = site(0);
    for _ in 0..2 {
        let ran = without_binary(&repo, &github).run();
        ran.fails_with(3).output("verdict", "not-reviewable").summarises("NOT REVIEWABLE");
        ran.output("issue-urls", "https://github.example/acme/site/issues/1").output("report", "");
    }
    let issue = github.only_issue();
    assert_eq!(issue.title, "freshdog: the watchdog needs attention");
    assert_eq!(issue.body.lines().next(), Some(MARKER));
    assert_eq!(github.writes().len(), 1);

    step(&repo, &github).with("issues", "on").run().passes();
    assert!(!github.only_issue().is_open());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn it_names_a_manifest_exactly_as_the_binary_does() {
    let (repo, github) = site(0);
    let manifest = MANIFEST.replace("workflow = \"scout.yml\"", "cadence = \"weekly\"");
    repo.write("a b/é---1_.toml", manifest).write("a b/data.json", "[]").commit(hours_ago(0));
    let elsewhere = without_binary(&repo, &github).with("working-directory", "./a b/");
    let elsewhere = elsewhere.with("manifest", "./é---1_.toml").with("issues", "on");

    elsewhere.run().fails_with(3);
    let marker = "<!-- freshdog v1 manifest=a%20b/%C3%A9-%2D%2D1_.toml shared -->";
    assert_eq!(github.only_issue().body.lines().next(), Some(marker));

    elsewhere.with("binary", BINARY).run().passes();
    assert!(!github.only_issue().is_open());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_binary_that_leaves_no_report_is_never_an_all_clear() {
    for (script, code) in [("exit 0", 3), ("kill -KILL $$", 137)] {
        let ((repo, github), folder) = (site(0), Repo::plain_folder());
        let binary = executable(&folder, &format!("[ \"$1\" = --version ] || {script}"));
        let ran = step(&repo, &github).with("binary", &binary).with("fail", "false").run();
        ran.fails_with(code).summarises("no report");
        assert!(github.only_issue().body.contains("no report"));
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_mistyped_input_raises_the_alarm() {
    let (repo, github) = site(0);
    for (input, value) in
        [("command", "chekc"), ("strict", "yes"), ("args", "--no"), ("working-directory", "no/")]
    {
        step(&repo, &github).with(input, value).run().fails_with(2).summarises("NOT REVIEWABLE");
    }
    assert_eq!(github.open_issues().len(), 2, "one for each manifest");
    step(&repo, &github).with("issues", "on").run().passes();
    assert!(github.open_issues().is_empty());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_usage_error_is_told_and_its_issue_is_closed_once_it_is_corrected() {
    for (input, value) in [("manifest", "wachdog.toml"), ("args", "--repo=no")] {
        let (repo, github) = site(0);
        let working = || step(&repo, &github).with("issues", "on");
        working().with(input, value).run().fails_with(2);
        assert!(github.only_issue().is_open());
        working().run().passes();
        assert!(!github.only_issue().is_open());
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_fleet_that_works_again_closes_the_issue_and_a_check_does_not() {
    let (repo, github) = site(0);
    let fleet = |arguments: &str| {
        let step = step(&repo, &github).with("command", "fleet").with("issues", "on");
        step.with("args", arguments).run()
    };
    fleet("acme\n--manifest=../a").fails_with(2);
    let check = step(&repo, &github).with("issues", "on").env("GITHUB_WORKFLOW_REF", "other");
    check.run().passes();
    assert!(github.only_issue().is_open());
    fleet("acme\n--merge=none").fails_with(3);
    assert!(!github.issues()[0].is_open());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn it_tells_its_news_once_in_a_trusted_issue_on_a_later_page() {
    let (repo, github) = site(0);
    github.repo().open_issue("Forged", days_ago(9)).body(MARKER).by(Author::stranger());
    github.repo().open_pull("topic", &[], days_ago(9)).body(MARKER);
    github.repo().open_issue("Quoted", days_ago(9)).body(&format!("See\n{MARKER}"));
    for _ in 0..100 {
        github.repo().open_issue("Other", days_ago(8));
    }
    let body = format!("{MARKER}\r\nAnother trouble");
    let ours = github.repo().open_issue("Ours", days_ago(1)).body(&body).by(Author::owner()).number;

    for _ in 0..2 {
        let url = format!("https://github.example/acme/site/issues/{ours}");
        without_binary(&repo, &github).run().fails_with(3).output("issue-urls", &url);
    }
    let writes: Vec<_> = github.writes().into_iter().map(|it| it.method + " " + &it.path).collect();
    let path = format!("/repos/acme/site/issues/{ours}");
    assert_eq!(writes, [format!("POST {path}/comments"), format!("PATCH {path}")]);
    openapi::validate(&github.exchanges());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn failed_creates_end_in_one_issue() {
    let (repo, github) = site(0);
    github.on("POST", "/issues").times(3).status(503);
    github.on("POST", "/issues").performed_but(502);
    without_binary(&repo, &github).run().fails_with(3).summarises("/issues/1");
    assert_eq!((github.issues().len(), github.writes().len()), (1, 4));
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn it_writes_nothing_when_the_issues_cannot_be_read() {
    let (repo, github) = site(0);
    github.on("GET", "/issues").times(2).status(500);
    github.on("GET", "/issues").times(1).cut_off();
    github.on("GET", "/issues").reply(Reply::ok(""));
    without_binary(&repo, &github).run().fails_with(3).summarises("could not be written");
    assert!(github.writes().is_empty());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn it_opens_an_issue_only_where_issues_are_on() {
    for (event, branch, issues, opened) in [
        ("push", "main", "auto", 1),
        ("push", "topic", "auto", 0),
        ("push", "topic", "on", 1),
        ("pull_request_target", "main", "auto", 0),
        ("schedule", "main", "off", 0),
        ("schedule", "main", "dry-run", 0),
    ] {
        let (repo, github) = site(0);
        let missing = step(&repo, &github).with("binary", "./missing").with("issues", issues);
        missing.on(event, branch).run().fails_with(3).summarises("`binary` input");
        assert_eq!(github.issues().len(), opened, "{event} on {branch} with {issues}");
    }
}
