//! A name, folder or glob, as the manifest gives it.

use std::borrow::Cow;

use crate::text::Mistake;
use globset::{GlobBuilder, GlobMatcher};
use unicode_normalization::{UnicodeNormalization, is_nfc};

const LENGTH_LIMIT: usize = 1024;
const BRACE_LIMIT: usize = 16;
const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Debug, Clone)]
pub struct Pattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl Pattern {
    /// A path, in which `*` stops at `/`. Backslashes, `./` and doubled slashes are tidied away.
    pub fn path(typed: &str) -> Result<Pattern, Mistake> {
        // Reports show paths in full, so refuse a URL, which may hold a credential.
        if typed.contains("://") {
            return Err(Mistake::new("this is a web address, not a path", "write `url = \"…\"`"));
        }
        let slashed = typed.trim().replace('\\', "/");
        let parts = slashed.split('/').filter(|part| !matches!(*part, "" | "."));
        let root: String = slashed.chars().take(2).take_while(|c| *c == '/').collect();
        Pattern::new(root + &parts.collect::<Vec<_>>().join("/"), true)
    }

    /// A path that starts at the directory checked.
    pub fn relative_path(typed: &str) -> Result<Pattern, Mistake> {
        let pattern = Pattern::path(typed)?;
        let text = pattern.as_str();
        if text.starts_with(['/', '~']) || text.get(1..3) == Some(":/") {
            let fix = "drop the leading part, or use `file = \"…\"` for a file on disk";
            return Err(Mistake::new(format!("`{typed}` is not relative to the repository"), fix));
        }
        Ok(pattern)
    }

    /// A tag, branch or label, in which `*` matches anything.
    pub fn name(typed: &str) -> Result<Pattern, Mistake> {
        // Reports show a name in full, and an address may hold a secret.
        if typed.trim_start().starts_with("http") && typed.contains("://") {
            return Err(Mistake::new("this is an address", "give a name, or use `url`"));
        }
        Pattern::new(typed.trim().to_owned(), false)
    }

    fn new(text: String, is_path: bool) -> Result<Pattern, Mistake> {
        if text.len() > LENGTH_LIMIT || text.matches('{').count() > BRACE_LIMIT {
            return Err(Mistake::new(
                format!("this is over {LENGTH_LIMIT} bytes or {BRACE_LIMIT} braces"),
                "split it into several outputs",
            ));
        }
        if text.contains(char::is_control) {
            return Err(Mistake::new(
                "this has a control character",
                "write paths with `/`, since `\\n` and `\\t` are escapes",
            ));
        }
        let text = composed(&text).into_owned();
        let glob = text.contains(GLOB_SIGNS).then(|| {
            let glob = GlobBuilder::new(&text).literal_separator(is_path).build();
            glob.map(|glob| glob.compile_matcher()).map_err(|error| {
                Mistake::new(
                    format!("`{text}` is no valid glob ({})", error.kind()),
                    "write a literal `[` as `[[]`",
                )
            })
        });
        Ok(Pattern { glob: glob.transpose()?, text })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    /// The leading part that has no wildcard: every match is this path or lies below it.
    pub fn base(&self) -> &str {
        let Some((plain, _)) = self.text.split_once(GLOB_SIGNS) else { return &self.text };
        match plain.rsplit_once('/') {
            Some(("", _)) => "/",
            Some((folder, _)) => folder,
            None => "",
        }
    }

    /// Pieces of text that every match contains.
    pub fn literals(&self) -> Vec<&str> {
        let plain = self.text.split(['[', '{']).next().unwrap_or_default();
        let last = self.text.rsplit([']', '}']).next().unwrap_or_default();
        // `**/` can stand for nothing, so a slash beside a wildcard may be absent.
        let pieces = [plain, last].into_iter().flat_map(|part| part.split(['*', '?']));
        pieces.map(|piece| piece.trim_matches('/')).filter(|piece| !piece.is_empty()).collect()
    }

    pub fn matches(&self, name: &str) -> bool {
        let name = composed(name);
        name == self.text || self.glob.as_ref().is_some_and(|glob| glob.is_match(name.as_ref()))
    }

    /// Whether anything below `folder` can be covered. Without `**`, that depends on its depth.
    pub fn may_match_below(&self, folder: &str) -> bool {
        let is_deeper = self.text.matches('/').count() > folder.matches('/').count();
        self.text.contains("**") || is_deeper || self.covers(folder)
    }

    /// Whether it matches `path` or a folder above it.
    pub fn covers(&self, path: &str) -> bool {
        let folders = path.match_indices('/').filter_map(|(end, _)| path.get(..end));
        self.text.is_empty() || folders.chain([path]).any(|part| self.matches(part))
    }
}

/// macOS may store an accent apart from its letter; people type them as one.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { Cow::Borrowed(text) } else { text.nfc().collect() }
}
