//! Makes the plan from a healthy scheduled run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ptr::from_ref;
use std::sync::LazyLock;

use regex::Regex;

use super::headers::Header;
use super::named_files;
use super::types::{Condition, Duty, Opens, Plan, PlannedJob, PlannedStep};
use crate::model::CredentialKind;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::names::{self, ShownName};
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::vocabulary::{TEST_NAMES, TEST_PROGRAMS, listed};
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::classify::{self, watchdog};
use crate::workflow::interpret::run::{Gate, JobRun, Scenario, StepRun, Trace};
use crate::workflow::interpret::value::{Name, Origin, Truth, Value};
use crate::workflow::syntax::expression::{Comparison, Expr, Func};
use crate::workflow::syntax::{File, Step, Text};

/// For how many variables the run is followed again without that variable.
const VARIABLES_TRIED: usize = 4;

pub fn build(file: &File, trace: &Trace) -> Plan {
    let main = work::main(&work::items(trace));
    let mut duties: HashMap<(&str, Option<*const Step>), Duty> = HashMap::new();
    let is_slight = |item: &WorkItem| item.is_chore() || item.is_dry_run();
    let has_only_slight = main.iter().all(is_slight);
    for item in &main {
        let key = (item.job.key.as_str(), item.step.map(|run| from_ref(run.outer)));
        let known = duties.entry(key).or_insert(Duty::Side);
        // Tidying up, or a dry run, is the work only of a workflow that does nothing else.
        let duty = if is_slight(item) && !has_only_slight { Duty::Support } else { duty_of(item) };
        *known = duty.max(*known);
    }
    let conditions = trace.jobs.iter().flat_map(|job| &job.job.condition);
    let read: HashSet<String> = conditions.flat_map(|text| contexts(text, true)).collect();
    let jobs = trace.jobs.iter().map(|job| {
        let duty = |step: Option<&Step>| duties.get(&(&job.key, step.map(from_ref))).copied();
        let steps = steps(trace, job, &|step| duty(Some(step)), &main);
        let is_shut = main.is_empty() && job.gate.closed_by.is_some();
        let own = duty(None).or(is_shut.then_some(Duty::Work));
        let outputs = format!("needs.{}.outputs", job.job.id.value.to_lowercase());
        PlannedJob {
            name: ShownName(job.shown.clone()),
            at: job.job.id.place(),
            duty: steps.iter().map(|step| step.duty).chain(own).max().unwrap_or(Duty::Side),
            gate: condition(job.job.condition.as_deref(), &job.gate),
            has_needs: !job.job.needs.is_empty() || job.key.contains('/'),
            decides: read.iter().any(|context| context.starts_with(&outputs)),
            environment: job.environment.clone(),
            steps,
        }
    });
    Plan {
        jobs: jobs.collect(),
        files: named_files::find(trace),
        gating_variables: gating_variables(file, trace, &main),
    }
}

fn duty_of(item: &WorkItem) -> Duty {
    let is_gated = item.step.is_some_and(|run| run.gate.truth == Truth::Maybe)
        || item.job.gate.truth == Truth::Maybe;
    match item.role {
        // An issue that is opened only when something was found is an alarm.
        _ if is_gated && item.kind() == Some(WriteKind::Issue) => Duty::Side,
        // Its own alarm is no fault of the workflow that runs it.
        _ if item.step.is_some_and(|run| watchdog::runs(run, &["check", "fleet"])) => Duty::Side,
        Role::Publish => Duty::Publish,
        Role::Work if !item.produces() => Duty::Publish,
        _ => Duty::Work,
    }
}

