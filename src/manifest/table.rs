//! Typed access to one TOML table, whose keys ignore letter case.

use super::keys::{self, Key};
use super::reader::{PLAIN_KEYS, Reader, Value};
use crate::text::Mistake;
use crate::text::{Place, words};
use std::ops::Range;
use toml::de::{DeTable, DeValue};

impl<'r> Table<'r> {
    /// Opens a table, and refuses each key that is not `known`.
    pub fn open(
        reader: &'r Reader<'r>,
        table: &'r DeTable<'r>,
        span: Range<usize>,
        known: impl Iterator<Item = &'static str> + Clone,
    ) -> Table<'r> {
        let mut entries: Vec<Entry<'r>> = Vec::new();
        let mut has_unknown_key = false;
        for (key, value) in table {
            let typed = key.get_ref();
            match known.clone().find(|name| name.eq_ignore_ascii_case(typed)) {
                Some(name) if entries.iter().any(|entry| entry.name == name) => {
                    reader.refuse(key.span(), format!("`{name}` is given twice"), "keep one");
                    reader.conceal_within(value);
                }
                Some(name) => entries.push(Entry { name, key: key.span(), value }),
                None => {
                    has_unknown_key = true;
                    if words::nearest(typed, PLAIN_KEYS).is_none() {
                        reader.conceal_within(value);
                    }
                    let help = help_for_unknown(typed, known.clone(), &reader.output_keys);
                    reader.refuse(key.span(), format!("unknown key `{typed}`"), help);
                }
            }
        }
        Table { reader, span, entries, has_unknown_key }
    }

    /// A table with the one key `name`, for a shorthand that leaves the key out.
    pub fn shorthand(
        reader: &'r Reader<'r>,
        name: &'static str,
        value: &'r Value<'r>,
    ) -> Table<'r> {
        let entries = vec![Entry { name, key: value.span(), value }];
        Table { reader, span: value.span(), entries, has_unknown_key: false }
    }
}

fn help_for_unknown(
    typed: &str,
    known: impl Iterator<Item = &'static str> + Clone,
    output_keys: &[&str],
) -> String {
    let synonyms = [("schedule", "cadence"), ("cron", "cadence"), ("max_age", "tolerance")];
    let synonym = synonyms
        .iter()
        .find(|(word, name)| *word == typed && known.clone().any(|key| key == *name));
    match synonym.map(|(_, name)| *name).or_else(|| words::nearest(typed, known.clone())) {
        Some(near) => format!("did you mean `{near}`?"),
        None if keys::JOB.iter().any(|key| key.name == typed) => {
            "it belongs right below `[[job]]`, above any `[[job.outputs]]`".to_owned()
        }
        None if output_keys.contains(&typed) => {
            "it belongs to an output, below `[[job.outputs]]`".to_owned()
        }
        None => format!("the keys here are {}", known.collect::<Vec<_>>().join(", ")),
    }
}

struct Entry<'a> {
    name: &'static str,
    key: Range<usize>,
    value: &'a Value<'a>,
}

pub struct Table<'a> {
    pub reader: &'a Reader<'a>,
    span: Range<usize>,
    entries: Vec<Entry<'a>>,
    has_unknown_key: bool,
}

