use super::{alerting, stale_jobs};
use crate::check::fixtures::*;
use crate::support::*;

#[test]
fn faults_on_the_create_still_end_in_exactly_one_issue_in_that_run() {
    let faults = [
        Fault::status(503),
        Fault::performed_but(502),
        Fault::CutOff,
        Fault::Instead(Reply::dropped()),
        Fault::PerformedBut(Reply::dropped()),
        Fault::Instead(Reply::retry_after(403, 5)),
        Fault::Instead(Reply::retry_after(429, 5)),
    ];
    for fault in faults {
        let (repo, github) = stale_jobs(&["a"], "");
        github.on("POST", "/issues").times(3).fault(fault);
        alerting(&repo, &github).json().exits(1).rule("alert").is("ok");
        assert!(github.only_issue().is_open());
    }
}

#[test]
fn a_refused_label_or_assignee_never_costs_the_alarm() {
    for (refused, labels, assignees) in
        [(&["bug"][..], 0, 1), (&["ghost"], 1, 0), (&["bug", "ghost"], 0, 0)]
    {
        let (repo, github) = stale_jobs(&["a"], "[alert]\nlabels = ['bug']\nassignees = ['ghost']");
        github.repo().refused = refused.iter().map(|name| name.to_string()).collect();
        alerting(&repo, &github).json().exits(1).rule("alert").is("warning");
        let issue = github.only_issue();
        assert_eq!((issue.labels.len(), issue.assignees.len()), (labels, assignees));
    }
}

#[test]
fn nothing_is_written_when_the_open_issues_cannot_be_read() {
    let (repo, github) = stale_jobs(&["a"], "");
    github.inject(|request| (request.param("state") == Some("open")).then(|| Fault::status(500)));
    alerting(&repo, &github).json().exits(1).rule("alert").is("unverifiable");
    assert!(github.writes().is_empty());
    github.heal();
    github.inject(|request| (request.param("state") == Some("closed")).then(|| Fault::status(500)));
    alerting(&repo, &github).run().exits(1);
    assert!(github.only_issue().is_open());
}

#[test]
fn a_token_that_may_not_write_issues_is_told_so() {
    let (repo, github) = stale_jobs(&["a"], "");
    github.repo().deny("issues:write");
    alerting(&repo, &github).json().exits(1).rule("alert").is("unverifiable").says("issues: write");
}

#[test]
fn a_comment_that_was_lost_is_made_by_the_next_run_and_never_twice() {
    let (repo, github) = stale_jobs(&["a"], "[alert]\nremind = '1d'");
    alerting(&repo, &github).run();
    github.on("POST", "/comments").status(500);
    alerting(&repo, &github).now(days_ago(-1)).run().says("could not update and comment");
    github.heal();
    github.on("POST", "/comments").performed_but(502);
    alerting(&repo, &github).now(days_ago(-1)).run();
    assert_eq!(github.only_issue().comments.len(), 1);
}

#[test]
fn reads_are_retried_and_a_rate_limit_is_waited_out_only_within_the_deadline() {
    let cases = [
        (Reply::status(502), 3, 0, 4),
        (Reply::status(502), 9, 3, 4),
        (Reply::retry_after(429, 100), 1, 0, 2),
        (Reply::retry_after(403, 400), 1, 3, 1),
        (Reply::rate_limited(403, "2100-01-01"), 1, 3, 1),
        (Reply::error(403, "Resource not accessible by integration"), 1, 3, 1),
    ];
    for (reply, times, code, requests) in cases {
        let (repo, github) = synced(SYNC, 0);
        github.on("GET", "/runs").times(times).reply(reply);
        freshdog(&repo, "").github(&github).run().exits(code);
        assert_eq!(github.requests("GET", "/runs").len(), requests);
    }
}

#[test]
fn time_is_kept_back_for_the_alarm() {
    let (repo, github) = synced(SYNC, 9);
    github.on("GET", "/runs").reply(Reply::retry_after(429, 45));
    github.on("POST", "/issues").times(1).reply(Reply::retry_after(429, 30));
    freshdog(&repo, "--issues on --deadline 100s")
        .github(&github)
        .json()
        .exits(1)
        .rule("workflow-runs")
        .is("unverifiable");
    assert!(github.only_issue().is_open());
}

