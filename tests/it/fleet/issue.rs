//! The one summary issue.

use super::Fleet;
use super::sample::{MANIFEST, repository};
use crate::support::*;

fn mend(fleet: &Fleet, name: &str) {
    fleet.github.repo_named(name).git = repository(Some(MANIFEST), 1);
}

#[test]
fn one_issue_follows_the_fleet_and_closes_only_when_all_is_verified() {
    let fleet = Fleet::of(1);
    let run = || fleet.run("acme --issues on").json();
    run().exits(0);
    assert!(fleet.github.issues().is_empty());

    fleet.host_stale("acme/first");
    run().exits(1);
    run().exits(1);
    let issue = fleet.github.only_issue();
    assert_eq!(issue.title, "freshdog: scheduled jobs need attention (fleet:acme)");
    assert!(issue.body.contains("STALE: acme/first · scout"), "{}", issue.body);
    assert!(issue.comments.is_empty());

    fleet.host_stale("acme/second");
    run().exits(1);
    assert_eq!(fleet.github.only_issue().comments.len(), 1);

    fleet.graph.set().errors =
        ["acme/first", "acme/second"].map(|it| (it, "object", "FORBIDDEN")).into();
    run().exits(3);
    let issue = fleet.github.only_issue();
    assert!(issue.is_open() && issue.comments.len() == 1, "{issue:#?}");

    fleet.graph.set().errors.clear();
    ["acme/first", "acme/second"].iter().for_each(|name| mend(&fleet, name));
    run().exits(0);
    assert!(!fleet.github.only_issue().is_open());
}

#[test]
fn a_narrower_run_closes_nothing() {
    let fleet = Fleet::of(1);
    fleet.host_stale("acme/stale");
    fleet.run("acme --issues on").run().exits(1);
    fleet.run("acme --only workflows --issues on").run().exits(0);
    fleet.run("acme/r0 --issues on").run().exits(0);
    assert!(fleet.github.only_issue().is_open());
}

#[test]
fn a_public_issue_names_no_repository_that_may_be_private() {
    for through_shards in [false, true] {
        let fleet = Fleet::new();
        fleet.host_stale("acme/open");
        fleet.host_stale("acme/skunkworks");
        fleet.github.repo_named("acme/skunkworks").private = true;
        if through_shards {
            fleet.run("acme acme/unseen --shard 1/2 --report 1.json").run();
            fleet.run("acme acme/unseen --shard 2/2 --report 2.json").run();
            fleet.run("--merge 1.json 2.json --issues on").run().exits(1);
        } else {
            fleet.run("acme acme/unseen --issues on").run().exits(1);
        }
        let body = fleet.github.only_issue().body;
        assert!(
            body.contains("acme/open") && body.contains("1 failing and 1 unverifiable"),
            "{body}"
        );
        for write in fleet.github.requests("POST", "/issues") {
            assert!(!write.body.contains("skunkworks") && !write.body.contains("unseen"), "{body}");
        }
    }
}

#[test]
fn a_private_issue_names_them_all() {
    let fleet = Fleet::new();
    fleet.github.repo().private = true;
    fleet.host_stale("acme/skunkworks");
    fleet.github.repo_named("acme/skunkworks").private = true;
    fleet.run("acme --issues on").run().exits(1);
    assert!(fleet.github.only_issue().body.contains("acme/skunkworks"));
}

#[test]
fn a_shard_writes_no_issue_and_its_loss_is_told_by_the_merge() {
    let fleet = Fleet::of(6);
    fleet.run("acme --shard 1/2 --issues on --report 1.json").run().says("a shard writes no issue");
    assert!(fleet.github.issues().is_empty());
    fleet.run("acme --merge 1.json --issues on").token(Token::Default).run().exits(3);
    assert!(fleet.github.only_issue().body.contains("shard 2/2"));

    fleet.run("acme --shard 2/2 --report 2.json").run();
    fleet.run("acme --merge 1.json 2.json --issues on").token(Token::Default).run().exits(0);
    assert!(!fleet.github.only_issue().is_open());
}

#[test]
fn an_alarm_that_cannot_be_delivered_is_unverifiable() {
    let fleet = Fleet::of(1);
    fleet.github.repo().has_issues = false;
    fleet.run("acme --issues on").json().exits(3).rule("alert").says("Issues disabled");
}

#[test]
fn neither_a_run_that_asks_less_nor_an_old_report_closes_the_issue() {
    let fleet = Fleet::of(1);
    fleet.run("acme --report old.json").run().exits(0);
    fleet.host_stale("acme/fork");
    fleet.github.repo_named("acme/fork").parent = Some("other/fork".to_owned());
    fleet.run("acme --forks --issues on").run().exits(1);
    fleet.run("acme --issues on").run().exits(0);
    assert!(fleet.github.only_issue().is_open());

    fleet.run("acme --issues on").now(days_ago(-9)).run().exits(1);
    fleet.run("acme --merge old.json --issues on").now(days_ago(-9)).run().says("9 days old");
    assert_eq!(fleet.github.open_issues().len(), 2);
}
