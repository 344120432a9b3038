//! Reads a manifest's values, and collects every problem instead of stopping at the first.

use std::cell::RefCell;
use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;

use super::problem::{Invalid, Problem};
use crate::text::{Mistake, Place};

pub type Value<'a> = Spanned<DeValue<'a>>;

/// Keys whose value is never a secret.
pub const PLAIN_KEYS: [&str; 7] =
    ["name", "workflow", "cadence", "tolerance", "grace", "since", "until"];

pub struct Reader<'a> {
    file: &'a str,
    text: &'a str,
    line_starts: Vec<usize>,
    /// Every key that an output can have.
    pub output_keys: Vec<&'static str>,
    problems: RefCell<Vec<Problem>>,
    /// Values that may be secrets, which no error may quote.
    concealed: RefCell<Vec<Range<usize>>>,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a str, text: &'a str, output_keys: Vec<&'static str>) -> Reader<'a> {
        let later_lines = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(later_lines).collect();
        Reader {
            file,
            text,
            line_starts,
            output_keys,
            problems: RefCell::default(),
            concealed: RefCell::default(),
        }
    }

    pub fn finish<T>(self, value: T) -> Result<T, Invalid> {
        let problems = self.problems.into_inner();
        if problems.is_empty() {
            return Ok(value);
        }
        let mut shown = self.text.to_owned();
        for span in self
            .concealed
            .into_inner()
            .into_iter()
            .filter(|span| self.text.get(span.clone()).is_some())
        {
            shown.replace_range(span.clone(), &"*".repeat(span.len()));
        }
        Err(Invalid::new(self.file, &shown, problems))
    }

    pub fn refuse(&self, span: Range<usize>, message: impl Into<String>, help: impl Into<String>) {
        let problem = Problem { span, message: message.into(), help: help.into() };
        self.problems.borrow_mut().push(problem);
    }

    pub fn refuse_syntax(&self, error: &toml::de::Error) {
        let span = error.span().unwrap_or(0..0);
        let number = self.place(&span).line - 1;
        let line = self.text.lines().nth(number).unwrap_or_default();
        self.conceal_values(self.line_starts.get(number).copied().unwrap_or(0), line);
        let help = if line.contains(['“', '”', '‘', '’']) {
            "use straight quotes (\"), not curly ones"
        } else if line.contains('\\') {
            "put text with backslashes in single quotes, or write paths with `/`"
        } else if line.contains('\u{A0}') {
            "this line has a no-break space; retype its spaces"
        } else if error.message().contains("duplicate") {
            "give each key once, and start each further job with `[[job]]`"
        } else if error.message().contains("recurs") {
            "tables and lists nest at most 80 deep"
        } else {
            "write `key = \"value\"`, with quotes around all text"
        };
        self.refuse(span, format!("this is not valid TOML: {}", error.message()), help);
    }

    pub fn place(&self, span: &Range<usize>) -> Place {
        let line = self.line_starts.partition_point(|start| *start <= span.start).max(1);
        let start = self.line_starts.get(line - 1).copied().unwrap_or(0);
        let column = self.text.get(start..span.start).map_or(0, |before| before.chars().count());
        Place { file: self.file.to_owned(), line, column: column + 1 }
    }

    pub fn typed(&self, span: Range<usize>) -> &'a str {
        self.text.get(span).unwrap_or_default()
    }

    pub fn conceal(&self, span: Range<usize>) {
        self.concealed.borrow_mut().push(span);
    }

    /// Nothing says what a value holds that no key reads.
    pub fn conceal_within(&self, value: &Value<'_>) {
        match value.get_ref() {
            DeValue::Table(table) => table.values().for_each(|it| self.conceal_within(it)),
            DeValue::Array(items) => items.iter().for_each(|it| self.conceal_within(it)),
            DeValue::Boolean(_) => {}
            _ => self.conceal_words(value.span()),
        }
    }

    /// A line that does not parse is shown only by its first key and its punctuation, unless that
    /// key never holds a secret.
    fn conceal_values(&self, start: usize, line: &str) {
        let is_key = |c: char| c.is_alphanumeric() || " \t_-.[]".contains(c);
        let (key, rest) = line.split_at(line.find(|c| !is_key(c)).unwrap_or(line.len()));
        if !PLAIN_KEYS.contains(&key.trim()) || rest.contains(['{', '@', '?']) {
            let is_shown = rest.starts_with('=') || key.trim_start().starts_with('[');
            self.conceal_words(start + if is_shown { key.len() } else { 0 }..start + line.len());
        }
    }

    fn conceal_words(&self, span: Range<usize>) {
        let letters = self.typed(span.clone()).char_indices().filter(|(_, c)| c.is_alphanumeric());
        letters.for_each(|(at, c)| self.conceal(span.start + at..span.start + at + c.len_utf8()));
    }

    pub fn refuse_type(&self, value: &Value<'_>, key: &str, wanted: &str, example: &str) {
        if value.get_ref().is_table() || value.get_ref().is_array() {
            self.conceal_within(value);
        }
        let found = value.get_ref().type_str();
        let message = format!("`{key}` takes {wanted}, not this {found}");
        self.refuse(value.span(), message, format!("write it as `{example}`"));
    }

    /// A string or a date as text.
    pub fn parse<T>(
        &self,
        key: &str,
        value: &Value<'_>,
        parse: impl FnOnce(&str) -> Result<T, Mistake>,
    ) -> Option<T> {
        let parsed = match value.get_ref() {
            DeValue::String(text) if text.trim().is_empty() => {
                Err(Mistake::new(format!("`{key}` is empty"), "give it a value, or leave it out"))
            }
            DeValue::String(text) => parse(text),
            DeValue::Datetime(time) => parse(&time.to_string()),
            // The parser knows best what a number lacks, such as a unit.
            DeValue::Integer(number) => parse(number.as_str()),
            _ => {
                self.refuse_type(value, key, "text", &format!("{key} = \"…\""));
                return None;
            }
        };
        let refuse = |Mistake { problem, fix }| self.refuse(value.span(), problem, fix);
        parsed.map_err(refuse).ok()
    }
}
