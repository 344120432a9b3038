//! Evaluates expressions over values that may be unknown.

use std::rc::Rc;

use super::contexts::Scope;
use super::runner::Runner;
use super::trace::Test;
use crate::model::CredentialKind;
use crate::workflow::interpret::value::{
    ANY, Origin, Origins, SOME, Truth, Value, ValueType, Values, same,
};
use crate::workflow::syntax::expression::{Comparison, Expr, Func, Template};
use crate::workflow::syntax::{Pairs, Text};

/// Where an expression is being read.
#[derive(Clone, Copy)]
pub(super) struct At<'a, 'x> {
    pub text: &'a Text,
    pub scope: &'x Scope<'a>,
}

impl<'a> Runner<'a, '_> {
    pub(super) fn value(&mut self, text: &'a Text, scope: &Scope<'a>) -> Value {
        match text.value.as_str() {
            "true" | "false" if text.plain => Value::new(ValueType::Bool, &text.value),
            _ => self.fill(text.template(), At { text, scope }),
        }
    }

    /// Skips the lines that tell freshdog which secrets are set, because they do not use the
    /// secrets.
    pub(super) fn values(&mut self, pairs: &'a Pairs, scope: &Scope<'a>) -> Values {
        self.fuel = self.fuel.saturating_sub(pairs.len());
        let read = pairs.iter().take(self.fuel).filter(|(name, value)| {
            let is_probe = name.value == "present" && value.value.contains("=${{");
            name.value != "FRESHDOG_PRESENT" && !is_probe
        });
        read.map(|(name, text)| (name.value.as_str().into(), self.value(text, scope))).collect()
    }

    pub(super) fn holes(&mut self, text: &'a Text, scope: &Scope<'a>) -> Vec<Value> {
        let holes = text.template().holes.iter();
        holes.map(|(_, expr)| self.evaluate(expr, At { text, scope }).into_text()).collect()
    }

    pub(super) fn fill(&mut self, template: &'a Template, at: At<'a, '_>) -> Value {
        let text = &at.text.value;
        if let [(range, only)] = template.holes.as_slice()
            && *range == (0..text.len())
        {
            return self.evaluate(only, at);
        }
        let literal = |from: usize, to: usize| Value::text(text.get(from..to).unwrap_or_default());
        let (mut filled, mut from) = (Value::empty(), 0);
        for (range, expr) in &template.holes {
            filled = filled.append(&literal(from, range.start)).append(&self.evaluate(expr, at));
            from = range.end;
        }
        if from == 0 { Value::text(text) } else { filled.append(&literal(from, text.len())) }
    }

    pub(super) fn evaluate(&mut self, expr: &'a Expr, at: At<'a, '_>) -> Value {
        match expr {
            Expr::Literal(kind, text) => Value::new((*kind).into(), text),
            Expr::Unknown => Value::unknown(),
            Expr::Context { root, path, offset } => {
                let path: Vec<Value> = path.iter().map(|part| self.evaluate(part, at)).collect();
                self.context(root, &path, at.text.spot(*offset), at.scope)
            }
            Expr::Member(head, path) => {
                let head = self.evaluate(head, at);
                path.iter().fold(head, |object, key| member(&object, &self.evaluate(key, at)))
            }
            Expr::Not(inner) => {
                let value = self.evaluate(inner, at);
                self.answer(expr, at, &value.origins, !value.is_true())
            }
            Expr::Compare(how, left, right) => {
                let (left, right) = (self.evaluate(left, at), self.evaluate(right, at));
                let truth = compare(*how, &left, &right);
                self.answer(expr, at, &left.with(&right.origins).origins, truth)
            }
            Expr::And(all) => self.first_that_is(Truth::No, all, at),
            Expr::Or(all) => self.first_that_is(Truth::Yes, all, at),
            Expr::Call(func, arguments) => {
                let values: Vec<Value> = arguments.iter().map(|a| self.evaluate(a, at)).collect();
                let mut origins = Origins::default();
                values.iter().for_each(|value| origins.extend(&value.origins));
                match (func, values.as_slice()) {
                    (Func::Contains | Func::StartsWith | Func::EndsWith, [text, wanted]) => {
                        self.answer(expr, at, &origins, search(*func, text, wanted))
                    }
                    (Func::Success, _) => Value::boolean(at.scope.succeeding()),
                    (Func::Trouble, _) => Value::boolean(at.scope.trouble),
                    (Func::Always, _) => Value::boolean(Truth::Yes),
                    (Func::Case, _) => case(&values),
                    (Func::Format, [format, rest @ ..]) => fill_in(format, rest).with(&origins),
                    (Func::FromJson, [text]) => from_json(text).with(&origins),
                    (Func::Join, [text, ..]) if text.kind == ValueType::Text => text.clone(),
                    (Func::ToJson, [value]) if value.kind == ValueType::Bool => {
                        value.clone().into_text()
                    }
                    (Func::ToJson, _) => Value::something().with(&origins),
                    _ => Value::unknown().with(&origins),
                }
            }
        }
    }

    fn answer(&mut self, expr: &'a Expr, at: At<'a, '_>, origins: &Origins, truth: Truth) -> Value {
        let mut first = None;
        expr.walk(&mut |inner| {
            if let Expr::Context { offset, .. } = inner {
                first.get_or_insert(*offset);
            }
        });
        self.note_test(at.text, first.unwrap_or(0), at.scope, origins, truth);
        Value::boolean(truth).with(&origins.after_test())
    }

    pub(super) fn note_test(
        &mut self,
        text: &'a Text,
        offset: usize,
        scope: &Scope,
        origins: &Origins,
        truth: Truth,
    ) {
        if !origins.is_empty() {
            let (at, origins, owner) = (text.spot(offset), origins.clone(), scope.key.clone());
            self.trace.tests.push(Test { at, origins, truth, owner });
        }
    }

    /// `||` gives its first true operand and `&&` its first false one, or else the last.
    fn first_that_is(&mut self, wanted: Truth, operands: &'a [Expr], at: At<'a, '_>) -> Value {
        let first_mention = self.trace.mentions.len();
        // All are read, so that every credential in them is seen.
        let values: Vec<Value> = operands.iter().map(|expr| self.evaluate(expr, at)).collect();
        let are_all = |kind: CredentialKind| {
            values.iter().all(|value| value.origins.credentials().any(|(own, _)| *own == kind))
        };
        let is_choice = wanted == Truth::Yes
            && (are_all(CredentialKind::Secret) || are_all(CredentialKind::Variable));
        if is_choice {
            let choices = self.trace.mentions.get_mut(first_mention..).unwrap_or_default();
            let names: Vec<_> = choices.iter().map(|mention| mention.name.clone()).collect();
            for mention in choices {
                let others = names.iter().filter(|name| **name != mention.name);
                mention.alternatives = others.cloned().collect();
            }
        }
        let is_credential = |value: &Value| value.origins.credentials().next().is_some();
        let (mut possible, mut passed) = (Vec::new(), Origins::default());
        for (index, (value, expr)) in values.iter().zip(operands).enumerate() {
            let (truth, is_last) = (value.is_true(), index + 1 == values.len());
            if !is_last && wanted == Truth::No {
                self.answer(expr, at, &value.origins, truth);
            } else if !is_last && !is_choice {
                // If a variable can replace a secret, either of them may be unset.
                let later = values.iter().skip(index + 1).filter(|_| is_credential(value));
                let both = later.chain([value]).flat_map(|value| value.origins.credentials());
                self.trace.with_fallback.extend(both.cloned());
            }
            if is_last || truth == wanted {
                possible.push(value.clone());
                break;
            }
            if truth == Truth::Maybe {
                let mut taken = value.clone();
                taken.kind = ValueType::Open(wanted);
                let falsy = Value::boolean(Truth::No).with(&value.origins.after_test());
                possible.push(if wanted == Truth::No { falsy } else { taken });
            }
            // An empty input or variable does not matter when it has a fallback.
            if wanted == Truth::No || value.kind == ValueType::Bool {
                passed.extend(&value.origins.after_test());
            }
        }
        let result = Value::one_of(possible);
        // With nothing to fall back on, the result is empty because each credential is missing.
        if wanted == Truth::Yes && result.is_empty() == Truth::Yes {
            let names = values.iter().flat_map(|value| value.origins.credentials());
            names.for_each(|name| passed.add(Origin::Credential(name.clone())));
        }
        result.with(&passed)
    }
}

