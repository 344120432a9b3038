//! The content keys that history teaches.

use super::rig::*;
use crate::support::*;

fn keys(name: &str, text: impl Fn(i64) -> String) -> String {
    let mut past = Past::daily();
    for day in 0..60 {
        past.writes(day, &[(&tick(day).format(name).to_string(), text(day))]);
    }
    let drafted = freshdog(&past.repo(), "init --stdout").run();
    let line = drafted.exits(0).stdout.lines().find(|line| line.contains("a."));
    line.unwrap()
        .split_once("a.")
        .unwrap()
        .1
        .replace(['"', ']', '}'], "")
        .trim_end_matches(',')
        .to_owned()
}

fn list(length: i64, salt: i64) -> String {
    format!("{:?}", (1000 + salt..1000 + salt + length).collect::<Vec<i64>>())
}

#[test]
fn the_format_is_drafted_only_where_the_versions_parse() {
    assert!(keys("a.json", |day| list(3, day)).contains("format = json"));
    assert!(!keys("a.json", |day| format!("var x = {day}")).contains("format"));
}

#[test]
fn max_shrink_leaves_room_for_the_swings_of_the_past_but_not_for_its_junk() {
    let with = |length: fn(i64) -> i64| keys("a.json", |day| list(length(day), day));
    assert!(with(|_| 500).contains("max_shrink = 75%"));
    assert!(with(|day| if day == 30 { 0 } else { 500 }).contains("max_shrink = 75%"));
    assert!(with(|day| if day % 7 == 3 { 200 } else { 500 }).contains("max_shrink = 90%"));
    assert!(!with(|day| if day % 7 == 3 { 0 } else { 500 }).contains("max_shrink"));
    assert!(keys("7-a.json", |day| list(500 - day, 0)).contains("max_shrink"));
    assert!(!keys("%Y-a.json", |day| list(500 - day, 0)).contains("max_shrink"));
}

#[test]
fn dates_are_ignored_where_they_move_in_every_version_and_are_not_all_there_is() {
    let page =
        |news: fn(i64) -> i64| keys("a.md", |day| format!("{} {}", stamp(tick(day)), news(day)));
    assert_eq!(page(|day| day).trim(), "md, ignore_dates = true");
    assert_eq!(page(|day| day / 7).trim(), "md, tolerance = 12d, ignore_dates = true");
    assert_eq!(page(|_| 0).trim(), "md");
    assert_eq!(keys("a.md", |day| day.to_string()).trim(), "md");
}

#[test]
fn a_small_file_that_was_never_empty_must_stay_so() {
    assert!(keys("a.json", |day| list(3, day)).contains("min_bytes = 6"));
    assert!(!keys("a.json", |day| format!("{}\n", 10_000 + day)).contains("min_bytes"));
    assert!(!keys("a.json", |day| list(day % 3, day)).contains("min_bytes"));
}

#[test]
fn one_member_that_is_often_empty_does_not_leave_the_others_unguarded() {
    let mut past = Past::daily();
    for day in 0..60 {
        let names: Vec<String> = "abcdefgh".chars().map(|it| format!("data/{it}.json")).collect();
        let mut files: Vec<_> = names.iter().map(|name| (&**name, list(500, day))).collect();
        files.push(("data/errors.json", if day % 2 == 0 { list(200, day) } else { String::new() }));
        past.writes(day, &files);
    }
    let repo = past.repo();
    freshdog(&repo, "init").run().exits(0);
    freshdog(&repo, "--only outputs").run().exits(0);
    repo.write("data/c.json", "[]").commit(hours_ago(0));
    freshdog(&repo, "--only outputs").run().exits(1).says("data/c.json has shrunk");
}
