//! One thing that a job delivers.

use std::any::Any;
use std::sync::Arc;

use chrono::TimeDelta;
use chrono_tz::Tz;

use super::content::{Content, Share};
use super::keys::Shape;
use super::pattern::Pattern;
use super::reader::{Reader, Value};
use super::source::{Kind, Location, Spec, Subject, Target, options};
use super::table::Table;
use crate::schedule::parse_duration;
use crate::text::file_name;
use crate::text::{Mistake, Place};

/// Files that only keep a folder in git, and are members only when named in full.
const PLACEHOLDERS: [&str; 4] = [".gitkeep", ".keep", ".gitignore", ".nojekyll"];

/// Keys of every source that change the verdict, and not what is read.
const JUDGING_KEYS: &[&str] = &["tolerance", "grace", "changed_by", "follows"];

#[derive(Debug, Clone)]
pub struct Output {
    pub spec: &'static Spec,
    pub location: Location,
    pub subject: String,
    /// `OWNER/NAME`, where it lands in another repository.
    pub repo: Option<String>,
    /// What the watchdog's token needs for it, such as `deployments: read`.
    pub permission: Option<&'static str>,
    pattern: Option<Pattern>,
    suffix: Option<String>,
    source: Arc<dyn Any + Send + Sync>,
    pub at: Place,
    /// Equal for outputs that need the same read.
    pub identity: Identity,
    pub tolerance: Option<TimeDelta>,
    pub grace: Option<TimeDelta>,
    pub each: bool,
    pub exclude: Vec<Pattern>,
    pub content: Content,
    /// Changes count even where history shows that the job did not make them.
    pub counts_anyone: bool,
    /// The share of its members that must be fresh. All are read, as with `each`.
    pub min_fresh: Option<Share>,
    /// It is due only after this one has changed.
    pub follows: Option<Arc<Output>>,
    /// How many of its last changes are read.
    pub depth: usize,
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
        let table = Output::open(reader, value);
        let mut output = Output::of_table(&table, zone, kinds)?;
        if let Some(value) = table.value("follows") {
            let inner = Output::open(reader, value);
            for key in JUDGING_KEYS.iter().filter(|key| inner.has(key)) {
                inner.refuse(
                    key,
                    format!("`{key}` does not apply inside `follows`"),
                    "move it out, or remove it",
                );
            }
            if table.has("ahead") {
                table.refuse("follows", "`ahead` sets the deadline already", "keep one of the two");
            }
            output.follows = Output::of_table(&inner, zone, kinds).map(Arc::new);
        }
        Some(output)
    }

    fn open<'a>(reader: &'a Reader<'a>, value: &'a Value<'a>) -> Table<'a> {
        let known = reader.output_keys.iter().copied();
        match (value.get_ref().as_table(), value.get_ref().as_str()) {
            (Some(table), _) => Table::open(reader, table, value.span(), known),
            (None, Some(text)) if text.contains("://") => Table::shorthand(reader, "url", value),
            (None, _) => Table::shorthand(reader, "path", value),
        }
    }

    fn of_table(table: &Table<'_>, zone: Tz, kinds: &'static [Kind]) -> Option<Output> {
        // A table of strings may hold secrets by mistake, even where no source will read it.
        let maps = options(kinds).filter(|key| matches!(key.shape, Shape::Map));
        maps.for_each(|key| table.conceal_unless(key.name, |value| value.starts_with("FRESHDOG_")));
        table.conceal_unless("url", |url| !url.contains(['@', '?', '#']));
        if table.peek("path").is_some_and(has_credentials_or_query) {
            table.conceal_unless("path", |_| false);
            let help = "if it is one, start it with `https://`";
            table.refuse("path", "this path looks like a web address", help);
            return None;
        }
        let kind = kind_of(table, kinds)?;
        refuse_foreign_keys(table, &kind.spec, kinds);
        let Target { spec, subject, repo, location, permission, source } = (kind.read)(table)?;
        let Subject { text, pattern, suffix } = subject;
        let read = table.typed().filter(|(key, _)| !JUDGING_KEYS.contains(key));
        let mut content = Content::read(table, zone);
        let has_members = kind.spec.shared_keys.contains(&"each")
            && (content.timestamp.is_none() || pattern.as_ref().is_some_and(Pattern::is_glob));
        let min_fresh = content.min_fresh.take_if(|_| has_members);
        Some(Output {
            spec,
            repo,
            permission,
            location,
            subject: text,
            pattern,
            suffix,
            source,
            at: table.place(kind.spec.key),
            identity: Identity(read.collect(), zone),
            tolerance: table.parse("tolerance", parse_duration),
            grace: table.parse("grace", parse_duration),
            each: table.flag("each") || min_fresh.is_some(),
            exclude: table.list("exclude", Pattern::path),
            content,
            min_fresh,
            follows: None,
            counts_anyone: table.parse("changed_by", counts_anyone).unwrap_or_default(),
            depth: 1,
        })
    }

    /// The same output, read back over this many changes.
    pub fn with_depth(&self, depth: usize) -> Output {
        let mut deeper = Output { depth, ..self.clone() };
        deeper.identity.0.push(("depth", depth.to_string()));
        deeper
    }

    /// The same output, with no change to its text ignored.
    pub fn with_every_change(&self) -> Output {
        let mut plain = self.clone();
        (plain.content.ignore_dates, plain.content.ignore_lines) = (false, Vec::new());
        plain.identity.0.push(("every change", String::new()));
        plain
    }

    /// Whether changes before its last one can be read.
    pub fn may_have_history(&self) -> bool {
        self.content.timestamp.is_none() && !self.shows_only_its_last_change()
    }

    pub fn shows_only_its_last_change(&self) -> bool {
        ["url", "image"].contains(&self.spec.key)
    }

    /// It and the output that it follows: all that judging it reads.
    pub fn with_upstream(&self) -> impl Iterator<Item = &Output> {
        std::iter::once(self).chain(self.follows.as_deref())
    }

    /// Its source with that source's own keys, if the source is an `S`.
    pub fn source<S: Any>(&self) -> Option<&S> {
        self.source.downcast_ref()
    }

    pub fn pattern(&self) -> Option<&Pattern> {
        self.pattern.as_ref()
    }

    pub fn is_glob(&self) -> bool {
        self.pattern().is_some_and(Pattern::is_glob)
    }

    /// Whether a tag, branch or artifact of this name is meant.
    pub fn is_named(&self, name: &str) -> bool {
        self.pattern().is_some_and(|pattern| pattern.matches(name)) && !self.excludes(name)
    }

    /// Whether the file at `path`, from the directory checked, is one of its members.
    pub fn has_member(&self, path: &str) -> bool {
        let is_placeholder = PLACEHOLDERS.contains(&file_name(path));
        let covers = |pattern: &Pattern| {
            if is_placeholder { pattern.as_str() == path } else { pattern.covers(path) }
        };
        self.pattern().is_some_and(covers) && !self.excludes(path)
    }

    /// An exclusion matches a path from the directory checked, or a file's name alone.
    pub fn excludes(&self, path: &str) -> bool {
        let name = file_name(path);
        self.exclude.iter().any(|pattern| pattern.covers(path) || pattern.matches(name))
    }

    /// `name` (the subject or a member) for a sentence: `release v*`, `cn.txt on lists`.
    pub fn describe(&self, name: &str) -> String {
        let words = [self.spec.noun, name, self.suffix.as_deref().unwrap_or_default()];
        words.join(" ").trim().to_owned()
    }
}

