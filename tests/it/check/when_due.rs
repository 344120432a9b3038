//! Deadlines that the last change and the cron do not settle alone.

use serde_json::json;

use super::fixtures::*;
use crate::support::*;

fn job(keys: &str, output: &str) -> Repo {
    let repo = Repo::new();
    repo.manifest(&format!("[[job]]\nname = 'job'\noutputs = [{{ {output} }}]\n{keys}\n"))
        .commit(days_ago(100));
    repo
}

fn holding(keys: &str, text: String) -> Outcome {
    let repo = job("cadence = 'daily'", &format!("path = 'o', {keys}"));
    freshdog(repo.write("o", text).commit(hours_ago(1)), "check").run()
}

#[test]
fn nothing_is_due_on_a_day_of_rest() {
    for basis in ["cadence = '17 2 * * *'", "cadence = 'daily'", "tolerance = '2d'"] {
        let repo =
            job(&format!("{basis}\nskip = [2026-08-13, '2026-08-14..2026-08-16']"), "path = 'o'");
        repo.write("o", "1").commit(days_ago(5));
        freshdog(&repo, "check").run().exits(0);
        freshdog(&repo, "check").now(days_ago(-2)).run().exits(1);
    }
}

#[test]
fn a_waiver_does_nothing_before_its_first_day() {
    let waiver = "[[waive]]\njob = 'job'\nfrom = 2026-08-18\nuntil = 2026-08-20\nreason = 'closed'";
    let repo = job(&format!("cadence = 'daily'\n{waiver}"), "path = 'o'");
    repo.write("o", "1").commit(days_ago(9));
    freshdog(&repo, "check").json().exits(1).lacks("waiver");
    freshdog(&repo, "check").now(days_ago(-1)).json().rule("output-age").is("waived");
}

#[test]
fn an_output_that_follows_is_due_after_the_first_change_that_it_missed() {
    let cases: [(Vec<i64>, i32); 4] = [
        (vec![40], 0),
        (vec![40, 0], 0),
        (vec![40, 5], 1),
        ([40].into_iter().chain((0..20).rev()).collect(), 1),
    ];
    for (days, code) in cases {
        let repo = job("cadence = '17 2 * * *'", "path = 'built', follows = 'source'");
        for day in days {
            repo.write("source", day.to_string())
                .write("built", "1")
                .commit(hours_ago(day * 24 + 1));
        }
        freshdog(&repo, "check").run().exits(code);
        let replayed = freshdog(&repo, "replay").json();
        assert_eq!(replayed.json["episodes"].as_array().unwrap().len(), code as usize);
        repo.delete("source").commit(hours_ago(0));
        freshdog(&repo, "check").run().exits(3).says("correct `follows`");
    }
}

#[test]
fn releases_have_a_history_and_a_page_needs_a_ceiling() {
    let repo = job("cadence = 'daily'", "path = 'built', follows = { release = 'v*' }");
    repo.write("built", "1").commit(days_ago(30));
    let github = GitHub::hosting(&repo);
    github.repo().release("v1", days_ago(31));
    github.repo().release("v3", hours_ago(2));
    freshdog(&repo, "check").github(&github).run().exits(0);
    github.repo().release("v2", days_ago(9));
    freshdog(&repo, "check").github(&github).run().exits(1).says("changed on 2026-08-08");

    let web = Web::new();
    let url = web.serve("/feed", Reply::json(200, json!({ "at": stamp(hours_ago(1)) })));
    let follows = format!("path = 'built', follows = {{ url = '{url}', timestamp = '$.at' }}");
    freshdog(&job("cadence = 'daily'", &follows), "check").run().exits(2).says("add a `tolerance`");
    for (age, code) in [(5, 0), (8, 1)] {
        let repo = job("cadence = 'daily'", &format!("{follows}, tolerance = '7d'"));
        freshdog(repo.write("built", "1").commit(days_ago(age)), "check")
            .online()
            .run()
            .exits(code);
    }
}

