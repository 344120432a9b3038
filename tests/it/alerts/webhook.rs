//! The webhook: what is posted, when, and in what form.

use serde_json::Value;

use super::{manifest_of, stale_jobs};
use crate::support::*;

struct Chat {
    web: Web,
    repo: Repo,
    github: GitHub,
}

impl Chat {
    fn about(jobs: &[&str], service: &str) -> Chat {
        let more = format!(
            "runbook = 'https://wiki.example/a'\n[alert]\nwebhook = '{service}'\nremind = '7d'\n"
        );
        let (repo, github) = stale_jobs(jobs, &more);
        let chat = Chat { web: Web::new(), repo, github };
        chat.answers(200);
        chat
    }

    fn answers(&self, status: u16) {
        self.web.serve("/hook/SEKRET", Reply::status(status));
    }

    fn command(&self, flags: &str) -> Freshdog {
        let run = freshdog(&self.repo, flags).github(&self.github);
        run.env("FRESHDOG_WEBHOOK_URL", self.web.url("/hook/SEKRET"))
    }

    /// The news that a run posts, if it posts.
    fn run(&self, flags: &str, day: i64) -> String {
        let before = self.web.requests().len();
        self.command(&format!("--notify on -vv {flags}"))
            .now(days_ago(-day))
            .run()
            .never_says("SEKRET");
        let posts = self.web.requests().split_off(before);
        let events = posts.last().map(|post| post.json()["events"].as_array().unwrap().clone());
        let news = events.iter().flatten().map(|event| event["news"].as_str().unwrap());
        news.collect::<Vec<&str>>().join(" ")
    }

    fn last(&self) -> Request {
        self.web.requests().pop().unwrap()
    }
}

#[test]
fn each_piece_of_news_is_posted_once_and_a_lost_one_again() {
    for memory in ["--issues on", "--logbook book", "--logbook book --only outputs"] {
        let chat = Chat::about(&["a"], "json");
        // The logbook would otherwise report the days between these runs as gaps.
        let waiver = "[[waive]]\nrule = 'watchdog-gap'\nuntil = 2027-01-01\nreason = 'r'";
        chat.repo.manifest(&(chat.repo.read("watchdog.toml") + waiver));
        let twice = |day: i64| [chat.run(memory, day), chat.run(memory, day)];
        let after_a_loss = |day: i64| {
            chat.answers(503);
            chat.run(memory, day);
            chat.answers(200);
            twice(day)
        };
        assert_eq!(after_a_loss(0), ["began", ""], "{memory}");
        assert_eq!(twice(7), ["reminder", ""], "{memory}");
        chat.repo.manifest(&chat.repo.read("watchdog.toml").replace("'a.txt'", "'a.txt', 'b.txt'"));
        assert_eq!(twice(8), ["changed", ""], "{memory}");
        chat.repo.write("a.txt", "new").write("b.txt", "new").commit(days_ago(-9));
        assert_eq!(after_a_loss(9), ["recovered", ""], "{memory}");
        assert_eq!(twice(15), ["began", ""], "{memory}");
    }
}

#[test]
fn with_no_memory_every_failing_run_posts() {
    let chat = Chat::about(&["a"], "json");
    assert_eq!([chat.run("", 0), chat.run("", 0)], ["began", "began"]);
    chat.repo.write("a.txt", "new").commit(hours_ago(1));
    assert_eq!(chat.run("", 0), "");
}

#[test]
fn jobs_that_wait_for_an_issue_are_posted_once_too() {
    let chat = Chat::about(&["a", "b", "c", "d", "e", "f", "g"], "json");
    assert_eq!(chat.run("--issues on", 0), ["began"; 7].join(" "));
    assert_eq!([chat.run("--issues on", 0), chat.run("--issues on", 0)], ["", ""]);
    assert_eq!((chat.web.requests().len(), chat.github.open_issues().len()), (1, 7));
}

#[test]
fn a_message_and_an_issue_link_to_the_runbook() {
    let chat = Chat::about(&["a"], "json");
    chat.run("--issues on", 0);
    let event = &chat.last().json()["events"][0];
    assert_eq!([&event["job"], &event["runbook"]], ["a", "https://wiki.example/a"]);
    assert!(event["issue"].as_str().unwrap().ends_with("/issues/1"));
    assert!(event["findings"][0].as_str().unwrap().contains("a.txt is 9 days old"));
    assert!(chat.github.only_issue().body.contains("[Runbook](https://wiki.example/a)"));
}

