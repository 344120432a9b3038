//! Junk that arrives on time: what only earlier versions, or a look through gzip, can show.

use std::io::Write;

use serde_json::json;

use super::fixtures::*;
use crate::support::*;

fn rows(count: i64, salt: i64) -> String {
    json!({ "salt": salt, "items": (0..count).collect::<Vec<i64>>() }).to_string()
}

/// One commit a day up to today. `version` gets how many days ago, and gives a name and a text.
fn history(keys: &str, days: i64, version: impl Fn(i64) -> (String, String)) -> Repo {
    let repo = watching(keys);
    for day in (0..days).rev() {
        let (name, text) = version(day);
        repo.write(&name, text).commit(hours_ago(day * 24 + 1));
    }
    repo
}

fn of_one_file(keys: &str, text: impl Fn(i64) -> String) -> Repo {
    history(&format!("path = 'o'\n{keys}"), 14, |day| ("o".into(), text(day)))
}

fn date(day: i64) -> String {
    days_ago(day).date_naive().to_string()
}

/// The exit code in a clone, in a shallow clone that fetches, and in one that asks the API.
fn everywhere(repo: &Repo) -> [i32; 3] {
    let (github, shallow, cut_off) =
        (GitHub::hosting(repo), repo.shallow_clone(), repo.shallow_clone());
    cut_off.git(&["remote", "remove", "origin"]);
    let runs = [
        freshdog(repo, "check"),
        freshdog(&shallow, "check").online(),
        freshdog(&cut_off, "check").github(&github),
    ];
    runs.map(|run| run.json().code)
}

fn episodes(repo: &Repo) -> Vec<String> {
    let replayed = freshdog(repo, "replay").json();
    let all = replayed.exits(0).json["episodes"].as_array().unwrap().iter();
    all.map(|episode| episode["stale_at"].as_str().unwrap()[..10].to_owned()).collect()
}

#[test]
fn a_drop_stays_broken_however_long_it_lasts_until_it_is_accepted() {
    let dropped = |day| rows(if day < 10 { 40 } else { 1000 }, day);
    for keys in ["max_shrink = '50%'", "max_shrink = '50%'\ncount = '$.items[*]'"] {
        let repo = of_one_file(keys, dropped);
        assert_eq!(everywhere(&repo), [1; 3]);
        assert_eq!(episodes(&repo), [date(9)]);
        let line = format!("sizes_since = {}", date(9));
        freshdog(&repo, "check").run().says("has shrunk to").says(&line);
        freshdog(&repo.shallow_clone(), "check").run().exits(3).says("whether o has shrunk");
        repo.manifest(&daily(&format!("path = 'o'\n{keys}\n{line}")));
        freshdog(&repo, "check").run().exits(0);
    }
}

#[test]
fn a_slow_decline_and_a_lone_spike_are_no_drop() {
    assert_eq!(
        everywhere(&of_one_file("max_shrink = '50%'", |day| rows(300 + day * 40, day))),
        [0; 3]
    );
    let spike = |day| rows(if day == 1 { 9000 } else { 1000 }, day);
    freshdog(&of_one_file("max_shrink = '50%'", spike), "check").run().exits(0);
}

#[test]
fn a_person_may_shorten_a_file() {
    for (author, code) in [("Ada", 0), ("other[bot]", 1)] {
        let repo = of_one_file("max_shrink = '50%'", |day| rows(1000, day));
        repo.write("o", rows(200, 0)).commit_by(author, hours_ago(0));
        freshdog(repo.write("o", rows(200, 1)).commit(hours_ago(0)), "check").run().exits(code);
    }
}

#[test]
fn a_member_is_compared_with_its_own_past_or_with_its_series() {
    let keys = "path = 'data/*'\nmax_shrink = '50%'";
    let named = |day| format!("data/{}.json", date(day));
    let series = history(keys, 6, |day| (named(day), rows(if day < 2 { 5 } else { 500 }, day)));
    assert_eq!(everywhere(&series), [1; 3]);
    series.write(&named(-1), rows(500, 0)).commit(hours_ago(0));
    freshdog(&series, "check").run().exits(0);

    let siblings = watching(keys);
    siblings.write("data/big", rows(500, 0)).write("data/small", "1").commit(days_ago(3));
    siblings.write("data/small", "2").commit(hours_ago(9));
    freshdog(&siblings, "check").run().exits(0);
    siblings
        .write("data/big", "")
        .commit(hours_ago(5))
        .write("data/small", "3")
        .commit(hours_ago(1));
    freshdog(&siblings, "check").run().exits(1).says("data/big has shrunk to 0 bytes");
}

#[test]
fn files_on_disk_are_compared_with_older_files_or_with_the_logbook() {
    let repo = watching("file = 'db-*.sql'\nmax_shrink = '50%'");
    repo.write("db-1.sql", rows(500, 0)).set_mtime("db-1.sql", hours_ago(20));
    freshdog(&repo, "check").run().exits(0);
    repo.write("db-2.sql", "-- no tables").set_mtime("db-2.sql", hours_ago(2));
    freshdog(&repo, "check").run().exits(1).says("db-2.sql has shrunk");

    let repo = watching("file = 'db.sql'\nmax_shrink = '50%'");
    repo.write("db.sql", rows(500, 0)).set_mtime("db.sql", hours_ago(9));
    freshdog(&repo, "check").run().exits(3).says("--logbook");
    freshdog(&repo, "check --logbook log").now(hours_ago(8)).run().exits(0);
    repo.write("db.sql", "-- no tables").set_mtime("db.sql", hours_ago(7));
    for hours in [6, 4, 2] {
        freshdog(&repo, "check --logbook log").now(hours_ago(hours)).run().exits(1).says("shrunk");
    }
}

