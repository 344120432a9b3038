//! Values that are known, partly known or unknown before a run, with where they came from.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::origin::{Origin, Origins};
use super::pattern::{ANY, SOME, emptiness};
use super::truth::Truth;
use crate::workflow::syntax::expression::LiteralType;

/// Longer text becomes unknown, so that a script which doubles a string stays cheap.
const MAX_TEXT: usize = 8 * 1024;
const MAX_OPTIONS: usize = 12;

/// The type that an expression sees. A shell sees only the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Text,
    Null,
    Bool,
    Number,
    Json,
    /// The type is unknown; whether it counts as true may still be known.
    Open(Truth),
}

impl From<LiteralType> for ValueType {
    fn from(literal: LiteralType) -> ValueType {
        match literal {
            LiteralType::Text => ValueType::Text,
            LiteralType::Null => ValueType::Null,
            LiteralType::Bool => ValueType::Bool,
            LiteralType::Number => ValueType::Number,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Value {
    pub text: Rc<str>,
    pub kind: ValueType,
    pub origins: Origins,
    /// When not empty, the text is one of these.
    options: Vec<Rc<str>>,
}

pub type Values = BTreeMap<Rc<str>, Value>;

impl Value {
    pub fn new(kind: ValueType, text: &str) -> Value {
        let text = match text {
            "" => Rc::default(),
            long if long.len() > MAX_TEXT => SOME.to_string().into(),
            text => text.into(),
        };
        Value { text, kind, origins: Origins::default(), options: Vec::new() }
    }

    pub fn text(text: &str) -> Value {
        Value::new(ValueType::Text, text)
    }

    pub fn empty() -> Value {
        Value::text("")
    }

    pub fn null() -> Value {
        Value::new(ValueType::Null, "")
    }

    pub fn unknown() -> Value {
        Value::new(ValueType::Open(Truth::Maybe), ANY.encode_utf8(&mut [0; 4]))
    }

    /// Unknown text that is not empty.
    pub fn something() -> Value {
        Value::text(SOME.encode_utf8(&mut [0; 4]))
    }

    /// An unknown number above zero.
    pub fn positive() -> Value {
        Value::text(&format!("+{SOME}"))
    }

    pub fn boolean(truth: Truth) -> Value {
        match truth {
            Truth::Yes => Value::new(ValueType::Bool, "true"),
            Truth::No => Value::new(ValueType::Bool, "false"),
            Truth::Maybe => Value::boolean(Truth::Yes).join(&Value::boolean(Truth::No)),
        }
    }

    pub fn one_of(values: impl IntoIterator<Item = Value>) -> Value {
        values.into_iter().reduce(|all, next| all.join(&next)).unwrap_or_else(Value::unknown)
    }

    pub fn from(mut self, origin: Origin) -> Value {
        self.origins.add(origin);
        self
    }

    pub fn with(mut self, origins: &Origins) -> Value {
        self.origins.extend(origins);
        self
    }

    /// As an environment variable or an output holds it.
    pub fn into_text(self) -> Value {
        Value { kind: ValueType::Text, ..self }
    }

    pub fn known(&self) -> Option<&str> {
        (self.text.is_ascii() || !self.text.contains([ANY, SOME])).then_some(&self.text)
    }

    /// Every text that it can be, each of which may have unknown parts.
    pub fn options(&self) -> &[Rc<str>] {
        if self.options.is_empty() { std::slice::from_ref(&self.text) } else { &self.options }
    }

    /// The text with `*` for each unknown part.
    pub fn pattern(&self) -> String {
        let mut pattern = String::new();
        for c in self.text.chars() {
            let c = if c == ANY || c == SOME { '*' } else { c };
            if c != '*' || !pattern.ends_with('*') {
                pattern.push(c);
            }
        }
        pattern
    }

    pub fn is_empty(&self) -> Truth {
        emptiness(&self.text)
    }

    pub fn is_true(&self) -> Truth {
        match self.kind {
            ValueType::Text => !self.is_empty(),
            ValueType::Null => Truth::No,
            ValueType::Bool => (&*self.text == "true").into(),
            ValueType::Number => (&*self.text != "0").into(),
            ValueType::Json => Truth::Yes,
            ValueType::Open(truth) => truth,
        }
    }

    /// The same answer for every pair of options, or else `Maybe`.
    pub fn compare(&self, other: &Value, test: impl Fn(&str, &str) -> Truth) -> Truth {
        let pairs = self.options().iter().flat_map(|a| other.options().iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| test(a, b)).reduce(Truth::join).unwrap_or(Truth::Maybe)
    }

    pub fn append(&self, other: &Value) -> Value {
        if self.text.is_empty() || other.text.is_empty() {
            let (filled, empty) = if self.text.is_empty() { (other, self) } else { (self, other) };
            return filled.clone().into_text().with(&empty.origins);
        }
        let pairs = self.options().iter().flat_map(|a| other.options().iter().map(move |b| (a, b)));
        let mut joined = Value::text(&[&*self.text, &*other.text].concat());
        let count = self.options().len() * other.options().len();
        if (2..=MAX_OPTIONS).contains(&count) && self.text.len() + other.text.len() < 256 {
            joined.options = pairs.map(|(a, b)| format!("{a}{b}").into()).collect();
        }
        joined.with(&self.origins).with(&other.origins)
    }

    /// Merges the values from two branches, either of which may be taken.
    pub fn join(&self, other: &Value) -> Value {
        let mut joined = self.clone().with(&other.origins);
        let is_other =
            |it: &Value| it.is_true() != Truth::No && !it.origins.has(&Origin::DefaultToken);
        if joined.origins.has(&Origin::DefaultToken) && (is_other(self) || is_other(other)) {
            joined.origins.add(Origin::OtherToken);
        }
        if self.kind != other.kind || (self.kind != ValueType::Text && self.text != other.text) {
            joined.kind = ValueType::Open(self.is_true().join(other.is_true()));
        }
        if self.text == other.text && self.options == other.options {
            return joined;
        }
        let filled = self.is_empty().max(other.is_empty()) == Truth::No;
        joined.text = if filled { SOME } else { ANY }.to_string().into();
        joined.options = self.options().iter().chain(other.options()).cloned().collect();
        joined.options.sort();
        joined.options.dedup();
        if joined.options.len() > MAX_OPTIONS || joined.options.iter().any(|text| text.len() > 256)
        {
            joined.options.clear();
        }
        joined
    }
}

/// Merges the variables from two branches. A variable is empty in a branch that does not set it.
pub fn join_all(a: &Rc<Values>, b: &Rc<Values>) -> Rc<Values> {
    if Rc::ptr_eq(a, b) {
        return a.clone();
    }
    let mut joined = a.clone();
    for (name, value) in a.iter().chain(b.iter().filter(|(name, _)| !a.contains_key(*name))) {
        let value = match (a.get(name), b.get(name)) {
            (Some(one), Some(other)) if one == other => continue,
            (Some(one), Some(other)) => one.join(other),
            _ => value.join(&Value::empty()),
        };
        Rc::make_mut(&mut joined).insert(name.clone(), value);
    }
    joined
}