#[test]
fn a_message_that_cannot_arrive_is_unverifiable() {
    let chat = Chat::about(&["a"], "slack");
    chat.repo.write("a.txt", "new").commit(hours_ago(1));
    let without_address = chat.command("--notify on").without_env("FRESHDOG_WEBHOOK_URL");
    without_address.json().exits(3).check("alert", "webhook").says("is not set");
    for status in [404, 302] {
        chat.answers(status);
        let outcome = chat.command("--issues off --test-alarm").json();
        outcome.exits(3).never_says("SEKRET").check("alert", "webhook").says(&status.to_string());
    }
    chat.repo.manifest(&manifest_of(&["a"]));
    chat.command("--notify on").run().exits(3).says("what kind of webhook");
    chat.command("--notify on --webhook ntfy").run().exits(0);
}

#[test]
fn auto_posts_only_where_nobody_is_watching_the_run() {
    let chat = Chat::about(&["a"], "json");
    let posts = |run: Freshdog| {
        let before = chat.web.requests().len();
        run.run();
        chat.web.requests().len() > before
    };
    let live = |flags: &str| chat.command(flags).with_real_clock();
    let in_actions = || live("--issues off").in_actions("watchdog.yml");
    assert!(!posts(live("")) && !posts(chat.command("--logbook fixed")));
    assert!(!posts(live("--logbook off --notify off")) && !posts(live("--logbook o --offline")));
    assert!(!posts(in_actions().env("GITHUB_EVENT_NAME", "pull_request")));
    assert!(!posts(
        in_actions().env("GITHUB_EVENT_NAME", "push").env("GITHUB_REF", "refs/heads/x")
    ));
    assert!(posts(live("--logbook book")) && posts(in_actions()));
}

#[test]
fn an_invalid_manifest_is_posted_too() {
    let chat = Chat::about(&["a"], "json");
    chat.repo.manifest(&chat.repo.read("watchdog.toml").replace("cadence", "cadense"));
    assert_eq!(chat.run("", 0), "began");
    assert!(chat.last().body.contains("unknown key `cadense`"));
}

#[test]
fn every_service_gets_a_message_that_fits_and_mentions_nobody() {
    let names: Vec<String> =
        (0..150).map(|number| format!("@everyone <!channel> <@U1> [x](y) é{number}")).collect();
    for (service, field, limit) in [
        ("slack", "text", 4000),
        ("discord", "content", 2000),
        ("ntfy", "", 4095),
        ("json", "text", 4000),
    ] {
        for count in [1, 150] {
            let chat = Chat::about(&[], service);
            let job = |name: &String| {
                format!("[[job]]\nname = '{name}'\ncadence = 'daily'\noutputs = ['@here']\n")
            };
            let jobs: String = names[..count].iter().map(job).collect();
            chat.repo.manifest(&format!("{jobs}[alert]\nwebhook = '{service}'"));
            chat.command("--notify on").run().exits(1);
            let post = chat.last();
            let json: Value = serde_json::from_str(&post.body).unwrap_or_default();
            let text = json[field].as_str().unwrap_or(&post.body);
            assert!(text.len() <= limit && text.contains("é0 is failing"), "{text}");
            assert_eq!(text.ends_with(" more"), count > 1, "{text}");
            assert!(["@everyone", "@here", "<@U"].iter().all(|it| !text.contains(it)), "{text}");
            assert!(field != "text" || !text.contains("<!"), "{text}");
            assert_eq!(json["allowed_mentions"]["parse"].is_array(), service == "discord");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_failed_proof_is_posted_and_its_command_sees_no_address() {
    let chat = Chat::about(&["a"], "json");
    let prove = |script: &str| {
        let run = chat.command("prove a --notify on -- sh -c").arg(script);
        run.env("FRESHDOG_HEARTBEAT_URL", chat.web.url("/SEKRET")).run()
    };
    prove("env; echo new > a.txt").exits(0).never_says("SEKRET");
    assert!(chat.web.requests().is_empty());
    prove("exit 7").exits(7);
    assert!(chat.last().body.contains("exit code 7") && chat.last().body.contains("wiki.example"));
}
