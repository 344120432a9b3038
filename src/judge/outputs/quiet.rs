//! A job whose runs do their work may be stale only because its source has nothing new.

use crate::judge::context::JobContext;
use crate::model::{Check, JobReport, Rule, Status, Stop};
use crate::schedule::{with_margin, write_duration};

/// Says so, and gives the lines to add, unless something else explains the silence.
pub fn suggest(cx: &JobContext<'_>, report: &mut JobReport, checks: &mut [Check]) {
    if report.stopped != Some(Stop::RanIdle) || checks.iter().any(|check| check.cause) {
        return;
    }
    let mut is_told = false;
    for check in checks.iter_mut().filter(|it| it.rule == Rule::OutputAge && it.fix.is_none()) {
        let mut outputs = cx.job.outputs.iter().filter(|output| output.subject == check.subject);
        // These deadlines do not depend on how often the source has news.
        let may_wait = outputs.any(|it| it.follows.is_none() && it.content.ahead.is_none());
        let Some(last) = check.last_change.filter(|_| may_wait && check.status == Status::Stale)
        else {
            continue;
        };
        let tolerance = write_duration(with_margin(cx.input.now - last));
        check.fix = Some(format!(
            "if such pauses are normal, give the output `tolerance = \"{tolerance}\"`; if it is made \
             from another file or release, `follows = \"PATH\"` or `follows = {{ release = \"*\" }}`"
        ));
        is_told = true;
    }
    let sentence = "no run shows a fault, so the source may be quiet";
    report.story.extend(is_told.then(|| sentence.to_owned()));
}
