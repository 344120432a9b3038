//! Shell conditions: `[ … ]`, `[[ … ]]`, patterns and simple arithmetic.

use super::state::Shell;
use crate::workflow::interpret::value::{ANY, ONE, Origins, SOME, Truth, Value, fits, same};
use crate::workflow::syntax::expression::Comparison;
use crate::workflow::syntax::shell::{Piece, Word};

const MAX_WORDS: usize = 200;

impl<'a> Shell<'a> {
    pub(super) fn bracket_test(&mut self, words: &'a [Word], double: bool, offset: usize) {
        let values = match double {
            true => words.iter().map(|word| self.expand(word)).collect(),
            false => self.fields(words),
        };
        self.test(&values, double, offset);
    }

    pub(super) fn test(&mut self, words: &[Value], double: bool, offset: usize) {
        self.offset = offset;
        let truth = if words.len() > MAX_WORDS { Truth::Maybe } else { self.any_of(words, double) };
        let stops = self.around.handling.is_none()
            && !self.around.in_substitution
            && self.state.as_ref().is_some_and(|state| state.errexit);
        if stops && truth == Truth::Maybe && words.iter().any(|word| word.known().is_none()) {
            let open = self.outcome.calls.iter_mut().rev().take_while(|it| !it.is_before_assertion);
            open.for_each(|call| call.is_before_assertion = true);
        }
        self.set_status(truth);
    }

    fn any_of(&mut self, words: &[Value], double: bool) -> Truth {
        let all_of = |words: &[Value]| {
            let parts = split(words, ["&&", "-a"]).into_iter();
            parts.map(|part| self.single(part, double)).min().unwrap_or(Truth::No)
        };
        split(words, ["||", "-o"]).into_iter().map(all_of).max().unwrap_or(Truth::No)
    }

    fn single(&mut self, words: &[Value], double: bool) -> Truth {
        let truth = match words {
            [] => Truth::No,
            [only] => !only.is_empty(),
            [not, rest @ ..] if &*not.text == "!" => return !self.single(rest, double),
            [open, inner @ .., close] if (&*open.text, &*close.text) == ("(", ")") => {
                return self.any_of(inner, double);
            }
            [operator, operand] => match &*operator.text {
                "-z" => operand.is_empty(),
                "-n" => !operand.is_empty(),
                // A test of a file says nothing of whether the value in its name is set.
                _ => return Truth::Maybe,
            },
            [left, operator, right] => {
                let equal = |a: &str, b: &str| if double { glob(a, b) } else { same(a, b) };
                match &*operator.text {
                    "=" | "==" => left.compare(right, equal),
                    "!=" => !left.compare(right, equal),
                    "=~" if left.is_empty() == Truth::Yes => takes_nothing(right),
                    other => {
                        comparison(other).map_or(Truth::Maybe, |how| numbers(how, left, right))
                    }
                }
            }
            _ => Truth::Maybe,
        };
        let mut origins = Origins::default();
        words.iter().for_each(|word| origins.extend(&word.origins));
        self.note_test(self.offset, &origins, truth)
    }

    pub(super) fn matches(&mut self, subject: &Value, pattern: &'a [Piece]) -> Truth {
        subject.compare(&self.expand(pattern), glob)
    }

    pub(super) fn arithmetic_test(&mut self, word: &'a Word, offset: usize) {
        self.offset = offset;
        let value = self.arithmetic(word);
        let truth = numbers(Comparison::Unequal, &value, &Value::text("0"));
        self.note_test(offset, &value.origins, truth);
        self.set_status(truth);
    }