#[test]
fn a_renamed_repository_on_enterprise_server_gets_its_issue() {
    let (repo, github) = synced(SYNC, 9);
    let github = github.enterprise();
    github.repo().rename("acme/new");
    alerting(&repo.shallow_clone(), &github)
        .env("GITHUB_REPOSITORY", "acme/site")
        .json()
        .exits(1)
        .rule("output-age")
        .via("api");
    assert_eq!(
        github.writes().iter().map(|request| request.path.as_str()).collect::<Vec<_>>(),
        ["/api/v3/repos/acme/new/issues"]
    );
}

#[test]
fn proxy_variables_are_honoured() {
    let ((repo, github), proxy) = (synced(SYNC, 0), Web::new());
    let run = || freshdog(&repo, "").github(&github).env("HTTP_PROXY", proxy.url(""));
    run().run().exits(3);
    assert!(github.exchanges().is_empty() && !proxy.requests().is_empty());
    run().env("NO_PROXY", "127.0.0.1").run().exits(0);
}

#[test]
fn no_token_is_shown_even_when_a_server_quotes_it() {
    let (repo, github) = synced(&sync_with_secret(), 9);
    github.inject(|request| {
        let quoted = format!("refused: {}", request.header("authorization")?);
        (!request.path.contains("/issues")).then(|| Fault::Instead(Reply::error(403, &quoted)))
    });
    let with_newline = format!("{}\n", Token::Default.value());
    let outcome = freshdog(&repo, "--issues on -vvv")
        .github(&github)
        .env("GITHUB_TOKEN", with_newline)
        .settings_token()
        .env("RUST_LOG", "trace")
        .run();
    for token in [Token::Default.value(), Token::Settings.value()] {
        outcome.exits(1).never_says(token);
        assert!(!github.only_issue().body.contains(token));
    }
    freshdog(&repo, "")
        .github(&github)
        .env("GITHUB_TOKEN", "two\nhunter2")
        .run()
        .exits(2)
        .never_says("hunter2");
}

#[test]
fn a_read_that_the_alarm_can_do_without_cannot_use_up_its_time() {
    let (repo, github) = stale_jobs(&["a"], "");
    let is_optional = |request: &Request| {
        request.is("GET", "/acme/site") || request.param("state") == Some("closed")
    };
    github.inject(move |request| {
        is_optional(request).then(|| Fault::Instead(Reply::retry_after(503, 9)))
    });
    github.on("POST", "/issues").times(1).reply(Reply::retry_after(429, 15));
    freshdog(&repo, "--issues on --deadline 60s")
        .github(&github)
        .in_actions("watchdog.yml")
        .run()
        .exits(1);
    assert!(github.only_issue().is_open());
}

#[test]
fn an_issue_that_refuses_edits_gets_no_comments_and_one_that_will_not_reopen_a_successor() {
    let (repo, github) = stale_jobs(&["a"], "[alert]\nremind = '1d'");
    alerting(&repo, &github).run();
    github.on("PATCH", "").status(403);
    alerting(&repo, &github).now(days_ago(-1)).run().says("could not update");
    assert!(github.only_issue().comments.is_empty());
    github.repo().issue(1).close("completed", NOW);
    alerting(&repo, &github).run().exits(1).says("/issues/2");
    assert_eq!(github.open_issues().len(), 1);
}

#[test]
fn an_unusable_settings_token_or_logbook_is_told_in_the_shared_issue() {
    let (repo, github) = synced(SYNC, 0);
    alerting(&repo, &github).env("FRESHDOG_SETTINGS_TOKEN", "two words").run().exits(2);
    assert!(github.only_issue().body.contains("FRESHDOG_SETTINGS_TOKEN"));
    alerting(&repo, &github).arg("--logbook=.github").run().exits(3);
    assert!(github.open_issues()[0].body.contains("logbook"));
}