#[test]
fn a_guide_must_reach_ahead() {
    let until = |days: i64| json!([stamp(days_ago(9)), stamp(days_ago(-days))]).to_string();
    holding("timestamp = '$[*]', ahead = '3d'", until(7)).exits(0);
    holding("timestamp = '$[*]', ahead = '3d'", until(1)).exits(1).says("less than 3 days ahead");
}

#[test]
fn a_share_of_the_timestamps_or_of_the_members_must_be_fresh() {
    for (old, code) in [(1, 0), (2, 1)] {
        let times: Vec<String> =
            (0..10).map(|row| stamp(days_ago(if row < old { 9 } else { 0 }))).collect();
        holding("timestamp = '$[*]', min_fresh = '90%'", json!(times).to_string()).exits(code);

        let repo = job("cadence = 'daily'", "path = 'data/*', min_fresh = '90%'");
        for (first, day) in [(0, 3), (old, 2), (old, 1), (old, 0)] {
            for file in first..10 {
                repo.write(&format!("data/{file}"), day.to_string());
            }
            repo.commit(hours_ago(day * 24 + 1));
        }
        freshdog(&repo, "check -v").run().exits(code).says("of 10 members are fresh");
        let replayed = freshdog(&repo, "replay").json();
        assert_eq!(replayed.json["episodes"].as_array().unwrap().len(), code as usize);
    }
}

#[test]
fn a_reading_from_another_century_is_unverifiable() {
    let keys = "timestamp_regex = '.+'";
    holding(&format!("{keys}, timestamp_format = '%d/%m/%Y'"), "17/08/26".into())
        .exits(3)
        .says("the year 26");
    holding(keys, "178697880".into()).exits(3).says("the year 1975");
    holding(keys, "1976-01-01\n2026-08-17".into()).exits(0);
}

#[test]
fn keys_that_would_check_nothing_are_refused() {
    let cases = [
        ("", "path = 'o', max_shrink = 50", "such as \"50%\""),
        ("", "path = 'o', min_count = 1", "add `count`"),
        ("", "path = 'o', ahead = '3d'", "add `timestamp`"),
        ("", "issue = 'report', min_fresh = '90%'", "does not apply"),
        ("", "file = 'o', ignore_dates = true", "it works on path"),
        ("", "path = 'o', follows = { path = 'a', follows = 'b' }", "inside `follows`"),
        ("skip = '2026-12-31..2026-12-24'", "path = 'o'", "ends before it starts"),
        ("skip = '2026-12-24..2062-12-31'", "path = 'o'", "over a year long"),
    ];
    for (keys, output, words) in cases {
        freshdog(&job(&format!("cadence = 'daily'\n{keys}"), output), "check")
            .run()
            .exits(2)
            .says(words);
    }
}

#[test]
fn sound_runs_without_news_point_to_the_source_and_replay_suggests_a_tolerance() {
    let (repo, github) = synced(SYNC, 9);
    github.repo().run("sync.yml", tick(0)).job(Job::new("sync"));
    let checked = freshdog(&repo, "check").github(&github).run();
    checked.exits(1).says("the source may be quiet").says("tolerance = \"14d\"").says("follows = ");

    let repo = job("cadence = 'daily'", "path = 'o'");
    for week in (0..10).rev() {
        repo.write("o", week.to_string()).commit(days_ago(week * 7));
    }
    freshdog(&repo, "replay").run().says("suggests `tolerance = \"11d\"`");
    repo.manifest(&daily("path = 'o'\ntolerance = '10d'"));
    freshdog(&repo, "replay").run().never_says("suggests");
}

#[test]
fn an_empty_timestamp_is_not_fresh() {
    let keys = "timestamp = '$[*]', min_fresh = '75%'";
    let at = stamp(hours_ago(1));
    holding(keys, json!([at, at, at, null]).to_string()).exits(0);
    holding(keys, json!([at, null, "", null]).to_string()).exits(3).says("are empty");
}

#[test]
fn replay_says_that_a_mistyped_upstream_has_no_history() {
    let repo = job("cadence = 'daily'", "path = 'built', follows = 'suorce'");
    repo.write("source", "1").write("built", "1").commit(days_ago(40));
    freshdog(&repo, "replay").run().exits(3).says("correct `follows`");
}
