//! A change to the text of a file, made so that the YAML around it keeps its meaning.

use std::ops::Range;
use std::sync::Arc;

use super::text::{Source, Spot};

#[derive(Debug, Clone)]
pub struct Edit {
    pub source: Arc<Source>,
    /// In the source's text, where every line ends with `\n`.
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn insert(source: &Arc<Source>, at: usize, text: String) -> Edit {
        Edit { source: source.clone(), range: at..at, text }
    }

    /// Replaces a part of a scalar. `None` unless the file has `old` at that spot, and the scalar's
    /// style can hold `new`.
    pub fn replace(spot: Spot, old: &str, new: &str) -> Option<Edit> {
        let (source, start) = (&spot.text.source, spot.in_file());
        let is_there = source.text.get(start..)?.starts_with(old)
            && spot.text.value.get(spot.offset..)?.starts_with(old);
        let text = match spot.text.quote {
            Some('\'') => new.replace('\'', "''"),
            Some(_) => new.replace('\\', "\\\\").replace('"', "\\\""),
            None if spot.text.plain && (new.contains(": ") || new.contains(" #")) => return None,
            None => new.to_owned(),
        };
        let range = start..start + old.len();
        (is_there && !new.contains('\n')).then(|| Edit { source: source.clone(), range, text })
    }

    /// Adds `entry`, such as `shell: bash`, before `key`. `first` is the first key of their map.
    pub fn add_entry(first: Spot, key: Spot, entry: &str) -> Option<Edit> {
        let (source, at) = (&key.text.source, key.in_file());
        let is_flow = source.text.get(..first.in_file())?.trim_end().ends_with('{');
        let text = match is_flow {
            true => format!("{entry}, "),
            false => format!("{entry}\n{}", " ".repeat(key.place().column - 1)),
        };
        (first.text.plain && key.text.plain).then(|| Edit::insert(source, at, text))
    }

    /// Adds an item before the one that starts at `first`, and before the comments on that one.
    /// `None` unless the list has a dash for each item.
    pub fn add_item(first: Spot, lines: &[String]) -> Option<Edit> {
        let source = &first.text.source;
        let (above, start) = source.text.get(..first.in_file())?.rsplit_once('\n')?;
        let indent = start.split_once('-').map(|(it, _)| it).filter(|it| it.trim().is_empty())?;
        let comments = above.rsplit('\n').take_while(|line| line.trim_start().starts_with('#'));
        let at = (above.len() + 1).saturating_sub(comments.map(|line| line.len() + 1).sum());
        let text = format!("{indent}- {}\n", lines.join(&format!("\n{indent}  ")));
        Some(Edit::insert(source, at, text))
    }
}
