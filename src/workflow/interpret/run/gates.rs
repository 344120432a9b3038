//! Whether a job or a step runs.

use super::contexts::Scope;
use super::evaluate::At;
use super::runner::Runner;
use super::scenario::Event;
use super::trace::Gate;
use crate::workflow::interpret::value::{Origins, Truth};
use crate::workflow::syntax::Text;
use crate::workflow::syntax::expression::{Expr, Func};

impl<'a> Runner<'a, '_> {
    pub(super) fn gate(&mut self, condition: Option<&'a Text>, scope: &Scope<'a>) -> Gate<'a> {
        let origins = Origins::default();
        let mut gate = Gate { truth: scope.on_course, closed_by: None, origins, on_failure: false };
        let Some(text) = condition else { return gate };
        self.trace.conditions.push(text);
        let mut names_status = false;
        text.condition().walk(|expr| {
            names_status |=
                matches!(expr, Expr::Call(Func::Success | Func::Always | Func::Trouble, _));
        });
        let mut read = |scope: &Scope<'a>| match text.condition().holes.as_slice() {
            [(range, only)] if text.value.trim().len() <= range.len() => {
                self.evaluate(only, At { text, scope })
            }
            _ => self.fill(text.condition(), At { text, scope }),
        };
        let value = read(scope);
        let implied = if names_status { Truth::Yes } else { scope.on_course };
        gate.truth = value.is_true().min(implied);
        if gate.truth == Truth::No && names_status {
            let troubled = Scope { trouble: Truth::Maybe, ..scope.clone() };
            gate.on_failure = read(&troubled).is_true() != Truth::No;
        }
        self.note_test(text, 0, scope, &value.origins, value.is_true());
        gate.origins = value.origins.after_test();
        if gate.on_failure || (self.scenario.event == Event::Any && gate.truth == Truth::No) {
            gate.truth = Truth::Maybe;
        }
        gate.closed_by = (gate.truth == Truth::No && value.is_true() == Truth::No).then_some(text);
        gate
    }

    /// Assumes that a guard on a missing secret is reached, because that is the case being studied.
    pub(super) fn supposed(&self, ran: Truth, first_test: usize) -> Truth {
        let mut tested =
            self.trace.tests.iter().skip(first_test).flat_map(|t| t.origins.credentials());
        let is_guard = tested.any(|name| self.scenario.missing.contains(name));
        if ran == Truth::Maybe && is_guard { Truth::Yes } else { ran }
    }
}
