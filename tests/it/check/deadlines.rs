use chrono::TimeDelta;

use super::fixtures::*;
use crate::support::*;

fn turns_stale_just_after(keys: &str, changed: &str, deadline: Time) {
    let repo = Repo::new();
    repo.manifest(&format!("[[job]]\nname = 'job'\noutputs = ['out']\n{keys}"))
        .write("out", "x")
        .commit(changed);
    freshdog(&repo, "")
        .now(deadline)
        .json()
        .exits(0)
        .rule("output-age")
        .has("deadline", stamp(deadline));
    freshdog(&repo, "")
        .now(deadline + TimeDelta::seconds(1))
        .json()
        .exits(1)
        .rule("output-age")
        .is("stale");
}

#[test]
fn named_cadences_have_fixed_allowances() {
    let start = "2026-01-05T06:00:00Z";
    let hours = [
        ("hourly", 18),
        ("Daily", 48),
        ("WEEKLY", 240),
        ("monthly", 960),
        ("quarterly", 2520),
        ("yearly", 9120),
    ];
    for (cadence, hours) in hours {
        turns_stale_just_after(
            &format!("cadence = '{cadence}'"),
            start,
            time(start) + TimeDelta::hours(hours),
        );
    }
}

#[test]
fn a_cron_is_due_at_its_next_tick_plus_grace() {
    let cases = [
        ("20/15 * * * *", "2026-01-06T00:20:00Z"),
        ("0 6 * * *", "2026-01-07T06:00:00Z"),
        ("0 6 * * MON", "2026-01-15T06:00:00Z"),
        ("0 6 5 * *", "2026-02-14T06:00:00Z"),
        // Day and weekday are alternatives.
        ("0 6 20 * fri", "2026-01-12T06:00:00Z"),
    ];
    for (cron, deadline) in cases {
        turns_stale_just_after(
            &format!("cadence = '{cron}'"),
            "2026-01-05T06:05:00Z",
            time(deadline),
        );
    }
}

#[test]
fn a_weekday_job_rests_at_the_weekend() {
    turns_stale_just_after(
        "cadence = '17 6 * * 1-5'",
        "2026-08-14T06:30:00Z",
        time("2026-08-18T06:17:00Z"),
    );
}

#[test]
fn ticks_follow_the_zone_and_grace_is_added_in_utc() {
    let madrid = |cron: &str| format!("cadence = '{cron}'\ntimezone = 'europe/madrid'");
    turns_stale_just_after(
        &madrid("0 9 * * *"),
        "2026-03-27T08:05:00Z",
        time("2026-03-29T08:00:00Z"),
    );
    // 02:30 does not exist on that day, and moves to 03:00.
    turns_stale_just_after(
        &madrid("30 2 * * *"),
        "2026-03-28T01:35:00Z",
        time("2026-03-30T01:00:00Z"),
    );
    turns_stale_just_after(
        &madrid("0 9 * * *"),
        "2026-10-24T07:05:00Z",
        time("2026-10-26T08:00:00Z"),
    );
}

#[test]
fn tolerance_and_grace_replace_the_defaults() {
    turns_stale_just_after(
        "cadence = 'daily'\ntolerance = '2 weeks'",
        "2026-01-05",
        time("2026-01-19"),
    );
    turns_stale_just_after(
        "cadence = '0 6 * * *'\ngrace = '1h'",
        "2026-01-05",
        time("2026-01-05T07:00:00Z"),
    );
}

#[test]
fn a_date_in_the_future_is_not_fresh() {
    let repo = watching("path = 'out'");
    repo.write("out", "x").commit(days_ago(-3));
    freshdog(&repo, "").json().exits(3).rule("output-age").says("in the future");
}

#[test]
fn a_new_job_is_pending_until_its_first_deadline() {
    let repo = Repo::new();
    repo.manifest(SYNC_JOB).workflow("sync.yml", &sync_with_secret()).commit(hours_ago(3));
    let github = GitHub::hosting(&repo);
    let outcome = freshdog(&repo.shallow_clone(), "").github(&github).json();
    outcome.exits(0).job("sync").is("pending");
    for rule in ["output-age", "workflow-runs", "secret"] {
        outcome.rule(rule).is("pending");
    }
    freshdog(&repo.shallow_clone(), "")
        .github(&github)
        .now(days_ago(-2))
        .json()
        .exits(1)
        .rule("output-age")
        .is("stale");
}

#[test]
fn a_shallow_boundary_is_no_first_day() {
    let repo = Repo::new();
    repo.manifest(SYNC_JOB).workflow("sync.yml", SYNC).commit(days_ago(50)).commit(hours_ago(1));
    freshdog(&repo.shallow_clone(), "--only outputs")
        .json()
        .exits(1)
        .rule("output-age")
        .is("stale");
}

#[test]
fn a_pending_job_alone_verifies_nothing() {
    let repo = Repo::new();
    repo.manifest("[[job]]\nname = 'a'\ncadence = 'daily'\nsince = 2026-08-17\noutputs = ['out']")
        .commit(NOW);
    freshdog(&repo, "").json().exits(3).verdict("not-reviewable").rule("output-age").is("pending");
}

#[test]
fn a_new_job_is_not_pending_on_a_guess() {
    let repo = Repo::new();
    repo.manifest(SYNC_JOB).workflow("sync.yml", SYNC).commit(hours_ago(3)).commit(hours_ago(2));
    let github = GitHub::hosting(&repo);
    github.on("GET", "/actions/workflows").status(500);
    freshdog(&repo.shallow_clone(), "")
        .github(&github)
        .json()
        .exits(3)
        .rule("workflow-runs")
        .is("unverifiable");
    github.heal();
    repo.write("date.json", "x").commit(hours_ago(1));
    freshdog(&repo, "").github(&github).run().exits(3).says("did you mean `date.json`?");
    freshdog(repo.manifest(&format!("{SYNC_JOB}since = 2026-08-17")), "")
        .github(&github)
        .run()
        .exits(0);
    freshdog(repo.manifest(&format!("{SYNC_JOB}since = 2062-08-17")), "")
        .github(&github)
        .run()
        .exits(3);
}
