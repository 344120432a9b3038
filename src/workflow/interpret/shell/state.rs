//! What is known at one point of a script, over every path that reaches it.

use std::collections::HashMap;
use std::rc::Rc;

use super::call::Handling;
use super::outcome::Outcome;
use super::start::Start;
use crate::workflow::interpret::value::{ANY, SOME, Truth, Value, Values, join_all};
use crate::workflow::syntax::shell::{Script, Statement};

#[derive(Clone, PartialEq)]
pub(super) struct State {
    pub variables: Rc<Values>,
    pub outputs: Rc<Values>,
    pub exports: Rc<Values>,
    /// The delimiter that ends the multi-line output now being written.
    pub delimiter: Option<Rc<str>>,
    pub captured: Value,
    /// Whether the last command succeeded.
    pub status: Truth,
    pub errexit: bool,
    pub pipefail: bool,
    pub directory: Rc<str>,
    pub opaque_outputs: bool,
    /// A file was sourced, which may have set any variable.
    pub sourced: bool,
    /// The path has passed the command whose failure is simulated.
    pub tripped: bool,
}

/// `None` is a point that no path reaches.
pub(super) fn join(a: Option<State>, b: Option<State>) -> Option<State> {
    let (a, b) = match (a, b) {
        (Some(a), Some(b)) if a.tripped != b.tripped => return Some(if a.tripped { a } else { b }),
        (Some(a), Some(b)) => (a, b),
        (a, b) => return a.or(b),
    };
    Some(State {
        variables: join_all(&a.variables, &b.variables),
        outputs: join_all(&a.outputs, &b.outputs),
        exports: join_all(&a.exports, &b.exports),
        delimiter: a.delimiter.or(b.delimiter),
        captured: a.captured.join(&b.captured),
        status: a.status.join(b.status),
        errexit: a.errexit || b.errexit,
        pipefail: a.pipefail || b.pipefail,
        directory: if a.directory == b.directory { a.directory } else { ANY.to_string().into() },
        opaque_outputs: a.opaque_outputs || b.opaque_outputs,
        sourced: a.sourced || b.sourced,
        tripped: a.tripped,
    })
}

/// Where standard output goes.
#[derive(Clone)]
pub(super) enum Sink {
    Log,
    Outputs,
    Exports,
    Variable,
    Pipe,
    File(Value),
}

impl Sink {
    pub fn to(target: Value) -> Sink {
        match &*target.text {
            "$GITHUB_OUTPUT" => Sink::Outputs,
            "$GITHUB_ENV" => Sink::Exports,
            "$GITHUB_STEP_SUMMARY" | "$GITHUB_PATH" | "1" | "2" => Sink::Log,
            device if device.starts_with("/dev/") => Sink::Log,
            _ => Sink::File(target),
        }
    }
}

/// Paths that jumped to the end of the shell, the function or the loop.
#[derive(Default)]
pub(super) struct Departed {
    pub succeeded: Option<State>,
    pub failed: Option<State>,
    pub returned: Option<State>,
    pub broke: Option<State>,
    pub continued: Option<State>,
}

/// What surrounds the statement being followed.
#[derive(Clone)]
pub(super) struct Surroundings {
    /// `None` where a failure is left to `set -e`.
    pub handling: Option<Handling>,
    /// `set -e` does not apply.
    pub in_condition: bool,
    pub is_retried: bool,
    pub is_only_reported: bool,
    pub in_subshell: bool,
    pub in_substitution: bool,
    pub sink: Sink,
    pub input: Option<Value>,
    pub arguments: Option<Rc<[Value]>>,
    pub depth: usize,
}

pub(super) struct Shell<'a> {
    pub script: &'a Script,
    pub start: &'a Start<'a>,
    pub fuel: &'a mut usize,
    pub state: Option<State>,
    pub around: Surroundings,
    pub departed: Departed,
    /// No successful path has branched off before this point.
    pub certain: bool,
    pub departures: usize,
    pub functions: HashMap<&'a str, &'a Statement>,
    /// The offset of the last command.
    pub offset: usize,
    /// The script read `$?` after the simulated failure.
    pub status_was_read: bool,
    /// What `trap` may run when the script exits.
    pub on_exit: Vec<Rc<str>>,
    /// In such a handler, a program that tidies up is taken to work, but a test may well be false.
    pub in_handler: bool,
    pub outcome: Outcome,
}