fn compare(how: Comparison, left: &Value, right: &Value) -> Truth {
    let is_textual = |value: &Value| matches!(value.kind, ValueType::Text | ValueType::Open(_));
    let equal = match (left.kind, right.kind) {
        _ if !matches!(how, Comparison::Equal | Comparison::Unequal) => {
            let numbers = number(left).zip(number(right));
            let is_text = left.kind == ValueType::Text && right.kind == ValueType::Text;
            return numbers
                .filter(|_| !is_text)
                .map_or(Truth::Maybe, |(a, b)| how.holds(a, b).into());
        }
        (ValueType::Text, ValueType::Text) => left.compare(right, same_but_for_case),
        // A secret that is set is never 0, so it differs from `null` and `false`.
        _ if [left, right].iter().any(|v| v.origins.has_secret() && v.is_empty() == Truth::No)
            && [left, right].iter().any(|v| !is_textual(v) && v.is_true() == Truth::No) =>
        {
            Truth::No
        }
        _ => number(left).zip(number(right)).map_or(Truth::Maybe, |(a, b)| (a == b).into()),
    };
    if how == Comparison::Equal { equal } else { !equal }
}

fn same_but_for_case(a: &str, b: &str) -> Truth {
    same(&a.to_lowercase(), &b.to_lowercase())
}

