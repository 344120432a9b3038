//! A condition that keeps the work from running on a schedule.

use super::Subject;
use super::closed::{self, Closed};
use crate::model::{Check, Rule, Status};
use crate::text::words;
use crate::workflow::role::Role;
use crate::workflow::run::{self, Scenario};
use crate::workflow::syntax::Text;
use crate::workflow::syntax::expression::{Comparison, Expr};
use crate::workflow::value::{Origin, Truth};
use crate::workflow::work;

const ON_SCHEDULE: &str = "`github.event_name == 'schedule'`";

pub fn check(subject: &Subject) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    for closed in &subject.closed {
        let check = stale_cron(subject, closed)
            .or_else(|| misspelt_event(closed))
            .or_else(|| skipped_need(closed))
            .or_else(|| shuts_out_work(subject, closed));
        let is_new = |check: &Check| checks.iter().all(|seen| seen.subject != check.subject);
        checks.extend(check.filter(is_new));
    }
    checks.extend(other_repository(subject));
    checks.extend(wall_clock(subject));
    checks
}

fn finding(closed: &Closed, why: &str, fix: String) -> Check {
    let at = closed.condition.place();
    let message = format!("{at} keeps {} from running on a schedule{why}", closed.what);
    Check::new(Rule::DeadGate, Status::Broken, &closed.job.key, message).at(&at).fix(fix)
}

/// The strings that `context` is tested to be equal to.
fn compared_with<'a>(condition: &'a Text, context: &str) -> Vec<&'a str> {
    let mut found = Vec::new();
    condition.condition().walk(|expr| {
        if let Expr::Compare(Comparison::Equal, left, right) = expr {
            let sides = [(left, right), (right, left)].into_iter();
            let named = sides.filter(|(side, _)| side.dotted().as_deref() == Some(context));
            found.extend(named.filter_map(|(_, other)| other.literal()));
        }
    });
    found
}

fn stale_cron(subject: &Subject, closed: &Closed) -> Option<Check> {
    let crons = &subject.workflow.summary.crons;
    let named = compared_with(closed.condition, "github.event.schedule");
    let is_cron = |text: &&str| crons.iter().any(|cron| cron.text() == *text);
    let wanted = named.first().filter(|text| !text.is_empty() && !named.iter().any(is_cron))?;
    let nearest = crons.iter().min_by_key(|cron| strsim::levenshtein(cron.text(), wanted))?;
    let fix = format!("`github.event.schedule == '{}'`", nearest.text());
    Some(finding(closed, &format!(": no cron is `{wanted}`"), fix))
}

fn misspelt_event(closed: &Closed) -> Option<Check> {
    let mut named = compared_with(closed.condition, "github.event_name").into_iter();
    let typed = named.find(|name| {
        !name.eq_ignore_ascii_case("schedule")
            && (name.contains("cron") || words::nearest(name, ["schedule"]).is_some())
    })?;
    Some(finding(closed, &format!(": no event is called `{typed}`"), ON_SCHEDULE.to_owned()))
}

/// A job that waits for one that is always skipped.
fn skipped_need(closed: &Closed) -> Option<Check> {
    let need = closed.needed?;
    let condition = closed.job.job.condition.as_deref();
    let is_meant =
        condition.is_some_and(|own| compared_with(own, "github.event_name").contains(&"schedule"));
    if !is_meant && (!closed.is_all_work || closed.is_by_input()) {
        return None;
    }
    let (job, need) = (&closed.job.job.id.value, &need.job.id.value);
    let fix = format!(
        "take `{need}` out of `needs`, or give `{job}` `if: ${{{{ !cancelled() && !failure() }}}}`"
    );
    Some(finding(closed, &format!(": it needs `{need}`, which is always skipped"), fix))
}

fn shuts_out_work(subject: &Subject, closed: &Closed) -> Option<Check> {
    if closed.is_by_input() {
        return None;
    }
    let is_by_event = closed.origins.has(&Origin::Event);
    let fix = match is_by_event {
        true => "add `|| github.event_name == 'schedule'` to the condition".to_owned(),
        false => "fix the condition, or remove the schedule".to_owned(),
    };
    let check = finding(closed, "", fix);
    // Where pull requests start it too, it is a test that commits on the side.
    let is_meant = subject.workflow.file.trigger("pull_request").is_some()
        || closed.what.to_lowercase().contains("manual");
    match closed.is_all_work {
        true => Some(check),
        false => (is_by_event && closed.is_only_commit && !is_meant)
            .then_some(Check { status: Status::Warning, ..check }),
    }
}

/// A guard against forks that names another repository, as it does after a rename.
fn other_repository(subject: &Subject) -> Option<Check> {
    let repository = subject.repository?;
    subject.trace.tests.iter().find(|test| test.origins.has(&Origin::Repository))?;
    let scenario = Scenario { repository: Some(repository.to_owned()), ..Scenario::default() };
    let here = run::follow(&subject.workflow.file, &scenario);
    let all = closed::find(subject.trace, &here);
    let closed = all.iter().find(|c| c.is_all_work && c.origins.has(&Origin::Repository))?;
    let fix = format!("`github.repository == '{repository}'`");
    Some(finding(closed, &format!(" in {repository}"), fix))
}

fn wall_clock(subject: &Subject) -> Option<Check> {
    let test = subject.trace.tests.iter().find(|test| test.origins.has(&Origin::Hour))?;
    work::pieces(subject.trace).iter().find(|piece| {
        let step_waits = piece.step.is_some_and(|step| step.gate.truth == Truth::Maybe);
        let waits = piece.job.gate.truth == Truth::Maybe || step_waits;
        piece.produces()
            && piece.role == Role::Work
            && (waits || piece.call.is_some_and(|call| !call.certain))
    })?;
    let at = test.at.place();
    let message =
        format!("{at} tests the hour on the clock, but GitHub starts scheduled runs hours late");
    let cron = subject.workflow.summary.crons.first().map_or("17 5 * * *", |cron| cron.text());
    let fix = format!("give the cron a `timezone:`, or test `github.event.schedule == '{cron}'`");
    Some(Check::new(Rule::DeadGate, Status::Warning, "hour", message).at(&at).fix(fix))
}
