//! Follows a command into the shell script file that it runs or sources.

use std::mem::{replace, take};
use std::rc::Rc;

use super::call::{Call, Handling};
use super::state::{Shell, Surroundings, join};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::value::{Truth, Value};
use crate::workflow::syntax::ScriptFile;

/// Deeper than this, a script counts as an unknown program. That ends one that runs itself.
const MAX_DEPTH: usize = 32;

impl<'a> Shell<'a> {
    /// `call` is the last one recorded. `None` unless it names a script that can be followed.
    pub(super) fn script_file(&mut self, call: &Call) -> Option<()> {
        let is_option = |word: &Value| word.text.starts_with('-') || &*word.text == "pipefail";
        let position = match call.program() {
            "source" | "." => 1,
            "bash" | "sh" if !call.has_short('c') && !call.has(&["-n", "-s"]) => {
                1 + call.words.iter().skip(1).position(|word| !is_option(word))?
            }
            _ if call.word(0).contains('/') => 0,
            _ => return None,
        };
        let (options, [name, arguments @ ..]) = call.words.split_at_checked(position)? else {
            return None;
        };
        let full = Value::text(&paths::resolve(&call.directory, &name.text));
        let path = paths::inside("", full.known()?).filter(|_| self.around.depth < MAX_DEPTH)?;
        let file = self.start.scripts.get(path, self.start.files)?;
        self.outcome.calls.last_mut()?.is_followed = true;
        self.outcome.files.push(file.start);
        let own_path = Value::text(&format!("{}/{path}", paths::WORKSPACE));
        if matches!(call.program(), "source" | ".") {
            self.source(file, own_path, arguments);
            return Some(());
        }
        // The first line's options count only when the file itself is the program.
        let settings: Vec<&str> = match options {
            [] => file.text.value.lines().take(1).flat_map(|line| line.split(' ')).collect(),
            _ => options.iter().map(|word| &*word.text).collect(),
        };
        let is_errexit = |word: &&str| word.starts_with('-') && word.contains('e');
        let before = self.state.clone()?;
        self.change(|state| {
            state.errexit = settings.iter().any(is_errexit);
            (state.pipefail, state.status) = (settings.contains(&"pipefail"), Truth::Yes);
        });
        self.set("0", own_path.clone());
        self.set("BASH_SOURCE", own_path);
        self.child(file, call, arguments.into());
        self.state.get_or_insert_with(|| before.clone());
        self.change(|state| {
            (state.variables, state.directory) = (before.variables, before.directory);
            (state.errexit, state.pipefail) = (before.errexit, before.pipefail);
        });
        self.offset = call.offset;
        Some(())
    }

    fn source(&mut self, file: &'a ScriptFile, own_path: Value, arguments: &[Value]) {
        let outer_path = self.variable("BASH_SOURCE").unwrap_or_else(Value::unknown);
        self.set("BASH_SOURCE", own_path);
        self.change(|state| state.sourced = true);
        let outer = self.departed.returned.take();
        let given = (!arguments.is_empty()).then(|| arguments.into());
        self.within(
            |around| around.arguments = given.or(around.arguments.take()),
            |shell| shell.block(&file.script.body),
        );
        self.state = join(self.state.take(), replace(&mut self.departed.returned, outer));
        self.set("BASH_SOURCE", outer_path);
    }

    /// Follows the script as a process of its own, and leaves its exit status.
    fn child(&mut self, file: &'a ScriptFile, call: &Call, arguments: Rc<[Value]>) {
        let stops = call.handling == Handling::Stops;
        let (first_test, first_failure) = (self.outcome.tests.len(), self.outcome.failures.len());
        let outer = (take(&mut self.departed), take(&mut self.functions));
        let (certain, departures) = (self.certain, self.departures);
        let script = replace(&mut self.script, &file.script);
        let change = |around: &mut Surroundings| {
            around.handling = (!stops).then_some(Handling::Tested);
            around.in_subshell |= !stops;
            (around.in_condition, around.is_retried, around.is_only_reported) = Default::default();
            around.arguments = Some(arguments);
        };
        self.within(change, |shell| {
            shell.block(&file.script.body);
            shell.exit(shell.status());
        });
        let ends = replace(&mut self.departed, outer.0);
        (self.functions, self.script) = (outer.1, script);
        (self.certain, self.departures) = (certain, departures);

        let mut tests = self.outcome.tests.iter().skip(first_test);
        let refuses = ends.succeeded.is_none() && tests.any(|test| test.origins.has_secret());
        // A script that always fails for another reason was more likely misread.
        if ends.succeeded.is_none() && !refuses {
            self.outcome.failures.truncate(first_failure);
        }
        let failed = ends.failed.filter(|end| !stops || end.tripped || ends.succeeded.is_none());
        self.state = join(ends.succeeded, failed);
        self.change(|state| {
            if !state.tripped && !refuses {
                state.status = Truth::Maybe;
            }
        });
    }
}
