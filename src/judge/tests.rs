//! Tables of what the judge makes of given facts.

use super::*;
use crate::evidence::Facts;
use crate::evidence::committed::Purpose;
use crate::evidence::history::{Measures, OnDefaultBranch};
use crate::evidence::observation::{Changed, Member, Missing, Observation};
use crate::evidence::repository::RepositoryInfo;
use crate::evidence::sources::{KINDS, Observe};
use crate::manifest::{Manifest, Output};
use crate::model::Status::{self, Broken, Pending, Stale, Unverifiable, Waived, Warning};
use crate::model::{Check, Fact, Part, Report, Rule, Unknown, Verdict, Via};
use crate::schedule::Time;
use crate::workflow::WorkflowSet;

const OK: Status = Status::Ok;
/// 2026-08-17 15:00, a Monday.
const NOW: Time = Time::from_timestamp(1_786_978_800, 0).unwrap();

fn ago(hours: i64) -> Time {
    NOW - chrono::TimeDelta::hours(hours)
}

fn unknown() -> Unknown {
    Unknown::because("it was not read")
}

/// Judges a job with one output. It is daily unless `rest`, which ends the manifest, says otherwise.
fn judged(keys: &str, rest: &str, seen: impl Fn(&Output) -> Fact<Observation>) -> Report {
    let cadence = if rest.contains("cadence") { "" } else { "cadence = 'daily'" };
    let text = format!("[[job]]\nname = 'job'\noutputs = [{{ {keys} }}]\n{cadence}\n{rest}");
    let Ok(manifest) = Manifest::parse("watchdog.toml", text.as_bytes(), KINDS) else {
        panic!("invalid: {text}")
    };
    let (facts, output) = (Facts::default(), &manifest.jobs[0].outputs[0]);
    facts.learn(Observe(output.clone()), seen(output));
    facts.learn(OnDefaultBranch(Observe(output.clone())), Ok(None));
    facts.learn(
        Measures { output: Observe(output.clone()), purpose: Purpose::Glance },
        Err(unknown()),
    );
    facts.learn(RepositoryInfo, Err(unknown()));
    let workflows = Ok(WorkflowSet::default());
    let input =
        CheckInput { only: vec![Part::Outputs], ..CheckInput::new(&manifest, &workflows, NOW) };
    let findings = tasks(&input, &facts).iter().map(|task| task().unwrap()).collect();
    report(&input, findings)
}

fn files(output: &Output, files: &[(Changed, &str)]) -> Fact<Observation> {
    let members = files.iter().enumerate().map(|(place, (changed, text))| {
        let member = Member::new(format!("out/{place}"), changed.clone());
        member.with_content(output, Ok(text.len() as u64), || Ok(text.as_bytes().to_vec()))
    });
    Ok(Observation::Found { via: Via::Git, members: members.collect() })
}

fn status(report: &Report, rule: Rule) -> Option<Status> {
    report.checks.iter().find(|check| check.rule == rule).map(|check| check.status)
}

#[test]
fn age_follows_the_deadline_and_a_bound_proves_only_one_side() {
    let at = |hours| Changed::At(ago(hours));
    let within = |earliest: Option<i64>, latest: Option<i64>| Changed::Within {
        earliest: earliest.map(ago),
        latest: latest.map(ago),
        gap: unknown(),
    };
    for (keys, job, changes, expected) in [
        ("", "", vec![at(48)], OK),
        ("", "", vec![at(49)], Stale),
        ("", "", vec![at(-24)], OK),
        ("", "", vec![at(-25)], Unverifiable),
        ("", "grace = '1h'", vec![at(26)], Stale),
        (", grace = '2h'", "grace = '1h'", vec![at(26)], OK),
        ("", "tolerance = '5h'", vec![at(5)], OK),
        ("", "tolerance = '5h'", vec![at(6)], Stale),
        (", tolerance = '99h'", "tolerance = '5h'", vec![at(99)], OK),
        ("", "since = 2026-08-17", vec![at(99)], Pending),
        ("", "since = 2026-08-14", vec![at(99)], Stale),
        ("", "", vec![within(Some(48), None)], OK),
        ("", "", vec![within(None, Some(49))], Stale),
        ("", "", vec![within(None, Some(1))], Unverifiable),
        ("", "", vec![within(Some(49), Some(48))], Unverifiable),
        ("", "", vec![within(None, None)], Unverifiable),
        ("", "", vec![at(99), at(1)], OK),
        (", each = true", "", vec![at(99), at(1)], Stale),
        (", each = true", "", vec![within(None, None), at(1)], Unverifiable),
    ] {
        let members: Vec<_> = changes.iter().map(|it| (it.clone(), "x")).collect();
        let report = judged(&format!("path = 'out'{keys}"), job, |it| files(it, &members));
        assert_eq!(status(&report, Rule::OutputAge), Some(expected), "{keys} {job} {changes:?}");
    }
}

