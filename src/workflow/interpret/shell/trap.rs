//! A handler for `EXIT`, which may turn a clean exit into a failure.

use std::mem::take;

use super::state::Shell;
use crate::workflow::interpret::value::{Truth, Value};

impl Shell<'_> {
    pub(super) fn set_trap(&mut self, arguments: &[Value]) {
        if let Some((handler, signals)) = arguments.split_first()
            && signals.iter().any(|signal| matches!(&*signal.text, "EXIT" | "0"))
        {
            self.on_exit = Some(handler.text.clone());
        }
    }

    /// Whether the handler may fail the script after `exit 0` here.
    pub(super) fn trap_may_fail(&mut self) -> bool {
        // A handler that only may fail does not make a hidden failure show.
        let applies = self.start.failing.is_none() && !self.around.in_subshell;
        let Some(handler) = self.on_exit.clone().filter(|_| applies) else { return false };
        let Some(body) = self.functions.get(handler.trim()).copied() else {
            // One that reads the status only passes a failure on.
            let mut codes = handler.split("exit ").skip(1);
            return !handler.contains("$?")
                && codes.any(|code| code.starts_with(|c| matches!(c, '1'..='9')));
        };
        let before = (self.state.clone(), take(&mut self.departed), take(&mut self.outcome));
        let place = (self.offset, self.departures, self.certain, self.on_exit.take());
        self.set_status(Truth::Yes);
        self.statement(body);
        let may_fail = !self.outcome.failures.is_empty();
        (self.state, self.departed, self.outcome) = before;
        (self.offset, self.departures, self.certain, self.on_exit) = place;
        may_fail
    }
}
