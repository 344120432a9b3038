//! Simple commands. Those that control the script are followed, and the others are recorded.

use std::mem::replace;

use super::call::{Call, Handling};
use super::state::{Shell, Sink, Surroundings, join};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::value::{Origin, Truth, Value, same};
use crate::workflow::syntax::shell::{Command, Statement};

const MAX_CALL_DEPTH: usize = 24;
/// Programs that only run the rest of their line.
const WRAPPERS: &[&str] =
    &["sudo", "env", "time", "timeout", "nohup", "nice", "exec", "xvfb-run", "stdbuf", "retry"];
/// Programs that print nothing when they read nothing.
const FILTERS: &[&str] = &["tr", "xargs", "sed", "cut", "base64", "head", "tail", "awk"];
/// Programs that never write a step's outputs by themselves.
const INERT: &[&str] =
    &["git", "gh", "curl", "jq", "grep", "date", "mkdir", "rm", "cp", "mv", "ls"];

impl<'a> Shell<'a> {
    pub(super) fn command(&mut self, command: &'a Command) {
        let mut words = self.fields(&command.words);
        let Some(before) = &self.state else { return };
        let (status, variables) = (before.status, before.variables.clone());
        self.assign_all(&command.prefix);
        self.offset = command.offset;
        self.unwrap(&mut words);
        match words.first().and_then(|name| self.functions.get(&*name.text)) {
            Some(body) => self.call_function(body, words),
            None => self.simple(words, status),
        }
        if !command.prefix.is_empty() {
            self.change(|state| state.variables = variables);
        }
    }

    fn unwrap(&mut self, words: &mut Vec<Value>) {
        let is_wrapper = |word: &Value| WRAPPERS.contains(&&*word.text);
        let is_own = words.first().is_some_and(|name| self.functions.contains_key(&*name.text));
        if is_own || !words.first().is_some_and(is_wrapper) {
            return;
        }
        let is_setting = |word: &&Value| {
            is_wrapper(word)
                || word.text.contains('=')
                || word.text.starts_with(|c: char| c == '-' || !c.is_ascii() || c.is_ascii_digit())
        };
        let count = words.iter().take_while(is_setting).count();
        if count < words.len() {
            for word in words.drain(..count) {
                if let Some((name, value)) = word.text.split_once('=') {
                    self.set(name, Value::text(value).with(&word.origins));
                }
            }
        }
    }

    fn call_function(&mut self, body: &'a Statement, words: Vec<Value>) {
        // After a few levels of recursion, treat the function as an unknown program.
        if self.around.arguments.is_some() && self.around.depth > MAX_CALL_DEPTH {
            return self.program(words);
        }
        let outer = self.departed.returned.take();
        let arguments = Some(words.into_iter().skip(1).collect());
        self.within(|around| around.arguments = arguments, |shell| shell.statement(body));
        self.state = join(self.state.take(), replace(&mut self.departed.returned, outer));
    }

