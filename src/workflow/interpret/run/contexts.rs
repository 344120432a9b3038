//! What the contexts of an expression, and the runner's own variables, hold.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::runner::Runner;
use super::scenario::{Event, Scenario};
use super::trace::{Environment, Mention};
use crate::model::CredentialKind;
use crate::workflow::interpret::paths::WORKSPACE;
use crate::workflow::interpret::value::{Origin, Origins, SOME, Truth, Value, ValueType, Values};
use crate::workflow::syntax::{File, Spot, Text};

pub(super) const ACTION_PATH: &str = "GITHUB_ACTION_PATH";

/// Parts of `github.event` that only other events have.
const OTHER_PAYLOADS: &[&str] = &[
    "action",
    "after",
    "before",
    "client_payload",
    "comment",
    "commits",
    "discussion",
    "head_commit",
    "issue",
    "label",
    "merge_group",
    "number",
    "pull_request",
    "ref",
    "release",
    "review",
    "workflow_run",
];

/// How a step or a job ended.
#[derive(Debug, Clone)]
pub(super) struct Ended<'a> {
    pub ran: Truth,
    pub failed: Truth,
    pub outputs: Rc<Values>,
    /// It may have outputs that are not listed.
    pub opaque: bool,
    /// Its script and the files that it runs. If the shell can print an output, assume that nothing
    /// else writes that output.
    pub scripts: Vec<&'a Text>,
    /// What decided whether it ran.
    pub origins: Origins,
}

impl Ended<'_> {
    fn mentions(&self, text: &str) -> bool {
        self.scripts.iter().any(|script| script.value.to_ascii_lowercase().contains(text))
    }

    /// The name may also stand in a program's code, as in Python's `print("go=true")`.
    fn is_printed_by_shell(&self, name: &str) -> bool {
        let entry = format!("{name}=");
        let mut lines = self.scripts.iter().flat_map(|script| script.value.lines());
        lines.any(|line| {
            let line = line.to_ascii_lowercase();
            line.split_once(&entry).is_some_and(|(before, after)| {
                let has_call = |code: &str| code.replace("$(", "").contains('(');
                match before.rsplit_once("echo ").or(before.rsplit_once("printf ")) {
                    Some((_, printed)) => !has_call(printed),
                    None => before.trim().is_empty() && !has_call(after),
                }
            })
        })
    }

    fn lacks(&self, name: &str) -> bool {
        self.ran != Truth::No
            && !self.opaque
            && !self.outputs.contains_key(name)
            && !self.mentions(name)
    }

    fn output(&self, name: &str) -> Value {
        let value = match self.outputs.get(name) {
            Some(value) => value.clone(),
            None if self.opaque && !self.is_printed_by_shell(name) => Value::unknown().into_text(),
            None => Value::empty(),
        };
        match self.ran {
            Truth::Yes => value,
            Truth::Maybe => value.join(&Value::empty()).with(&self.origins),
            Truth::No => Value::empty().with(&self.origins),
        }
    }

    fn result(&self, trouble: Truth) -> Value {
        let failed = self.failed.max(trouble).min(self.ran);
        let results = [
            ("skipped", self.ran != Truth::Yes),
            ("success", self.ran != Truth::No && failed != Truth::Yes),
            ("failure", failed != Truth::No),
            ("cancelled", failed != Truth::No && trouble != Truth::No),
        ];
        let possible = results.into_iter().filter(|(_, possible)| *possible);
        Value::one_of(possible.map(|(result, _)| Value::text(result))).with(&self.origins)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Scope<'a> {
    pub key: Rc<str>,
    pub env: Rc<Values>,
    /// The scripts of this job that write to `GITHUB_ENV`.
    pub exporters: Rc<[&'a Text]>,
    /// `None` in the workflow that the event starts.
    pub inputs: Option<Rc<Values>>,
    /// The secrets that a caller passed. `None` if the repository's secrets are used directly.
    pub secrets: Option<Rc<Values>>,
    pub matrix: Option<Rc<Values>>,
    pub steps: Rc<BTreeMap<String, Ended<'a>>>,
    pub jobs: Rc<BTreeMap<String, Ended<'a>>>,
    pub environment: Option<Environment>,
    /// Whether all earlier jobs or steps succeeded, ignoring `trouble`.
    pub on_course: Truth,
    /// The value of `failure()` and `cancelled()`: `No` in a healthy run, and `Maybe` while testing
    /// whether a step runs only after a failure.
    pub trouble: Truth,
}

impl Scope<'_> {
    pub fn new(inputs: Option<Rc<Values>>, secrets: Option<Rc<Values>>) -> Self {
        Scope {
            key: "".into(),
            env: Rc::default(),
            exporters: Rc::default(),
            inputs,
            secrets,
            matrix: None,
            steps: Rc::default(),
            jobs: Rc::default(),
            environment: None,
            on_course: Truth::Yes,
            trouble: Truth::No,
        }
    }

    pub fn succeeding(&self) -> Truth {
        self.on_course.min(!self.trouble)
    }

    /// A variable that the job's own scripts export is empty until they do.
    pub fn is_exported(&self, name: &str) -> bool {
        let has = |script: &&Text| {
            script.value.contains(name) && script.value.contains(&format!("{name}="))
        };
        self.exporters.iter().any(has)
    }
}

