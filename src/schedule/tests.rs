//! The table of deadlines.

use chrono::TimeDelta;

use super::*;

/// A name, or crons with `;` between them and perhaps `@ZONE` after them.
fn cadence(text: &str) -> Cadence {
    if let Some(named) = Named::ALL.into_iter().find(|named| named.name == text) {
        return Cadence::Named(named);
    }
    let (crons, zone) = text.split_once('@').unwrap_or((text, "UTC"));
    let crons = crons.split(';').map(|cron| Cron::parse(cron, zone.parse().unwrap()).unwrap());
    Cadence::of_crons(crons.collect()).unwrap()
}

/// In 2026, in UTC.
fn at(text: &str) -> Time {
    format!("2026-{text}:00Z").parse().unwrap()
}

/// The cadence, the hours of grace, the last change and the deadline.
const DEADLINES: &[(&str, Option<i64>, &str, &str)] = &[
    ("hourly", None, "01-01T00:00", "01-01T18:00"),
    ("daily", None, "01-01T00:00", "01-03T00:00"),
    ("weekly", None, "01-01T00:00", "01-11T00:00"),
    ("monthly", None, "01-01T00:00", "02-10T00:00"),
    ("quarterly", None, "01-01T00:00", "04-16T00:00"),
    ("daily", Some(0), "01-01T00:00", "01-02T00:00"),
    ("weekly", Some(5), "01-01T00:00", "01-08T05:00"),
    // The default grace grows with the gap between runs.
    ("0 */6 * * *", None, "08-17T06:05", "08-18T06:00"),
    ("17 6 * * *", None, "08-17T06:22", "08-19T06:17"),
    ("0 6 * * 1", None, "08-17T06:05", "08-27T06:00"),
    ("0 6 1 * *", None, "08-01T06:05", "09-10T06:00"),
    // A change at the scheduled time belongs to that run.
    ("17 6 * * *", Some(0), "08-17T06:16", "08-17T06:17"),
    ("17 6 * * *", Some(0), "08-17T06:17", "08-18T06:17"),
    ("0 6 * * *;0 18 * * *", Some(1), "08-17T06:05", "08-17T19:00"),
    ("0 6 31 * *", Some(0), "01-31T06:05", "03-31T06:00"),
    // Thursday, then Friday.
    ("0 6 * * 1-5", None, "08-13T06:05", "08-15T06:00"),
    ("0 6 * * 1-5", None, "08-14T06:05", "08-18T06:00"),
    // Berlin's clocks skip 02:00 to 03:00 on 29 March, and repeat that hour on 25 October.
    ("0 6 * * *@Europe/Berlin", Some(0), "03-28T05:05", "03-29T04:00"),
    ("0 6 * * *@Europe/Berlin", Some(0), "10-24T04:05", "10-25T05:00"),
    ("30 2 * * *@Europe/Berlin", Some(0), "03-28T01:35", "03-29T01:00"),
    ("30 2 * * *@Europe/Berlin", Some(0), "10-24T00:35", "10-25T00:30"),
    ("30 2 * * *@Europe/Berlin", Some(0), "10-25T00:35", "10-26T01:30"),
    ("*/30 * * * *@Europe/Berlin", Some(0), "03-29T00:35", "03-29T01:00"),
];

#[test]
fn a_deadline_is_the_next_scheduled_time_plus_grace() {
    for &(text, grace, last, deadline) in DEADLINES {
        let found = cadence(text).deadline(at(last), grace.map(TimeDelta::hours));
        assert_eq!(found, at(deadline), "{text} after {last}");
    }
}

#[test]
fn fresh_from_is_the_inverse_of_deadline() {
    let second = TimeDelta::seconds(1);
    for &(text, grace, _, deadline) in DEADLINES {
        let (cadence, grace) = (cadence(text), grace.map(TimeDelta::hours));
        let near = (-12..12).map(|step| at(deadline) + TimeDelta::minutes(15 * step));
        for now in near.flat_map(|now| [now, now + second]) {
            let first = cadence.fresh_from(now, grace);
            assert!(cadence.deadline(first, grace) >= now, "{text}: {first} is stale at {now}");
            let before = first - second;
            assert!(cadence.deadline(before, grace) < now, "{text}: {before} is fresh at {now}");
        }
    }
}

#[test]
fn a_yearly_deadline_is_380_days_later_or_at_the_end_of_the_calendar() {
    let last = at("01-01T00:00");
    assert_eq!(cadence("yearly").deadline(last, None) - last, TimeDelta::days(380));
    assert_eq!(cadence("yearly").deadline(Time::MAX_UTC, None), Time::MAX_UTC);
}
