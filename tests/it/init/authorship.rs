//! Whose commits are whose.

use chrono::TimeDelta;

use super::rig::*;

#[test]
fn what_people_commit_is_no_output() {
    let mut past = Past::daily();
    for day in 0..20 {
        past.by("Ada", "Work on the parser", tick(day) + TimeDelta::hours(1), &["parse.py"]);
    }
    assert_eq!(drafted(&past.job(0..20, &["a.csv"]).repo(), "scrape"), ["a.csv"]);
}

#[test]
fn workflows_with_one_message_are_told_apart_by_their_ticks() {
    let (early, late) = (scheduled(DAILY, COMMIT_ALL), scheduled("17 12 * * *", COMMIT_ALL));
    let mut past = Past::with(&[("early.yml", &early), ("late.yml", &late)]);
    for day in 0..10 {
        past.by(BOT, "Latest data", tick(day) + TimeDelta::hours(6), &["noon.csv"]);
    }
    let repo = past.job(0..10, &["dawn.csv"]).repo();
    assert_eq!(drafted(&repo, "early"), ["dawn.csv"]);
    assert_eq!(drafted(&repo, "late"), ["noon.csv"]);
}

#[test]
fn a_commit_inside_a_script_is_found_by_the_ticks_that_it_follows() {
    let (own, other) = (scheduled(DAILY, "make publish"), scheduled("17 18 * * *", "make test"));
    let mut past = Past::with(&[("build.yml", &own), ("nightly.yml", &other)]);
    for day in 0..12 {
        past.by("Ada", &format!("update {}", tick(day).date_naive()), tick(day), &["list.txt"]);
        past.by("dependabot[bot]", "Bump the lock", tick(day), &["Cargo.lock"]);
    }
    let repo = past.repo();
    assert_eq!(drafted(&repo, "build"), ["list.txt"]);
    assert!(drafted(&repo, "nightly").is_empty());
}

#[test]
fn a_workflow_that_cannot_push_is_given_no_commits() {
    let reader = scheduled(DAILY, "make test").replace("contents: write", "contents: read");
    assert!(
        drafted(&Past::with(&[("test.yml", &reader)]).job(0..12, &["a.csv"]).repo(), "test")
            .is_empty()
    );
}

#[test]
fn a_branch_that_the_workflow_checks_out_is_searched_too() {
    let steps = "      - uses: actions/checkout@v4\n        with: { ref: lists, path: lists }\n      - run: just upload\n";
    let mut past = Past::with(&[("build.yml", &with_steps(DAILY, steps))]);
    for day in 0..12 {
        past.on("lists", BOT, "update", tick(day), &["cn.txt"]);
    }
    assert_eq!(drafted(&past.repo(), "build"), ["cn.txt branch=lists"]);
}

#[test]
fn commits_under_an_earlier_message_still_count() {
    let mut past = Past::daily();
    for week in 1..20 {
        past.by(BOT, "Old words", tick(week * 7), &["a.csv"]);
    }
    assert_eq!(drafted(&past.job([0], &["a.csv"]).repo(), "scrape"), ["a.csv tolerance=11d"]);
}

#[test]
fn a_busy_person_is_not_taken_for_a_frequent_job() {
    let mut past = Past::with(&[("poll.yml", &scheduled("*/15 * * * *", "./poll"))]);
    for (step, word) in (0..40).zip(["parser", "cache", "login", "docs"].iter().cycle()) {
        let at = tick(1) + TimeDelta::minutes(20 * step);
        past.by("Ada", &format!("fix a bug in the {word}"), at, &["app.py"]);
    }
    assert!(drafted(&past.repo(), "poll").is_empty());
}

#[test]
fn a_staged_folder_that_many_people_change_is_no_evidence() {
    let script = "./sync && git add src && git commit -m 'Sync types' && git push";
    let mut past = Past::with(&[("sync.yml", &scheduled(DAILY, script))]);
    for (day, person) in (0..).zip(["Ada", "Bo", "Cy", "Di", "Ed"]) {
        past.by(person, "Work", tick(day), &["src/app.py"]);
    }
    assert!(drafted(&past.repo(), "sync").is_empty());
}

#[test]
fn a_file_that_two_workflows_commit_with_one_message_is_drafted_once() {
    let (daily, weekly) = (scheduled(DAILY, COMMIT_ALL), scheduled("17 15 * * 1", COMMIT_ALL));
    let mut past = Past::with(&[("daily.yml", &daily), ("weekly.yml", &weekly)]);
    for week in 1..9 {
        past.by(BOT, "Latest data", tick(week * 7) + TimeDelta::hours(9), &["a.csv", "links.csv"]);
    }
    let repo = past.job(0..60, &["a.csv"]).repo();
    assert_eq!(drafted(&repo, "daily"), ["a.csv"]);
    assert_eq!(drafted(&repo, "weekly"), ["links.csv"]);
}

#[test]
fn a_job_keeps_its_commits_when_their_author_changes() {
    let mut past = Past::with(&[("build.yml", &scheduled(DAILY, "make publish"))]);
    for day in 0..30 {
        let (author, late) = if day < 15 { ("Ada L", 9) } else { ("ada", 0) };
        past.by(author, "Update the list", tick(day + 1) + TimeDelta::hours(late), &["list.txt"]);
    }
    crate::support::freshdog(&past.repo(), "init").run().says("list.txt").never_says("failing");
}

#[test]
fn an_action_that_commits_now_and_then_is_found_but_talbot_is_no_bot() {
    let drafted_for = |author: &str| {
        let workflow = with_steps("17 */2 * * *", "      - uses: example/stats@v1\n");
        let mut past = Past::with(&[("stats.yml", &workflow)]);
        for day in 0..20 {
            past.by(author, "Update the stats", tick(day), &["README.md"]);
        }
        drafted(&past.repo(), "stats").len()
    };
    assert_eq!([BOT, "statsbot", "Talbot", "Ada Lebot"].map(drafted_for), [1, 1, 0, 0]);
}

#[test]
fn pull_requests_that_used_to_be_merged_are_watched_by_their_file() {
    let steps =
        "      - uses: peter-evans/create-pull-request@v7\n        with: { title: New prices }\n";
    let mut past = Past::with(&[("bump.yml", &with_steps("17 6 * * 1", steps))]);
    for week in 13..25 {
        past.by("Ada", &format!("New prices (#{week})"), tick(week * 7 - 1), &["a.csv"]);
    }
    crate::support::freshdog(&past.repo(), "init").run().says("a.csv · failing since");
}
