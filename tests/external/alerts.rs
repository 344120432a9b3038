//! A real ntfy server takes our messages, and Prometheus's own checker our metrics.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::*;
use crate::tools::{finish, tool};

/// Stale jobs with names that need escaping everywhere.
fn failing(count: usize) -> Repo {
    let job = |number| {
        format!(
            "[[job]]\nname = 'é \"@all\" \\ {number}'\ncadence = 'daily'\noutputs = ['a', 'a']\n"
        )
    };
    let repo = Repo::new();
    repo.manifest(&(0..count).map(job).collect::<String>()).write("a", "old").commit(days_ago(9));
    repo
}

struct Ntfy(Child);

impl Drop for Ntfy {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn ntfy_shows_an_alarm_of_any_size_as_one_message_and_then_its_end() {
    let (repo, folder) = (failing(300), Repo::plain_folder());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut serve = tool("ntfy");
    serve.args(["serve", "--listen-http", &address, "--web-root", "disable", "--config"]);
    serve.arg(folder.write("empty.yml", "").path().join("empty.yml")).stderr(Stdio::null());
    let _server = Ntfy(serve.spawn().unwrap());
    let is_up = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        TcpStream::connect(&address).is_ok()
    });
    assert!(is_up, "ntfy did not start");

    let topic = format!("http://{address}/alarms");
    let run = || {
        let run = freshdog(&repo, "--webhook ntfy --notify on --logbook book").online();
        run.env("FRESHDOG_WEBHOOK_URL", &topic).run()
    };
    (0..2).for_each(|_| _ = run().exits(1));
    repo.write("a", "new").commit(hours_ago(1));
    run().exits(0);

    let polled = finish(tool("curl").args(["--silent", &format!("{topic}/json?poll=1")]));
    let messages: Vec<Value> = polled.stdout.lines().flat_map(serde_json::from_str).collect();
    let [alarm, end] = &messages[..] else { panic!("expected two messages\n{polled}") };
    assert!(alarm["message"].as_str().unwrap().contains("\\ 0 is failing"), "{alarm}");
    assert!(alarm["priority"] == 4 && alarm["attachment"].is_null(), "{alarm}");
    assert_eq!(end["title"], "freshdog: resolved");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn promtool_accepts_the_metrics_even_after_a_usage_error() {
    let repo = failing(2);
    for (flags, code) in [("", 1), ("--job none", 2)] {
        let outcome = freshdog(&repo, &format!("--format prometheus {flags}")).run();
        outcome.exits(code).says(&format!("freshdog_exit_code {code}"));
        let file =
            std::fs::File::open(repo.write("metrics", &outcome.stdout).path().join("metrics"));
        finish(tool("promtool").args(["check", "metrics"]).stdin(file.unwrap())).exits(0);
    }
}
