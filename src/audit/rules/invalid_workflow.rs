//! A file that GitHub will not run on its schedule.

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::text::{Place, words};
use crate::workflow::analysis::crons;
use crate::workflow::classify::vocabulary::listed;
use crate::workflow::syntax::expression::Expr;
use crate::workflow::syntax::yaml::Node;
use crate::workflow::syntax::{Job, Step, Text};
use crate::workflow::{Invalid, Workflow};

pub fn unreadable(workflow: &Workflow) -> Option<Check> {
    let Invalid { at, message } = workflow.invalid.as_ref()?;
    let fix = match workflow.is_over_limit {
        true => "split or simplify the file",
        false => "fix the file at that place",
    };
    Some(broken("syntax", at, format!("{at} cannot be read: {message}"), fix))
}

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let file = &cx.workflow.file;
    let Some(schedule) = &cx.workflow.summary.scheduled_at else { return Vec::new() };
    let entries = crons::entries(file);
    let mut checks: Vec<Check> = entries.iter().filter_map(|entry| cron(entry, schedule)).collect();
    if !matches!(file.on.get("schedule"), Node::List(items) if !items.is_empty()) {
        let message = format!("`schedule` at {schedule} is not a list of crons");
        checks = vec![broken("schedule", schedule, message, EXAMPLE)];
    }
    if file.jobs.is_empty() {
        let message = format!("{schedule} schedules a workflow that has no jobs");
        checks.push(broken("jobs", schedule, message, "add a `jobs:` key with at least one job"));
    }
    if cx.workflow.summary.cut_short {
        let message = format!("{} is too large to follow to its end", cx.workflow.path);
        let check = broken(
            "size",
            schedule,
            message,
            "move long scripts into files, or split the workflow",
        );
        checks.push(Check { status: Status::Unverifiable, ..check });
    }
    checks.extend(file.sources().filter_map(|source| source.first_merge_key()).map(|at| {
        let message = format!("{at} merges with `<<`, which GitHub does not support");
        broken("<<", &at, message, "write the keys out, or use an alias for the whole value")
    }));
    let blocks = file.jobs.iter().flat_map(|job| &job.permissions).chain(&file.permissions);
    checks.extend(blocks.flat_map(|(_, block)| block.entries()).filter_map(|(key, _)| scope(key)));
    // GitHub rejects the whole file, also for a condition that no scheduled run would read.
    let written = file.jobs.iter().flat_map(conditions);
    checks.extend(written.chain(cx.trace.conditions.iter().copied()).filter_map(secret_in_if));
    checks
}

const EXAMPLE: &str = "write five fields under `schedule:`, such as `- cron: \"17 5 * * *\"`";

fn broken(subject: &str, at: &Place, message: String, fix: &str) -> Check {
    Check::new(Rule::InvalidWorkflow, Status::Broken, subject, message).at(at).fix(fix)
}

fn cron(entry: &Node, schedule: &Place) -> Option<Check> {
    let text = entry.get("cron").filled().or_else(|| entry.filled());
    let at = text.as_ref().map_or_else(|| schedule.clone(), |text| text.place());
    let cron = text.as_ref().map_or("schedule", |text| text.value.trim());
    match crons::parse(entry) {
        Err(why) => Some(broken(
            cron,
            &at,
            format!("`{cron}` at {at} will never start a run: {why}"),
            EXAMPLE,
        )),
        Ok(parsed) => {
            let weekdays = parsed.text().rsplit(' ').next()?.split(',');
            let mut ranges = weekdays.filter_map(|item| item.split('/').next());
            ranges.any(|range| range.split('-').any(|day| day == "7")).then(|| {
                let message = format!("GitHub rejects `{cron}` at {at}: its weekdays are 0-6");
                broken(cron, &at, message, "write 0 for Sunday")
            })
        }
    }
}

/// The keys of `permissions:` in the schema of GitHub's workflow parser.
const SCOPES: &str = "\
    actions artifact-metadata attestations checks code-quality contents copilot-requests \
    deployments discussions drives id-token issues models packages pages pull-requests \
    repository-projects security-events statuses vulnerability-alerts";
/// Permissions of other tokens, which the default token never has.
const NO_SCOPES: &str = "administration environments members metadata secrets variables workflows";

fn scope(key: &Text) -> Option<Check> {
    let name = key.value.to_lowercase();
    if listed(SCOPES, &name) {
        return None;
    }
    let (at, meant) = (key.place(), words::nearest(&name, SCOPES.split_whitespace()));
    let fix = meant.map_or("remove it".to_owned(), |meant| format!("write `{meant}`"));
    // GitHub adds a scope now and then.
    Some(if meant.is_some() || listed(NO_SCOPES, &name) {
        let message =
            format!("{at} asks for `{name}`, which is no scope, so GitHub rejects the file");
        broken(&name, &at, message, &fix)
    } else {
        let message = format!("GitHub may reject the file: `{name}` at {at} is no known scope");
        Check { status: Status::Warning, ..broken(&name, &at, message, &fix) }
    })
}

fn conditions(job: &Job) -> impl Iterator<Item = &Text> {
    let of_steps = job.steps.iter().map(|step: &Step| &step.condition);
    of_steps.chain([&job.condition]).filter_map(Option::as_deref)
}

fn secret_in_if(condition: &Text) -> Option<Check> {
    let mut found = None;
    condition.condition().walk(|expr| match expr {
        Expr::Context { root, path, offset } if root == "secrets" => {
            found.get_or_insert((path.first().and_then(Expr::literal).unwrap_or("NAME"), *offset));
        }
        _ => {}
    });
    let (name, offset) = found?;
    let at = condition.spot(offset).place();
    let message = format!("{at} reads `secrets` in an `if:`, so GitHub rejects the whole file");
    let fix = format!(
        "set `{name}: ${{{{ secrets.{name} }}}}` in the job's `env:`, and test `env.{name}` in a step"
    );
    Some(broken(&name.to_uppercase(), &at, message, &fix))
}
