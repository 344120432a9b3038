//! Follows jobs in the order of their `needs`, into the workflows that they call.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::contexts::{Ended, Scope};
use super::evaluate::by_lower_case;
use super::matrix::{self, Leg};
use super::runner::Runner;
use super::steps::Frame;
use super::trace::{Environment, Gate, JobRun};
use crate::workflow::interpret::value::{Origins, Truth, Value, Values, join_all};
use crate::workflow::syntax::yaml::{Node, Scalar};
use crate::workflow::syntax::{File, Job, Step, Text, pattern};

const MAX_JOBS: usize = 500;
/// A matrix's legs are followed one by one only if each may use a different secret.
const MAX_FOLLOWED_LEGS: usize = 16;

#[derive(Default)]
pub(super) struct Caller<'a> {
    key: String,
    shown: String,
    gate: Option<Gate<'a>>,
    inputs: Option<Rc<Values>>,
    secrets: Option<Rc<Values>>,
    permissions: Option<&'a (Scalar, Node)>,
}

impl<'a> Runner<'a, '_> {
    /// Returns how each job ended.
    pub(super) fn workflow(
        &mut self,
        file: &'a File,
        caller: &Caller<'a>,
    ) -> Rc<BTreeMap<String, Ended<'a>>> {
        let mut ended: Rc<BTreeMap<String, Ended>> = Rc::default();
        // A job that was skipped stops every job behind it, even past one that runs `always()`.
        let mut clear: HashMap<String, (Truth, Origins)> = HashMap::new();
        let mut waiting: Vec<&Job> = file.jobs.iter().collect();
        if waiting.len() > MAX_JOBS {
            self.fuel = 0;
        }
        let id = |text: &Text| text.value.to_lowercase();
        while !waiting.is_empty() && self.fuel > 0 {
            self.fuel -= 1;
            let is_ready = |job: &&Job| job.needs.iter().all(|need| clear.contains_key(&id(need)));
            let job = waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
            let mut scope = Scope::new(caller.inputs.clone(), caller.secrets.clone());
            let mut upstream = Origins::default();
            for (truth, origins) in job.needs.iter().filter_map(|need| clear.get(&id(need))) {
                scope.on_course = scope.on_course.min(*truth);
                upstream.extend(origins);
            }
            let needed = job.needs.iter().filter_map(|need| ended.get_key_value(&id(need)));
            scope.jobs = Rc::new(needed.map(|(id, end)| (id.clone(), end.clone())).collect());
            scope.key = format!("{}{}", caller.key, job.id.value).into();
            let mut gate = self.gate(job.condition.as_deref(), &scope);
            gate.origins.extend(&upstream);
            let passed = gate.healthy().min(scope.on_course);
            clear.insert(id(&job.id), (passed, gate.origins.clone()));
            let end = self.job(file, job, gate, scope, caller);
            Rc::make_mut(&mut ended).insert(id(&job.id), end);
        }
        ended
    }

    fn job(
        &mut self,
        file: &'a File,
        job: &'a Job,
        gate: Gate<'a>,
        mut scope: Scope<'a>,
        caller: &Caller<'a>,
    ) -> Ended<'a> {
        let mut end = Ended {
            ran: gate.healthy(),
            failed: Truth::No,
            outputs: Rc::default(),
            opaque: job.uses.is_some() && job.callee.is_none(),
            scripts: Vec::new(),
            origins: gate.origins.clone(),
        };
        let name = job.name.as_ref().unwrap_or(&job.id);
        let mut run = JobRun {
            key: scope.key.to_string(),
            job,
            shown: format!("{}{}", caller.shown, pattern(name)),
            gate: gate.within(caller.gate.as_ref()),
            continues_on_error: false,
            permissions: job
                .permissions
                .as_ref()
                .or(file.permissions.as_ref())
                .or(caller.permissions),
            environment: None,
            runners: Vec::new(),
            ambient: Origins::default(),
            handed: Origins::default(),
            steps: Vec::new(),
        };
        if run.gate.truth == Truth::No {
            self.trace.jobs.push(run);
            return end;
        }
        let first_test = self.trace.tests.len();
        scope.on_course = Truth::Yes;
        let legs: Vec<Rc<Values>> =
            matrix::legs(&job.matrix).iter().map(|leg| self.leg(leg, &scope)).collect();
        run.runners = self.runners(job, &legs, &scope);
        scope.matrix = legs.iter().cloned().reduce(|all, leg| join_all(&all, &leg));
        run.environment =
            job.environment.as_ref().map(|name| match self.value(name, &scope).known() {
                Some(name) => Environment::Named(name.to_owned()),
                None => Environment::Computed,
            });
        scope.environment = run.environment.clone();
        run.continues_on_error = self.is_on(job.continue_on_error.as_deref(), &scope).is_some();
        if job.uses.is_some() {
            end.outputs = self.call(run, &scope);
        } else {
            let by_leg = (1..=MAX_FOLLOWED_LEGS).contains(&legs.len()) && computes_secret(job);
            let legs = if by_leg {
                legs.into_iter().map(Some).collect()
            } else {
                vec![scope.matrix.clone()]
            };
            for (index, matrix) in legs.into_iter().enumerate() {
                let key = format!("{}/{index}", run.key).into();
                let outputs =
                    self.leg_steps(file, &mut run, Scope { matrix, key, ..scope.clone() });
                end.outputs = if index == 0 { outputs } else { join_all(&end.outputs, &outputs) };
            }
            self.trace.jobs.push(run);
        }
        end.ran = self.supposed(end.ran, first_test);
        end
    }

    pub(super) fn is_on(&mut self, flag: Option<&'a Text>, scope: &Scope<'a>) -> Option<&'a Text> {
        flag.filter(|flag| {
            let value = self.value(flag, scope);
            value.is_true() == Truth::Yes && value.known() != Some("false")
        })
    }

    fn leg(&mut self, leg: &Leg<'a>, scope: &Scope<'a>) -> Rc<Values> {
        let mut read = |text: Option<&'a Text>| match text {
            Some(text) if !text.plain || text.value.parse::<f64>().is_err() => {
                self.value(text, scope)
            }
            _ => Value::unknown(),
        };
        Rc::new(leg.iter().map(|(name, text)| (name.to_lowercase().into(), read(*text))).collect())
    }

    /// The runner label of each matrix leg. A list of several labels means a self-hosted runner,
    /// and is left out.
    fn runners(
        &mut self,
        job: &'a Job,
        legs: &[Rc<Values>],
        scope: &Scope<'a>,
    ) -> Vec<(String, &'a Text)> {
        let [Node::Scalar(label)] = job.runs_on.items() else { return Vec::new() };
        let mut scope = scope.clone();
        let mut labels: Vec<(String, &Text)> = Vec::new();
        for index in 0..legs.len().max(1) {
            scope.matrix = legs.get(index).cloned();
            labels.extend(
                self.value(label, &scope).known().map(|known| (known.to_owned(), &**label)),
            );
        }
        labels
    }

    fn leg_steps(
        &mut self,
        file: &'a File,
        run: &mut JobRun<'a>,
        mut scope: Scope<'a>,
    ) -> Rc<Values> {
        let job = run.job;
        for (pairs, is_own) in [(&file.env, false), (&job.env, true)] {
            // The workflow's `env` also reaches jobs that cannot read an environment's secrets. So
            // it shows a need only if no job has an environment.
            let is_needed = is_own || file.jobs.iter().all(|job| job.environment.is_none());
            for (name, value) in self.values(pairs, &scope) {
                if is_needed {
                    run.ambient.extend(&value.origins);
                }
                Rc::make_mut(&mut scope.env).insert(name, value.into_text());
            }
        }
        for login in &job.registry_logins {
            run.handed.extend(&self.value(login, &scope).origins);
        }
        let mut exporters = Vec::new();
        find_exporters(&job.steps, &mut exporters, &mut self.fuel);
        scope.exporters = exporters.into();
        let frame = Frame::of_job(file, run);
        self.steps(&job.steps, &frame, &mut scope, &mut run.steps);
        scope.key = run.key.as_str().into();
        Rc::new(
            by_lower_case(self.values(&job.outputs, &scope))
                .map(|(k, v)| (k, v.into_text()))
                .collect(),
        )
    }

    /// A job that is a call of another workflow. Returns that workflow's outputs.
    fn call(&mut self, mut run: JobRun<'a>, scope: &Scope<'a>) -> Rc<Values> {
        let job = run.job;
        let mut inputs: Values = by_lower_case(self.values(&job.with, scope)).collect();
        let mut passed = Values::new();
        for (name, node) in job.secrets.entries() {
            if let Node::Scalar(text) = node {
                passed.insert(name.value.to_lowercase().into(), self.value(text, scope));
            }
        }
        let Some(callee) = &job.callee else {
            passed
                .values()
                .chain(inputs.values())
                .for_each(|value| run.handed.extend(&value.origins));
            if let Some(uses) = &job.uses {
                let (at, uses) = (uses.place(), &uses.value);
                self.trace.note(format!("{at} calls `{uses}`, which was not followed"));
            }
            self.trace.jobs.push(run);
            return Rc::default();
        };
        let interface = callee.on.get("workflow_call");
        self.add_defaults(interface.get("inputs"), &mut inputs, scope);
        let inherits = job.secrets.scalar().is_some_and(|how| how.value == "inherit");
        let caller = Caller {
            key: format!("{}/", run.key),
            shown: format!("{} / ", run.shown),
            gate: Some(run.gate),
            inputs: Some(Rc::new(inputs)),
            secrets: if inherits { scope.secrets.clone() } else { Some(Rc::new(passed)) },
            permissions: run.permissions,
        };
        let jobs = self.workflow(callee, &caller);
        let after = Scope { jobs, ..Scope::new(caller.inputs, caller.secrets) };
        self.declared_outputs(interface.get("outputs"), &after)
    }

    pub(super) fn add_defaults(
        &mut self,
        declared: &'a Node,
        given: &mut Values,
        scope: &Scope<'a>,
    ) {
        for (name, input) in declared.entries() {
            if let Node::Scalar(default) = input.get("default") {
                let name = name.value.to_lowercase().into();
                given.entry(name).or_insert_with(|| self.value(default, scope));
            }
        }
    }

    pub(super) fn declared_outputs(&mut self, declared: &'a Node, scope: &Scope<'a>) -> Rc<Values> {
        let outputs = declared.entries().iter().filter_map(|(name, output)| {
            let Node::Scalar(text) = output.get("value") else { return None };
            Some((name.value.to_lowercase().into(), self.value(text, scope).into_text()))
        });
        Rc::new(outputs.collect())
    }
}

fn computes_secret(job: &Job) -> bool {
    let in_steps = job.steps.iter().flat_map(|step| step.texts());
    let mut texts = job.env.iter().map(|(_, value)| value).chain(in_steps);
    texts.any(|text| text.value.contains("secrets["))
}

fn find_exporters<'a>(steps: &'a [Step], found: &mut Vec<&'a Text>, fuel: &mut usize) {
    for step in steps {
        let Some(left) = fuel.checked_sub(1) else { return };
        *fuel = left;
        found.extend(step.run.as_deref().filter(|script| script.value.contains("GITHUB_ENV")));
        let inner = step.action.as_ref().and_then(|action| action.steps.as_deref());
        find_exporters(inner.unwrap_or_default(), found, fuel);
    }
}
