//! No path carries a private repository's name into a public issue.

use serde_json::json;

use super::Fleet;
use super::sample::{MANIFEST, repository};
use crate::support::*;

#[track_caller]
fn never_wrote(fleet: &Fleet, name: &str) {
    let writes = fleet.github.writes().into_iter().filter(|it| it.path.contains("/issues"));
    let written: String = writes.map(|write| write.body).collect();
    assert!(!written.is_empty() && !written.to_lowercase().contains(name), "{written}");
}

#[test]
fn an_error_that_names_another_repository_is_filtered() {
    let message = "Timeout on https://host/ACME/_skunk_works.git.";
    let in_graphql = Reply::json(200, json!({"errors": [{"message": message}]}));
    for reply in [in_graphql, Reply::error(403, message)] {
        let fleet = Fleet::of(30);
        fleet.github.on("POST", "/graphql").after(1).reply(reply);
        fleet.run("acme --issues on").run().exits(3);
        never_wrote(&fleet, "skunk");
        assert!(fleet.github.only_issue().body.contains("acme/r29"));
    }
}

#[test]
fn one_report_that_does_not_call_it_public_is_enough() {
    for token in [Token::Settings, Token::Default] {
        let fleet = Fleet::of(1);
        fleet.host_stale("acme/skunkworks");
        fleet.run("acme/skunkworks --report 1.json").now(hours_ago(1)).run();
        fleet.github.repo_named("acme/skunkworks").private = true;
        fleet.run("acme --report 2.json").token(token).now(NOW).run();
        fleet.run("--merge 1.json 2.json --issues on").run().exits(1);
        never_wrote(&fleet, "skunkworks");
    }
}

#[test]
fn one_private_failure_replacing_another_is_told_and_the_webhook_names_it() {
    let (fleet, chat) = (Fleet::new(), Web::new());
    let url = chat.serve("/hook", Reply::ok(""));
    for name in ["acme/skunk1", "acme/skunk2"] {
        fleet.host_stale(name);
        fleet.github.repo_named(name).private = true;
    }
    for ages in [[20, 1], [1, 20], [1, 20]] {
        fleet.github.repo_named("acme/skunk1").git = repository(Some(MANIFEST), ages[0]);
        fleet.github.repo_named("acme/skunk2").git = repository(Some(MANIFEST), ages[1]);
        let run = fleet.run("acme --issues on --notify on --webhook ntfy");
        run.env("FRESHDOG_WEBHOOK_URL", &url).run().exits(1);
    }
    assert_eq!((fleet.github.only_issue().comments.len(), chat.requests().len()), (1, 2));
    assert!(chat.requests()[1].body.contains("acme/skunk2"));
    never_wrote(&fleet, "skunk");
}
