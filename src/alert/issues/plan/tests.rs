//! The decision table for one topic.

use super::*;
use crate::alert::alarm::Cleared;

const NOW: Time = Time::from_timestamp(1_786_978_800, 0).unwrap();

fn keys(letters: &str) -> std::collections::BTreeSet<Key> {
    letters.chars().map(|letter| Key::new(Rule::OutputAge, &[&letter.to_string()])).collect()
}

fn days_ago(days: i64) -> Time {
    NOW - TimeDelta::days(days)
}

fn topic() -> Topic {
    Topic::Job("job".to_owned())
}

fn failing(failures: &str) -> Alarm {
    Alarm {
        failures: keys(failures).into_iter().map(|key| (key, String::new())).collect(),
        cleared: Cleared::ALL,
        text: "text".to_owned(),
        began: Some(days_ago(99)),
        ..Alarm::silent(topic())
    }
}

fn planner(issues: &[TrackedIssue]) -> Planner<'_> {
    Planner { owner: "m", now: NOW, remind: Some(TimeDelta::days(7)), stuck_step: None, issues }
}

fn open(number: u64, failures: &str, notified_days_ago: i64) -> TrackedIssue {
    let alarm = failing(failures);
    let body = planner(&[]).body(&alarm, alarm.raised(days_ago(notified_days_ago)), "text", None);
    TrackedIssue { number, url: None, body: Body::parse(&body.to_string()).unwrap(), closed: None }
}

fn closed(failures: &str, days: i64, as_not_planned: bool) -> TrackedIssue {
    TrackedIssue {
        closed: Some(Closed { at: days_ago(days), as_not_planned }),
        ..open(1, failures, days)
    }
}

fn decide(alarm: Alarm, issues: &[TrackedIssue], may_only_create: bool) -> String {
    let cleared = if may_only_create { Cleared::NONE } else { alarm.cleared };
    let actions = planner(issues).plan_one(&Alarm { may_only_create, cleared, ..alarm });
    let words = actions.iter().map(|action| match action {
        Action::Create { .. } => "create".to_owned(),
        Action::Edit { number, comment: None, .. } => format!("edit {number}"),
        Action::Edit { number, .. } => format!("comment {number}"),
        Action::Reopen { number, .. } => format!("reopen {number}"),
        Action::Close { number, .. } => format!("close {number}"),
        Action::Fold { number, into } => format!("fold {number} into {into}"),
    });
    words.collect::<Vec<String>>().join(", ")
}

#[test]
fn each_state_and_issue_gives_its_action() {
    let reworded = Alarm { text: "older".to_owned(), ..failing("a") };
    let seen = |failures: &str, cleared: &str, days: i64| Alarm {
        cleared: Cleared::Only(keys(cleared).into_iter().map(|it| (it, days_ago(days))).collect()),
        ..failing(failures)
    };
    let amid_unknowns = |cleared: &str| seen("a", cleared, 0);
    let new_outage = Alarm { began: Some(days_ago(1)), ..failing("a") };
    let healthy = || Alarm::over(topic(), "");
    let healthy_but =
        |unknown: &str| Alarm { cleared: Cleared::AllBut(keys(unknown)), ..healthy() };
    let healthy_as_of = |days: i64| Alarm { all_clear: Some(""), ..seen("", "a", days) };
    let unknown = || Alarm::silent(topic());
    #[rustfmt::skip]
    let table = [
        // State, issues, action, action of a run that may only create.
        (failing("a"),       vec![],                                  "create",           "create"),
        (failing("a"),       vec![open(1, "a", 6)],                   "",                 ""),
        (reworded,           vec![open(1, "a", 6)],                   "edit 1",           ""),
        (failing("a"),       vec![open(1, "a", 7)],                   "comment 1",        ""),
        (failing("ab"),      vec![open(1, "a", 1)],                   "comment 1",        ""),
        (failing("a"),       vec![open(1, "ab", 1)],                  "comment 1",        ""),
        (amid_unknowns(""),  vec![open(1, "ab", 1)],                  "edit 1",           ""),
        (amid_unknowns("b"), vec![open(1, "ab", 1)],                  "comment 1",        ""),
        (failing("a"),       vec![open(5, "a", 1), open(2, "a", 1)],  "fold 5 into 2",    ""),
        (failing("a"),       vec![closed("a", 14, false)],            "reopen 1",         "create"),
        (failing("a"),       vec![closed("a", 15, false)],            "create",           "create"),
        (failing("a"),       vec![closed("a", 50, true)],             "",                 ""),
        (failing("ab"),      vec![closed("a", 5, true)],              "reopen 1",         "create"),
        (failing("ab"),      vec![closed("a", 50, true)],             "create",           "create"),
        (new_outage,         vec![closed("a", 50, true)],             "create",           "create"),
        (unknown(),          vec![],                                  "",                 ""),
        (unknown(),          vec![open(1, "a", 9), open(2, "a", 9)],  "",                 ""),
        (healthy_but("a"),   vec![open(1, "a", 1)],                   "",                 ""),
        (healthy_but("c"),   vec![open(1, "ab", 1)],                  "close 1",          ""),
        (failing("a"),       vec![closed("ab", 5, true)],             "reopen 1",         ""),
        (healthy(),          vec![closed("a", 1, false)],             "",                 ""),
        (healthy(),          vec![open(1, "a", 1), open(2, "a", 1)],  "close 1, close 2", ""),
        (healthy(),          vec![closed("a", 1, true)],              "edit 1",           ""),
        (healthy(),          vec![closed("", 1, true)],               "",                 ""),
        (failing("a"),       vec![closed("", 50, true)],              "create",           "create"),
        (seen("", "a", 0),   vec![open(1, "ab", 1)],                  "comment 1",        ""),
        (healthy_as_of(1),   vec![open(1, "a", 1)],                   "close 1",          ""),
        (healthy_as_of(2),   vec![open(1, "a", 1)],                   "",                 ""),
    ];
    for (row, (state, issues, action, restricted)) in table.into_iter().enumerate() {
        assert_eq!(decide(state.clone(), &issues, false), action, "row {row}");
        assert_eq!(decide(state, &issues, true), restricted, "row {row}, restricted");
    }
}
