//! From files to outputs.

use crate::rig::*;
use crate::support::*;

fn named_by_day(form: &str) -> Vec<String> {
    let mut past = Past::daily();
    for day in 0..250 {
        past.job([day], &[&tick(day).format(form).to_string()]);
    }
    let repo = past.repo();
    freshdog(&repo, "init").run().exits(0);
    freshdog(&repo, "check --only outputs").run().exits(0);
    outputs_in(&repo.read("watchdog.toml"), "scrape")
}

#[test]
fn files_named_for_their_date_become_one_glob() {
    assert_eq!(named_by_day("%Y-%m-%d.md"), ["????-??-??.md"]);
    assert_eq!(named_by_day("raw/%Y/%m/ipv4-%d.json"), ["raw/????/??/ipv4-??.json"]);
    assert_eq!(named_by_day("%Y/%B/%-d-%A.txt"), ["*/*/*-*.txt"]);
    assert_eq!(named_by_day("log/%Y.csv"), ["log/????.csv"]);
    assert_eq!(named_by_day("shots/%s.png"), ["shots/??????????.png"]);
}

#[test]
fn files_that_keep_coming_under_new_names_become_one_glob() {
    let mut past = Past::daily();
    for (day, topic) in (0..).zip(["rust", "tea", "maps", "owls", "rain"]) {
        past.job([day], &[&format!("posts/{}-on-{topic}.md", tick(day).date_naive())]);
    }
    assert_eq!(drafted(&past.repo(), "scrape"), ["posts/*.md"]);
}

#[test]
fn a_year_in_a_fixed_name_is_no_date() {
    let repo = Past::daily().job(0..10, &["census-2010.csv", "census-2020.csv"]).repo();
    assert_eq!(drafted(&repo, "scrape"), ["census-2010.csv", "census-2020.csv"]);
}

#[test]
fn a_fresh_sibling_does_not_hide_a_dead_one() {
    let repo =
        Past::daily().job(0..20, &["data/a.csv"]).job(20..30, &["data/a.csv", "data/b.csv"]).repo();
    freshdog(&repo, "init").run().exits(0).says("data/b.csv · failing since 2026-07-30");
    let checked = freshdog(&repo, "check --only outputs").json();
    checked.check("output-age", "data/a.csv").is("ok");
    checked.check("output-age", "data/b.csv").is("stale");
}

#[test]
fn past_a_dozen_files_those_that_change_together_are_grouped_and_each_is_watched() {
    let names = |kind: &str| (0..10).map(|n| format!("data/{kind}-{n}.csv")).collect::<Vec<_>>();
    let (daily, weekly) = (names("price"), names("stock"));
    let daily: Vec<&str> = daily.iter().map(String::as_str).collect();
    let mut past = Past::daily();
    for day in 0..70 {
        let mut files = daily[usize::from(day < 9)..].to_vec();
        files.extend(weekly.iter().map(String::as_str).filter(|_| day % 7 == 0));
        past.job([day], &files);
    }
    let repo = past.repo();
    freshdog(&repo, "init").run().exits(0);
    assert_eq!(
        outputs_in(&repo.read("watchdog.toml"), "scrape"),
        ["data/price-*.csv each=true", "data/stock-*.csv each=true tolerance=10d"]
    );
    let checked = freshdog(&repo, "check --only outputs").json();
    checked.check("output-age", "data/price-*.csv").is("stale").says("data/price-0.csv");
}

#[test]
fn what_is_left_out_is_named_with_the_reason() {
    let repo = Past::daily()
        .job(0..300, &["new.json"])
        .job(300..330, &["old.json"])
        .job([50], &["schema.json"])
        .repo();
    let drafted = freshdog(&repo, "init --stdout").run();
    assert_eq!(outputs_in(&drafted.stdout, "scrape"), ["new.json"]);
    drafted.says("# Not watched: old.json (the job stopped writing it on 2025-10-21)");
    drafted.says("# Not watched: schema.json (changed too seldom");
}

#[test]
#[cfg(unix)]
fn odd_names_come_through_the_manifest_unharmed() {
    let repo =
        Past::daily().job(0..5, &["a \"b\".csv", "año [1].csv", "{x,y}#.csv", "star*.csv"]).repo();
    freshdog(&repo, "init").run().exits(0);
    assert_eq!(
        freshdog(&repo, "check --only outputs").json().exits(0).checks("output-age").len(),
        4
    );
}

#[test]
fn in_a_subfolder_paths_are_relative_to_it() {
    let repo = Past::daily().job(0..5, &["site/a.csv", "b.csv"]).repo();
    freshdog(&repo, "-C site init").run().exits(0);
    assert_eq!(outputs_in(&repo.read("site/watchdog.toml"), "scrape"), ["../b.csv", "a.csv"]);
    assert!(repo.read(".github/workflows/watchdog.yml").contains("working-directory: \"site\""));
    freshdog(&repo, "-C site check --only outputs").run().exits(0);
}