/// Values of different types are compared as numbers.
fn number(value: &Value) -> Option<f64> {
    // Whatever its unknown parts are, a text with a slash in it is no number.
    if value.kind == ValueType::Text && value.text.contains('/') {
        return Some(f64::NAN);
    }
    Some(match (value.kind, value.known()?.trim()) {
        (ValueType::Open(_), _) => return None,
        (ValueType::Bool, text) => f64::from(text == "true"),
        (_, "") => 0.0,
        (_, text) => match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).map_or(f64::NAN, f64::from),
            None => text.parse().unwrap_or(f64::NAN),
        },
    })
}

fn search(func: Func, text: &Value, wanted: &Value) -> Truth {
    if text.kind == ValueType::Json {
        let items: Vec<serde_json::Value> = serde_json::from_str(&text.text).unwrap_or_default();
        let found = items.iter().map(|item| compare(Comparison::Equal, &json(item), wanted));
        return found.max().unwrap_or(Truth::No);
    }
    text.compare(wanted, |text, wanted| {
        let (text, wanted) = (text.to_lowercase(), wanted.to_lowercase());
        let found = match func {
            _ if wanted.contains([ANY, SOME]) => return Truth::Maybe,
            Func::StartsWith => text.starts_with(&wanted),
            Func::EndsWith => text.ends_with(&wanted),
            _ => text.contains(&wanted),
        };
        match text.split_once([ANY, SOME]) {
            Some((start, _)) if func == Func::StartsWith && !wanted.starts_with(start) => {
                found.into()
            }
            Some(_) if !found => Truth::Maybe,
            _ => found.into(),
        }
    })
}

fn case(arguments: &[Value]) -> Value {
    let (pairs, default) = arguments.as_chunks::<2>();
    let mut possible = Vec::new();
    for [test, value] in pairs.iter().filter(|[test, _]| test.is_true() != Truth::No) {
        possible.push(value.clone().with(&test.origins.after_test()));
        if test.is_true() == Truth::Yes {
            return Value::one_of(possible);
        }
    }
    Value::one_of(possible.into_iter().chain(default.iter().cloned()))
}

fn fill_in(format: &Value, arguments: &[Value]) -> Value {
    let mut pieces = format.text.split('{');
    let start = Value::text(pieces.next().unwrap_or_default());
    pieces.fold(start, |all, piece| {
        let slot = piece.split_once('}').and_then(|(index, rest)| {
            Some(arguments.get(index.parse::<usize>().ok()?)?.append(&Value::text(rest)))
        });
        all.append(&slot.unwrap_or_else(Value::something))
    })
}

fn from_json(text: &Value) -> Value {
    let parsed = text.known().and_then(|text| serde_json::from_str(text).ok());
    parsed.map_or_else(Value::unknown, |parsed| json(&parsed))
}

fn json(parsed: &serde_json::Value) -> Value {
    match parsed {
        serde_json::Value::Null => Value::null(),
        serde_json::Value::Bool(holds) => Value::boolean((*holds).into()),
        serde_json::Value::Number(number) => Value::new(ValueType::Number, &number.to_string()),
        serde_json::Value::String(text) => Value::text(text),
        compound => Value::new(ValueType::Json, &compound.to_string()),
    }
}

fn member(object: &Value, key: &Value) -> Value {
    let parsed = serde_json::from_str::<serde_json::Value>(&object.text).ok();
    let found = parsed.zip(key.known()).and_then(|(parsed, key)| parsed.get(key).map(json));
    found.unwrap_or_else(Value::unknown).with(&object.origins).with(&key.origins)
}

pub(super) fn by_lower_case(values: Values) -> impl Iterator<Item = (Rc<str>, Value)> {
    values.into_iter().map(|(name, value)| (name.to_lowercase().into(), value))
}
