//! The report in Prometheus's text format, for node_exporter's textfile collector.

use std::collections::BTreeMap;

use crate::model::{Check, Report, Rule, Status, worst_of};
use crate::schedule::Time;
use crate::text::escape::terminal;

const STATUSES: [Status; 7] = [
    Status::Ok,
    Status::Waived,
    Status::Pending,
    Status::Warning,
    Status::Unverifiable,
    Status::Broken,
    Status::Stale,
];

pub fn render(report: &Report) -> String {
    let ages = || report.checks.iter().filter(|check| check.rule == Rule::OutputAge);
    let times = |time: fn(&Check) -> Option<Time>| {
        ages().filter_map(move |check| {
            let output = labels(&check.repo, check.job.as_ref()?, ("output", &check.subject));
            Some((output, time(check)?.timestamp()))
        })
    };
    let statuses = report.checks_by_job().into_iter().flat_map(|(job, checks)| {
        let worst = worst_of(&checks);
        STATUSES
            .map(|it| (labels(&job.repo, &job.name, ("status", it.word())), (it == worst).into()))
    });
    let counts = STATUSES.map(|status| {
        (format!("{{status=\"{}\"}}", status.word()), report.count(status).try_into().unwrap_or(0))
    });
    let exit_code = match report.checks.iter().any(|check| check.rule == Rule::Usage) {
        true => 2,
        false => report.verdict().exit_code(),
    };
    [
        gauge(
            "run_timestamp_seconds",
            "When freshdog ran.",
            [(String::new(), report.now.timestamp())],
        ),
        gauge(
            "exit_code",
            "0 healthy, 1 failing, 2 bad usage, 3 unverifiable.",
            [(String::new(), exit_code.into())],
        ),
        gauge("checks", "How many checks have each status.", counts),
        gauge("job_status", "1 for the worst status among a job's checks, else 0.", statuses),
        gauge(
            "output_last_change_timestamp_seconds",
            "When an output last changed.",
            times(|it| it.last_change),
        ),
        gauge(
            "output_deadline_timestamp_seconds",
            "When an output turns stale.",
            times(|it| it.deadline),
        ),
    ]
    .concat()
}

/// A series may appear only once, so of two outputs with one name the earlier time counts.
fn gauge(name: &str, help: &str, samples: impl IntoIterator<Item = (String, i64)>) -> String {
    let mut series: BTreeMap<String, i64> = BTreeMap::new();
    for (labels, value) in samples {
        series.entry(labels).and_modify(|known| *known = value.min(*known)).or_insert(value);
    }
    let head = format!("# HELP freshdog_{name} {help}\n# TYPE freshdog_{name} gauge\n");
    series
        .iter()
        .fold(head, |text, (labels, value)| text + &format!("freshdog_{name}{labels} {value}\n"))
}

/// Prometheus keeps the label `job` for what it scrapes.
fn labels(repo: &Option<String>, job: &str, last: (&str, &str)) -> String {
    let pairs = repo.iter().map(|repo| ("repo", repo.as_str())).chain([("watched_job", job), last]);
    let pairs = pairs.map(|(name, value)| {
        format!("{name}=\"{}\"", terminal(value).replace('\\', "\\\\").replace('"', "\\\""))
    });
    format!("{{{}}}", pairs.collect::<Vec<String>>().join(","))
}
