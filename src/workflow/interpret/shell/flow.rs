//! Control flow: both sides of a branch that is not decided are followed, then joined.

use std::mem::{replace, take};
use std::rc::Rc;

use super::call::Handling;
use super::outcome::Outcome;
use super::start::Start;
use super::state::{Shell, Sink, State, Surroundings, join};
use crate::workflow::interpret::value::{Truth, Value};
use crate::workflow::syntax::shell::{Link, Redirects, Script, Statement, Word};

const MAX_DEPTH: usize = 100;
const MAX_UNROLLED: usize = 40;
/// Rounds of a loop of unknown length, after which what it changes is unknown.
const ROUNDS: usize = 2;

type Arm = (Vec<Statement>, Vec<Statement>);

pub fn follow_script(script: &Script, start: &Start, fuel: &mut usize) -> Outcome {
    Shell::new(script, start, fuel).run()
}

impl<'a> Shell<'a> {
    pub(super) fn block(&mut self, statements: &'a [Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub(super) fn within<T>(
        &mut self,
        change: impl FnOnce(&mut Surroundings),
        follow: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.around.clone();
        change(&mut self.around);
        let result = follow(self);
        self.around = before;
        result
    }

    pub(super) fn statement(&mut self, statement: &'a Statement) {
        if self.around.depth > MAX_DEPTH {
            *self.fuel = 0;
        }
        let Some(state) = self.state.as_ref().filter(|_| *self.fuel > 0) else { return };
        // A branch copies the variables.
        *self.fuel = self.fuel.saturating_sub(1 + state.variables.len() / 64);
        self.around.depth += 1;
        self.by_kind(statement);
        self.around.depth -= 1;
    }

