//! `--format html`.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::init::rig::*;
use crate::support::*;

const MANIFEST: &str = "[[job]]\nname = 'scrape'\nworkflow = 'scrape.yml'\noutputs = ['a.csv']\n";

/// Twenty runs, of which one failed. The last ten changed nothing.
fn idle_job() -> (Repo, GitHub) {
    let repo = Past::daily().job(10..20, &["a.csv"]).repo();
    repo.manifest(MANIFEST).commit(tick(10));
    let github = GitHub::hosting(&repo);
    for day in 0..20 {
        github.repo().run("scrape.yml", tick(day)).conclusion(if day == 3 {
            "failure"
        } else {
            "success"
        });
    }
    (repo, github)
}

/// How many green runs, other runs, changes and stale stretches are drawn.
fn marks(page: &Outcome) -> [usize; 4] {
    ["green", "red", "change", "gap"]
        .map(|class| page.stdout.matches(&format!("<i class=\"{class}\" style")).count())
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn a_replay_draws_runs_above_changes_and_stale_stretches() {
    let (repo, github) = idle_job();
    assert_eq!(
        marks(freshdog(&repo, "replay --format html").github(&github).run().exits(0)),
        [19, 1, 10, 1]
    );
    let offline = freshdog(&repo, "replay --format html").run();
    assert_eq!(marks(offline.says("not known: this run is offline")), [0, 0, 10, 1]);
}

#[test]
fn only_the_page_asks_github_for_runs() {
    let (repo, github) = idle_job();
    freshdog(&repo, "replay").github(&github).run().exits(0);
    assert!(github.exchanges().is_empty());
}

#[test]
fn a_report_without_timelines_has_its_findings_and_exit_code() {
    let repo = Past::with(&[("job.yml", &scheduled("0 6 * * *", "./ping"))]).repo();
    let page = freshdog(&repo, "audit --format html").run();
    page.exits(0).says("<!DOCTYPE html>").says("top-of-hour").never_says("<figure>");
}

#[test]
fn the_page_loads_nothing_and_may_run_only_the_script_that_tells_its_age() {
    let (repo, _github) = idle_job();
    let page = freshdog(&repo, "check --format html").run();
    page.exits(1).says("default-src 'none'").says("datetime=\"2026-08-17T15:00:00+00:00\"");
    page.never_says("src=").never_says("url(").never_says("http:").never_says("https:");
    let digest =
        BASE64_STANDARD.encode(Sha256::digest(between(&page.stdout, "<script>", "</script>")));
    assert_eq!(between(&page.stdout, "'sha256-", "'"), digest);
}

#[test]
#[cfg(unix)]
fn names_stay_text() {
    let name = "<img src=x onerror=alert(1)>\"";
    let repo = Past::daily().job([9], &[name]).repo();
    repo.manifest(&format!("[[job]]\nname = '{name}'\ncadence = 'daily'\noutputs = [{{ path = '{name}', each = true }}]\n"));
    for command in ["check", "replay"] {
        let page = freshdog(&repo, &format!("{command} --format html")).run();
        page.never_says("<img").says("&lt;img src=x onerror=alert(1)&gt;&quot;");
    }
}

#[test]
fn a_check_draws_green_runs_above_an_output_that_stopped() {
    let (repo, github) = idle_job();
    let clone = repo.shallow_clone();
    let page = freshdog(&clone, "check --format html").github(&github).run();
    assert_eq!(marks(page.exits(1).says("19 green, 1 not")), [19, 1, 10, 1]);
}

#[test]
fn what_is_not_known_is_said_and_not_drawn() {
    let (repo, github) = idle_job();
    let clone = repo.shallow_clone();
    let page = freshdog(&clone, "check --format html").run();
    page.says("not known: this run is offline").says("only its last change is known");
    assert_eq!(marks(&page), [0, 0, 0, 1]);

    github.repo().deny("actions");
    let page = freshdog(&repo, "check --format html").github(&github).run();
    assert_eq!(marks(page.says("not known: ")), [0, 0, 10, 1]);
}

#[test]
fn a_url_shows_its_last_change_alone() {
    let (folder, web) = (Repo::plain_folder(), Web::new());
    let url = web.serve("/feed", Reply::ok("2026-08-01"));
    super::watch(&folder, &format!("url = '{url}?key=s3cret', timestamp_regex = '.+'"));
    let page = freshdog(&folder, "check --format html").online().run();
    assert_eq!(
        marks(page.exits(1).says("only its last change is known").never_says("s3cret")),
        [0, 0, 1, 1]
    );
}