/// With no `work`, the steps that a condition always shuts out are taken to be the work.
fn steps(
    trace: &Trace,
    job: &JobRun,
    duty: &dyn Fn(&Step) -> Option<Duty>,
    work: &[WorkItem],
) -> Vec<PlannedStep> {
    let mut runs: HashMap<*const Step, Vec<&StepRun>> = HashMap::new();
    job.steps.iter().for_each(|run| runs.entry(from_ref(run.outer)).or_default().push(run));
    // The steps that read each `steps.ID.FIELD`.
    let mut readers: HashMap<String, Vec<usize>> = HashMap::new();
    let mut deciding = HashSet::new();
    for (place, step) in job.job.steps.iter().enumerate() {
        let tested: Vec<String> = step.condition.iter().flat_map(|it| contexts(it, true)).collect();
        let field = |context: &String| context.split('.').take(3).collect::<Vec<&str>>().join(".");
        deciding.extend(tested.iter().map(field));
        let read = step.texts().flat_map(|text| contexts(text, false)).chain(tested);
        for context in read.filter(|_| duty(step).is_some()) {
            readers.entry(field(&context)).or_default().push(place);
        }
    }
    let delivering: Vec<&WorkItem> = work.iter().filter(|it| it.role == Role::Publish).collect();
    let planned = job.job.steps.iter().filter_map(|step| Some((step, runs.get(&from_ref(step))?)));
    let planned = planned.map(|(step, runs)| {
        let id = step.id.as_ref().map_or(String::new(), |id| id.value.to_lowercase());
        let most_open = runs.iter().map(|run| &run.gate).max_by_key(|gate| gate.healthy());
        let is_side = |run: &&StepRun| {
            run.gate.healthy() == Truth::No || step_role::of_step(run) == Role::Side
        };
        let other = match most_open {
            Some(gate) if work.is_empty() && gate.closed_by.is_some() => Duty::Work,
            _ if step_role::is_side_job(job) || runs.iter().all(is_side) => Duty::Side,
            _ => Duty::Support,
        };
        let own = step.continue_on_error.as_deref().filter(|flag| flag.value.trim() != "false");
        let inner = runs.iter().filter(|run| step_role::of_step(run) >= Role::Work);
        let tolerated = own.or(inner.filter_map(|run| run.continues_on_error).next());
        let is_own = |it: &&&WorkItem| it.step.is_some_and(|run| std::ptr::eq(run.outer, step));
        PlannedStep {
            name: names::of_step(step),
            at: step.start.place(),
            duty: duty(step).unwrap_or(other),
            gate: most_open.and_then(|gate| condition(step.condition.as_deref(), gate)),
            tolerated_at: tolerated.map(Text::place),
            handlers: readers.get(&format!("steps.{id}.outcome")).cloned().unwrap_or_default(),
            decides: deciding.contains(&format!("steps.{id}.outputs")),
            writes: delivering.iter().filter(is_own).filter_map(|item| written_by(item)).collect(),
            script: (duty(step) == Some(Duty::Publish)).then(|| script_with_env(step)).flatten(),
            is_action: step.uses.is_some(),
            is_test: is_test(step, runs),
            headers: headers(trace, step, runs),
        }
    });
    planned.collect()
}

fn script_with_env(step: &Step) -> Option<String> {
    let env = step.env.iter().map(|(name, value)| format!("{}={}\n", name.value, value.value));
    Some(
        env.collect::<BTreeSet<String>>().into_iter().collect::<String>()
            + &step.run.as_ref()?.value,
    )
}

fn written_by(item: &WorkItem) -> Option<WriteKind> {
    let pushes = |git: GitCommand| git.verb == "push" && !git.deletes() && !only_tags(item, &git);
    match item.call {
        Some(call) if GitCommand::of(call).is_some_and(pushes) => Some(WriteKind::Commit),
        Some(call) if step_role::is_upload(call) => Some(WriteKind::Other),
        _ => item.kind(),
    }
}

/// Whether the push sends tags alone, and so delivers no commit.
fn only_tags(item: &WorkItem, push: &GitCommand) -> bool {
    let mut own = item.step.iter().flat_map(|run| run.calls()).filter_map(GitCommand::of);
    if own.any(|git| git.verb == "commit") {
        return false;
    }
    let calls = item.job.steps.iter().flat_map(|run| run.calls());
    let tagging = calls.filter_map(GitCommand::of).filter(|git| git.verb == "tag");
    let tags: Vec<&Value> = tagging.filter_map(|git| git.operands().first().copied()).collect();
    let is_tag = |name: &&Value| {
        let name = name.text.trim_start_matches('+');
        name == "tag" || name.contains("refs/tags/") || tags.iter().any(|tag| &*tag.text == name)
    };
    match push.operands().get(1..).unwrap_or_default() {
        [] => push.has(&["--tags"]),
        names => names.iter().all(is_tag),
    }
}

fn headers(trace: &Trace, step: &Step, runs: &[&StepRun]) -> Vec<Header> {
    let is_composite = runs.iter().any(|run| !std::ptr::eq(run.step, step));
    let own = is_composite.then(|| Header::of_step(step));
    own.into_iter().chain(runs.iter().map(|run| Header::of_run(trace, run))).collect()
}

fn is_test(step: &Step, runs: &[&StepRun]) -> bool {
    let calls = runs.iter().flat_map(|run| run.calls());
    let working = calls.filter(|call| step_role::of_call(call) >= Role::Work);
    let commands = working.flat_map(|call| (0..4).map(|place| call.word(place)));
    let action = step.uses.iter().map(|text| text.value.as_str());
    let named = step.name.iter().flat_map(|name| names::words(&name.value));
    commands.chain(action).flat_map(names::words).any(|word| listed(TEST_PROGRAMS, &word))
        || named.into_iter().any(|word| listed(TEST_NAMES, &word))
}