    fn by_kind(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Command(command) => self.command(command),
            Statement::Assign(all) => {
                self.assign_all(all);
            }
            Statement::Test { words, double, offset } => self.bracket_test(words, *double, *offset),
            Statement::Arithmetic(word, offset) => self.arithmetic_test(word, *offset),
            Statement::Pipeline(stages) => self.pipeline(stages),
            Statement::Subshell(body) => self.subshell(|shell| shell.block(body)),
            Statement::Not(inner) => {
                self.condition(Handling::Tested, std::slice::from_ref(inner));
                return self.set_status(!self.status());
            }
            Statement::Chain(first, rest) => return self.chain(first, rest),
            Statement::Group(body) => return self.block(body),
            Statement::Redirected(inner, redirects) => return self.redirected(inner, redirects),
            Statement::If { arms, otherwise } => return self.conditional(arms, otherwise),
            Statement::Case { subject, arms, offset } => {
                return self.case(subject, arms, *offset);
            }
            Statement::For { variable, items, body } => {
                return self.for_loop(variable, items, body);
            }
            Statement::While { condition, until, body } => {
                return self.repeat(body, |shell| {
                    shell.condition(Handling::Tested, condition);
                    if *until { !shell.status() } else { shell.status() }
                });
            }
            Statement::Function(name, body) => {
                self.functions.insert(name, body);
                self.set_status(Truth::Yes);
            }
        }
        if !self.around.in_condition && self.state.as_ref().is_some_and(|state| state.errexit) {
            match self.status() {
                Truth::No => self.exit(Truth::No),
                Truth::Maybe if self.in_handler && !matches!(statement, Statement::Chain(..)) => {
                    self.exit(Truth::No);
                }
                _ => self.set_status(Truth::Yes),
            }
        }
    }

    fn condition(&mut self, handling: Handling, statements: &'a [Statement]) {
        let change = |around: &mut Surroundings| {
            (around.handling, around.in_condition) = (Some(handling), true);
        };
        self.within(change, |shell| shell.block(statements));
    }

    /// Follows the first arm whose test holds. `test` is asked only for arms that may be reached,
    /// and the arm after the last is for when none holds.
    fn choose(
        &mut self,
        count: usize,
        mut test: impl FnMut(&mut Self, usize) -> Truth,
        mut arm: impl FnMut(&mut Self, usize),
    ) {
        let (certain, departures) = (self.certain, self.departures);
        let mut done = None;
        for index in 0..=count {
            let truth = if index < count { test(self, index) } else { Truth::Yes };
            if truth == Truth::No {
                continue;
            }
            let other = self.state.clone().filter(|_| truth == Truth::Maybe);
            self.certain &= other.is_none();
            arm(self, index);
            done = join(done, replace(&mut self.state, other));
            if self.state.is_none() {
                break;
            }
        }
        self.state = done;
        self.certain = certain && departures == self.departures;
    }

    fn conditional(&mut self, arms: &'a [Arm], otherwise: &'a [Statement]) {
        let prints = |body: &[Statement]| body.iter().all(Statement::is_harmless);
        // With no branch for a failure, or with an early exit on success, the test asks a question.
        let only_reports = match arms {
            [(test, body)] if prints(body) && prints(otherwise) => {
                matches!(test.as_slice(), [Statement::Not(_)]) && otherwise.is_empty()
                    || !otherwise.is_empty() && !body.iter().any(Statement::can_leave)
            }
            _ => false,
        };
        let test = |shell: &mut Self, index: usize| {
            let test = arms.get(index).map_or(&[][..], |(test, _)| test);
            shell.within(
                |around| around.is_only_reported = only_reports,
                |shell| shell.condition(Handling::Tested, test),
            );
            shell.status()
        };
        self.choose(arms.len(), test, |shell, index| {
            let body = arms.get(index).map_or(otherwise, |(_, body)| body);
            // In `else`, `$?` is still that of the test.
            shell.set_status((index < arms.len() || body.is_empty()).into());
            shell.block(body);
        });
    }

    fn case(&mut self, subject: &'a Word, arms: &'a [(Vec<Word>, Vec<Statement>)], offset: usize) {
        let subject = self.expand(subject);
        let test = |shell: &mut Self, index: usize| {
            let patterns = arms.get(index).into_iter().flat_map(|(patterns, _)| patterns);
            let truth = patterns.map(|pattern| shell.matches(&subject, pattern)).max();
            shell.note_test(offset, &subject.origins, truth.unwrap_or(Truth::No))
        };
        self.choose(arms.len(), test, |shell, index| {
            shell.set_status(Truth::Yes);
            shell.block(arms.get(index).map_or(&[], |(_, body)| body));
        });
    }

    fn chain(&mut self, first: &'a Statement, rest: &'a [(Link, Statement)]) {
        let follow = |shell: &mut Self, statement: &'a Statement, done: usize| {
            let later = rest.get(done..).unwrap_or_default();
            let handling = match later.iter().find(|(link, _)| *link == Link::Or) {
                _ if later.is_empty() => return shell.statement(statement),
                Some((_, handler)) if handler.is_harmless() => Handling::Ignored,
                Some(_) => Handling::Tested,
                None => shell.around.handling.unwrap_or(Handling::Chained),
            };
            shell.condition(handling, std::slice::from_ref(statement));
        };
        follow(self, first, 0);
        for (index, (link, next)) in rest.iter().enumerate() {
            let on_success = *link == Link::And;
            let runs = if on_success { self.status() } else { !self.status() };
            let arm = |shell: &mut Self, arm: usize| {
                shell.set_status((on_success == (arm == 0)).into());
                if arm == 0 {
                    follow(shell, next, index + 1);
                }
            };
            self.choose(1, |_, _| runs, arm);
        }
    }

    fn redirected(&mut self, inner: &'a Statement, redirects: &'a Redirects) {
        let sink = redirects.output.as_ref().map(|target| Sink::to(self.expand(target)));
        let input = redirects.input.as_ref().map(|text| self.expand(text));
        let change = |around: &mut Surroundings| {
            around.sink = sink.unwrap_or(around.sink.clone());
            around.input = input.or(around.input.take());
        };
        self.within(change, |shell| shell.statement(inner));
    }

    fn pipeline(&mut self, stages: &'a [Statement]) {
        let pipefail = self.state.as_ref().is_some_and(|state| state.pipefail);
        let Some((last, earlier)) = stages.split_last() else { return };
        let mut input = self.around.input.clone();
        let mut worst = Truth::Yes;
        let first_call = self.outcome.calls.len();
        for stage in earlier {
            let change = |around: &mut Surroundings| {
                around.input = input.take();
                around.handling = if pipefail { around.handling } else { Some(Handling::Piped) };
            };
            input =
                Some(self.within(change, |shell| {
                    shell.capture(Sink::Pipe, std::slice::from_ref(stage))
                }));
            worst = worst.min(self.status());
        }
        let last_call = self.outcome.calls.len();
        self.within(|around| around.input = input, |shell| shell.subshell(|s| s.statement(last)));
        if let Some(reader) = self.outcome.calls.get(last_call).cloned().map(Rc::new) {
            for call in self.outcome.calls.get_mut(first_call..last_call).unwrap_or_default() {
                call.piped_to = Some(reader.clone());
                call.writes = call.writes.take().or_else(|| reader.writes.clone());
            }
        }
        if pipefail {
            self.set_status(worst.min(self.status()));
        }
    }

    /// What the statements print, run in a subshell.
    pub(super) fn capture(&mut self, sink: Sink, body: &'a [Statement]) -> Value {
        let Some(state) = &mut self.state else { return Value::unknown() };
        let before = replace(&mut state.captured, Value::empty());
        self.within(|around| around.sink = sink, |shell| shell.subshell(|s| s.block(body)));
        self.state.as_mut().map_or_else(Value::unknown, |s| replace(&mut s.captured, before))
    }

    fn subshell(&mut self, follow: impl FnOnce(&mut Self)) {
        let Some(before) = self.state.clone() else { return };
        let (outer, certain, departures) =
            (take(&mut self.departed), self.certain, self.departures);
        self.within(|around| around.in_subshell = true, follow);
        let inner = replace(&mut self.departed, outer);
        let ends = [inner.succeeded, inner.failed, inner.returned, inner.broke, inner.continued];
        self.state = ends.into_iter().fold(self.state.take(), join);
        (self.certain, self.departures) = (certain, departures);
        self.change(|state| {
            (state.variables, state.directory) = (before.variables, before.directory);
            (state.errexit, state.pipefail) = (before.errexit, before.pipefail);
        });
    }

    fn for_loop(&mut self, variable: &str, items: &'a [Word], body: &'a [Statement]) {
        let items = self.fields(items);
        let is_plain = |item: &Value| {
            item.known().map_or(item.origins.has_secret(), |text| !text.contains(['*', '?', '{']))
        };
        if items.len() > MAX_UNROLLED || !items.iter().all(is_plain) {
            let item = Value::one_of(items.iter().map(|item| match is_plain(item) {
                true => item.clone(),
                false => Value::something().with(&item.origins),
            }));
            return self.repeat(body, |shell| {
                shell.set(variable, item.clone());
                Truth::Maybe
            });
        }
        let outer = self.departed.broke.take();
        self.set_status(Truth::Yes);
        for item in items {
            self.set(variable, item);
            self.round(body);
        }
        self.state = join(self.state.take(), replace(&mut self.departed.broke, outer));
    }

    fn repeat(&mut self, body: &'a [Statement], mut goes_on: impl FnMut(&mut Self) -> Truth) {
        let (outer, certain) = (self.departed.broke.take(), self.certain);
        let departures = self.departures;
        let (mut ended, mut last) = (None, ROUNDS);
        let is_tripped = |state: &Option<State>| state.as_ref().is_some_and(|it| it.tripped);
        for round in 0.. {
            let top = self.state.clone();
            let truth = self.within(|around| around.is_retried = true, &mut goes_on);
            self.set_status(Truth::Yes);
            if truth != Truth::Yes {
                ended = join(ended, self.state.clone());
                self.certain = false;
            }
            if truth == Truth::No || round == last {
                break;
            }
            self.round(body);
            // A simulated failure drops the other paths, so what the loop changes is exact again.
            if round == 0 && is_tripped(&self.state) && !is_tripped(&top) {
                last += 1;
            }
            self.state = join(top, self.state.take());
        }
        self.state = join(ended, replace(&mut self.departed.broke, outer));
        self.certain = certain && departures == self.departures;
    }

    fn round(&mut self, body: &'a [Statement]) {
        let outer = self.departed.continued.take();
        let retries = body.iter().any(Statement::can_leave);
        self.within(|around| around.is_retried |= retries, |shell| shell.block(body));
        self.state = join(self.state.take(), replace(&mut self.departed.continued, outer));
    }
}
