//! A handler for `EXIT`, which may turn a clean exit into a failure.

use super::state::Shell;
use crate::workflow::interpret::value::{Truth, Value};
use crate::workflow::syntax::shell::parse_file;

/// A longer handler is not read, and so may fail.
const MAX_BYTES: usize = 4096;
const MAX_HANDLERS: usize = 4;

impl Shell<'_> {
    pub(super) fn set_trap(&mut self, arguments: &[Value]) {
        let mut words = arguments.iter().skip_while(|word| &*word.text == "--");
        if let Some(handler) = words.next()
            && words.any(|signal| matches!(&*signal.text, "EXIT" | "exit" | "0"))
            && !self.around.in_subshell
        {
            // On another path, an earlier handler may still be the one.
            self.on_exit.truncate(if self.certain { 0 } else { MAX_HANDLERS - 1 });
            self.on_exit.push(handler.text.clone());
        }
    }

    /// Whether a handler may fail the script after `exit 0` here.
    pub(super) fn trap_may_fail(&mut self) -> bool {
        // A handler that only may fail does not make a hidden failure show.
        self.start.failing.is_none()
            && !self.around.in_subshell
            && self.on_exit.clone().iter().any(|handler| self.may_fail(handler))
    }

    fn may_fail(&mut self, handler: &str) -> bool {
        let script = (handler.len() <= MAX_BYTES).then(|| parse_file(handler, 0)).flatten();
        let Some(script) = script else { return true };
        let mut shell = Shell::new(self.script, self.start, self.fuel);
        (shell.state, shell.functions) = (self.state.clone(), self.functions.clone());
        // A `trap` in the handler does nothing.
        shell.around.in_subshell = true;
        shell.in_handler = true;
        shell.set_status(Truth::Yes);
        shell.block(&script.body);
        shell.departed.failed.is_some()
    }
}
