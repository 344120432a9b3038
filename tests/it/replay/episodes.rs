//! When the alarm would have gone off.

use serde_json::json;

use super::{stretches, watch};
use crate::init::rig::*;
use crate::support::*;

/// `a.txt` gets each content on its day of August.
fn versions(contents: &[(u32, &str)]) -> Repo {
    let repo = Repo::new();
    for (day, content) in contents {
        repo.write("a.txt", content).commit(&format!("2026-08-{day:02}"));
    }
    repo
}

#[test]
fn an_episode_runs_from_the_deadline_to_the_next_change_or_stays_open() {
    let repo = versions(&[(1, "a"), (2, "b"), (9, "c"), (10, "d")]);
    watch(&repo, "path = 'a.txt'");
    let outcome = freshdog(&repo, "replay").json();
    assert_eq!(outcome.exits(0).json["version"], 1);
    assert_eq!(
        outcome.json["episodes"][0],
        json!({"job": "feed", "subject": "a.txt", "rule": "output-age", "last_change": "2026-08-02T00:00:00Z",
               "stale_at": "2026-08-04T00:00:00Z", "recovered_at": "2026-08-09T00:00:00Z", "message": "last changed 2026-08-02"})
    );
    assert_eq!(stretches(&repo, ""), ["08-04..08-09", "08-12.."]);
    assert_eq!(stretches(&repo, "--since 2026-08-08"), ["08-04..08-09", "08-12.."]);
    assert_eq!(stretches(&repo, "--since 2026-08-10"), ["08-12.."]);
    assert_eq!(stretches(&repo, "--now=2026-08-06"), ["08-04.."]);
    freshdog(&repo, "replay")
        .run()
        .says("2026-08-04 to 2026-08-09")
        .says("███")
        .says("2 episodes, 1 still open");
    freshdog(&repo, "replay --format markdown").run().says("| feed | a.txt | 2026-08-12 to now |");
}

#[test]
fn replay_and_check_agree_on_every_day() {
    let mut random = fastrand::Rng::with_seed(6);
    let days: Vec<i64> = (0..30).filter(|day| *day == 29 || random.u8(..3) == 0).collect();
    let repo = Past::with(&[("job.yml", &scheduled("17 6 * * 1-5", COMMIT_ALL))])
        .job(days, &["a.csv"])
        .repo();
    repo.manifest("[[job]]\nname = 'job'\nworkflow = 'job.yml'\noutputs = ['a.csv']\n");
    let episodes = freshdog(&repo, "replay").json().json["episodes"].as_array().unwrap().clone();
    assert!(episodes.len() > 1);
    for now in (0..29).map(|day| stamp(days_ago(day))) {
        let then = repo.git(&["rev-list", "-1", &format!("--before={now}"), "main"]);
        repo.git(&["checkout", "-q", &then]);
        let is_inside = episodes.iter().any(|episode| {
            episode["stale_at"].as_str() < Some(&now)
                && episode["recovered_at"].as_str().is_none_or(|end| now.as_str() < end)
        });
        freshdog(&repo, "check --only outputs").now(&now).run().exits(i32::from(is_inside));
    }
}

#[test]
fn an_empty_file_is_one_episode_for_as_long_as_it_stands() {
    let repo = versions(&[(1, "a"), (2, ""), (16, "b")]);
    watch(&repo, "path = 'a.txt'");
    assert_eq!(stretches(&repo, ""), ["08-02..08-16"]);
    freshdog(&repo, "replay").run().says("a.txt is empty");
}

#[test]
fn content_checks_apply_to_every_version() {
    let repo = versions(&[(13, "[1]"), (14, "<html>"), (15, "<body>"), (16, "[2]")]);
    watch(&repo, "path = 'a.txt', format = 'json'");
    assert_eq!(stretches(&repo, ""), ["08-14..08-16"]);
}

