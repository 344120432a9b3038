//! `output-age` of an output that the job has not written yet: is it only new?

use super::age::Due;
use crate::evidence::observation::Missing;
use crate::model::{Check, Fact, Status, Unknown};
use crate::schedule::Time;
use crate::text::words;

/// `since` is when the job began, if anything says so.
pub fn judge(due: Due<'_>, missing: &Missing, since: Fact<Option<Time>>) -> Check {
    let name = due.output.describe(&due.output.subject);
    let what = format!("{name} {}", missing.how);
    if let Ok(Some(time)) = missing.deleted {
        let fix = "fix the job, or if the file has moved, name its new path in the manifest";
        let message = format!("{name} was deleted on {}", words::day(time));
        return due.check(Status::Stale, message).via(missing.via).fix(fix);
    }
    let deadline = since.map(|since| due.deadline(since?));
    let is_declared =
        |near: &&String| due.job.outputs.iter().any(|output| output.subject == **near);
    let near = missing.near.as_ref().filter(|near| !is_declared(near));
    let hint = near.map(|near| format!("did you mean `{near}`?"));
    let in_doubt = |why: &Unknown| {
        let message = format!("{what}, and whether it is only new is unknown: {}", why.why);
        Check { fix: hint.clone().or(why.fix.clone()), ..due.check(Status::Unverifiable, message) }
    };
    let check = match (&deadline, &missing.deleted) {
        (Err(why), _) => in_doubt(why),
        (Ok(Some(deadline)), deleted) if due.now <= *deadline => match (deleted, near) {
            // A `since` in the manifest says that the output is new, so trust it.
            (Err(why), _) if due.job.since.is_none() => in_doubt(why),
            (_, Some(near)) if due.job.since.is_none() => in_doubt(&Unknown::because(format!(
                "`{near}` is there, and the job has no `since`"
            ))),
            _ => {
                let message = format!("{what}; the first is due {}", words::day(*deadline));
                Check { fix: hint, ..due.check(Status::Pending, message) }
            }
        },
        _ => {
            let usual = "fix the job or the manifest; for a new job, set `since` to its first day";
            due.check(Status::Stale, what).fix(hint.as_deref().unwrap_or(usual))
        }
    };
    Check { deadline: deadline.ok().flatten(), ..check.via(missing.via) }
}

/// A job with a `since` after the last change is not to blame until its first deadline.
pub fn excuse_if_new(due: Due<'_>, check: Check) -> Check {
    let since =
        due.job.since.filter(|since| check.last_change.is_some_and(|changed| changed < *since));
    match since.and_then(|since| due.deadline(since)) {
        Some(deadline) if check.status == Status::Stale && due.now <= deadline => {
            let name = due.output.describe(&due.output.subject);
            let message = format!(
                "{name} is older than the job; its first change is due {}",
                words::day(deadline)
            );
            Check { status: Status::Pending, message, deadline: Some(deadline), ..check }
        }
        _ => check,
    }
}
