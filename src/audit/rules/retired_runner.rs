//! A job asks for a hosted runner that no longer exists, so it waits and is cancelled.

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};

/// Each label and the month in which GitHub removed it, as of December 2026.
const RETIRED: &[(&str, &str)] = &[
    ("macos-10.15", "2022-12"),
    ("macos-11", "2024-06"),
    ("macos-12", "2024-12"),
    ("macos-13", "2025-12"),
    ("ubuntu-16.04", "2021-09"),
    ("ubuntu-18.04", "2023-04"),
    ("ubuntu-20.04", "2025-04"),
    ("windows-2016", "2022-06"),
    ("windows-2019", "2025-06"),
];

/// Labels whose removal GitHub announced for a month, but that are not confirmed gone.
const ANNOUNCED: &[(&str, &str)] = &[("macos-14", "2026-11")];

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let asked =
        cx.trace.jobs.iter().flat_map(|job| job.runners.iter().map(move |runner| (job, runner)));
    let found = asked.filter_map(|(job, (label, text))| {
        let lower = label.trim().to_lowercase();
        let image = lower.strip_suffix("-xlarge").or(lower.strip_suffix("-large"));
        let image = image.filter(|image| image.starts_with("macos")).unwrap_or(&lower);
        let month = |list: &[(&str, &'static str)]| {
            list.iter().find(|(old, _)| *old == image).map(|(_, month)| *month)
        };
        let (status, fate) = match month(RETIRED) {
            Some(month) => (Status::Broken, format!("which GitHub removed in {month}")),
            None => (
                Status::Warning,
                format!("whose removal GitHub announced for {}", month(ANNOUNCED)?),
            ),
        };
        let (at, system) = (text.place(), image.split('-').next()?);
        let message = format!("job `{}` at {at} asks for `{label}`, {fate}", job.key);
        let check = Check::new(Rule::RetiredRunner, status, &lower, message).at(&at);
        Some(check.fix(format!("`runs-on: {system}-latest`")))
    });
    found.collect()
}