impl<'a> Runner<'a, '_> {
    pub(super) fn context(
        &mut self,
        root: &str,
        path: &[Value],
        at: Spot<'a>,
        scope: &Scope<'a>,
    ) -> Value {
        let names = path.iter().map(|part| part.known().map(str::to_lowercase));
        let names: Vec<String> = names.map(|name| name.unwrap_or_else(|| "*".into())).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let ended = match root {
            "steps" => names.first().and_then(|id| scope.steps.get(*id)),
            _ => names.first().and_then(|id| scope.jobs.get(*id)),
        };
        let found = match (root, names.as_slice()) {
            ("secrets", ["github_token"]) => Some(Value::something().from(Origin::DefaultToken)),
            ("secrets", [] | ["*"]) => {
                let what =
                    if names.is_empty() { "all secrets at once" } else { "a computed secret name" };
                self.trace.note(format!("{} uses {what}, which was not followed", at.place()));
                None
            }
            ("secrets", [name]) => Some(self.secret(name, at, scope)),
            ("vars", [name]) if *name != "*" => {
                Some(self.credential(CredentialKind::Variable, name, at, scope))
            }
            ("env", [name]) => {
                let set = scope.env.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
                let is_exported = || path.iter().any(|name| scope.is_exported(&name.text));
                set.map(|(_, value)| value.clone()).or_else(|| is_exported().then(Value::empty))
            }
            ("inputs", [name]) if *name != "*" => match &scope.inputs {
                Some(inputs) => Some(inputs.get(*name).cloned().unwrap_or_else(Value::null)),
                None => self.manual_input(name),
            },
            ("github", ["event", "inputs", name]) => self
                .manual_input(name)
                .map(|value| if value.kind == ValueType::Null { value } else { value.into_text() }),
            ("github", ["action_path"]) => scope.env.get(ACTION_PATH).cloned(),
            ("github", names) => github(self.root, self.scenario, names),
            ("matrix", [name]) => scope.matrix.as_ref().and_then(|leg| leg.get(*name).cloned()),
            ("needs", ["*", "result"]) => Some(all_results(scope)),
            (_, ["*", "outputs", _] | [_, "outputs", "*"]) => None,
            ("steps" | "needs" | "jobs", [id, "outputs", name])
                if ended.is_none_or(|ended| ended.lacks(name)) =>
            {
                let origin = Origin::Undeclared(format!("{root}.{id}.outputs.{name}").into());
                Some(Value::empty().from(origin))
            }
            ("steps" | "needs" | "jobs", [_, "outputs", name]) => ended.map(|e| e.output(name)),
            ("steps" | "needs" | "jobs", [_, "outcome" | "conclusion" | "result"]) => {
                ended.map(|ended| ended.result(scope.trouble))
            }
            ("job", ["status"]) if scope.trouble == Truth::No => Some(Value::text("success")),
            ("runner", ["temp"]) => Some(Value::text("/tmp")),
            _ => None,
        };
        found.unwrap_or_else(Value::unknown)
    }

    fn secret(&mut self, name: &str, at: Spot<'a>, scope: &Scope<'a>) -> Value {
        match scope.secrets.as_ref().map(|passed| passed.get(name)) {
            Some(Some(passed)) => {
                // The called job's own environment may hold it, so the mention is noted here.
                for name in passed.origins.credentials() {
                    let as_passed = self.trace.mentions.iter().find(|seen| seen.name == *name);
                    let (at, alternatives) =
                        as_passed.map_or((at, vec![]), |seen| (seen.at, seen.alternatives.clone()));
                    let (name, environment) = (name.clone(), scope.environment.clone());
                    self.trace.mentions.push(Mention { name, at, environment, alternatives });
                }
                passed.clone()
            }
            Some(None) if scope.environment.is_none() => Value::empty(),
            _ => self.credential(CredentialKind::Secret, name, at, scope),
        }
    }

    fn credential(
        &mut self,
        kind: CredentialKind,
        name: &str,
        at: Spot<'a>,
        scope: &Scope,
    ) -> Value {
        let name = (kind, Rc::from(name.to_uppercase()));
        let environment = scope.environment.clone();
        let mention = Mention { name: name.clone(), at, environment, alternatives: Vec::new() };
        self.trace.mentions.push(mention);
        let is_missing = self.scenario.missing.contains(&name);
        if is_missing { Value::empty() } else { Value::something() }.from(Origin::Credential(name))
    }

    /// Only a manual run has inputs: their defaults do not apply on a schedule.
    fn manual_input(&self, name: &str) -> Option<Value> {
        let declared = self.root.on.get("workflow_dispatch").get("inputs").entries().iter();
        let mut named = declared.filter(|(key, _)| key.value.eq_ignore_ascii_case(name));
        let default = named.next().and_then(|(_, input)| input.get("default").filled());
        let value = match default.filter(|_| self.scenario.input_defaults) {
            _ if self.scenario.event == Event::Any => return None,
            Some(text) if matches!(text.value.as_str(), "true" | "false") && text.plain => {
                Value::new(ValueType::Bool, &text.value)
            }
            Some(text) => Value::text(&text.value),
            None => Value::null(),
        };
        Some(value.from(Origin::Input(name.into())))
    }
}

