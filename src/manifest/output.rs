//! One thing that a job delivers.

use chrono::TimeDelta;
use chrono_tz::Tz;
use http::HeaderName;
use url::Url;

use super::reader::{Reader, Value};
use super::table::Table;
use super::{Content, Pattern, keys};
use crate::schedule::parse_duration;
use crate::text::Place;

/// Only variables named so can be sent, so that a manifest cannot mail out any other secret.
const HEADER_PREFIX: &str = "FRESHDOG_HEADER_";

/// Files that only keep a folder in git, and are members only when named in full.
const PLACEHOLDERS: [&str; 4] = [".gitkeep", ".keep", ".gitignore", ".nojekyll"];

/// A source of outputs, as the manifest sees it.
#[derive(Debug)]
pub struct Kind {
    pub key: &'static str,
    pub about: &'static str,
    /// Goes before the subject in a sentence, where the subject alone would not say what it is.
    pub noun: &'static str,
    pub target: fn(&str) -> Result<Target, String>,
    /// The keys that it takes beside `tolerance` and `grace`.
    pub options: &'static [&'static str],
    /// The key that must be there for the output to have text to check.
    pub text_with: Option<&'static str>,
}

#[derive(Debug, Clone)]
pub enum Target {
    Pattern(Pattern),
    Url(Url),
}

impl Target {
    pub fn repository_path(typed: &str) -> Result<Target, String> {
        let pattern = path_pattern(typed)?;
        let text = pattern.as_str();
        if text.starts_with(['/', '~']) || text.get(1..3) == Some(":/") {
            return Err(format!(
                "`{typed}` is not relative to the repository; drop the leading part, or use `file = \"…\"` for a file on disk"
            ));
        }
        Ok(Target::Pattern(pattern))
    }

    pub fn disk_path(typed: &str) -> Result<Target, String> {
        path_pattern(typed).map(Target::Pattern)
    }

    pub fn name(typed: &str) -> Result<Target, String> {
        Pattern::name(typed).map(Target::Pattern)
    }