impl<'a> Shell<'a> {
    pub fn new(script: &'a Script, start: &'a Start<'a>, fuel: &'a mut usize) -> Shell<'a> {
        let state = State {
            variables: start.env.clone(),
            outputs: Rc::default(),
            exports: Rc::default(),
            delimiter: None,
            captured: Value::empty(),
            status: Truth::Yes,
            errexit: start.errexit,
            pipefail: start.pipefail,
            directory: start.directory.clone(),
            opaque_outputs: false,
            sourced: false,
            tripped: false,
        };
        let around = Surroundings {
            handling: None,
            in_condition: false,
            is_retried: false,
            is_only_reported: false,
            in_subshell: false,
            in_substitution: false,
            sink: Sink::Log,
            input: None,
            arguments: None,
            depth: 0,
        };
        Shell {
            script,
            start,
            fuel,
            state: Some(state),
            around,
            departed: Departed::default(),
            certain: true,
            departures: 0,
            functions: HashMap::new(),
            offset: 0,
            status_was_read: false,
            on_exit: Vec::new(),
            in_handler: false,
            outcome: Outcome::default(),
        }
    }

    pub fn run(mut self) -> Outcome {
        self.block(&self.script.body);
        self.exit(self.status());
        let Departed { succeeded, failed, .. } = self.departed;
        let tripped = |end: &Option<State>| end.as_ref().is_some_and(|state| state.tripped);
        let mut outcome = self.outcome;
        outcome.hides_failure = tripped(&succeeded) && !tripped(&failed) && !self.status_was_read;
        outcome.can_succeed = succeeded.is_some();
        if let Some(end) = succeeded.or(failed) {
            (outcome.outputs, outcome.exports) = (end.outputs, end.exports);
            outcome.opaque = end.opaque_outputs;
        }
        outcome
    }

    pub fn change(&mut self, change: impl FnOnce(&mut State)) {
        if let Some(state) = &mut self.state {
            change(state);
        }
    }

    pub fn status(&self) -> Truth {
        self.state.as_ref().map_or(Truth::Maybe, |state| state.status)
    }

    pub fn set_status(&mut self, status: Truth) {
        self.change(|state| state.status = status);
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.change(|state| drop(Rc::make_mut(&mut state.variables).insert(name.into(), value)));
    }

    /// Ends the shell, or the subshell, on this path.
    pub fn exit(&mut self, status: Truth) {
        let Some(mut state) = self.state.take() else { return };
        state.status = status;
        let Departed { succeeded, failed, .. } = &mut self.departed;
        if status == Truth::No {
            *failed = join(failed.take(), Some(state));
            if !self.around.in_subshell {
                self.outcome.failures.push(self.offset);
            }
        } else {
            *succeeded = join(succeeded.take(), Some(state));
            self.departures += 1;
        }
    }

    pub fn print(&mut self, text: &Value) {
        self.print_to(&self.around.sink.clone(), text);
    }

    pub fn print_to(&mut self, sink: &Sink, text: &Value) {
        match sink {
            Sink::Variable | Sink::Pipe => {
                self.change(|state| state.captured = state.captured.append(text));
            }
            Sink::Outputs | Sink::Exports => {
                let before = self.state.take();
                for option in text.options() {
                    let mut state = before.clone();
                    if let Some(state) = &mut state {
                        option.lines().for_each(|line| state.write_line(sink, line, text));
                    }
                    self.state = join(self.state.take(), state);
                }
            }
            Sink::Log => {
                let command = text.text.strip_prefix("::set-output name=");
                if let Some((name, value)) = command.and_then(|rest| rest.split_once("::")) {
                    let line = Value::text(&format!("{name}={value}")).with(&text.origins);
                    self.print_to(&Sink::Outputs, &line);
                }
            }
            Sink::File(_) => {}
        }
    }
}

impl State {
    /// One line of `GITHUB_OUTPUT` or `GITHUB_ENV`.
    fn write_line(&mut self, sink: &Sink, line: &str, whole: &Value) {
        if let Some(delimiter) = &self.delimiter {
            if line == &**delimiter {
                self.delimiter = None;
            }
            return;
        }
        let opening = line.split_once("<<").filter(|(name, _)| !name.contains('='));
        let (name, value) = match (opening, line.split_once('=')) {
            (Some((name, delimiter)), _) => {
                self.delimiter = Some(delimiter.into());
                (name, Value::unknown().into_text())
            }
            (None, Some((name, value))) => (name, Value::text(value).with(&whole.origins)),
            (None, None) => (line, Value::empty()),
        };
        if name.contains([ANY, SOME]) {
            self.opaque_outputs = true;
        } else if matches!(sink, Sink::Outputs) {
            Rc::make_mut(&mut self.outputs).insert(name.trim().to_lowercase().into(), value);
        } else {
            Rc::make_mut(&mut self.exports).insert(name.trim().into(), value);
        }
    }
}