/// What the expressions in `text` read, in lower case: `steps.fetch.outputs.changed`.
fn contexts(text: &Text, is_condition: bool) -> Vec<String> {
    let (template, mut found) =
        (if is_condition { text.condition() } else { text.template() }, Vec::new());
    template.walk(|expr| found.extend(expr.dotted().map(|context| context.to_lowercase())));
    found
}

fn condition(text: Option<&Text>, gate: &Gate) -> Option<Condition> {
    if text.is_none() && gate.healthy() == Truth::Yes {
        return None;
    }
    let read = text.map(|text| contexts(text, true)).unwrap_or_default();
    let reads =
        |starts: &[&str]| read.iter().any(|it| starts.iter().any(|start| it.starts_with(start)));
    let has = |origin: Origin| gate.origins.has(&origin);
    let is_by_cache = read.iter().any(|context| context.ends_with("cache-hit"));
    let is_by_failure =
        text.is_some_and(|text| text.condition().holes.iter().any(|it| asks_for_a_failure(&it.1)));
    let opens = match gate.healthy() {
        _ if is_by_cache => Opens::Sometimes,
        Truth::Yes => Opens::Always,
        _ if is_by_failure => Opens::OnFailure,
        _ if has(Origin::Schedule) || has(Origin::Date) || has(Origin::Hour) => Opens::Sometimes,
        _ if reads(&["matrix", "runner.", "strategy."]) => Opens::Sometimes,
        _ if reads(&["steps.", "needs."]) => Opens::OnData,
        _ if has(Origin::Switch) || reads(&["vars.", "github.", "inputs."]) => Opens::OnSetting,
        _ => Opens::OnData,
    };
    let one_line = |text: &Text| text.value.split_whitespace().collect::<Vec<&str>>().join(" ");
    let variables = read.iter().filter_map(|context| context.strip_prefix("vars."));
    Some(Condition {
        written: text.map(|text| (one_line(text), text.place())),
        opens,
        variables: variables.map(str::to_uppercase).collect(),
    })
}

/// Whether a condition opens when an earlier step has failed, by its outcome or by its own word.
fn asks_for_a_failure(condition: &Expr) -> bool {
    static FAILURE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(concat!(
            r"\.(outcome|result|outputs\.[\w-]+)(=='(failure|failed|error|timeout)'|!='(success|ok)')|",
            r"\.outputs\.([\w-]*[_-])?(failed|failure|error)(=='true'|!='false')|",
            r"\.outputs\.([\w-]*[_-])?(ok|success|succeeded)(!='true'|=='false')"
        ))
        .ok()
    });
    // Such an arm lets a person force the step, or is about a failure too.
    let is_aside = |arm: &Expr| {
        let mut is_manual = false;
        arm.walk(&mut |it| {
            is_manual |= it.dotted().is_some_and(|it| it.contains("inputs."))
                || it.literal() == Some("workflow_dispatch");
        });
        matches!(arm, Expr::Call(Func::Trouble, _))
            || (is_manual && !matches!(arm, Expr::Not(_) | Expr::Compare(Comparison::Unequal, ..)))
    };
    match condition {
        Expr::And(all) => all.iter().any(asks_for_a_failure),
        Expr::Or(arms) => {
            arms.iter().any(asks_for_a_failure)
                && arms.iter().all(|arm| is_aside(arm) || asks_for_a_failure(arm))
        }
        Expr::Compare(how @ (Comparison::Equal | Comparison::Unequal), left, right) => {
            let sign = if *how == Comparison::Equal { "==" } else { "!=" };
            let (name, word) = (left.dotted().unwrap_or_default(), right.literal().unwrap_or(""));
            let test = format!("{name}{sign}'{}'", word.to_lowercase());
            FAILURE.as_ref().is_some_and(|failure| failure.is_match(&test))
        }
        _ => false,
    }
}

fn gating_variables(file: &File, healthy: &Trace, main: &[WorkItem]) -> Vec<String> {
    let tested = healthy.tests.iter().flat_map(|test| test.origins.credentials());
    let mut variables: Vec<&Name> =
        tested.filter(|name| name.0 == CredentialKind::Variable).collect();
    variables.sort();
    variables.dedup();
    let gates_all = |name: &&Name| {
        let without = Scenario { missing: vec![Name::clone(name)], ..Scenario::default() };
        let trace = classify::follow(file, &without);
        let (_, kept) = work::compare(main, &work::items(&trace));
        kept.is_empty() && !trace.cut_short
    };
    let tried = if main.is_empty() || healthy.cut_short { 0 } else { VARIABLES_TRIED };
    variables.into_iter().take(tried).filter(gates_all).map(|(_, name)| name.to_string()).collect()
}