#[test]
fn ignored_lines_and_the_time_inside_see_through_a_commit() {
    let repo = versions(&[
        (8, "2026-08-08\nrun 1"),
        (10, "2026-08-08\nrun 2"),
        (12, "2026-08-08\nrun 3"),
        (14, "2026-08-14\nrun 4"),
        (16, "2026-08-16\nrun 5"),
    ]);
    watch(&repo, "path = 'a.txt'");
    assert!(stretches(&repo, "").is_empty());
    for keys in ["ignore_lines = '^run'", "timestamp_regex = '^2026.*'"] {
        watch(&repo, &format!("path = 'a.txt', {keys}"));
        assert_eq!(stretches(&repo, ""), ["08-10..08-14"], "{keys}");
    }
}

#[test]
fn tolerance_each_exclude_author_and_branch_are_honoured() {
    let mut past = Past::daily();
    past.job([10, 0], &["d/slow.csv"]);
    for day in 0..=10 {
        past.by("Ada", "Edit", tick(day), &["d/fast.csv"]);
    }
    let repo = past
        .on("data", BOT, "x", tick(10), &["d/a"])
        .on("data", BOT, "x", tick(0), &["d/a"])
        .repo();
    for (keys, episodes) in [
        ("", 0),
        (", each = true", 1),
        (", each = true, tolerance = '11d'", 0),
        (", exclude = ['fast.csv']", 1),
        (", author = 'github-actions'", 1),
        (", branch = 'data'", 1),
    ] {
        watch(&repo, &format!("path = 'd'{keys}"));
        assert_eq!(stretches(&repo, ""), vec!["08-09..08-17"; episodes], "{keys}");
    }
}

#[test]
fn a_deletion_is_an_episode_and_no_sign_of_life() {
    let repo = versions(&[(13, "a")]);
    repo.delete("a.txt").commit("2026-08-14");
    repo.write("a.txt", "b").commit("2026-08-16");
    watch(&repo, "path = 'a.txt'");
    assert_eq!(stretches(&repo, ""), ["08-14..08-16"]);
    watch(&repo, "path = '*.txt'");
    assert_eq!(stretches(&repo, ""), ["08-14..08-16"]);
}

#[test]
fn members_that_were_moved_away_still_count_for_their_time() {
    let repo = Repo::new();
    for day in 10..=17 {
        repo.write(&format!("{day}.md"), "x").commit(&format!("2026-08-{day}"));
    }
    repo.write("old/.keep", "").git(&["mv", "11.md", "12.md", "13.md", "14.md", "old"]);
    repo.commit("2026-08-17T12:00:00Z");
    watch(&repo, "path = '*.md'");
    assert!(stretches(&repo, "").is_empty());
}

#[test]
fn a_wrong_clock_makes_no_episode() {
    for wrong in ["2001-01-01", "2031-01-01"] {
        let repo = versions(&[(13, "a"), (14, "b")]);
        repo.write("a.txt", "c").commit(wrong).write("a.txt", "d").commit("2026-08-16");
        watch(&repo, "path = 'a.txt'");
        assert!(stretches(&repo, "").is_empty(), "{wrong}");
    }
}

#[test]
fn a_job_is_not_blamed_for_the_time_before_it_began() {
    let repo = versions(&[(1, "a"), (6, "b"), (16, "c")]);
    repo.manifest(
        "[[job]]\nname = 'a'\ncadence = 'daily'\nsince = 2026-08-10\noutputs = ['a.txt']\n",
    );
    assert_eq!(stretches(&repo, ""), ["08-12..08-16"]);
}

#[test]
fn once_a_globs_newest_file_is_deleted_an_older_one_answers_as_in_check() {
    let repo = Repo::new();
    repo.write("d/old.txt", "a").commit("2026-08-12");
    repo.write("d/new.txt", "a").commit("2026-08-16");
    repo.delete("d/new.txt").commit("2026-08-17");
    for keys in ["path = 'd/*.txt'", "path = 'd'"] {
        watch(&repo, keys);
        freshdog(&repo, "check --only outputs").run().exits(1);
        assert_eq!(stretches(&repo, ""), ["08-14..08-16", "08-17.."]);
    }
}
