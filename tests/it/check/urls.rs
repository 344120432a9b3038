use super::fixtures::*;
use crate::support::*;

fn check(url: &str, keys: &str) -> Freshdog {
    thread_local!(static FOLDER: Repo = Repo::plain_folder());
    FOLDER.with(|folder| {
        freshdog(folder.manifest(&daily(&format!("url = '{url}'\n{keys}"))), "").online()
    })
}

#[test]
fn last_modified_is_the_clock_and_head_is_enough() {
    let web = Web::new();
    check(&web.serve("/old", Reply::ok("page").last_modified(days_ago(9))), "")
        .json()
        .exits(1)
        .rule("output-age")
        .via("http");
    check(&web.serve("/new", Reply::ok("page").last_modified(hours_ago(1))), "").run().exits(0);
    assert!(web.requests().iter().all(|request| request.method == "HEAD"));
}

#[test]
fn a_site_without_last_modified_is_unverifiable_unless_it_holds_a_time() {
    let web = Web::new();
    let url = web.serve("/", Reply::ok(r#"{"at": "2026-08-17"}"#));
    check(&url, "").run().exits(3).says("no Last-Modified").says("`timestamp`");
    check(&url, "timestamp = '$.at'").run().exits(0);
}

#[test]
fn a_server_that_refuses_head_is_asked_with_get() {
    for refusal in [
        Reply::status(405),
        Reply::status(403),
        Reply::status(404),
        Reply::status(501),
        Reply::dropped(),
    ] {
        let web = Web::new();
        let url = web.serve("/", Reply::ok("x").last_modified(hours_ago(1)));
        web.route(move |request| (request.method == "HEAD").then(|| refusal.clone()));
        check(&url, "").run().exits(0);
    }
}

#[test]
fn errors_are_never_healthy() {
    let web = Web::new();
    let page = |status: u16| Reply::status(status).last_modified(hours_ago(1));
    let cases = [
        (page(404), 1),
        (page(200), 1),
        (page(401), 3),
        (page(503), 3),
        (Reply::redirect(302, "/"), 3),
        (Reply::hang(), 3),
    ];
    for (reply, code) in cases {
        check(&web.serve("/", reply), "").impatient().run().exits(code);
    }
    check(&web.serve("/", Reply::ok("{}{}{}").last_modified(NOW).cut_off()), "contains = '{'")
        .run()
        .exits(3);
}

#[test]
fn a_header_secret_follows_a_redirect_only_on_its_own_host() {
    let (home, other) = (Web::new(), Web::new());
    let target = other.serve("/file", Reply::ok("x").last_modified(hours_ago(1)));
    home.serve("/second", Reply::redirect(307, &target));
    let url =
        home.serve("/first", Reply::redirect(301, "/second")).replace("://", "://user:PASSWORD@");
    let keys = "headers_env = { X-Key = 'FRESHDOG_HEADER_KEY' }";
    check(&url, keys).run().exits(3).says("FRESHDOG_HEADER_KEY is not set");
    check(&url, keys).env("FRESHDOG_HEADER_KEY", "HEADER-VALUE").run().exits(0);
    assert!(home.requests().iter().all(|request| request.header("x-key") == Some("HEADER-VALUE")));
    let leaked =
        |request: &Request| request.header("x-key").or(request.header("authorization")).is_some();
    assert!(!other.requests().is_empty() && !other.requests().iter().any(leaked));
}

#[test]
fn no_report_or_log_shows_a_header_a_credential_or_a_query() {
    let web = Web::new();
    let headers = "headers_env = { X-Key = 'FRESHDOG_HEADER_KEY' }";
    for reply in [Reply::ok("x").last_modified(days_ago(9)), Reply::status(500), Reply::dropped()] {
        let url = web.serve("/file", reply).replace("://", "://user:PASSWORD@") + "?key=QUERY";
        for format in ["text", "json", "markdown", "github", "sarif"] {
            let outcome = check(&url, headers)
                .arg("-vv")
                .arg(format!("--format={format}"))
                .env("FRESHDOG_HEADER_KEY", "HEADER-VALUE")
                .run();
            outcome
                .says("/file")
                .never_says("PASSWORD")
                .never_says("QUERY")
                .never_says("HEADER-VALUE");
        }
        check(&url, "min_bytes = 'x'").run().exits(2).never_says("PASSWORD").never_says("QUERY");
        check(&format!("{url}' oops"), "")
            .run()
            .exits(2)
            .never_says("PASSWORD")
            .never_says("QUERY");
    }
}

#[test]
fn a_silent_server_costs_no_other_job_its_verdict() {
    let (web, (repo, github)) = (Web::new(), synced(SYNC, 9));
    let url = web.url("/silent");
    repo.manifest(&(daily(&format!("url = '{url}'")) + SYNC_JOB));
    let mut run = freshdog(&repo, "check --format json")
        .github(&github)
        .env("FRESHDOG_REQUEST_TIMEOUT", "60s");
    // The server stays silent until the other job has made the last of its chain of requests.
    let alone = freshdog(&repo, "check --job sync").github(&github).json();
    let asked = |github: &GitHub| -> std::collections::BTreeSet<String> {
        github.requests("GET", "").into_iter().map(|request| request.path).collect()
    };
    let (needed, fake) = (asked(&github), github.clone());
    github.forget_requests();
    let (tell, told) = std::sync::mpsc::channel();
    web.route(move |_| {
        let is_done = (0..2_000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            asked(&fake).is_superset(&needed)
        });
        tell.send(is_done).ok();
        Some(Reply::status(503))
    });
    let outcome = Outcome::new("check".into(), &run.command().output().unwrap());
    assert_eq!(told.try_recv(), Ok(true), "the other job waited for the server\n{outcome}");
    assert_eq!(*outcome.exits(1).job("sync").is("stale"), *alone.job("sync"));
}