#[test]
fn a_timestamp_inside_is_the_clock_and_a_plain_date_does_not_age_within_its_day() {
    for (job, written, expected) in [
        ("", "2026-08-15T15:00:00Z", OK),
        ("", "2026-08-15T14:59:59Z", Stale),
        ("", "2026-08-16", OK),
        ("", "2026-08-15", Stale),
        ("cadence = 'weekly'", "2026-08-08", OK),
        ("cadence = 'weekly'", "2026-08-07", Stale),
        ("tolerance = '2h'", "2026-08-17", OK),
        ("tolerance = '2h'", "2026-08-16", Stale),
        ("cadence = '0 6 * * 1-5'", "2026-08-14", OK),
        ("cadence = '0 6 * * 1-5'", "2026-08-13", Stale),
        ("", "03/04/2026", Unverifiable),
        ("", "soon", Unverifiable),
    ] {
        let text = format!(r#"{{"at": "{written}"}}"#);
        let seen = |it: &Output| files(it, &[(Changed::At(NOW), &text)]);
        let report = judged("path = 'out', timestamp = '$.at'", job, seen);
        assert_eq!(status(&report, Rule::OutputAge), Some(expected), "{job} {written}");
    }
}

#[test]
fn content_is_broken_only_where_that_is_proven() {
    for (keys, texts, expected) in [
        ("", &["x"][..], OK),
        ("", &[""], Broken),
        ("", &["\u{feff}"], Broken),
        ("", &["x", ""], Warning),
        (", each = true", &["x", ""], Broken),
        (", min_bytes = 0", &[""], OK),
        (", min_bytes = 4", &["four"], OK),
        (", min_bytes = 5", &["four"], Broken),
        (", min_lines = 2", &["a\nb"], OK),
        (", min_lines = 2", &["a\n"], Broken),
        (", format = 'json'", &["[1]"], OK),
        (", format = 'json'", &["[1]", "[1"], Broken),
        (", contains = 'a'", &["b"], Broken),
        (", not_contains = 'a'", &["b"], OK),
        (", not_contains = 'a'", &["a"], Broken),
    ] {
        let members: Vec<_> = texts.iter().map(|text| (Changed::At(NOW), *text)).collect();
        let report = judged(&format!("path = 'out'{keys}"), "", |it| files(it, &members));
        assert_eq!(status(&report, Rule::OutputContent), Some(expected), "{keys} {texts:?}");
    }
}

#[test]
fn a_missing_output_is_excused_only_in_a_new_job() {
    for (job, deleted, expected) in [
        ("", Ok(None), Stale),
        ("since = 2026-08-16", Ok(None), Pending),
        ("since = 2026-08-14", Ok(None), Stale),
        ("since = 2026-08-16", Ok(Some(ago(1))), Stale),
        ("since = 2026-08-16", Err(unknown()), Pending),
    ] {
        let missing = Missing { via: Via::Git, how: "is absent".into(), deleted, near: None };
        let report = judged("path = 'out'", job, |_| Ok(Observation::Missing(missing.clone())));
        assert_eq!(status(&report, Rule::OutputAge), Some(expected), "{job} {missing:?}");
    }
    let unread = judged("path = 'out'", "", |_| Err(unknown()));
    assert_eq!(status(&unread, Rule::OutputAge), Some(Unverifiable));
}

#[test]
fn a_waiver_covers_what_it_names_until_its_day_ends() {
    for (keys, hours, age, warning) in [
        ("until = 2026-08-17", 99, Waived, None),
        ("until = 2026-08-17", 1, OK, None),
        ("until = 2026-08-16", 99, Stale, Some(Warning)),
        ("until = 2026-09-01\nrule = 'output-age'\nsubject = './out'", 99, Waived, None),
        ("until = 2026-09-01\nrule = 'output-age'\nsubject = 'other'", 99, Stale, None),
        ("until = 2026-09-01\nrule = 'output-content'", 99, Stale, None),
    ] {
        let waiver = format!("[[waive]]\njob = 'job'\nreason = 'known'\n{keys}");
        let report =
            judged("path = 'out'", &waiver, |it| files(it, &[(Changed::At(ago(hours)), "x")]));
        let found = [Rule::OutputAge, Rule::Waiver].map(|rule| status(&report, rule));
        assert_eq!(found, [Some(age), warning], "{keys}");
    }
}

#[test]
fn the_verdict_follows_from_the_checks() {
    for (statuses, strict, verdict) in [
        (&[OK, Waived, Pending, Warning][..], false, Verdict::Ok),
        (&[OK, Waived, Pending], true, Verdict::Ok),
        (&[OK, Warning], true, Verdict::Failing),
        (&[OK, Unverifiable], false, Verdict::Unverifiable),
        (&[Unverifiable, Stale], false, Verdict::Failing),
        (&[OK, Broken], false, Verdict::Failing),
        (&[Waived], false, Verdict::Ok),
        (&[Waived, Pending, Unverifiable], false, Verdict::Unverifiable),
        (&[Pending, Unverifiable], false, Verdict::NotReviewable),
        (&[], false, Verdict::NotReviewable),
    ] {
        let checks = statuses.iter().map(|status| Check {
            job: Some("job".into()),
            ..Check::new(Rule::OutputAge, *status, "out", "")
        });
        let report = Report { strict, ..Report::new(NOW, Vec::new(), checks.collect()) };
        assert_eq!(report.verdict(), verdict, "{statuses:?}");
    }
}
