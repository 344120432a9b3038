//! A name, folder or glob, as the manifest gives it.

use std::borrow::Cow;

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
    pub fn path(typed: &str) -> Result<Pattern, String> {
        let slashed = typed.trim().replace('\\', "/");
        let parts = slashed.split('/').filter(|part| !matches!(*part, "" | "."));
        let root: String = slashed.chars().take(2).take_while(|c| *c == '/').collect();
        Pattern::new(root + &parts.collect::<Vec<_>>().join("/"), true)
    }

    /// A tag, branch or label, in which `*` matches anything.
    pub fn name(typed: &str) -> Result<Pattern, String> {
        Pattern::new(typed.trim().to_owned(), false)
    }

    fn new(text: String, is_path: bool) -> Result<Pattern, String> {
        if text.len() > LENGTH_LIMIT || text.matches('{').count() > BRACE_LIMIT {
            return Err(format!(
                "this is over {LENGTH_LIMIT} bytes or {BRACE_LIMIT} braces; split it into several outputs"
            ));
        }
        if text.contains(char::is_control) {
            return Err("this has a control character; write paths with `/`, since `\\n` and `\\t` are escapes".to_owned());
        }
        let text = composed(&text).into_owned();
        let glob = text.contains(GLOB_SIGNS).then(|| {
            let glob = GlobBuilder::new(&text).literal_separator(is_path).build();
            glob.map(|glob| glob.compile_matcher()).map_err(|error| {
                format!(
                    "`{text}` is no valid glob ({}); write a literal `[` as `[[]`",
                    error.kind()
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

    pub fn matches(&self, name: &str) -> bool {
        let name = composed(name);
        name == self.text || self.glob.as_ref().is_some_and(|glob| glob.is_match(name.as_ref()))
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
