//! A condition that keeps the work from running on a schedule.

use super::idle_work;
use crate::audit::input::AuditInput;
use crate::audit::skipped_work::{self, SkippedWork};
use crate::model::{Check, Rule, Status};
use crate::text::words;
use crate::workflow::classify::step_role::Role;
use crate::workflow::classify::vocabulary::listed;
use crate::workflow::classify::{self, work};
use crate::workflow::interpret::run::Scenario;
use crate::workflow::interpret::value::{Origin, Truth};
use crate::workflow::syntax::expression::{Comparison, Expr};
use crate::workflow::syntax::{Spot, Text};

const ON_SCHEDULE: &str = "`github.event_name == 'schedule'`";

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    for skipped in &cx.skipped {
        let check = stale_cron(cx, skipped)
            .or_else(|| misspelt_event(skipped))
            .or_else(|| undeclared_output(skipped))
            .or_else(|| skipped_need(skipped))
            .or_else(|| skips_work(cx, skipped));
        let is_new = |check: &Check| checks.iter().all(|seen| seen.subject != check.subject);
        checks.extend(check.filter(is_new));
    }
    checks.extend(other_repository(cx));
    checks.extend(wall_clock(cx));
    checks.extend(idle_work::check(cx));
    checks
}

fn finding(skipped: &SkippedWork, why: &str, fix: String) -> Check {
    let at = skipped.condition.place();
    let message = format!("{at} keeps {} from running on a schedule{why}", skipped.what);
    Check::new(Rule::DeadGate, Status::Broken, &skipped.job.key, message).at(&at).fix(fix)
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

fn stale_cron(cx: &AuditInput, skipped: &SkippedWork) -> Option<Check> {
    let crons = &cx.workflow.summary.crons;
    let named = compared_with(skipped.condition, "github.event.schedule");
    let is_cron = |text: &&str| crons.iter().any(|cron| cron.text() == *text);
    let wanted = named.first().filter(|text| !text.is_empty() && !named.iter().any(is_cron))?;
    let nearest = crons.iter().min_by_key(|cron| strsim::levenshtein(cron.text(), wanted))?;
    let fix = format!("add that cron, or test `github.event.schedule == '{}'`", nearest.text());
    Some(finding(skipped, &format!(": no cron is `{wanted}`"), fix))
}

fn misspelt_event(skipped: &SkippedWork) -> Option<Check> {
    let mut named = compared_with(skipped.condition, "github.event_name").into_iter();
    let typed = named.find(|name| {
        !name.eq_ignore_ascii_case("schedule")
            && (name.contains("cron") || words::nearest(name, ["schedule"]).is_some())
    })?;
    Some(finding(skipped, &format!(": no event is called `{typed}`"), ON_SCHEDULE.to_owned()))
}

fn undeclared_output(skipped: &SkippedWork) -> Option<Check> {
    let name =
        skipped.origins.undeclared().filter(|_| skipped.condition.value.contains("outputs"))?;
    let check =
        finding(skipped, &format!(": nothing sets `{name}`"), idle_work::how_to_declare(name));
    Some(Check { subject: name.to_owned(), ..check })
}

/// A job that waits for one that is always skipped.
fn skipped_need(skipped: &SkippedWork) -> Option<Check> {
    let need = skipped.needed?;
    let condition = skipped.job.job.condition.as_deref();
    let is_meant =
        condition.is_some_and(|own| compared_with(own, "github.event_name").contains(&"schedule"));
    if !is_meant && (!skipped.is_all_work || skipped.is_by_input()) {
        return None;
    }
    let (job, need) = (&skipped.job.job.id.value, &need.job.id.value);
    let fix = format!(
        "take `{need}` out of `needs`, or give `{job}` `if: ${{{{ !cancelled() && !failure() }}}}`"
    );
    Some(finding(skipped, &format!(": it needs `{need}`, which is always skipped"), fix))
}

fn skips_work(cx: &AuditInput, skipped: &SkippedWork) -> Option<Check> {
    if skipped.is_by_input() {
        return None;
    }
    let is_by_event = skipped.origins.has(&Origin::Event);
    let fix = match is_by_event {
        true => skipped.how_to_allow().to_owned(),
        false => "fix the condition, or remove the schedule".to_owned(),
    };
    let check = finding(skipped, "", fix);
    // Not committing is probably intended if pull requests start the workflow too (it is a test),
    // or if an input asks for the commit.
    let is_meant = cx.workflow.file.trigger("pull_request").is_some()
        || skipped.condition.value.contains("inputs.");
    match skipped.is_all_work {
        true => Some(check),
        false => (is_by_event && skipped.is_only_commit && !is_meant)
            .then_some(Check { status: Status::Warning, ..check }),
    }
}

/// A guard against forks that names another repository, as it does after a rename.
fn other_repository(cx: &AuditInput) -> Option<Check> {
    let repository = cx.repository?;
    cx.trace.tests.iter().find(|test| test.origins.has(&Origin::Repository))?;
    let scenario = Scenario { repository: Some(repository.to_owned()), ..Scenario::default() };
    let here = classify::follow(&cx.workflow.file, &scenario);
    let all = skipped_work::find(cx.trace, &here);
    let skipped = all.iter().find(|c| c.is_all_work && c.origins.has(&Origin::Repository))?;
    let fix =
        format!("`github.repository == '{repository}'`; or if that name is wrong, give `--repo`");
    Some(finding(skipped, &format!(" in {repository}"), fix))
}

fn wall_clock(cx: &AuditInput) -> Option<Check> {
    // A range, such as the working day, still lets most late runs through.
    let is_range = |at: &Spot| {
        let line = at.text.value.get(at.offset..).and_then(|rest| rest.lines().next());
        line.unwrap_or_default().split(' ').any(|word| listed("-ge -gt -le -lt >= <=", word))
    };
    let test = cx.trace.tests.iter().find(|test| {
        test.origins.has(&Origin::Hour)
            && !test.origins.has(&Origin::Schedule)
            && !is_range(&test.at)
    })?;
    work::by_structure(cx.trace).iter().find(|item| {
        let step_waits = item.step.is_some_and(|step| step.gate.truth == Truth::Maybe);
        let waits = item.job.gate.truth == Truth::Maybe || step_waits;
        item.produces()
            && item.role == Role::Work
            && (waits || item.call.is_some_and(|call| !call.certain))
    })?;
    let at = test.at.place();
    let message =
        format!("{at} tests the hour on the clock, but GitHub starts scheduled runs hours late");
    let cron = cx.workflow.summary.crons.first().map_or("17 5 * * *", |cron| cron.text());
    let fix = format!("give the cron a `timezone:`, or test `github.event.schedule == '{cron}'`");
    Some(Check::new(Rule::DeadGate, Status::Warning, "hour", message).at(&at).fix(fix))
}
