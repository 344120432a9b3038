//! Follows a job's steps, into their scripts and into local composite actions.

use std::rc::Rc;

use super::contexts::{ACTION_PATH, Ended, Scope};
use super::evaluate::by_lower_case;
use super::runner::Runner;
use super::trace::{Failure, Gate, JobRun, StepRun};
use crate::workflow::interpret::paths::WORKSPACE;
use crate::workflow::interpret::shell::Outcome;
use crate::workflow::interpret::value::{Origins, Truth, Value, Values, join_all};
use crate::workflow::syntax::yaml::Node;
use crate::workflow::syntax::{Action, File, Memo, Step, Text};

/// The fuel that one step costs. One shell statement costs 1.
const STEP_COST: usize = 5;

/// The settings around a list of steps: those of a job, or of a step that uses a composite action.
#[derive(Clone)]
pub(super) struct Frame<'a> {
    pub shell: Option<&'a Text>,
    pub directory: Option<&'a Text>,
    pub on_windows: Truth,
    outer: Option<(&'a Step, Gate<'a>)>,
    continues_on_error: Option<&'a Text>,
    /// A failure here does not turn the run red.
    is_muted: bool,
}

impl<'a> Frame<'a> {
    pub fn of_job(file: &'a File, run: &JobRun<'a>) -> Frame<'a> {
        let (own, shared) = (&run.job.defaults, &file.defaults);
        let is_windows = |label: &str| label.to_lowercase().contains("windows");
        // A self-hosted runner has every label of its list.
        let lists = [&run.job.runs_on, run.job.runs_on.get("labels")];
        let mut listed = lists.into_iter().flat_map(Node::items).filter_map(Node::scalar);
        let is_listed =
            listed.any(|label| is_windows(&label.value) && !label.value.contains("${{"));
        // The name of a custom runner need not tell its system.
        let legs = run.runners.iter().map(|(label, _)| match is_windows(label) {
            false if !label.starts_with("ubuntu") && !label.starts_with("macos") => Truth::Maybe,
            known => known.into(),
        });
        Frame {
            shell: own.shell.as_deref().or(shared.shell.as_deref()),
            directory: own.directory.as_deref().or(shared.directory.as_deref()),
            on_windows: legs.reduce(Truth::join).unwrap_or(Truth::Maybe).max(is_listed.into()),
            outer: None,
            continues_on_error: None,
            is_muted: run.continues_on_error || run.gate.on_failure,
        }
    }
}

