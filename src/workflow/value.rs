//! Values that are known, partly known or unknown before a run, with where they came from.

use std::collections::BTreeMap;
use std::ops::Not;
use std::rc::Rc;

use super::CredentialKind;

/// Ordered so that `min` is "and" and `max` is "or".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    pub fn join(self, other: Truth) -> Truth {
        if self == other { self } else { Truth::Maybe }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }
}

impl Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        match self {
            Truth::No => Truth::Yes,
            Truth::Maybe => Truth::Maybe,
            Truth::Yes => Truth::No,
        }
    }
}

/// In a value's text: any text, or none.
pub const ANY: char = '\u{E000}';
/// In a value's text: at least one character.
pub const SOME: char = '\u{E001}';
/// In a pattern: exactly one character.
pub const ONE: char = '\u{E002}';

/// Longer text is forgotten, so that a script which doubles a string stays cheap.
const MAX_TEXT: usize = 8 * 1024;
const MAX_OPTIONS: usize = 12;

/// A secret or variable, by its upper-case name.
pub type Name = (CredentialKind, Rc<str>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Credential(Name),
    /// A variable decided this, though its value is not in it.
    Switch,
    /// An input of a manual run.
    Input(Rc<str>),
    DefaultToken,
    DefaultBranch,
    Repository,
    Event,
    Schedule,
    Date,
    Hour,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origins(Vec<Origin>);

impl Origins {
    pub fn add(&mut self, origin: Origin) {
        if !self.has(&origin) {
            self.0.push(origin);
        }
    }

    pub fn extend(&mut self, other: &Origins) {
        other.0.iter().for_each(|origin| self.add(origin.clone()));
    }

    pub fn has(&self, origin: &Origin) -> bool {
        self.0.contains(origin)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn credentials(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().filter_map(|origin| match origin {
            Origin::Credential(name) => Some(name),
            _ => None,
        })
    }

    pub fn has_secret(&self) -> bool {
        self.credentials().any(|(kind, _)| *kind == CredentialKind::Secret)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|origin| match origin {
            Origin::Input(name) => Some(&**name),
            _ => None,
        })
    }

    /// What is left in the answer to a test: whether a secret is set is not the secret.
    pub fn after_test(&self) -> Origins {
        let mut left = Origins::default();
        for origin in &self.0 {
            match origin {
                Origin::Credential((CredentialKind::Variable, _)) => left.add(Origin::Switch),
                Origin::Credential(_) | Origin::DefaultToken => {}
                other => left.add(other.clone()),
            }
        }
        left
    }
}

/// The type that an expression sees. A shell sees only the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Null,
    Bool,
    Number,
    Json,
    /// The type is unknown; whether it counts as true may still be known.
    Open(Truth),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Value {
    pub text: Rc<str>,
    pub kind: Kind,
    pub origins: Origins,
    /// When not empty, the text is one of these.
    options: Vec<Rc<str>>,
}

pub type Values = BTreeMap<Rc<str>, Value>;

impl Value {
    pub fn new(kind: Kind, text: &str) -> Value {
        let text = if text.len() > MAX_TEXT { SOME.to_string().into() } else { text.into() };
        Value { text, kind, origins: Origins::default(), options: Vec::new() }
    }

    pub fn text(text: &str) -> Value {
        Value::new(Kind::Text, text)
    }

    pub fn empty() -> Value {
        Value::text("")
    }

    pub fn null() -> Value {
        Value::new(Kind::Null, "")
    }

    pub fn unknown() -> Value {
        Value::new(Kind::Open(Truth::Maybe), ANY.encode_utf8(&mut [0; 4]))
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
            Truth::Yes => Value::new(Kind::Bool, "true"),
            Truth::No => Value::new(Kind::Bool, "false"),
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
        Value { kind: Kind::Text, ..self }
    }

    pub fn known(&self) -> Option<&str> {
        (!self.text.contains([ANY, SOME])).then_some(&self.text)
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
            Kind::Text => !self.is_empty(),
            Kind::Null => Truth::No,
            Kind::Bool => (&*self.text == "true").into(),
            Kind::Number => (&*self.text != "0").into(),
            Kind::Json => Truth::Yes,
            Kind::Open(truth) => truth,
        }
    }

    /// The same answer for every pair of options, or else `Maybe`.
    pub fn compare(&self, other: &Value, test: impl Fn(&str, &str) -> Truth) -> Truth {
        let pairs = self.options().iter().flat_map(|a| other.options().iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| test(a, b)).reduce(Truth::join).unwrap_or(Truth::Maybe)
    }

    pub fn append(&self, other: &Value) -> Value {
        let pairs = self.options().iter().flat_map(|a| other.options().iter().map(move |b| (a, b)));
        let mut joined = Value::text(&format!("{}{}", self.text, other.text));
        let count = self.options().len() * other.options().len();
        if (2..=MAX_OPTIONS).contains(&count) && self.text.len() + other.text.len() < 256 {
            joined.options = pairs.map(|(a, b)| format!("{a}{b}").into()).collect();
        }
        joined.with(&self.origins).with(&other.origins)
    }

    /// The value on one of two paths.
    pub fn join(&self, other: &Value) -> Value {
        let mut joined = self.clone().with(&other.origins);
        if self.kind != other.kind || (self.kind != Kind::Text && self.text != other.text) {
            joined.kind = Kind::Open(self.is_true().join(other.is_true()));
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

fn emptiness(text: &str) -> Truth {
    match text {
        "" => Truth::Yes,
        _ if text.chars().all(|c| c == ANY) => Truth::Maybe,
        _ => Truth::No,
    }
}

/// Whether two texts, which may have unknown parts, are the same.
pub fn same(a: &str, b: &str) -> Truth {
    let possible = match (a.contains([ANY, SOME]), b.contains([ANY, SOME])) {
        (false, false) => return (a == b).into(),
        (true, false) => fits(a, b),
        (false, true) => fits(b, a),
        (true, true) => true,
    };
    Truth::Maybe.min(possible.into())
}

/// Whether `text` is one of the texts that `pattern` stands for.
pub fn fits(pattern: &str, text: &str) -> bool {
    let pattern = pattern.replace(SOME, &format!("{ONE}{ANY}"));
    let (mut wanted, mut left) = (pattern.chars(), text.chars());
    let mut last_gap = None;
    loop {
        match wanted.next() {
            Some(ANY) => {
                last_gap = Some((wanted.clone(), left.clone()));
                continue;
            }
            Some(c) if left.next().is_some_and(|found| c == found || c == ONE) => continue,
            None if left.as_str().is_empty() => return true,
            _ => {}
        }
        let Some((after_gap, swallowed)) = &mut last_gap else { return false };
        if swallowed.next().is_none() {
            return false;
        }
        (wanted, left) = (after_gap.clone(), swallowed.clone());
    }
}

/// The variables on one of two paths. One that only a single path sets is otherwise empty.
pub fn join_all(a: &Rc<Values>, b: &Rc<Values>) -> Rc<Values> {
    if Rc::ptr_eq(a, b) {
        return a.clone();
    }
    let mut joined = Values::new();
    for (name, value) in a.iter().chain(b.iter().filter(|(name, _)| !a.contains_key(*name))) {
        let value = match (a.get(name), b.get(name)) {
            (Some(one), Some(other)) => one.join(other),
            _ => value.join(&Value::empty()),
        };
        joined.insert(name.clone(), value);
    }
    Rc::new(joined)
}