#[test]
fn a_change_only_in_dates_is_no_change_but_a_new_row_is() {
    let stamped = |day: i64| json!({ "at": stamp(days_ago(day)), "price": day.max(8) }).to_string();
    let frozen = of_one_file("ignore_dates = true", stamped);
    assert_eq!(everywhere(&frozen), [1; 3]);
    assert_eq!(episodes(&frozen), [date(6)]);
    let appended = |day| (day..20).rev().map(|row| format!("{},0\n", date(row))).collect();
    assert_eq!(everywhere(&of_one_file("ignore_dates = true", appended)), [0; 3]);
}

#[test]
fn a_new_file_that_repeats_the_last_but_for_its_date_is_no_change() {
    for (since, code) in [(5, 1), (0, 0)] {
        let page = |day: i64| {
            (format!("{}.md", date(day)), format!("# {}\n{}", date(day), day.max(since)))
        };
        let repo = history("path = '*.md'\nignore_dates = true", 8, page);
        assert_eq!(everywhere(&repo), [code; 3]);
        assert_eq!(episodes(&repo).len(), code as usize);
        // Two commits show one new file, and not what it repeats.
        assert_eq!(freshdog(&repo.clone_with(&["--depth=2"]), "check").run().code, 3);
    }
}

#[test]
fn without_the_keys_both_are_warnings_that_even_strict_lets_pass() {
    let collapsed = of_one_file("", |day| rows(if day < 2 { 0 } else { 1000 }, day));
    let frozen = of_one_file("", |day| format!("{} {}", date(day), day.max(9)));
    for (repo, key) in [(collapsed, "max_shrink"), (frozen, "ignore_dates")] {
        freshdog(&repo, "check --strict")
            .json()
            .exits(0)
            .says(key)
            .rule("output-content")
            .is("warning");
    }
    freshdog(&of_one_file("", date), "check").json().rule("output-content").is("ok");
}

#[test]
fn learning_costs_a_healthy_output_two_requests() {
    let requests = |keys: &str| {
        let repo = of_one_file(keys, |day| format!("{} {}", date(day), rows(99, day)));
        let (github, clone) = (GitHub::hosting(&repo), repo.shallow_clone());
        clone.git(&["remote", "remove", "origin"]);
        freshdog(&clone, "check").github(&github).run().exits(0);
        github.exchanges().len()
    };
    assert_eq!(requests("max_shrink = '50%'\nignore_dates = true"), requests("") + 2);
}

#[test]
#[cfg(unix)]
fn prove_refuses_a_collapse_and_a_new_date() {
    let repo = of_one_file("max_shrink = '50%'\nignore_dates = true", |day| {
        format!("{} {}", date(day), rows(500, day))
    });
    let prove = |script: &str| {
        repo.git(&["checkout", "-q", "o"]);
        freshdog(&repo, "prove job -- sh -c").arg(script).run()
    };
    prove("echo '[]' > o").exits(1).says("has shrunk");
    prove("sed s/2026-08-17/2026-08-18/ o > new && mv new o")
        .exits(1)
        .says("changed only in dates");
    prove("echo more >> o").exits(0);
}

#[test]
fn keys_that_read_text_read_through_gzip() {
    let packed = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let check = |keys: &str, bytes: &[u8]| {
        let repo = watching(&format!("path = 'o.gz'\n{keys}"));
        freshdog(repo.write("o.gz", bytes).commit(hours_ago(1)), "check").run()
    };
    let dump = packed(&rows(2000, 0));
    check("count = '$.items[*]'\nmin_count = 2000", &dump).exits(0);
    check("count = '$.items[*]'\nmin_count = 2001", &dump).exits(1).says("a count of 2000");
    check("not_contains = 'items'", &dump).exits(1);
    check("contains = 'the end'", &[dump.clone(), packed("the end")].concat()).exits(0);
    check("min_lines = 1", &dump[..dump.len() - 3]).exits(1).says("cut short");
    check("", &dump[..dump.len() - 3]).exits(0);
    check("", &packed("")).exits(1).says("is empty");
}

#[test]
fn lasting_junk_is_found_in_a_file_that_began_small() {
    let text = |day| rows(if (20..50).contains(&day) { 1000 } else { 0 }, day);
    let repo = history("path = 'o'\nmax_shrink = '75%'", 60, |day| ("o".into(), text(day)));
    assert_eq!(everywhere(&repo), [1; 3]);
}

#[test]
fn sizes_since_cannot_accept_a_drop_in_advance() {
    let repo = of_one_file("max_shrink = '50%'\nsizes_since = 2062-01-01", |day| rows(9, day));
    freshdog(&repo, "check").run().exits(3).says("`sizes_since` is in the future");
}

#[test]
fn a_cut_gzip_is_no_news() {
    let repo = watching("path = 'o.gz'\nignore_dates = true");
    repo.write("o.gz", [0x1f, 0x8b, 8, 0, 0]).commit(hours_ago(1));
    freshdog(&repo, "check").run().exits(1).says("cut short");
}
