//! A YAML scalar that knows the position of each of its characters in the file.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::expression::Template;
use crate::text::Place;

#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// The offset of its first `<<` key.
    pub(super) merge_key: OnceLock<usize>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: String, text: String) -> Source {
        Source { path, text, merge_key: OnceLock::new(), line_starts: OnceLock::new() }
    }

    pub fn first_merge_key(&self) -> Option<Place> {
        self.merge_key.get().map(|offset| self.place(*offset))
    }

    pub fn place(&self, offset: usize) -> Place {
        let all = || self.text.match_indices('\n').map(|(end, _)| end + 1).collect();
        let starts = self.line_starts.get_or_init(all);
        let lines_before = starts.partition_point(|start| *start <= offset);
        let start =
            lines_before.checked_sub(1).and_then(|line| starts.get(line)).map_or(0, |it| *it);
        let rest = self.text.get(start..).unwrap_or_default();
        Place { line: lines_before + 1, ..Place::of_offset(&self.path, rest, offset - start) }
    }
}

#[derive(Debug)]
pub struct Text {
    pub value: String,
    /// Unquoted, so `true` and `3` are not strings.
    pub plain: bool,
    /// The quotation mark around it.
    pub(super) quote: Option<char>,
    pub source: Arc<Source>,
    span: Range<usize>,
    template: OnceLock<Template>,
    condition: OnceLock<Template>,
}

impl Text {
    pub fn new(value: String, plain: bool, source: Arc<Source>, span: Range<usize>) -> Text {
        let (template, condition) = Default::default();
        Text { value, plain, quote: None, source, span, template, condition }
    }

    pub fn template(&self) -> &Template {
        self.template.get_or_init(|| Template::parse(&self.value))
    }

    /// As an `if:` reads it, where `${{ }}` may be left out.
    pub fn condition(&self) -> &Template {
        self.condition.get_or_init(|| Template::parse_condition(&self.value))
    }

    pub fn place(&self) -> Place {
        self.spot(0).place()
    }

    pub fn spot(&self, offset: usize) -> Spot<'_> {
        Spot { text: self, offset }
    }
}

/// A position in a scalar's value. Finding its line costs a scan, so that is left until needed.
#[derive(Debug, Clone, Copy)]
pub struct Spot<'a> {
    pub text: &'a Text,
    pub offset: usize,
}

impl Spot<'_> {
    pub fn place(&self) -> Place {
        self.text.source.place(self.in_file())
    }

    /// Folding and indenting change only white space, and quoting only adds characters, so the
    /// value's other characters appear in the file in the same order.
    pub fn in_file(&self) -> usize {
        let Text { value, source, span, .. } = self.text;
        let mut written = source.text.get(span.clone()).unwrap_or_default().char_indices();
        let mut found = 0;
        for (offset, wanted) in value.char_indices().filter(|(_, c)| !c.is_whitespace()) {
            let Some((at, _)) = written.find(|(_, c)| *c == wanted) else { break };
            found = at;
            if offset >= self.offset {
                break;
            }
        }
        span.start + found
    }
}

impl PartialEq for Spot<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.text, other.text) && self.offset == other.offset
    }
}

/// The text with `*` for each expression.
pub fn pattern(text: &Text) -> String {
    let mut pattern = text.value.clone();
    for (range, _) in text.template().holes.iter().rev() {
        pattern.replace_range(range.clone(), "*");
    }
    pattern.trim().to_owned()
}
