//! A cron at minute 0, where GitHub drops and delays the most runs.

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::analysis::crons;

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let entries = crons::entries(&cx.workflow.file).iter();
    let found = entries.filter_map(|entry| {
        let text = entry.get("cron").filled()?;
        let (minute, rest) = text.value.trim().split_once(char::is_whitespace)?;
        minute.parse::<u8>().ok().filter(|minute| *minute == 0)?;
        crons::parse(entry).ok()?;
        let (at, cron) = (text.place(), text.value.trim());
        let message =
            format!("{at} starts at minute 0, where GitHub delays and drops the most runs");
        let fix = format!("`- cron: \"{} {}\"`", off_hour_minute(&cx.workflow.path), rest.trim());
        Some(
            Check::new(Rule::TopOfHour, Status::Warning, cron, message).at(&at).fix(fix).advisory(),
        )
    });
    found.collect()
}

/// Differs between workflows, so that they do not all move to the same minute.
fn off_hour_minute(path: &str) -> usize {
    const MINUTES: [usize; 12] = [7, 11, 13, 17, 19, 23, 37, 41, 43, 47, 49, 53];
    let name = path.rsplit('/').next().unwrap_or(path);
    let sum: usize = name.bytes().map(usize::from).sum();
    MINUTES.get(sum % MINUTES.len()).copied().unwrap_or(17)
}
