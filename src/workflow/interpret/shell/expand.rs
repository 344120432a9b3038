//! Words to values: variables, substitutions, splitting and assignments.

use super::outcome::ScriptTest;
use super::state::{Shell, Sink};
use crate::workflow::interpret::value::{ANY, Origins, SOME, Truth, Value};
use crate::workflow::syntax::shell::{
    Assigned, Assignment, Operator, Parameter, Part, Piece, Word,
};

/// Ends each item of an array.
const ITEM_END: char = '\u{E003}';

impl<'a> Shell<'a> {
    /// The word as one value, as in an assignment.
    pub(super) fn expand(&mut self, word: &'a [Piece]) -> Value {
        let pieces = word.iter().map(|piece| self.part(&piece.part));
        let whole = pieces.reduce(|all, next| all.append(&next)).unwrap_or_else(Value::empty);
        match whole.text.strip_suffix(ITEM_END) {
            Some(items) => Value::text(&items.replace(ITEM_END, " ")).with(&whole.origins),
            None => whole.into_text(),
        }
    }

    /// The words as a command's arguments, with unquoted expansions split.
    pub(super) fn fields(&mut self, words: &'a [Word]) -> Vec<Value> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            if let [Piece { part: Part::Literal(text), .. }] = word.as_slice() {
                fields.push(Value::text(text));
                continue;
            }
            let mut open: Option<Value> = None;
            let add = |open: &mut Option<Value>, value: Value| {
                *open = Some(match open.take() {
                    Some(start) => start.append(&value),
                    None => value,
                });
            };
            for Piece { part, quoted } in word {
                let value = self.part(part).into_text();
                let is_list =
                    matches!(part, Part::Parameter(p) if matches!(p.operator, Operator::Items));
                let splits = |c: char| c == ITEM_END || (!quoted && c.is_ascii_whitespace());
                let stays_whole = !value.text.is_empty() || (*quoted && !is_list);
                if matches!(part, Part::Literal(_)) || (stays_whole && !value.text.contains(splits))
                {
                    add(&mut open, value);
                    continue;
                }
                for (index, text) in value.text.split(splits).enumerate() {
                    if index > 0 {
                        fields.extend(open.take());
                    }
                    if !text.is_empty() {
                        add(&mut open, Value::text(text).with(&value.origins));
                    }
                }
                // An empty value leaves no word, but what it came from still matters to the command.
                if let Some(last) = open.as_mut().or(fields.last_mut()) {
                    last.origins.extend(&value.origins);
                }
            }
            fields.extend(open);
        }
        fields
    }

    fn part(&mut self, part: &'a Part) -> Value {
        match part {
            Part::Literal(text) => Value::text(text),
            Part::Hole(index) => {
                self.start.holes.get(*index).cloned().unwrap_or_else(Value::unknown)
            }
            Part::Parameter(parameter) => self.parameter(parameter),
            Part::Arithmetic(word) => self.arithmetic(word),
            Part::Unknown => Value::unknown(),
            Part::Substitution(body) => {
                let printed = self.within(
                    |around| around.in_substitution = true,
                    |shell| shell.capture(Sink::Variable, body),
                );
                let options = printed.options().iter();
                let trimmed = options.map(|text| Value::text(text.trim_end_matches('\n')));
                Value::one_of(trimmed).with(&printed.origins)
            }
        }
    }

    /// `None` for a variable that is certainly not set.
    pub(super) fn variable(&mut self, name: &str) -> Option<Value> {
        let Some(state) = &self.state else { return Some(Value::unknown()) };
        let arguments = self.around.arguments.as_deref().unwrap_or_default();
        match name {
            "?" | "PIPESTATUS" => {
                self.status_was_read |= state.tripped;
                let succeeded = name == "?" && state.status == Truth::Yes;
                return Some(match state.status {
                    Truth::No if name == "?" => Value::text("1"),
                    _ if succeeded => Value::text("0"),
                    _ => Value::something(),
                });
            }
            "#" => return Some(Value::text(&arguments.len().to_string())),
            "@" | "*" => return Some(array(arguments)),
            _ => {}
        }
        if let Some(position) = name.parse::<usize>().ok().and_then(|n| n.checked_sub(1)) {
            return arguments.get(position).cloned();
        }
        let found = state.variables.get(name).cloned().or_else(|| (self.start.ambient)(name));
        let is_unset = self.script.assigned.contains(name) && !state.sourced;
        found.or_else(|| (!is_unset).then(Value::unknown))
    }

    /// `eval "value=\$$name"` and `eval echo "\$$name"`, which is how `sh` spells `${!name}`.
    pub(super) fn read_indirectly(&mut self, arguments: &[Value]) -> Option<()> {
        let (target, source) = match arguments {
            [echo, source] if &*echo.text == "echo" => (None, source.known()?),
            [only] => match only.known()?.strip_prefix("echo ") {
                Some(source) => (None, source),
                None => only.known()?.split_once('=').map(|(name, rest)| (Some(name), rest))?,
            },
            _ => return None,
        };
        let name = source.trim_matches('"').strip_prefix('$')?;
        let name = name.trim_start_matches('{').trim_end_matches(['}', '-', ':']);
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name(name) || !target.is_none_or(is_name) {
            return None;
        }
        let value = self.variable(name).unwrap_or_else(Value::empty);
        match target {
            Some(target) => self.set(target, value),
            None => self.print(&value),
        }
        Some(())
    }

    fn parameter(&mut self, parameter: &'a Parameter) -> Value {
        let Parameter { name, indirect, operator, offset } = parameter;
        let mut found = self.variable(name);
        if *indirect {
            let target = found.as_ref().and_then(Value::known).map(str::to_owned);
            found = target.map_or(Some(Value::unknown()), |target| self.variable(&target));
        }
        let value = found.clone().unwrap_or_else(Value::empty);
        let lacking = |colon: bool| match &found {
            None => Truth::Yes,
            Some(value) if colon => value.is_empty(),
            Some(value) if &*value.text == ANY.encode_utf8(&mut [0; 4]) => Truth::Maybe,
            Some(_) => Truth::No,
        };
        let number = |count: Option<usize>| match count {
            Some(count) => Value::text(&count.to_string()),
            None if value.is_empty() == Truth::No => Value::positive(),
            None => Value::something(),
        };
        match operator {
            Operator::Plain | Operator::Items => value,
            Operator::Length => number(value.known().map(str::len)).with(&value.origins),
            Operator::Count => {
                let is_whole = value.text.is_empty() || value.text.ends_with(ITEM_END);
                number(is_whole.then(|| value.text.matches(ITEM_END).count()))
            }
            Operator::Cut { at, keep_after, last } => {
                let text = &value.text;
                match if *last { text.rsplit_once(*at) } else { text.split_once(*at) } {
                    Some((_, after)) if *keep_after => Value::text(after).with(&value.origins),
                    Some((before, _)) => Value::text(before).with(&value.origins),
                    None if value.known().is_some() || value.origins.has_secret() => value,
                    None => Value::unknown().with(&value.origins),
                }
            }
            Operator::Edited if value.text.is_empty() => value,
            Operator::Edited if value.origins.has_secret() => {
                Value::something().with(&value.origins)
            }
            Operator::Edited => Value::unknown().with(&value.origins),
            Operator::Default { word, .. } if word.is_empty() => value,
            Operator::Default { word, colon, assign } => {
                let result = match self.note_test(*offset, &value.origins, lacking(*colon)) {
                    Truth::No => value,
                    Truth::Yes => self.expand(word),
                    Truth::Maybe => {
                        Value::something().with(&value.origins).join(&self.expand(word))
                    }
                };
                if *assign {
                    self.set(name, result.clone());
                }
                result
            }
            Operator::Alternative { word, colon } => {
                match self.note_test(*offset, &value.origins, lacking(*colon)) {
                    Truth::No => self.expand(word),
                    Truth::Yes => Value::empty(),
                    Truth::Maybe => self.expand(word).join(&Value::empty()),
                }
            }
            Operator::Required { colon } => {
                if self.note_test(*offset, &value.origins, lacking(*colon)) == Truth::Yes {
                    self.offset = *offset;
                    self.exit(Truth::No);
                }
                value
            }
        }
    }

    pub(super) fn note_test(&mut self, offset: usize, origins: &Origins, truth: Truth) -> Truth {
        if !origins.is_empty() {
            self.outcome.tests.push(ScriptTest { offset, origins: origins.clone(), truth });
        }
        truth
    }

    /// The status is that of the last substitution, or else success.
    pub(super) fn assign_all(&mut self, assignments: &'a [Assignment]) {
        let mut status = Truth::Yes;
        for Assignment { name, append, value } in assignments {
            let mut new = match value {
                Assigned::Word(word) => {
                    let expanded = self.expand(word);
                    if word.iter().any(|piece| matches!(piece.part, Part::Substitution(_))) {
                        status = self.status();
                    }
                    expanded
                }
                Assigned::Array(words) => array(&self.fields(words)),
                Assigned::Unknown => Value::something(),
            };
            if let Some(old) = append.then(|| self.variable(name)).flatten() {
                let is_counted = old.text.is_empty() || old.text.ends_with(ITEM_END);
                new = match value {
                    Assigned::Array(_) if !is_counted => Value::text(&SOME.to_string()),
                    _ => old.append(&new),
                };
            }
            self.set(name, new);
        }
        self.set_status(status);
    }
}

fn array(items: &[Value]) -> Value {
    let end = Value::text(&ITEM_END.to_string());
    items.iter().fold(Value::empty(), |all, item| all.append(item).append(&end))
}
