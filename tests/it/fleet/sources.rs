//! Outputs other than paths: what is batched, and what another repository may not ask for.

use super::Fleet;
use crate::support::*;

fn with_outputs(outputs: &str) -> Repo {
    let repo = Repo::new();
    let manifest = format!("[[job]]\nname = 'job'\ncadence = 'daily'\noutputs = [{outputs}]\n");
    repo.manifest(&manifest).write("data.json", "[1]").commit(hours_ago(1));
    repo
}

const ON_GITHUB: &str = "{ release = 'nightly', asset = '*.zip' }, { release = 'v*' }, \
    { pull_request = 'bot/*' }, { issue = 'digest' }, { artifact = 'dump' }, { artifact = 'site' }";

fn deliver(fleet: &Fleet, name: &str, repo: &Repo, at: Time) {
    let mut hosted = fleet.github.host(name, repo);
    hosted.release("nightly", days_ago(90)).asset("a.zip", "data", at);
    hosted.release("v1", at);
    hosted.release("v2", hours_ago(1)).draft();
    hosted.open_pull("bot/update", &[], at);
    hosted.open_pull("bot/evil", &[], hours_ago(1)).in_fork();
    hosted.open_issue("Digest", at).label("digest");
    hosted.open_issue("Other", hours_ago(1));
    hosted.artifact("dump", at);
    hosted.artifact("site", at);
}

#[test]
fn releases_pull_requests_and_issues_share_queries_and_artifacts_one_list() {
    let (fleet, repo) = (Fleet::new(), with_outputs(ON_GITHUB));
    (0..20).for_each(|number| deliver(&fleet, &format!("acme/r{number}"), &repo, hours_ago(3)));
    fleet.run("acme --only outputs").run().exits(0);
    assert_eq!((fleet.reads(), fleet.github.requests("GET", "/artifacts").len()), (20, 20));
    assert!(fleet.queries() <= 12, "{} queries", fleet.queries());
}

#[test]
fn a_batch_gives_the_answers_of_check() {
    let (fleet, repo) = (Fleet::new(), with_outputs(ON_GITHUB));
    deliver(&fleet, "acme/site", &repo, days_ago(9));
    (0..120).for_each(|it| {
        _ = fleet.github.repo_named("acme/site").release(&format!("x{it}"), hours_ago(1))
    });
    let ages = |outcome: Outcome| -> Vec<String> {
        let checks = outcome.exits(1).checks("output-age");
        let mut ages: Vec<String> =
            checks.iter().map(|it| format!("{} {}", it["message"], it["link"])).collect();
        ages.sort();
        ages
    };
    let alone = freshdog(&repo, "--only outputs --repo acme/site").github(&fleet.github);
    let expected = ages(alone.json());
    assert_eq!(expected.iter().filter(|age| age.contains("9 days old")).count(), 6);
    assert_eq!(ages(fleet.run("acme --only outputs").json()), expected);
    let failing = ["release", "releases", "pullRequests", "issues"];
    fleet.graph.set().errors = failing.map(|field| ("acme/site", field, "FORBIDDEN")).into();
    assert_eq!(ages(fleet.run("acme --only outputs").json()), expected);
}

#[test]
fn nothing_outside_github_and_nothing_private_is_read_on_a_repositorys_word() {
    let (fleet, store) = (Fleet::new(), Web::new());
    let (host, marker) = (store.url("").replace("http://", ""), fleet.folder.path().join("ran"));
    let others = ["open", "closed", "absent"]
        .map(|name| format!("{{ release = 'v1', repo = 'other/{name}' }}"));
    let outside = format!(
        "{{ image = '{host}/app' }}, {{ s3 = 'backups' }}, {{ command = 'touch {}' }}",
        marker.display()
    );
    let repo = with_outputs(&format!("{}, {outside}", others.join(", ")));
    fleet.github.host("acme/site", &repo);
    fleet.github.host("other/open", &repo).release("v1", hours_ago(1));
    fleet.github.host("other/closed", &repo).private = true;
    let run = fleet.run("acme").env("AWS_ENDPOINT_URL", store.url(""));
    let outcome = run.env("AWS_ACCESS_KEY_ID", "id").env("AWS_SECRET_ACCESS_KEY", "key").json();
    outcome.exits(0).says("only if it is public").rule("output-age").says("in other/open");
    assert!(store.requests().is_empty() && !marker.exists());
    fleet.run("acme --allow-commands").run().exits(2);
}

#[test]
fn a_deployment_is_inferred_and_is_a_note_where_it_cannot_be_read() {
    let (fleet, repo) = (Fleet::new(), Repo::new());
    let workflow = "on: {schedule: [{cron: '17 2 * * *'}]}\njobs:\n  deploy:\n    runs-on: ubuntu-latest\n    \
        environment: github-pages\n    steps: [{name: Deploy, uses: actions/deploy-pages@v4}]\n";
    repo.workflow("site.yml", workflow).commit(days_ago(30));
    let mut hosted = fleet.github.host("acme/site", &repo);
    hosted.run("site.yml", hours_ago(2)).job(Job::new("deploy").step("Deploy", "success"));
    hosted.deployment("github-pages", days_ago(9), &["success"]);
    drop(hosted);
    fleet.run("acme --only outputs").json().exits(1).rule("output-age").says("github-pages");
    fleet.github.on("GET", "/deployments").status(403);
    fleet.run("acme --only outputs").json().exits(0).says("`deployments: read`");
}