impl<'a> Table<'a> {
    fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.name == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entry(key).is_some()
    }

    /// Each key with its value as typed.
    pub fn typed(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.entries.iter().map(|entry| {
            let span = entry.value.span();
            let typed = self.reader.typed(span.clone());
            // A table's span covers only its header, so its place must tell it apart.
            let is_table = entry.value.get_ref().is_table();
            (entry.name, if is_table { format!("{span:?}") } else { typed.to_owned() })
        })
    }

    fn span(&self, key: &str) -> Range<usize> {
        self.entry(key).map_or(&self.span, |entry| &entry.key).clone()
    }

    /// The place of `key`, else of the table.
    pub fn place(&self, key: &str) -> Place {
        self.reader.place(&self.span(key))
    }

    pub fn refuse(&self, key: &str, message: impl Into<String>, help: impl Into<String>) {
        self.reader.refuse(self.span(key), message, help);
    }

    /// Refuses the table for what it lacks, unless a mistyped key already explains that.
    pub fn refuse_incomplete(&self, message: impl Into<String>, help: impl Into<String>) {
        if !self.has_unknown_key {
            self.reader.refuse(self.span.clone(), message, help);
        }
    }

    pub fn parse<T>(&self, key: &str, parse: impl FnOnce(&str) -> Result<T, Mistake>) -> Option<T> {
        self.reader.parse(key, self.entry(key)?.value, parse)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.parse(key, |text| Ok(text.trim().to_owned()))
    }

    pub fn required_text(&self, key: &str, owner: &str) -> Option<String> {
        if !self.has(key) {
            self.refuse_incomplete(
                format!("this {owner} has no `{key}`"),
                format!("add `{key} = \"…\"`"),
            );
        }
        self.text(key)
    }

    pub fn value(&self, key: &str) -> Option<&'a Value<'a>> {
        Some(self.entry(key)?.value)
    }

    /// The members of a list, or a lone value as a list of one.
    pub fn items(&self, key: &str) -> Vec<&'a Value<'a>> {
        let Some(entry) = self.entry(key) else { return Vec::new() };
        match entry.value.get_ref() {
            DeValue::Array(items) => items.iter().collect(),
            _ => vec![entry.value],
        }
    }

    pub fn list<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T, Mistake>) -> Vec<T> {
        let items = self.items(key).into_iter();
        items.filter_map(|item| self.reader.parse(key, item, &parse)).collect()
    }

    /// Keeps the strings under `key` out of every error, except those that are `harmless`.
    pub fn conceal_unless(&self, key: &str, harmless: impl Fn(&str) -> bool) {
        let values = self.items(key).into_iter().flat_map(|item| match item.get_ref().as_table() {
            Some(table) => table.values().collect(),
            None => vec![item],
        });
        let secrets = values.filter(|value| !value.get_ref().as_str().is_some_and(&harmless));
        secrets.for_each(|secret| self.reader.conceal(secret.span()));
    }

    /// The string under `key`, as it is.
    pub fn peek(&self, key: &str) -> Option<&'a str> {
        self.entry(key)?.value.get_ref().as_str()
    }

    pub fn flag(&self, key: &str) -> bool {
        let Some(entry) = self.entry(key) else { return false };
        entry.value.get_ref().as_bool().unwrap_or_else(|| {
            self.reader.refuse_type(entry.value, key, "true or false", &format!("{key} = true"));
            false
        })
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        let value = self.entry(key)?.value;
        let integer = value.get_ref().as_integer();
        let count =
            integer.and_then(|number| u64::from_str_radix(number.as_str(), number.radix()).ok());
        if count.is_none() {
            self.reader.refuse_type(value, key, "a count of 0 or more", &format!("{key} = 1000"));
        }
        count
    }

    /// A table of strings. `parse` gets each name and value.
    pub fn map<T>(&self, key: &str, parse: impl Fn(&str, &str) -> Result<T, Mistake>) -> Vec<T> {
        let Some(entry) = self.entry(key) else { return Vec::new() };
        let Some(table) = entry.value.get_ref().as_table() else {
            self.reader.refuse_type(
                entry.value,
                key,
                "a table",
                &format!("{key} = {{ name = \"…\" }}"),
            );
            return Vec::new();
        };
        let pairs = table.iter().filter_map(|(name, value)| {
            self.reader.parse(name.get_ref(), value, |text| parse(name.get_ref(), text.trim()))
        });
        pairs.collect()
    }

    pub fn tables(&self, key: &str, known: &'static [Key]) -> Vec<Table<'a>> {
        let open = |item: &'a Value<'a>| {
            let table = item.get_ref().as_table();
            if table.is_none() {
                self.reader.refuse_type(item, key, "a table", &format!("[[{key}]]"));
            }
            Some(Table::open(self.reader, table?, item.span(), known.iter().map(|key| key.name)))
        };
        self.items(key).into_iter().filter_map(open).collect()
    }
}