    /// Follows one operand, or two with an operator. Anything longer is unknown.
    pub(super) fn arithmetic(&mut self, word: &'a Word) -> Value {
        let whole = self.expand(word);
        let text: String = whole.text.split_whitespace().collect();
        let text = text.replace(&*Value::positive().text, &ONE.to_string());
        let is_operand = |c: char| c.is_alphanumeric() || ['_', ANY, SOME, ONE].contains(&c);
        let (left, rest) = text.split_at(text.find(|c| !is_operand(c)).unwrap_or(text.len()));
        let (operator, right) = rest.split_at(rest.find(is_operand).unwrap_or(rest.len()));
        let (a, b) = (self.operand(left), self.operand(right));
        let result = match operator {
            _ if !right.chars().all(is_operand) => Value::something(),
            "" => a.clone(),
            "+" => sum(&a, &b),
            "++" if right.is_empty() => {
                self.set(left, sum(&a, &Value::text("1")));
                a.clone()
            }
            "++" | "+=" | "=" => {
                let (name, value) = match operator {
                    "++" => (right, sum(&b, &Value::text("1"))),
                    "+=" => (left, sum(&a, &b)),
                    _ => (left, b.clone()),
                };
                self.set(name, value.clone());
                value
            }
            "--" | "-=" | "*=" | "/=" | "|=" => {
                self.set(if left.is_empty() { right } else { left }, Value::something());
                Value::something()
            }
            other => match comparison(other).map(|how| numbers(how, &a, &b)) {
                Some(Truth::Yes) => Value::text("1"),
                Some(Truth::No) => Value::text("0"),
                _ => Value::something(),
            },
        };
        result.with(&whole.origins).with(&a.origins).with(&b.origins)
    }

    fn operand(&mut self, text: &str) -> Value {
        if text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            let value = self.variable(text).filter(|value| !value.text.is_empty());
            return value.unwrap_or_else(|| Value::text("0"));
        }
        if text.starts_with(ONE) { Value::positive() } else { Value::text(text) }
    }
}

/// The parts between operators that are outside parentheses.
fn split<'w>(words: &'w [Value], operators: [&str; 2]) -> Vec<&'w [Value]> {
    let mut depth = 0;
    let parts = words.split(|word| {
        depth += i32::from(&*word.text == "(") - i32::from(&*word.text == ")");
        depth == 0 && operators.contains(&&*word.text)
    });
    parts.collect()
}

fn comparison(operator: &str) -> Option<Comparison> {
    Some(match operator {
        "-eq" | "==" => Comparison::Equal,
        "-ne" | "!=" => Comparison::Unequal,
        "-lt" | "<" => Comparison::Less,
        "-le" | "<=" => Comparison::AtMost,
        "-gt" | ">" => Comparison::Greater,
        "-ge" | ">=" => Comparison::AtLeast,
        _ => return None,
    })
}

/// The lowest and highest that a text can be as a number.
fn bounds(text: &str) -> Option<(i64, i64)> {
    let exact = text.trim().parse().ok().map(|number| (number, number));
    exact.or_else(|| (text == &*Value::positive().text).then_some((1, i64::MAX)))
}

fn numbers(how: Comparison, left: &Value, right: &Value) -> Truth {
    // Use only the merged text. A list of possible numbers may be incomplete, since loops are cut
    // short.
    let (Some((low, high)), Some((floor, ceiling))) = (bounds(&left.text), bounds(&right.text))
    else {
        return Truth::Maybe;
    };
    if high < floor || ceiling < low || (low == high && floor == ceiling) {
        return how.holds(low, floor).into();
    }
    Truth::Maybe
}

fn sum(a: &Value, b: &Value) -> Value {
    match (bounds(&a.text), bounds(&b.text)) {
        (Some((a, high)), Some((b, top))) if a == high && b == top => {
            Value::text(&a.saturating_add(b).to_string())
        }
        _ => Value::something(),
    }
}

fn glob(subject: &str, pattern: &str) -> Truth {
    if !pattern.contains(['*', '?', '[', '(']) {
        return same(subject, pattern);
    }
    let unclear = pattern.contains(['[', '(', ANY, SOME]) || subject.contains([ANY, SOME]);
    match pattern {
        "*" => Truth::Yes,
        "?*" => !Value::text(subject).is_empty(),
        _ if unclear => Truth::Maybe,
        _ => {
            let wild = pattern.replace('*', &ANY.to_string()).replace('?', &ONE.to_string());
            fits(&wild, subject).into()
        }
    }
}

/// Whether a regular expression matches the empty text.
fn takes_nothing(pattern: &Value) -> Truth {
    let mut rest = pattern.text.trim_start_matches('^').chars();
    let is_needed = rest.next().is_some_and(|first| first.is_ascii_alphanumeric() || first == '.')
        && !matches!(rest.next(), Some('*' | '?' | '{'));
    if is_needed && !pattern.text.contains('|') { Truth::No } else { Truth::Maybe }
}
