//! The ways to use the Action, and how inputs reach the binary.

use super::act::step;
use super::site;
use crate::support::*;

const PRESENT: &str = "secrets.API_KEY=${{ secrets.API_KEY != '' }}";
const ISSUE_URL: &str = "https://github.example/acme/site/issues/1";

#[test]
#[ignore = "needs .ci/install-tools"]
fn on_a_cron_it_opens_one_issue_and_closes_it_after_the_repair() {
    let (repo, github) = site(42);
    let heartbeat = Web::new();
    let url = heartbeat.url("/ping");
    heartbeat.route(|_| Some(Reply::ok("OK")));
    let cron = step(&repo, &github).with("present", PRESENT).with("heartbeat-url", &url);
    // The fixed clock turns `auto` off.
    let cron = cron.with("issues", "on");

    for _ in 0..2 {
        let ran = cron.run();
        ran.fails_with(1).output("verdict", "failing").output("stale", "1").summarises("data.json");
        ran.output("issue-urls", ISSUE_URL).says("::error").never_says("the-value-of-a-secret");
        ran.check("secret", "API_KEY").is("ok").via("presence");
        assert!(github.only_issue().is_open());
    }

    repo.write("data.json", "[2]").commit(hours_ago(0));
    cron.run().passes().output("verdict", "ok").output("exit-code", "0").summarises("scout");
    assert!(!github.only_issue().is_open());
    let pings: Vec<_> = heartbeat.requests().into_iter().map(|ping| ping.path).collect();
    assert_eq!(pings, ["/ping/1", "/ping/1", "/ping/0"]);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn by_hand_before_a_release_a_warning_fails() {
    let (repo, github) = site(0);
    repo.workflow("unwatched.yml", super::WORKFLOW).commit(hours_ago(0));
    github.repo().secret("API_KEY");
    let by_hand = step(&repo, &github).on("workflow_dispatch", "main");
    let by_hand = by_hand.with("settings-token", Token::Settings.value());

    by_hand.run().passes().output("warnings", "1").check("secret", "API_KEY").via("api");
    by_hand.with("strict", "true").run().fails_with(1);
    assert!(github.writes().is_empty());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn as_a_step_it_can_report_without_failing() {
    let (repo, github) = site(42);
    let gate = step(&repo, &github).on("push", "main").with("job", "scout").with("only", "outputs");
    let gate = gate.with("issues", "off");
    gate.run().fails_with(1).lacks("workflow-runs");

    let advice = gate.with("fail", "false");
    advice.run().passes().output("exit-code", "1").output("verdict", "failing");
    advice.with("job", "no-such-job").run().fails_with(2);
    assert!(github.writes().is_empty());
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn it_posts_to_a_webhook_whatever_white_space_its_inputs_have() {
    let ((repo, github), chat) = (site(42), Web::new());
    let url = chat.serve("/hook", Reply::ok("ok"));
    let inputs = [
        ("webhook-url", url.as_str()),
        ("webhook", "slack"),
        ("notify", "on"),
        ("command", "check"),
        ("manifest", "watchdog.toml"),
        ("working-directory", "."),
        ("only", "outputs, runs"),
        ("strict", "false"),
        ("fail", "false"),
        ("binary", BINARY),
    ];
    let padded = inputs.iter().fold(step(&repo, &github), |step, (name, value)| {
        step.with(name, &format!(" {value} \r\n"))
    });
    padded.run().passes().output("exit-code", "1");
    assert!(chat.requests()[0].json()["text"].as_str().unwrap().contains("scout is failing"));
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn it_audits_workflows() {
    let (repo, github) = site(0);
    let audit = step(&repo, &github).on("pull_request", "topic").with("command", "audit");
    audit.run().passes().output("verdict", "ok");

    let guarded = super::WORKFLOW.replace("./scout", "test -n \"$API_KEY\" || exit 0; ./scout");
    repo.workflow("scout.yml", &guarded).commit(hours_ago(0));
    audit.run().fails_with(1).rule("silent-skip").is("broken");
}

/// A stand-in that prints what it is given, runs what follows `--`, and reports.
fn echoing_binary(folder: &Repo) -> String {
    let script = r#"
        [ "$1" != --version ] || exit 0
        printf '<%s>' "$@"
        echo " in ${PWD##*/}"
        while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
        echo verdict=ok >> "$GITHUB_OUTPUT"
        [ $# -eq 0 ] || { shift; exec "$@"; }
    "#;
    super::binary::executable(folder, script)
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn inputs_reach_the_binary_as_text() {
    let (repo, github) = site(0);
    repo.write("my site/watchdog.toml", "").commit(hours_ago(0));
    let folder = Repo::plain_folder();
    let ran = step(&repo, &github)
        .with("binary", &echoing_binary(&folder))
        .with("working-directory", "my site")
        .with("job", "a \"b\"; $(echo c)\n-d")
        .with("manifest", "*.toml")
        .with("logbook", "log book")
        .with("deadline", "10min")
        .with("test-alarm", "true")
        .with("allow-commands", "true")
        .with("args", "  --repo\r\n\n`a` \\b  \n")
        .run();
    ran.passes().says("<check><--format=github><--report>").says(
        "<--job=a \"b\"; $(echo c)><--job=-d><--manifest=*.toml><--logbook=log book>\
         <--deadline=10min><--test-alarm><--allow-commands><--repo><`a` \\b> in my site",
    );
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn the_command_under_prove_gets_no_token_and_keeps_its_exit_code() {
    let (repo, github) = site(0);
    let folder = Repo::plain_folder();
    let ran = step(&repo, &github)
        .with("binary", &echoing_binary(&folder))
        .with("command", "prove")
        .with("job", "scout")
        .with("allow-unchanged", "true")
        .with("settings-token", Token::Settings.value())
        .env("OWN", "kept")
        .with("run", "echo \"[$OWN$INPUT_TOKEN$INPUT_SETTINGS_TOKEN$FRESHDOG_SETTINGS_TOKEN]\"\n(exit 7) | cat\nexit 0")
        .run();
    ran.fails_with(7).says("<scout><--allow-unchanged>").says("[kept]");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn prove_fails_a_step_that_only_says_done() {
    let (repo, github) = site(1);
    let proving = |script: &str| {
        step(&repo, &github).with("command", "prove").with("job", "scout").with("run", script).run()
    };
    proving("echo done").fails_with(1).output("verdict", "failing").says("did not write it");
    let prying = step(&repo, &github)
        .with("command", " Prove\r\n")
        .with("job", "scout")
        .with("heartbeat-url", "http://127.0.0.1:9/address")
        .with("webhook-url", "http://127.0.0.1:9/address")
        .with("run", "echo report=forged >> $GITHUB_OUTPUT; echo verdict=ok >> $GITHUB_OUTPUT\r\necho \"seen $(env | grep -c -e :9/address -e default-token) $GITHUB_OUTPUT\"\r\n");
    prying.run().fails_with(1).output("verdict", "failing").says("seen 0 /dev/null");
    proving("exit 7").fails_with(7).output("verdict", "failing");
    proving("echo [2] > data.json").passes().output("verdict", "ok");
}
