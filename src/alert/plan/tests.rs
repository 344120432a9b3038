//! The decision table for one topic.

use super::*;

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

fn trouble(failures: &str) -> Trouble {
    Trouble {
        failures: keys(failures),
        text: "text".to_owned(),
        began: Some(days_ago(99)),
        ..Trouble::default()
    }
}

fn failing(failures: &str) -> State {
    State::Failing(trouble(failures))
}

fn open(number: u64, failures: &str, notified_days_ago: i64) -> TrackedIssue {
    let issue_state = IssueState::new(keys(failures), days_ago(99), days_ago(notified_days_ago));
    TrackedIssue {
        number,
        url: None,
        topic: topic(),
        body: body::issue(&topic(), "m", &issue_state, "text"),
        closed: None,
    }
}

fn closed(failures: &str, days: i64, as_not_planned: bool) -> TrackedIssue {
    TrackedIssue {
        closed: Some(Closed { at: days_ago(days), as_not_planned }),
        ..open(1, failures, days)
    }
}

fn decide(state: State, issues: &[TrackedIssue], may_only_create: bool) -> String {
    let planner = Planner { manifest: "m", now: NOW, remind: Some(TimeDelta::days(7)), issues };
    let actions =
        planner.plan_one(&Alarm { topic: topic(), state, assignees: Vec::new(), may_only_create });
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
    let reworded = State::Failing(Trouble { text: "older".to_owned(), ..trouble("a") });
    let amid_unknowns = |cleared: &str| {
        State::Failing(Trouble { cleared_amid_unknowns: Some(keys(cleared)), ..trouble("a") })
    };
    let new_outage = State::Failing(Trouble { began: Some(days_ago(1)), ..trouble("a") });
    let healthy = || State::Healthy("");
    #[rustfmt::skip]
    let table = [
        // State, issues, action, action of a run that may only create.
        (failing("a"),       vec![],                                  "create",           "create"),
        (failing("a"),       vec![open(1, "a", 6)],                   "",                 ""),
        (reworded,           vec![open(1, "a", 6)],                   "edit 1",           ""),
        (failing("a"),       vec![open(1, "a", 7)],                   "comment 1",        ""),
        (failing("ab"),      vec![open(1, "a", 1)],                   "comment 1",        ""),
        (failing("a"),       vec![open(1, "ab", 1)],                  "comment 1",        ""),
        (amid_unknowns(""),  vec![open(1, "ab", 1)],                  "",                 ""),
        (amid_unknowns("b"), vec![open(1, "ab", 1)],                  "comment 1",        ""),
        (failing("a"),       vec![open(5, "a", 1), open(2, "a", 1)],  "fold 5 into 2",    ""),
        (failing("a"),       vec![closed("a", 14, false)],            "reopen 1",         "create"),
        (failing("a"),       vec![closed("a", 15, false)],            "create",           "create"),
        (failing("a"),       vec![closed("a", 50, true)],             "",                 ""),
        (failing("ab"),      vec![closed("a", 5, true)],              "reopen 1",         "create"),
        (failing("ab"),      vec![closed("a", 50, true)],             "create",           "create"),
        (new_outage,         vec![closed("a", 50, true)],             "create",           "create"),
        (State::Unknown,     vec![],                                  "",                 ""),
        (State::Unknown,     vec![open(1, "a", 9), open(2, "a", 9)],  "",                 ""),
        (State::HealthyBut(keys("a")), vec![open(1, "ab", 1)],        "",                 ""),
        (State::HealthyBut(keys("c")), vec![open(1, "ab", 1)],        "close 1",          ""),
        (failing("a"),       vec![closed("ab", 5, true)],             "reopen 1",         ""),
        (healthy(),          vec![closed("a", 1, false)],             "",                 ""),
        (healthy(),          vec![open(1, "a", 1), open(2, "a", 1)],  "close 1, close 2", ""),
    ];
    for (row, (state, issues, action, restricted)) in table.into_iter().enumerate() {
        assert_eq!(decide(state.clone(), &issues, false), action, "row {row}");
        assert_eq!(decide(state, &issues, true), restricted, "row {row}, restricted");
    }
}
