//! Every key of the manifest, once: the reader and the JSON Schema both go by these tables.

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub about: &'static str,
}

#[derive(Debug)]
pub enum Shape {
    Text,
    /// A list of strings, or one alone.
    Texts,
    Flag,
    Count,
    /// A table of strings.
    Map,
    Table(&'static [Key]),
    Tables(&'static [Key]),
    Outputs,
    /// One output inside another.
    Output,
}

use Shape::{Count, Flag, Map, Outputs, Table, Tables, Text, Texts};

pub const fn key(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, shape, about }
}

/// Keys that no table may leave out, where it has them.
pub const REQUIRED: &[&str] = &["name", "reason"];

#[rustfmt::skip]
pub const TOP: &[Key] = &[
    key("job", Tables(JOB), "A scheduled job to watch"),
    key("waive", Tables(WAIVE), "A finding to accept for a while"),
    key("ignore", Tables(IGNORE), "A scheduled workflow that is deliberately not watched"),
    key("alert", Table(ALERT), "How people are told"),
];

#[rustfmt::skip]
pub const JOB: &[Key] = &[
    key("name", Text, "Names the job in reports and issues"),
    key("workflow", Text, "The workflow file, which gives the schedule, secrets and permissions"),
    key("outputs", Outputs, "What the job delivers"),
    key("cadence", Text, "hourly, daily, weekly, monthly, quarterly, yearly or a cron"),
    key("timezone", Text, "The IANA zone of a cron given here, and of timestamps without one"),
    key("tolerance", Text, "How long an output may go unchanged, such as 10d"),
    key("grace", Text, "How long after a scheduled time its result may come, such as 6h"),
    key("since", Text, "The date on which the job began"),
    key("skip", Texts, "Days on which it does not run: 2026-12-25, or \"2026-12-24..2026-12-26\""),
    key("owners", Texts, "Who is assigned to its issue"),
    key("runbook", Text, "A web page on what to do when it fails, linked in its issue and messages"),
    key("secrets", Texts, "Secrets that it needs, beyond those the workflow shows"),
    key("optional_secrets", Texts, "Secrets that it can do without"),
    key("variables", Texts, "Variables that it needs, beyond those the workflow shows"),
    key("optional_variables", Texts, "Variables that it can do without"),
    key("permissions", Map, "Token scopes that it needs, beyond those the workflow shows"),
    key("verify", Text, "A command that `freshdog prove` runs on the result"),
];

/// The keys that sources share. Each source declares its other keys itself.
#[rustfmt::skip]
pub const OUTPUT: &[Key] = &[
    key("tolerance", Text, "How long it may go unchanged, such as 10d"),
    key("grace", Text, "How long after a scheduled time it may come, such as 6h"),
    key("changed_by", Text, "Whose changes count: job (the default) or anyone"),
    key("follows", Shape::Output, "Another output: this one is due only after that one has changed"),
    key("repo", Text, "Read it in this other repository: OWNER/NAME"),
    key("each", Flag, "Every member must be fresh, not only the newest"),
    key("exclude", Texts, "Members to leave out"),
    key("timestamp", Text, "A JSONPath to the time written inside"),
    key("timestamp_regex", Text, "A regex whose first group is the time written inside"),
    key("timestamp_format", Text, "The strftime format of that time"),
    key("min_bytes", Count, "The least size; 1 by default"),
    key("min_lines", Count, "The least number of lines"),
    key("contains", Texts, "Text that must be there"),
    key("not_contains", Texts, "Text that must not be there"),
    key("format", Text, "What it must parse as: json, jsonl, csv, tsv, xml, yaml or toml"),
    key("ignore_lines", Texts, "A regex: a change only in such lines is no change"),
    key("ignore_dates", Flag, "A change only in dates and times is no change"),
    key("max_shrink", Text, "It is broken when it is this much smaller than usual, such as 50%"),
    key("sizes_since", Text, "The day of a real drop in size; earlier sizes no longer count"),
    key("count", Text, "A JSONPath whose matches are its size, in place of bytes"),
    key("min_count", Count, "The least number of those matches"),
    key("ahead", Text, "How far in the future its newest timestamp must lie, such as 3d"),
    key("min_fresh", Text, "The share of its timestamps or members that must be fresh, such as 90%"),
];

#[rustfmt::skip]
pub const WAIVE: &[Key] = &[
    key("job", Text, "The job"),
    key("rule", Text, "Only this rule"),
    key("subject", Text, "Only this path, secret or scope"),
    key("from", Text, "The first day on which it applies"),
    key("until", Text, "The last day on which it applies; optional for a static rule"),
    key("reason", Text, "Why the finding is accepted"),
];

#[rustfmt::skip]
pub const IGNORE: &[Key] = &[
    key("workflow", Text, "The workflow file"),
    key("reason", Text, "Why it is not watched"),
];

#[rustfmt::skip]
pub const ALERT: &[Key] = &[
    key("labels", Texts, "Labels for new issues"),
    key("assignees", Texts, "Who is assigned when a job has no owners"),
    key("remind", Text, "Tell again after this long, such as 7d"),
    key("webhook", Text, "What FRESHDOG_WEBHOOK_URL leads to: slack, discord, ntfy or json"),
];