    /// `last` is the status of the command before.
    fn simple(&mut self, words: Vec<Value>, last: Truth) {
        let Some((name, arguments)) = words.split_first() else { return };
        let code = || match arguments.first() {
            None => last,
            Some(code) => code.compare(&Value::text("0"), same),
        };
        match &*name.text {
            "true" | ":" | "shopt" | "wait" => {}
            "trap" => self.set_trap(arguments),
            "false" => self.set_status(Truth::No),
            "exit" => self.exit_with(code()),
            "return" | "break" | "continue" => {
                self.set_status(if &*name.text == "return" { code() } else { Truth::Yes });
                let target = match &*name.text {
                    "return" => &mut self.departed.returned,
                    "break" => &mut self.departed.broke,
                    _ => &mut self.departed.continued,
                };
                *target = join(target.take(), self.state.take());
                self.departures += 1;
            }
            "eval" if self.read_indirectly(arguments).is_some() => self.set_status(Truth::Yes),
            "test" => self.test(arguments, false, self.offset),
            "[" => {
                self.test(arguments.split_last().map_or(&[], |(_, all)| all), false, self.offset)
            }
            "set" => self.options(arguments),
            "shift" => {
                let count = arguments.first().and_then(|n| n.text.parse().ok()).unwrap_or(1);
                let left = self.around.arguments.iter().flat_map(|all| all.iter().skip(count));
                self.around.arguments = Some(left.cloned().collect());
            }
            "cd" | "pushd" | "popd" => {
                let target = arguments.last().cloned().unwrap_or_else(Value::unknown);
                self.change(|s| s.directory = paths::resolve(&s.directory, &target.text).into());
            }
            "read" | "mapfile" | "readarray" => {
                for variable in arguments.iter().filter(|word| !word.text.starts_with('-')) {
                    self.set(&variable.text, Value::unknown());
                }
                self.set_status(Truth::Maybe);
            }
            "let" => {
                let is_sign = |c: char| !c.is_ascii_alphanumeric() && c != '_';
                for sum in arguments {
                    let name = sum.text.split(is_sign).find(|name| !name.is_empty());
                    self.set(name.unwrap_or_default(), Value::something());
                }
                self.set_status(Truth::Maybe);
            }
            "printenv" if arguments.len() == 1 => {
                let name = arguments.first().and_then(Value::known);
                let value = name.and_then(|name| self.variable(name));
                self.print(&value.unwrap_or_else(Value::unknown));
                self.set_status(Truth::Maybe);
            }
            "echo" | "printf" => {
                let is_command = |word: &Value| word.text.starts_with("::set-output");
                if !matches!(self.around.sink, Sink::Log | Sink::File(_))
                    || arguments.iter().any(is_command)
                {
                    self.print(&if &*name.text == "echo" {
                        echo(arguments)
                    } else {
                        printf(arguments)
                    });
                }
                if let [option, variable, ..] = arguments
                    && &*option.text == "-v"
                {
                    self.set(&variable.text, Value::unknown());
                }
                if matches!(self.around.sink, Sink::File(_)) {
                    self.note_call(words);
                }
            }
            _ => self.program(words),
        }
    }

    fn exit_with(&mut self, code: Truth) {
        if code == Truth::Maybe || (code == Truth::Yes && self.trap_may_fail()) {
            let state = self.state.clone();
            self.exit(Truth::No);
            self.state = state;
        }
        if code != Truth::No && !self.around.in_subshell {
            self.outcome.early_exits.push(self.offset);
        }
        self.exit(code);
    }

    fn options(&mut self, arguments: &[Value]) {
        let mut on = true;
        for word in arguments.iter().map(|word| &*word.text) {
            let letters = word.strip_prefix(['-', '+']);
            on = if letters.is_some() { word.starts_with('-') } else { on };
            if word == "errexit" || letters.is_some_and(|letters| letters.contains('e')) {
                self.change(|state| state.errexit = on);
            } else if word == "pipefail" {
                self.change(|state| state.pipefail = on);
            }
        }
    }

    fn program(&mut self, words: Vec<Value>) {
        let Some(call) = self.note_call(words) else { return };
        let passes = self.start.passing == Some(call.offset);
        self.change(|state| state.tripped |= passes);
        // Assume that a retry fails as the first try did.
        let supposed =
            self.start.failing.and_then(|at| self.outcome.calls.iter().find(|c| c.offset == at));
        let is_retry = || supposed.is_some_and(|first| first.short() == call.short());
        let fails = self.start.failing == Some(call.offset)
            || (self.state.as_ref().is_some_and(|state| state.tripped) && is_retry());
        if !fails && self.script_file(&call).is_some() {
            return;
        }
        let (name, input) = (call.program(), self.around.input.clone());
        let printed = match (name, input) {
            ("cat", Some(input)) if call.words.len() == 1 => input,
            ("tee", Some(input)) => {
                for file in call.words.iter().skip(1) {
                    self.print_to(&Sink::to(file.clone()), &input);
                }
                input
            }
            ("date", _) => date(&call),
            ("pwd" | "dirname" | "realpath" | "readlink", _) => {
                path_printed(&call).unwrap_or_else(Value::unknown)
            }
            ("git", _) if call.has(&["--show-toplevel"]) && call.directory.is_empty() => {
                Value::text(paths::WORKSPACE)
            }
            (_, Some(input)) if FILTERS.contains(&name) => match input.text.trim() {
                "" => Value::empty().with(&input.origins),
                _ if input.origins.has_secret() => Value::something().with(&input.origins),
                _ => Value::unknown().with(&input.origins.after_test()),
            },
            _ => Value::unknown(),
        };
        self.print(&printed);
        let names_file =
            |word: &Value| word.text.contains("GITHUB_OUTPUT") || word.text.contains("GITHUB_ENV");
        let passes = passes || (self.in_handler && !self.around.in_condition);
        let is_inert = name == "tee"
            || ((INERT.contains(&name) || FILTERS.contains(&name))
                && !call.words.iter().any(names_file));
        self.change(|state| {
            state.tripped |= fails;
            state.status = if fails || passes { passes.into() } else { Truth::Maybe };
            state.opaque_outputs |= !is_inert;
            state.sourced |= matches!(name, "source" | "." | "eval");
        });
    }