fn counts_anyone(typed: &str) -> Result<bool, Mistake> {
    match typed.trim() {
        "anyone" => Ok(true),
        "job" => Ok(false),
        _ => Err(Mistake::new(
            "`changed_by` is \"job\" or \"anyone\"",
            "to count one person's or bot's commits, use `author`",
        )),
    }
}

/// Reports name a path in full, so one that is a mistyped address would give its secret away.
fn has_credentials_or_query(path: &str) -> bool {
    let has_password = path.rsplit_once('@').is_some_and(|(user, _)| {
        user.split_once(':').is_some_and(|(name, _)| name.len() > 1 || !user.contains(['/', '\\']))
    });
    let has_query = path.split_once('?').is_some_and(|(before, query)| {
        query.contains('=')
            && !before.ends_with(['?', '=', '*'])
            && !query.starts_with(['?', '/', '*'])
    });
    has_password || has_query || path.contains("://")
}

fn kind_of(table: &Table<'_>, kinds: &'static [Kind]) -> Option<&'static Kind> {
    let mut given = kinds.iter().filter(|kind| table.has(kind.spec.key));
    match (given.next(), given.next()) {
        (Some(kind), None) => return Some(kind),
        (Some(first), Some(second)) => {
            let problem =
                format!("this output has both `{}` and `{}`", first.spec.key, second.spec.key);
            table.refuse(second.spec.key, problem, "give each its own `[[job.outputs]]`");
        }
        (None, _) => {
            let keys: Vec<&str> = kinds.iter().map(|kind| kind.spec.key).collect();
            let help = format!("add one of {}", keys.join(", "));
            table.refuse_incomplete("this output does not say where it lands", help);
        }
    }
    None
}

/// Refuses keys that this source ignores: they would suggest a check that never runs.
fn refuse_foreign_keys(table: &Table<'_>, spec: &Spec, kinds: &[Kind]) {
    for (key, _) in table.typed() {
        let has_timestamp = table.has("timestamp") || table.has("timestamp_regex");
        // These go wherever the key that they build on goes.
        let like = match key {
            "min_fresh" if has_timestamp => "timestamp",
            "min_fresh" => "each",
            "ignore_dates" => "ignore_lines",
            _ if Content::SIZE_KEYS.contains(&key) => "min_bytes",
            _ => key,
        };
        let is_for_text = Content::TEXT_KEYS.contains(&like) || like == "min_bytes";
        let takes = |spec: &&Spec| {
            spec.keys.iter().any(|own| own.name == key)
                || spec.shared_keys.contains(&like)
                || (is_for_text && spec.text_with.is_some())
        };
        let help = match spec.text_with {
            _ if key == spec.key || JUDGING_KEYS.contains(&key) => continue,
            Some(needed) if is_for_text && !table.has(needed) => {
                format!("add `{needed}` to say what to read")
            }
            _ if takes(&spec) => continue,
            _ => {
                let takers = kinds.iter().map(|kind| &kind.spec).filter(takes);
                let takers: Vec<&str> = takers.map(|spec| spec.key).collect();
                format!("remove it: it works on {}", takers.join(", "))
            }
        };
        table.refuse(key, format!("`{key}` does not apply to this `{}` output", spec.key), help);
    }
}