    pub fn url(typed: &str) -> Result<Target, String> {
        let url =
            Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Target::Url).ok_or_else(|| {
            "this is no web address; write one that starts with `https://`".to_owned()
        })
    }

    /// As reports show it: a URL has neither credentials nor query.
    fn subject(&self) -> String {
        match self {
            Target::Pattern(pattern) if pattern.as_str().is_empty() => ".".to_owned(),
            Target::Pattern(pattern) => pattern.as_str().to_owned(),
            Target::Url(url) => url.origin().ascii_serialization() + url.path(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Output {
    pub kind: &'static Kind,
    pub target: Target,
    pub subject: String,
    pub at: Place,
    /// Equal for outputs that need the same read.
    pub identity: Identity,
    pub tolerance: Option<TimeDelta>,
    pub grace: Option<TimeDelta>,
    pub each: bool,
    pub exclude: Vec<Pattern>,
    pub branch: Option<String>,
    pub author: Option<String>,
    pub asset: Option<Pattern>,
    /// Each header with the variable that holds its value.
    pub headers_env: Vec<(HeaderName, String)>,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Identity(Vec<(&'static str, String)>, Tz);

impl Output {
    pub(super) fn read<'a>(
        reader: &'a Reader<'a>,
        value: &'a Value<'a>,
        zone: Tz,
        kinds: &'static [Kind],
    ) -> Option<Output> {
        let known =
            kinds.iter().map(|kind| kind.key).chain(keys::OUTPUT.iter().map(|key| key.name));
        let table = match (value.get_ref().as_table(), value.get_ref().as_str()) {
            (Some(table), _) => reader.table(table, value.span(), known),
            (None, Some(text)) if text.contains("://") => reader.shorthand("url", value),
            (None, _) => reader.shorthand("path", value),
        };
        table.conceal_unless("headers_env", |value| value.starts_with(HEADER_PREFIX));
        let kind = kind_of(&table, kinds)?;
        refuse_foreign_keys(&table, kind, kinds);
        let target = table.parse(kind.key, kind.target)?;
        let read = table.typed().filter(|(key, _)| !matches!(*key, "tolerance" | "grace"));
        Some(Output {
            kind,
            subject: target.subject(),
            target,
            at: table.place(kind.key),
            identity: Identity(read.collect(), zone),
            tolerance: table.parse("tolerance", parse_duration),
            grace: table.parse("grace", parse_duration),
            each: table.flag("each"),
            exclude: table.list("exclude", Pattern::path),
            branch: table.parse("branch", branch),
            author: table.text("author"),
            asset: table.parse("asset", Pattern::name),
            headers_env: table.map("headers_env", header),
            content: Content::read(&table, zone),
        })
    }

    pub fn pattern(&self) -> Option<&Pattern> {
        match &self.target {
            Target::Pattern(pattern) => Some(pattern),
            Target::Url(_) => None,
        }
    }

    /// Whether a tag, branch or artifact of this name is meant.
    pub fn is_named(&self, name: &str) -> bool {
        self.pattern().is_some_and(|pattern| pattern.matches(name)) && !self.excludes(name)
    }

    /// Whether the file at `path`, from the directory checked, is one of its members.
    pub fn has_member(&self, path: &str) -> bool {
        let is_placeholder = PLACEHOLDERS.contains(&path.rsplit('/').next().unwrap_or(path));
        let covers = |pattern: &Pattern| {
            if is_placeholder { pattern.as_str() == path } else { pattern.covers(path) }
        };
        self.pattern().is_some_and(covers) && !self.excludes(path)
    }

    /// An exclusion matches a path from the directory checked, or a file's name alone.
    pub fn excludes(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.exclude.iter().any(|pattern| pattern.covers(path) || pattern.matches(name))
    }

    /// Whether a commit by `Name <address>` counts.
    pub fn accepts_author(&self, author: &str) -> bool {
        let wanted = self.author.as_ref();
        wanted.is_none_or(|wanted| author.to_lowercase().contains(&wanted.to_lowercase()))
    }

    /// `name` (the subject or a member) for a sentence: `release v*`, `cn.txt on lists`.
    pub fn describe(&self, name: &str) -> String {
        let described = format!("{} {name}", self.kind.noun).trim_start().to_owned();
        match &self.branch {
            Some(branch) => format!("{described} on {branch}"),
            None => described,
        }
    }
}

/// A report shows a path whole, so a URL with a credential must not pass for one.
fn path_pattern(typed: &str) -> Result<Pattern, String> {
    if typed.contains("://") {
        return Err("this is a web address, not a path; write `url = \"…\"`".to_owned());
    }
    Pattern::path(typed)
}

fn kind_of(table: &Table<'_>, kinds: &'static [Kind]) -> Option<&'static Kind> {
    let mut given = kinds.iter().filter(|kind| table.has(kind.key));
    match (given.next(), given.next()) {
        (Some(kind), None) => return Some(kind),
        (Some(first), Some(second)) => {
            let problem = format!("this output has both `{}` and `{}`", first.key, second.key);
            table.refuse(second.key, problem, "give each its own `[[job.outputs]]`");
        }
        (None, _) => {
            let keys: Vec<&str> = kinds.iter().map(|kind| kind.key).collect();
            let help = format!("add one of {}", keys.join(", "));
            table.refuse_incomplete("this output does not say where it lands", help);
        }
    }
    None
}

/// A key that did nothing would promise a check that never runs.
fn refuse_foreign_keys(table: &Table<'_>, kind: &Kind, kinds: &[Kind]) {
    for (key, _) in table.typed() {
        let is_for_text = Content::TEXT_KEYS.contains(&key) || key == "min_bytes";
        let takes =
            |kind: &Kind| kind.options.contains(&key) || (is_for_text && kind.text_with.is_some());
        let help = match kind.text_with {
            _ if [kind.key, "tolerance", "grace"].contains(&key) => continue,
            Some(needed) if is_for_text && !table.has(needed) => {
                format!("add `{needed}` to say what to read")
            }
            _ if takes(kind) => continue,
            _ => {
                let takers: Vec<&str> =
                    kinds.iter().filter(|kind| takes(kind)).map(|kind| kind.key).collect();
                format!("remove it: it works on {}", takers.join(", "))
            }
        };
        table.refuse(key, format!("`{key}` does not apply to this `{}` output", kind.key), help);
    }
}

fn branch(typed: &str) -> Result<String, String> {
    let name = typed.trim().trim_start_matches("refs/heads/");
    let is_forbidden = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    if name.starts_with('-')
        || name.contains(is_forbidden)
        || name.contains("..")
        || name.contains("@{")
    {
        return Err(format!("`{typed}` is no branch name; write one such as `gh-pages`"));
    }
    Ok(name.to_owned())
}

fn header(name: &str, variable: &str) -> Result<(HeaderName, String), String> {
    let header = HeaderName::try_from(name)
        .map_err(|_| format!("`{name}` is no header name; write one such as `Authorization`"))?;
    let is_name = variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name || !variable.starts_with(HEADER_PREFIX) {
        return Err(format!(
            "a header comes from a variable whose name starts with {HEADER_PREFIX}; write a name such as `{HEADER_PREFIX}TOKEN`, never the value"
        ));
    }
    Ok((header, variable.to_owned()))
}
