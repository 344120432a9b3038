//! The words for a command that may fail unseen.

use crate::model::{Check, Rule, Status};
use crate::workflow::classify::work::WorkItem;

pub fn warning(item: &WorkItem, what: &str, how: &str, fix: &str) -> Check {
    let spot = item.spot();
    let at = spot.place();
    // A program in a variable is shown as it is written.
    let written = spot.text.value.get(spot.offset..).and_then(|it| it.split_whitespace().next());
    let what = match what.strip_prefix('*').filter(|rest| rest.is_empty() || rest.starts_with(' '))
    {
        Some(rest) => format!("{}{rest}", written.unwrap_or("*")),
        None => what.to_owned(),
    };
    let message = format!("{at} stays green when `{what}` fails: {how}");
    Check::new(Rule::SwallowedError, Status::Warning, what, message).at(&at).fix(fix)
}

/// A job lets its programs fail by one decision, and a delivery is hidden by another.
pub fn group(item: &WorkItem, how: &str) -> String {
    match item.produces() {
        true => format!("{how} in {}", item.job.key),
        false => item.what(),
    }
}
