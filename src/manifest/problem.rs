//! What is wrong with a manifest, shown as a compiler would.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::text::Place;
use crate::text::escape::{mask_secrets, terminal};

const SHOWN: usize = 20;

#[derive(Debug, Clone)]
pub struct Problem {
    pub span: Range<usize>,
    pub message: String,
    pub help: String,
}

#[derive(Debug, Clone, thiserror::Error)]
pub struct Invalid {
    file: String,
    source_text: String,
    problems: Vec<Problem>,
}

impl Invalid {
    pub(super) fn new(file: &str, text: &str, mut problems: Vec<Problem>) -> Invalid {
        problems.sort_by_key(|problem| problem.span.start);
        for problem in &mut problems {
            problem.message = terminal(&mask_secrets(&problem.message));
            problem.help = terminal(&mask_secrets(&problem.help));
        }
        Invalid { file: file.to_owned(), source_text: mask_secrets(text), problems }
    }

    /// The place, message and help of the first few problems.
    pub fn problems(&self) -> impl Iterator<Item = (Place, &str, &str)> {
        self.problems.iter().take(SHOWN).map(|problem| {
            let place = Place::of_offset(&self.file, &self.source_text, problem.span.start);
            (place, problem.message.as_str(), problem.help.as_str())
        })
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.source_text.as_str();
        let mut parts = Vec::new();
        for problem in self.problems.iter().take(SHOWN) {
            let start = text.floor_char_boundary(problem.span.start);
            let line = text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
            let end = text.floor_char_boundary(problem.span.end).clamp(start, start + line.len());
            let marked = AnnotationKind::Primary.span(start..end);
            let group = Level::ERROR
                .primary_title(&problem.message)
                .element(Snippet::source(text).path(&self.file).annotation(marked))
                .element(Level::HELP.message(&problem.help));
            let shown = Renderer::plain().render(&[group]);
            parts.push(shown.lines().map(terminal).collect::<Vec<_>>().join("\n"));
        }
        if self.problems.len() > SHOWN {
            parts.push(format!("… and {} more", self.problems.len() - SHOWN));
        }
        f.write_str(&parts.join("\n\n"))
    }
}
