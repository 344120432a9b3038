//! `repo`, `workflow_run`, `deployment` and `code_scanning`, and how lists are read.

use crate::check::fixtures::{hosted, watching};
use crate::support::*;

#[test]
fn repo_reads_the_same_source_in_another_repository() {
    let (_, github, check) = hosted("release = 'nightly'\nrepo = 'acme/builds'");
    github.repo().release("nightly", hours_ago(1));
    check().exits(3).says("does not see acme/builds");
    github.host("acme/builds", &watching("path = 'x'")).release("nightly", days_ago(9));
    check().exits(1).says("release nightly in acme/builds is 9 days old");
    github.repo_named("acme/builds").releases[0].published_at = hours_ago(2);
    check().exits(0);
    github.repo_named("acme/builds").private = true;
    check().exits(3).says("personal or App token");
}

#[test]
fn a_path_in_another_repository_is_never_read_from_this_one() {
    let (repo, github, check) = hosted("path = 'data.json'\nformat = 'json'\nrepo = 'acme/data'");
    let other = Repo::new();
    github.host("acme/data", other.write("data.json", "[1]").commit(days_ago(9)));
    repo.write("data.json", "[2]").commit(hours_ago(1));
    check().exits(1).says("data.json in acme/data is 9 days old");
    other.write("data.json", "<html>").commit(hours_ago(2));
    check().exits(1).rule("output-content").is("broken");
    other.write("data.json", "[3]").commit(hours_ago(1));
    check().exits(0);
    let elsewhere = Repo::plain_folder();
    let run = freshdog(elsewhere.manifest(&repo.read("watchdog.toml")), "").github(&github);
    run.without_env("GITHUB_REPOSITORY").run().exits(0);
}

#[test]
fn only_a_deployment_that_succeeded_counts() {
    let (_, github, check) = hosted("deployment = 'github-pages'");
    github.repo().deployment("preview", hours_ago(1), &["success"]);
    check().exits(1).says("was never made");
    github.repo().deployment("github-pages", hours_ago(5), &["queued", "failure"]);
    check().exits(1).says("never succeeded; the latest one failed");
    github.repo().deployment("github-pages", days_ago(9), &["queued", "success", "inactive"]);
    github.repo().deployment("github-pages", hours_ago(4), &["waiting"]);
    check().exits(1).says("8 days old").says("is waiting for approval");
    github.repo().deployment("github-pages", hours_ago(3), &["in_progress", "success"]);
    check().exits(0);
    github.repo().deny("deployments");
    check().exits(3).says("`deployments: read`");
}

#[test]
fn a_success_past_the_limit_of_lookups_is_never_taken_for_fresh() {
    let (_, github, check) = hosted("deployment = 'site'");
    github.repo().deployment("site", days_ago(9), &["success"]);
    (0..60).for_each(|_| github.repo().deployment("site", hours_ago(1), &["failure"]));
    check().exits(3).says("none of the last 50 succeeded");
}

#[test]
fn an_analysis_counts_on_the_default_branch_and_without_an_error() {
    let (_, github, check) = hosted("code_scanning = 'Code*'\ncategory = '/language:go'");
    check().exits(1).says("never uploaded");
    let add = |tool: &str, at: Time, change: &dyn Fn(&mut github::model::Analysis)| {
        let mut repo = github.repo();
        let analysis = repo.analysis(tool, at);
        analysis.category = "/language:go";
        change(analysis);
    };
    add("CodeQL", days_ago(9), &|_| {});
    add("Trivy", hours_ago(1), &|_| {});
    add("CodeQL", hours_ago(1), &|it| it.category = "/language:c");
    add("CodeQL", hours_ago(1), &|it| it.reference = "refs/pull/1/merge".into());
    add("CodeQL", hours_ago(1), &|it| it.error = "out of memory");
    check().exits(1).says("9 days old").says("ended in an error").never_says("out of memory");
    add("CodeQL", hours_ago(2), &|_| {});
    check().exits(0);
    github.repo().deny("security-events");
    check().exits(3).says("`security-events: read`");
}

const DEPLOY: &str = "
on: {workflow_run: {workflows: [Sync], types: [completed]}}
jobs:
  build:
    runs-on: ubuntu-latest
    steps: [{name: Build, run: ./build}]
  deploy:
    needs: build
    if: vars.LIVE == 'true'
    runs-on: ubuntu-latest
    steps: [{name: Publish, uses: actions/deploy-pages@v4}]
";

