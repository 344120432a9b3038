//! From files to outputs.

use super::rig::*;
use crate::support::*;

fn named_by_day(form: &str) -> Vec<String> {
    let mut past = Past::daily();
    for day in 0..250 {
        past.job([day], &[&tick(day).format(form).to_string()]);
    }
    let repo = past.repo();
    freshdog(&repo, "init").run().exits(0);
    freshdog(&repo, "check --only outputs").run().exits(0);
    let outputs = outputs_in(&repo.read("watchdog.toml"), "scrape");
    outputs.iter().map(|output| output.replace(" ignore_dates=true", "")).collect()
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
fn a_side_file_that_had_stopped_is_told_once_and_one_that_stops_later_fails() {
    let repo = Past::daily().job(0..30, &["a.csv", "c.csv"]).job(20..30, &["b.csv"]).repo();
    let stopped = "stopped, so not watched: b.csv (2026-07-28)";
    freshdog(&repo, "init").run().exits(0).says(stopped);
    assert!(repo.read("watchdog.toml").contains(stopped));
    freshdog(&repo, "check --only outputs").run().exits(0);
    repo.write("a.csv", "new").commit(tick(-5));
    let checked = freshdog(&repo, "check --only outputs").now(tick(-5)).json();
    checked.check("output-age", "a.csv").is("ok");
    checked.check("output-age", "c.csv").is("stale");
}

#[test]
fn the_main_output_is_watched_even_if_it_has_stopped_unless_another_took_its_place() {
    let mut past = Past::daily();
    for day in 0..60 {
        past.writes(day, &[("ran.txt", stamp(tick(day))), ("data.txt", day.max(20).to_string())]);
    }
    freshdog(&past.repo(), "init").run().says("data.txt · failing since 2026-07-30");
    let moved = Past::daily().job(20..90, &["old.csv"]).job(0..20, &["new.csv"]).repo();
    assert_eq!(drafted(&moved, "scrape"), ["new.csv"]);
}

#[test]
fn files_that_change_by_turns_are_watched_as_one() {
    let mut past = Past::daily();
    for (day, letter) in (0..80).zip(('a'..='t').cycle()) {
        past.job([day], &[&format!("pkg/{letter}.json")]);
    }
    assert_eq!(drafted(&past.repo(), "scrape"), ["pkg/*.json"]);
}

#[test]
fn many_files_that_change_together_are_grouped_and_each_is_watched() {
    let names = |kind: &str| (0..10).map(|n| format!("data/{kind}-{n}.csv")).collect::<Vec<_>>();
    let (daily, weekly) = (names("price"), names("stock"));
    let daily: Vec<&str> = daily.iter().map(String::as_str).collect();
    let mut past = Past::daily();
    for day in 0..70 {
        let mut files = daily.clone();
        files.extend(weekly.iter().map(String::as_str).filter(|_| day % 7 == 0));
        past.job([day], &files);
    }
    let repo = past.repo();
    freshdog(&repo, "init").run().exits(0);
    assert_eq!(
        outputs_in(&repo.read("watchdog.toml"), "scrape"),
        ["data/price-*.csv each=true", "data/stock-*.csv each=true tolerance=11d"]
    );
    daily[1..].iter().fold(&repo, |repo, file| repo.write(file, "new")).commit(tick(-5));
    let checked = freshdog(&repo, "check --only outputs").now(tick(-5)).json();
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
    drafted.says("# Already stopped, so not watched: old.json (2025-10-21)");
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

#[test]
fn of_many_series_of_dated_files_a_few_are_watched_and_the_rest_named() {
    let mut past = Past::daily();
    for day in 0..20 {
        let towns = 'a'..='n';
        let files: Vec<String> =
            towns.map(|town| format!("data/{town}/{}.csv", tick(day).date_naive())).collect();
        past.job([day], &files.iter().map(String::as_str).collect::<Vec<_>>());
    }
    let drafted = freshdog(&past.repo(), "init --stdout").run();
    assert_eq!(outputs_in(&drafted.says("the list is long enough").stdout, "scrape").len(), 6);
}

fn two_jobs_in_one_folder(name: impl Fn(&str, char) -> String) -> Repo {
    let job = |kind: &str| {
        scheduled(DAILY, &format!("git add posts && git commit -m {kind} && git push"))
    };
    let mut past = Past::with(&[("news.yml", &job("news")), ("blog.yml", &job("blog"))]);
    for (day, letter) in (0..).zip('a'..='f') {
        past.by(BOT, "news", tick(day), &[&name("news", letter)]);
        past.by(BOT, "blog", tick(day + 10), &[&name("blog", letter)]);
    }
    past.repo()
}

#[test]
fn a_glob_keeps_clear_of_another_jobs_files_or_says_that_it_cannot() {
    let repo = two_jobs_in_one_folder(|kind, letter| format!("posts/{kind}-{letter}.md"));
    assert_eq!(drafted(&repo, "blog"), ["posts/blog-*.md"]);
    let repo = two_jobs_in_one_folder(|kind, letter| format!("posts/{letter}{kind}.md"));
    freshdog(&repo, "check --infer --only outputs").run().says("news.yml writes an output of blog");
    freshdog(&repo, "init").run().exits(0).says("news.yml writes here too");
    assert!(repo.read("watchdog.toml").contains("# news.yml writes here too"));
}

#[test]
fn a_deleted_file_is_watched_if_a_step_stages_it_and_else_named() {
    let without_b = |script: &str| {
        let repo = Past::with(&[("scrape.yml", &scheduled(DAILY, script))])
            .job(1..9, &["a.csv", "b.csv"])
            .repo();
        repo.delete("b.csv").commit(tick(0));
        repo
    };
    let repo = without_b("git add a.csv b.csv && git commit -m 'Latest data' && git push");
    assert_eq!(drafted(&repo, "scrape"), ["a.csv", "b.csv"]);
    freshdog(&without_b(COMMIT_ALL), "init --stdout").run().says("# Not watched: b.csv (deleted)");
}