    fn note_call(&mut self, words: Vec<Value>) -> Option<Call> {
        let state = self.state.as_ref()?;
        let Surroundings { handling, is_retried, in_substitution, sink, .. } = &self.around;
        let unhandled = if state.errexit { Handling::Stops } else { Handling::Unchecked };
        let teed = words.first().filter(|name| &*name.text == "tee").and(words.last());
        let writes = match (sink, teed.map(|file| Sink::to(file.clone()))) {
            (Sink::File(file), _) => Some(file.clone()),
            (_, Some(Sink::File(file))) => Some(file),
            _ => None,
        };
        // Keep the variables only for `gh`: sharing them makes the next assignment copy them all.
        let is_gh = words.first().is_some_and(|name| &*name.text == "gh");
        let env = if is_gh { &state.variables } else { &self.start.env }.clone();
        let call = Call {
            offset: self.offset,
            words,
            certain: self.certain,
            handling: handling.unwrap_or(unhandled),
            is_retried: *is_retried,
            is_only_reported: self.around.is_only_reported,
            is_before_assertion: false,
            is_followed: false,
            captured: *in_substitution,
            writes,
            piped_to: None,
            directory: state.directory.clone(),
            env,
            swallowed: false,
            role: Default::default(),
        };
        self.outcome.calls.push(call.clone());
        Some(call)
    }
}

fn echo(arguments: &[Value]) -> Value {
    let is_option = |word: &&Value| matches!(&*word.text, "-n" | "-e" | "-ne" | "-en");
    let has =
        |letter: char| arguments.iter().take_while(is_option).any(|it| it.text.contains(letter));
    let unescaped = |word: &Value| match has('e') && word.text.contains("\\n") {
        true => Value::text(&word.text.replace("\\n", "\n")).with(&word.origins),
        false => word.clone(),
    };
    let words = arguments.iter().skip_while(is_option).map(unescaped);
    let line = words.reduce(|all, next| all.append(&Value::text(" ")).append(&next));
    line.unwrap_or_else(Value::empty).append(&Value::text(if has('n') { "" } else { "\n" }))
}

fn printf(arguments: &[Value]) -> Value {
    let Some((format, values)) = arguments.split_first() else { return Value::empty() };
    let text = format.text.replace("\\n", "\n");
    let (mut values, mut printed) = (values.iter().peekable(), Value::empty());
    loop {
        let mut pieces = text.split('%');
        printed = printed.append(&Value::text(pieces.next().unwrap_or_default()));
        for piece in pieces {
            let value = values.next().cloned().unwrap_or_else(Value::empty);
            printed = match piece.strip_prefix(['s', 'd', 'b']) {
                Some(rest) => printed.append(&value).append(&Value::text(rest)),
                None => printed.append(&Value::unknown()),
            };
        }
        if values.peek().is_none() || !text.contains('%') {
            return printed.with(&format.origins);
        }
    }
}

/// What the commands print with which a script finds its own folder.
fn path_printed(call: &Call) -> Option<Value> {
    let operand = call.words.iter().skip(1).find(|word| !word.text.starts_with('-'));
    let path = operand.map_or(Some("."), Value::known)?;
    if call.program() == "dirname" {
        return Some(Value::text(path.rsplit_once('/').map_or(".", |(folder, _)| folder)));
    }
    let full = Value::text(&paths::resolve(&call.directory, path));
    let inside = paths::inside("", full.known()?)?;
    Some(Value::text(format!("{}/{inside}", paths::WORKSPACE).trim_end_matches('/')))
}

fn date(call: &Call) -> Value {
    let format = call.words.iter().rev().find_map(|word| word.text.strip_prefix('+'));
    let is_hour = matches!(format, Some("%H" | "%-H" | "%k" | "%H%M" | "%H:%M"));
    let is_given = call.option(&["-d", "--date"]).is_some_and(|time| time.known().is_none())
        || call.words.iter().any(|word| word.origins.has(&Origin::Schedule));
    Value::something().from(if is_hour && !is_given { Origin::Hour } else { Origin::Date })
}