#[test]
fn a_run_counts_if_it_did_its_work_on_the_default_branch() {
    let (repo, github, check) = hosted("workflow_run = 'deploy.yml'");
    check().exits(1).says("no such workflow");
    repo.workflow("deploy.yml", DEPLOY).commit(days_ago(90));
    check().exits(1).says("no run of it on main");
    let built = || Job::new("build").step("Build", "success");
    let run = |at: Time, deploy: Job| {
        github.repo().run("deploy.yml", at).event("workflow_run").job(built()).job(deploy);
    };
    let published = |how| Job::new("deploy").step("Publish", how);
    run(days_ago(9), published("success"));
    github.repo().run("deploy.yml", hours_ago(9)).branch("feature");
    github.repo().run("deploy.yml", hours_ago(9)).event("pull_request");
    github.repo().run("deploy.yml", hours_ago(8)).conclusion("failure");
    check().exits(1).says("9 days old").says("the latest run failed");
    run(hours_ago(7), Job::new("deploy").conclusion("skipped"));
    check().exits(1).says("9 days old").says("skipped the job `deploy`");
    run(hours_ago(6), published("skipped"));
    (0..120).for_each(|_| _ = github.repo().run("deploy.yml", days_ago(2)).branch("feature"));
    check().exits(1).says("9 days old").says("skipped the step `Publish`");
    run(hours_ago(5), published("success"));
    check().exits(0);
    github.repo().deny("actions");
    check().exits(3).says("`actions: read`");
}

#[test]
fn a_deployment_is_due_after_the_first_run_that_it_missed() {
    let (repo, github, check) =
        hosted("deployment = 'site'\nfollows = { workflow_run = 'build.yml' }");
    repo.workflow("build.yml", "on: push\njobs: {}\n").commit(days_ago(90));
    github.repo().run("build.yml", days_ago(10));
    github.repo().deployment("site", days_ago(9), &["success"]);
    github.repo().run("build.yml", hours_ago(1));
    check().exits(0);
    github.repo().run("build.yml", days_ago(5));
    check().exits(1).says("changed on 2026-08-12");
}

#[test]
fn a_run_that_only_asked_whether_to_work_did_none() {
    let (repo, github, check) = hosted("workflow_run = 'send.yml'");
    let workflow = "on: push\njobs:\n  send:\n    runs-on: ubuntu-latest\n    steps:\n    \
        - {name: Decide, id: plan, run: ./plan}\n    \
        - {name: Send, run: ./send, if: steps.plan.outputs.go}\n";
    repo.workflow("send.yml", workflow).commit(days_ago(90));
    let job = |how| Job::new("send").step("Decide", "success").step("Send", how);
    github.repo().run("send.yml", hours_ago(2)).event("push").job(job("skipped"));
    check().exits(1).says("skipped the step `Send`");
    github.repo().run("send.yml", hours_ago(1)).event("push").job(job("success"));
    check().exits(0);
}

#[test]
fn a_plain_tag_is_read_without_the_list() {
    let (_, github, check) = hosted("release = 'data/nightly'");
    github.repo().release("data/nightly", hours_ago(1)).draft();
    check().exits(1).says("only a draft");
    github.repo().releases[0].draft = false;
    github.on("GET", "/releases").status(500);
    check().exits(0);
}

#[test]
fn a_list_that_times_out_is_read_on_in_smaller_pages() {
    let (_, github, check) = hosted("release = 'data-*'");
    (0..130).for_each(|number| _ = github.repo().release(&format!("v{number}"), days_ago(1)));
    // The first release of the second large page.
    github.repo().releases[29].tag = "data-1".into();
    github.inject(|request| {
        let is_heavy = request.param("page").is_some() && request.param("per_page") != Some("5");
        (request.is("GET", "/releases") && is_heavy).then(|| Fault::status(504))
    });
    check().exits(0);
    assert_eq!(github.requests("GET", "/releases").len(), 1 + 2 + 6);
    github.on("GET", "/releases").status(504);
    check().exits(3).says("504");
}

#[test]
fn an_issue_without_a_label_is_found_by_its_title() {
    let (_, github, check) = hosted("issue = '*'\ntitle = 'Digest for *'");
    github.repo().open_issue("Digest for July", days_ago(9));
    github.repo().open_issue("A bug", hours_ago(1));
    github.repo().open_issue("Digest for spam", hours_ago(1)).by(Author::stranger());
    check().exits(1).says("9 days old");
    github.repo().open_issue("Digest for August", hours_ago(2));
    check().exits(0);
}

#[test]
fn a_run_that_built_but_skipped_its_upload_did_no_work() {
    let (repo, github, check) = hosted("workflow_run = 'send.yml'");
    let workflow = "on: push\njobs:\n  send:\n    runs-on: ubuntu-latest\n    steps:\n    \
        - {name: Make, run: ./make}\n    - {name: Send, run: 'aws s3 sync out s3://site', if: env.KEY}\n";
    repo.workflow("send.yml", workflow).commit(days_ago(90));
    let job = Job::new("send").step("Make", "success").step("Send", "skipped");
    github.repo().run("send.yml", hours_ago(2)).event("push").job(job);
    check().exits(1).says("skipped the step `Send`");
    for (test, code) in [
        ("always() && vars.DEBUG == 'True'", 0),
        ("inputs.debug", 0),
        ("vars.STAGE == 'production'", 1),
        ("vars.BUCKET != ''", 1),
        ("env.KEY && !inputs.dry_run", 1),
    ] {
        repo.workflow("send.yml", &workflow.replace("env.KEY", test)).commit(days_ago(80));
        check().exits(code);
    }
}
