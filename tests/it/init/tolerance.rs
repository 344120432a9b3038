//! Tolerances from history.

use chrono::{Datelike, Weekday};

use super::rig::*;
use crate::support::*;

fn of_days(cron: &str, days: impl Iterator<Item = i64>) -> String {
    let mut past = Past::with(&[("scrape.yml", &scheduled(cron, COMMIT_ALL))]);
    drafted(&past.job(days, &["a.csv"]).repo(), "scrape").concat()
}

fn is_workday(day: &i64) -> bool {
    !matches!(tick(*day).weekday(), Weekday::Sat | Weekday::Sun)
}

#[test]
fn outages_do_not_stretch_a_tolerance_and_replay_finds_them() {
    let is_out = |week: &i64| [10..14, 30..38, 50..75].iter().any(|outage| outage.contains(week));
    let repo = Past::daily()
        .job((0..100).filter(|week| !is_out(week)).map(|week| week * 7), &["a.csv"])
        .repo();
    freshdog(&repo, "init").run().exits(0);
    let manifest = repo.read("watchdog.toml");
    assert_eq!(outputs_in(&manifest, "scrape"), ["a.csv tolerance=11d"]);
    assert!(manifest.contains("3 with this tolerance, 62 without"), "{manifest}");
    assert_eq!(
        freshdog(&repo, "replay").json().exits(0).json["episodes"].as_array().unwrap().len(),
        3
    );
}

#[test]
fn an_output_that_follows_its_cron_gets_no_tolerance_despite_outages() {
    let is_up = |day: &i64| ![20..30, 100..120, 200..230].iter().any(|outage| outage.contains(day));
    assert_eq!(of_days(DAILY, (0..365).filter(is_up)), "a.csv");
}

#[test]
fn weekends_need_a_tolerance_only_where_the_cron_does_not_know_of_them() {
    assert_eq!(of_days(DAILY, (0..60).filter(is_workday)), "a.csv tolerance=5d");
    assert_eq!(of_days("17 6 * * 1-5", (0..60).filter(is_workday)), "a.csv");
}

#[test]
fn the_silence_that_still_lasts_teaches_nothing() {
    let repo = Past::daily().job((10..30).map(|week| week * 7), &["a.csv"]).repo();
    freshdog(&repo, "init").run().exits(0).says("a.csv · tolerance 11 days · failing since");
}

#[test]
fn a_side_file_is_watched_if_it_is_steady_and_an_outage_does_not_stretch_its_tolerance() {
    let is_up = |day: &i64| !(100..250).contains(day);
    let mut past = Past::daily();
    past.job((0..600).filter(is_up), &["day.csv"])
        .job((0..600).step_by(30).filter(is_up), &["month.csv"])
        .job([3, 9, 60, 70, 300, 310, 480, 590], &["erratic.csv"]);
    assert_eq!(drafted(&past.repo(), "scrape"), ["day.csv", "month.csv tolerance=45d"]);
}

#[test]
fn a_lone_pause_never_widens_a_tolerance_however_short_it_is() {
    for extra in [2, 7, 40] {
        let days = (0..30).map(|week| week * 7 + if week > 10 { extra } else { 0 });
        assert_eq!(of_days(DAILY, days), "a.csv tolerance=11d");
    }
}

#[test]
fn a_frequent_job_gets_no_tolerance_of_a_year() {
    assert_eq!(of_days("17 * * * *", (0..6).map(|step| step * 240)), "a.csv tolerance=90d");
}

#[test]
fn a_few_long_outages_of_a_young_job_are_no_rhythm() {
    assert_eq!(of_days(DAILY, [200, 199, 198, 130, 129, 60].into_iter()), "a.csv");
    let is_up = |day: &i64| ![20..45, 70..95, 120..145].iter().any(|outage| outage.contains(day));
    assert_eq!(of_days(DAILY, (0..170).filter(is_up)), "a.csv");
    assert_eq!(of_days(DAILY, (0..300).filter(|day| day % 30 < 3)), "a.csv tolerance=42d");
}

#[test]
fn merged_pull_requests_teach_a_tolerance_whoever_merges_them() {
    let step =
        "      - uses: peter-evans/create-pull-request@v7\n        with: { add-paths: a.csv }\n";
    let mut past = Past::with(&[("bump.yml", &with_steps(DAILY, step))]);
    for week in 0..5 {
        let merged = tick(week * 7 + 4) + chrono::TimeDelta::hours(9);
        past.by("Ada", &format!("Update (#{week})"), merged, &["a.csv"]);
    }
    assert_eq!(drafted(&past.repo(), "bump"), ["a.csv tolerance=11d"]);
}