/// For `contains(needs.*.result, …)`.
fn all_results(scope: &Scope) -> Value {
    let results = scope.jobs.values().map(|ended| ended.result(scope.trouble));
    results.fold(Value::empty(), |all, result| all.append(&result).append(&Value::text(" ")))
}

fn github(root: &File, scenario: &Scenario, path: &[&str]) -> Option<Value> {
    let repository = |part: fn(&str) -> &str, unknown: String| {
        let known = scenario.repository.as_deref().map(part);
        Value::text(known.unwrap_or(&unknown)).from(Origin::Repository)
    };
    let on_schedule = scenario.event == Event::Schedule;
    Some(match path {
        ["token"] => Value::something().from(Origin::DefaultToken),
        ["workspace"] => Value::text(WORKSPACE),
        ["output"] => Value::text("$GITHUB_OUTPUT"),
        ["env"] => Value::text("$GITHUB_ENV"),
        ["server_url"] => Value::text("https://github.com"),
        ["repository"] | ["event", "repository", "full_name"] => {
            repository(|full| full, format!("{SOME}/{SOME}"))
        }
        ["repository_owner"] | ["event", "repository", "owner", "login"] => {
            repository(|full| full.split('/').next().unwrap_or(full), SOME.to_string())
        }
        ["run_id" | "run_number"] => Value::something().from(Origin::Date),
        ["sha" | "run_attempt" | "actor" | "workflow"] => Value::something(),
        _ if scenario.event == Event::Any => return None,
        ["ref"] => Value::text(&format!("refs/heads/{SOME}")).from(Origin::DefaultBranch),
        ["ref_name"] | ["event", "repository", "default_branch"] => {
            Value::something().from(Origin::DefaultBranch)
        }
        ["ref_type"] => Value::text("branch").from(Origin::Event),
        ["event_name"] => Value::text(match scenario.event {
            Event::Push => "push",
            Event::AfterSchedule => "workflow_run",
            _ => "schedule",
        })
        .from(Origin::Event),
        ["event", "workflow_run", field, ..] if scenario.event == Event::AfterSchedule => {
            match *field {
                "conclusion" => Value::text("success"),
                "event" => Value::text("schedule"),
                "head_branch" => Value::text(scenario.default_branch.as_deref().unwrap_or("main")),
                "pull_requests" => Value::null(),
                _ => return None,
            }
        }
        ["head_ref" | "base_ref"] => Value::empty().from(Origin::Event),
        ["event", "schedule"] if on_schedule => {
            let entries = root.on.get("schedule").items().iter();
            let crons = entries.filter_map(|entry| entry.get("cron").filled());
            Value::one_of(crons.map(|cron| Value::text(&cron.value))).from(Origin::Schedule)
        }
        ["event", "schedule"] => Value::null(),
        ["event", "inputs"] if !scenario.input_defaults => Value::null().from(Origin::Event),
        ["event", part, ..] if on_schedule && OTHER_PAYLOADS.contains(part) => {
            Value::null().from(Origin::Event)
        }
        _ => return None,
    })
}

/// A variable that the runner sets for every script.
pub(super) fn runner_variable(root: &File, scenario: &Scenario, name: &str) -> Option<Value> {
    match name {
        "GITHUB_OUTPUT" | "GITHUB_ENV" | "GITHUB_STEP_SUMMARY" | "GITHUB_PATH" => {
            Some(Value::text(&format!("${name}")))
        }
        "RUNNER_TEMP" | "TMPDIR" => Some(Value::text("/tmp")),
        "HOME" => Some(Value::text("~")),
        "CI" | "GITHUB_ACTIONS" => Some(Value::text("true")),
        "GITHUB_TOKEN" => None,
        _ => github(root, scenario, &[&name.strip_prefix("GITHUB_")?.to_lowercase()]),
    }
}
