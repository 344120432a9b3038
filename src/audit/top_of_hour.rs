//! A cron at minute 0, where GitHub drops and delays the most runs.

use super::Subject;
use crate::model::{Check, Rule, Status};
use crate::workflow::summarise;

pub fn check(subject: &Subject) -> Vec<Check> {
    let entries = summarise::schedule(&subject.workflow.file).iter();
    let found = entries.filter_map(|entry| {
        let text = entry.get("cron").filled()?;
        let (minute, rest) = text.value.trim().split_once(char::is_whitespace)?;
        minute.parse::<u8>().ok().filter(|minute| *minute == 0)?;
        summarise::cron(entry).ok()?;
        let (at, cron) = (text.place(), text.value.trim());
        let message =
            format!("{at} starts at minute 0, where GitHub delays and drops the most runs");
        let fix =
            format!("`- cron: \"{} {}\"`", off_hour_minute(&subject.workflow.path), rest.trim());
        Some(
            Check::new(Rule::TopOfHour, Status::Warning, cron, message).at(&at).fix(fix).advisory(),
        )
    });
    found.collect()
}

/// Differs between workflows, so that the advice does not make a new rush.
fn off_hour_minute(path: &str) -> usize {
    const MINUTES: [usize; 12] = [7, 11, 13, 17, 19, 23, 37, 41, 43, 47, 49, 53];
    let name = path.rsplit('/').next().unwrap_or(path);
    let sum: usize = name.bytes().map(usize::from).sum();
    MINUTES.get(sum % MINUTES.len()).copied().unwrap_or(17)
}