impl<'a> Runner<'a, '_> {
    pub(super) fn steps(
        &mut self,
        steps: &'a [Step],
        frame: &Frame<'a>,
        scope: &mut Scope<'a>,
        runs: &mut Vec<StepRun<'a>>,
    ) {
        let prefix = scope.key.clone();
        for (index, step) in steps.iter().enumerate() {
            // Each step copies what the steps before it have left.
            let copied = scope.env.len() + scope.steps.len();
            self.fuel = self.fuel.saturating_sub(STEP_COST + copied / 32);
            if self.fuel == 0 {
                return;
            }
            scope.key = format!("{prefix}/{index}").into();
            let end = self.step(step, frame, scope, runs);
            if let Some(id) = &step.id {
                Rc::make_mut(&mut scope.steps).insert(id.value.to_lowercase(), end);
            }
        }
    }

    fn step(
        &mut self,
        step: &'a Step,
        frame: &Frame<'a>,
        job_scope: &mut Scope<'a>,
        runs: &mut Vec<StepRun<'a>>,
    ) -> Ended<'a> {
        let (first_test, first_mention) = (self.trace.tests.len(), self.trace.mentions.len());
        let mut scope = job_scope.clone();
        let mut received = Origins::default();
        for (name, value) in self.values(&step.env, job_scope) {
            received.extend(&value.origins);
            Rc::make_mut(&mut scope.env).insert(name, value.into_text());
        }
        let env_mentions = first_mention..self.trace.mentions.len();
        let gate = self.gate(step.condition.as_deref(), &scope);
        let mut end = Ended {
            ran: gate.healthy(),
            failed: Truth::No,
            outputs: Rc::default(),
            opaque: true,
            scripts: step.run.as_deref().into_iter().collect(),
            origins: gate.origins.clone(),
        };
        let own_leniency = self.is_on(step.continue_on_error.as_deref(), &scope);
        let mut run = StepRun {
            key: scope.key.to_string(),
            step,
            outer: frame.outer.as_ref().map_or(step, |(outer, _)| outer),
            gate: gate.within(frame.outer.as_ref().map(|(_, gate)| gate)),
            continues_on_error: own_leniency.or(frame.continues_on_error),
            role: Memo::default(),
            with: Rc::default(),
            env: scope.env.clone(),
            received,
            calls: None,
            early_exits: Vec::new(),
        };
        if run.gate.truth == Truth::No {
            self.trace.mentions.drain(env_mentions);
            runs.push(run);
            return end;
        }
        run.with = Rc::new(by_lower_case(self.values(&step.with, &scope)).collect());
        run.with.values().for_each(|value| run.received.extend(&value.origins));
        let is_muted = frame.is_muted || run.gate.on_failure || run.continues_on_error.is_some();
        let is_composite =
            |action: &&Action| action.steps.is_some() && !self.classifier.is_freshdog(step);
        let exports = if let Some(action) = step.action.as_deref().filter(is_composite) {
            let inner = Frame {
                shell: None,
                directory: None,
                outer: Some((run.outer, run.gate.clone())),
                continues_on_error: run.continues_on_error,
                is_muted,
                ..frame.clone()
            };
            self.composite(action, &run, &inner, scope, &mut end, runs)
        } else {
            let outcome = self.script(&mut run, frame, &scope);
            let exports = self.finish(&mut run, outcome, is_muted, &scope, &mut end);
            runs.push(run);
            exports
        };
        end.ran = self.supposed(end.ran, first_test);
        if end.ran != Truth::No && !exports.is_empty() {
            let mut env = job_scope.env.clone();
            let exported = exports.iter().map(|(k, v)| (k.clone(), v.clone().with(&end.origins)));
            Rc::make_mut(&mut env).extend(exported);
            job_scope.env =
                if end.ran == Truth::Yes { env } else { join_all(&job_scope.env, &env) };
        }
        if own_leniency.is_some() {
            end.failed = end.failed.max(Truth::Maybe);
        } else if end.failed.min(end.ran) == Truth::Yes && !self.scenario.missing.is_empty() {
            job_scope.on_course = Truth::No;
        } else {
            end.failed = Truth::No;
        }
        end
    }

    /// Returns what the action's steps export.
    fn composite(
        &mut self,
        action: &'a Action,
        run: &StepRun<'a>,
        frame: &Frame<'a>,
        mut scope: Scope<'a>,
        end: &mut Ended<'a>,
        runs: &mut Vec<StepRun<'a>>,
    ) -> Rc<Values> {
        let mut inputs = (*run.with).clone();
        self.add_defaults(&action.inputs, &mut inputs, &scope);
        let inputs = inputs.into_iter().map(|(name, value)| (name, value.into_text()));
        (scope.inputs, scope.steps) = (Some(Rc::new(inputs.collect())), Rc::default());
        scope.on_course = Truth::Yes;
        let folder = Value::text(&format!("{WORKSPACE}/{}", action.folder));
        Rc::make_mut(&mut scope.env).insert(ACTION_PATH.into(), folder);
        let first = runs.len();
        self.steps(action.steps.as_deref().unwrap_or_default(), frame, &mut scope, runs);
        let own_env = run.step.env.iter().filter_map(|(name, _)| run.env.get(name.value.as_str()));
        for value in own_env {
            runs.iter_mut().skip(first).for_each(|inner| inner.received.extend(&value.origins));
        }
        (end.outputs, end.opaque) = (self.declared_outputs(&action.outputs, &scope), false);
        end.failed = !scope.on_course;
        Rc::make_mut(&mut scope.env).remove(ACTION_PATH);
        let changed = scope.env.iter().filter(|(name, value)| run.env.get(*name) != Some(value));
        Rc::new(changed.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    /// Notes what the step did, and returns what it exports.
    fn finish(
        &mut self,
        run: &mut StepRun<'a>,
        outcome: Option<Outcome>,
        is_muted: bool,
        scope: &Scope<'a>,
        end: &mut Ended<'a>,
    ) -> Rc<Values> {
        let key = run.key.clone();
        let mut fail = |offset: usize, certain: bool| {
            if !is_muted {
                self.trace.failures.push(Failure { step: key.clone(), offset, certain });
            }
        };
        let Some(outcome) = outcome else {
            if self.classifier.can_fail(run.step) {
                fail(0, true);
            }
            if run.continues_on_error.is_some() {
                self.try_login(run, scope, end);
            }
            return Rc::default();
        };
        outcome.failures.iter().for_each(|offset| fail(*offset, !outcome.can_succeed));
        (end.outputs, end.opaque) = (outcome.outputs, outcome.opaque);
        let step = run.step;
        end.scripts.extend(outcome.files.iter().map(|start| step.spot(*start).text));
        end.failed = (!outcome.can_succeed).into();
        (run.calls, run.early_exits) = (Some(outcome.calls), outcome.early_exits);
        outcome.exports
    }

    /// An action that logs in or makes a token fails when it is given no key.
    fn try_login(&mut self, run: &StepRun<'a>, scope: &Scope<'a>, end: &mut Ended<'a>) {
        if !self.classifier.is_login(run) {
            return;
        }
        for (name, text) in &run.step.with {
            let given = run.with.get(name.value.to_lowercase().as_str());
            let Some(key) = given.filter(|value| value.origins.has_secret()) else { continue };
            self.note_test(text, 0, scope, &key.origins, key.is_empty());
            if key.is_empty() == Truth::Yes {
                (end.failed, end.opaque) = (Truth::Yes, false);
            }
        }
    }
}
