//! Whatever goes wrong is unverifiable, and spoils nothing else.

use serde_json::json;

use super::sample::{MANIFEST, repository};
use super::{Fleet, repos_with};
use crate::support::*;

fn is_a_query_about(request: &Request, text: &str) -> bool {
    request.is("POST", "/graphql") && request.body.contains(text)
}

fn graphql_limit(until: Time) -> Reply {
    let errors = json!([{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]);
    Reply::json(200, json!({"errors": errors}))
        .header("date", time(NOW).format("%a, %d %b %Y %H:%M:%S GMT"))
        .header("x-ratelimit-remaining", 0)
        .header("x-ratelimit-reset", until.timestamp())
}

#[test]
fn a_batch_that_times_out_is_split() {
    let fleet = Fleet::of(12);
    fleet.graph.set().field_limit = Some(5);
    assert_eq!(repos_with(fleet.run("acme").json().exits(0), "ok").len(), 12);
    assert_eq!(fleet.reads(), 12);
}

#[test]
fn a_repository_that_always_times_out_spoils_no_other() {
    let fleet = Fleet::of(12);
    fleet.github.inject(|request| is_a_query_about(request, "r7").then(|| Fault::status(504)));
    let outcome = fleet.run("acme").json();
    assert_eq!(repos_with(outcome.exits(3), "unverifiable"), ["acme/r7"]);
    assert_eq!(repos_with(&outcome, "ok").len(), 11);
}

#[test]
fn a_partial_reply_is_used_and_its_nulls_are_not_taken_for_absence() {
    let fleet = Fleet::of(4);
    fleet.graph.set().errors =
        vec![("acme/r1", "object", "FORBIDDEN"), ("acme/r2", "object", "INTERNAL")];
    let outcome = fleet.run("acme acme/gone").json();
    assert_eq!(repos_with(outcome.exits(3), "unverifiable"), ["acme/gone", "acme/r1", "acme/r2"]);
    assert_eq!(repos_with(&outcome, "ok"), ["acme/r0", "acme/r3"]);
    outcome.check("coverage", "acme/r1").says("contents: read");
    let asked = fleet.github.requests("POST", "/graphql");
    assert_eq!(
        asked.iter().filter(|it| it.body.contains("r3") && it.body.contains("pushedAt")).count(),
        1
    );
}

#[test]
fn an_error_that_names_no_field_makes_every_null_suspect() {
    let fleet = Fleet::of(1);
    let bare = json!({"nameWithOwner": "acme/r0", "manifest": null, "workflows": null});
    let reply = Reply::json(200, json!({"data": {"f0": bare}, "errors": [{"message": "Timeout"}]}));
    fleet
        .github
        .inject(move |it| is_a_query_about(it, "pushedAt").then(|| Fault::Instead(reply.clone())));
    fleet.run("acme").json().exits(3).check("coverage", "acme/r0").is("unverifiable");
}

#[test]
fn rest_answers_what_graphql_refuses() {
    let fleet = Fleet::of(2);
    fleet.graph.set().errors = vec![("acme/r0", "runs", "FORBIDDEN")];
    fleet.github.inject(|request| is_a_query_about(request, "history").then(|| Fault::status(502)));
    fleet.run("acme").json().exits(0);
    assert_eq!(fleet.github.requests("GET", "/r0/actions/workflows/*/runs").len(), 3);
    assert_eq!(fleet.github.requests("GET", "/r1/actions/workflows/*/runs").len(), 0);
}

#[test]
fn an_outage_does_not_end_in_a_storm_of_queries() {
    let fleet = Fleet::of(200);
    fleet.github.on("POST", "/graphql").after(2).status(502);
    assert_eq!(repos_with(fleet.run("acme").json().exits(3), "unverifiable").len(), 200);
    assert!(fleet.queries() < 120, "{} queries", fleet.queries());
}

#[test]
fn a_short_rate_limit_is_sat_out() {
    let fleet = Fleet::of(2);
    let soon = time(NOW) + chrono::TimeDelta::seconds(30);
    fleet.github.on("POST", "/graphql").after(1).times(1).reply(graphql_limit(soon));
    fleet.github.on("POST", "/graphql").after(2).times(1).reply(Reply::retry_after(403, 20));
    fleet.run("acme").json().exits(0);
}

#[test]
fn what_a_spent_graphql_limit_left_unread_is_unverifiable() {
    let fleet = Fleet::of(30);
    fleet.github.on("POST", "/graphql").after(2).reply(graphql_limit(hours_ago(-1)));
    let outcome = fleet.run("acme --only workflows,runs").json();
    outcome.exits(3).says("the rate limit is spent");
    assert_eq!(repos_with(&outcome, "unverifiable").len(), 5);
    assert_eq!(repos_with(&outcome, "ok").len(), 25);
    assert!(fleet.queries() <= 4, "{} queries", fleet.queries());
}

#[test]
fn what_a_spent_rest_limit_left_unread_is_unverifiable() {
    let fleet = Fleet::of(40);
    fleet.github.on("GET", "").after(10).reply(Reply::retry_after(403, 3600));
    let outcome = fleet.run("acme").json();
    assert_eq!(
        repos_with(outcome.exits(3).says("the rate limit is spent"), "unverifiable").len(),
        30
    );
    assert!(fleet.reads() <= 22, "{} reads", fleet.reads());
}

#[test]
fn rest_reads_keep_under_the_secondary_limit_even_if_the_deadline_passes() {
    let fleet = Fleet::of(400);
    fleet.run("acme --only workflows --deadline 20s").json().exits(3).says("longer --deadline");
    assert!(fleet.reads() <= 300, "{} reads in a third of a minute", fleet.reads());
}

#[test]
fn an_owner_that_cannot_be_listed_in_full_is_unverifiable() {
    let fleet = Fleet::of(101);
    fleet.github.inject(|request| is_a_query_about(request, "after:").then(|| Fault::status(500)));
    let outcome = fleet.run("acme nobody --only workflows").json();
    outcome.exits(3).check("coverage", "acme").is("unverifiable");
    outcome.check("coverage", "nobody").says("no such owner");
    assert_eq!(repos_with(&outcome, "ok").len(), 100);
}

#[test]
fn a_bad_manifest_is_its_repositorys_trouble_alone() {
    let fleet = Fleet::of(1);
    let many = format!(
        "[[job]]\nname = \"a\"\ncadence = \"daily\"\noutputs = [{}]",
        "\"a\",".repeat(3000)
    );
    fleet.host("acme/typo", &repository(Some(&MANIFEST.replacen("outputs", "output", 1)), 1));
    fleet.host("acme/long", &repository(Some(&"#".repeat(2 << 20)), 1));
    fleet.host("acme/many", &repository(Some(&many), 1));
    let outcome = fleet.run("acme").json();
    outcome.exits(3).says("did you mean `outputs`").says("over 1 MiB");
    assert_eq!(repos_with(&outcome, "unverifiable"), ["acme/long", "acme/many", "acme/typo"]);
    assert_eq!(repos_with(&outcome, "ok"), ["acme/r0"]);
}

#[test]
fn one_repository_cannot_spend_the_requests_of_all() {
    let fleet = Fleet::new();
    let outputs: Vec<String> =
        (0..400).map(|number| format!("{{ deployment = 'e{number}' }}")).collect();
    let manifest =
        format!("[[job]]\nname = 'a'\ncadence = 'daily'\noutputs = [{}]", outputs.join(","));
    fleet.host("acme/greedy", &repository(Some(&manifest), 1));
    fleet.run("acme").json().says("has had its share of requests");
    assert_eq!(fleet.reads(), 300);
}

#[test]
fn without_a_token_or_a_network_nothing_is_reviewable() {
    let fleet = Fleet::of(1);
    for (run, why) in [
        (fleet.run("acme").token(Token::Anonymous), "personal or App token"),
        (fleet.run("acme").token(Token::Bad), "renew the token"),
        (fleet.run("acme --offline"), "offline"),
    ] {
        run.json().exits(3).verdict("not-reviewable").says(why);
    }
}

#[test]
fn a_refusal_that_names_no_field_is_traced_to_its_repository() {
    let fleet = Fleet::of(4);
    let refusal = Reply::json(200, json!({"errors": [{"type": "FORBIDDEN", "message": "No"}]}));
    fleet
        .github
        .inject(move |it| is_a_query_about(it, "r2").then(|| Fault::Instead(refusal.clone())));
    assert_eq!(repos_with(fleet.run("acme").json().exits(3), "unverifiable"), ["acme/r2"]);
}

#[test]
fn a_list_that_times_out_is_read_in_smaller_pages() {
    let fleet = Fleet::of(1);
    fleet
        .github
        .inject(|it| is_a_query_about(it, "repositories(first: 100").then(|| Fault::status(502)));
    fleet.run("acme").json().exits(0);
}

#[test]
fn an_unreadable_workflow_or_an_empty_manifest_is_no_all_clear() {
    for (file, text) in [(".github/workflows/scout.yml", "on: ["), ("watchdog.toml", "")] {
        let fleet = Fleet::of(1);
        fleet.host("acme/odd", repository(None, 1).write(file, text).commit(hours_ago(1)));
        assert_eq!(repos_with(fleet.run("acme").json().exits(3), "unverifiable"), ["acme/odd"]);
    }
}

#[test]
fn an_inferred_output_that_seldom_changes_is_a_warning_beside_a_fresh_one() {
    let (fleet, repo) = (Fleet::new(), repository(None, 1));
    let both = super::sample::workflow("scout", Some("data/scout.json prices/2026/old.csv"));
    fleet.host("acme/site", repo.workflow("scout.yml", &both).commit(hours_ago(1)));
    fleet.run("acme").json().exits(0).check("output-age", "prices/2026/old.csv").is("warning");
}
