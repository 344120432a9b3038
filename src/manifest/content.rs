//! What an output must hold to be real.

use chrono::format::StrftimeItems;
use chrono_tz::Tz;
use regex::{Regex, RegexBuilder};

use super::json_path::JsonPath;
use super::table::Table;
use crate::text::Mistake;

#[derive(Debug, Clone)]
pub struct Content {
    pub timestamp: Option<Timestamp>,
    pub timestamp_format: Option<String>,
    /// For a timestamp that names no zone.
    pub zone: Tz,
    pub min_bytes: Option<u64>,
    pub min_lines: Option<u64>,
    pub contains: Vec<String>,
    pub not_contains: Vec<String>,
    pub format: Option<DataFormat>,
    pub ignore_lines: Vec<Regex>,
}

#[derive(Debug, Clone)]
pub enum Timestamp {
    Json(JsonPath),
    Regex(Regex),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DataFormat {
    Json,
    JsonLines,
    Csv,
    Tsv,
    Xml,
    Yaml,
    Toml,
}

impl DataFormat {
    fn parse(typed: &str) -> Result<DataFormat, Mistake> {
        Ok(match typed.trim().to_lowercase().as_str() {
            "json" => DataFormat::Json,
            "jsonl" | "ndjson" => DataFormat::JsonLines,
            "csv" => DataFormat::Csv,
            "tsv" => DataFormat::Tsv,
            "xml" => DataFormat::Xml,
            "yaml" | "yml" => DataFormat::Yaml,
            "toml" => DataFormat::Toml,
            _ => {
                return Err(Mistake::new(
                    format!("unknown format `{typed}`"),
                    "use json, jsonl, csv, tsv, xml, yaml or toml",
                ));
            }
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            DataFormat::Json => "JSON",
            DataFormat::JsonLines => "JSON Lines",
            DataFormat::Csv => "CSV",
            DataFormat::Tsv => "TSV",
            DataFormat::Xml => "XML",
            DataFormat::Yaml => "YAML",
            DataFormat::Toml => "TOML",
        }
    }
}

impl Content {
    /// The keys that need an output's text.
    pub const TEXT_KEYS: &[&str] = &[
        "timestamp",
        "timestamp_regex",
        "timestamp_format",
        "min_lines",
        "contains",
        "not_contains",
        "format",
    ];

    pub(super) fn read(table: &Table<'_>, zone: Tz) -> Content {
        match (table.has("timestamp"), table.has("timestamp_regex")) {
            (true, true) => table.refuse(
                "timestamp_regex",
                "an output has one clock",
                "keep either `timestamp` or `timestamp_regex`",
            ),
            (false, false) if table.has("timestamp_format") => table.refuse(
                "timestamp_format",
                "nothing says where the time is written",
                "add `timestamp` or `timestamp_regex`",
            ),
            _ => {}
        }
        let in_json = table.parse("timestamp", JsonPath::parse).map(Timestamp::Json);
        let literal = |text: &str| Ok(text.replace("\r\n", "\n"));
        Content {
            timestamp: in_json.or(table.parse("timestamp_regex", regex).map(Timestamp::Regex)),
            timestamp_format: table.parse("timestamp_format", time_format),
            zone,
            min_bytes: table.count("min_bytes"),
            min_lines: table.count("min_lines"),
            contains: table.list("contains", literal),
            not_contains: table.list("not_contains", literal),
            format: table.parse("format", DataFormat::parse),
            ignore_lines: table.list("ignore_lines", regex),
        }
    }

    /// Whether the manifest asks for more than the default of one byte.
    pub fn is_constrained(&self) -> bool {
        self.min_bytes.is_some_and(|least| least > 0) || self.constrains_text()
    }

    fn constrains_text(&self) -> bool {
        self.min_lines.is_some()
            || self.format.is_some()
            || !self.contains.is_empty()
            || !self.not_contains.is_empty()
    }

    pub fn needs_text(&self) -> bool {
        self.timestamp.is_some() || self.constrains_text()
    }

    /// Whether two versions differ in more than ignored lines and the way they were saved.
    pub fn differs(&self, before: &[u8], after: &[u8]) -> bool {
        match self.ignore_lines.is_empty() {
            true => before != after,
            false => self.essence(before) != self.essence(after),
        }
    }

    /// The text without its ignored lines.
    pub fn essence(&self, bytes: &[u8]) -> String {
        let counts = |line: &&str| !self.ignore_lines.iter().any(|ignored| ignored.is_match(line));
        crate::text::decode(bytes).lines().filter(counts).collect::<Vec<&str>>().join("\n")
    }
}

fn regex(typed: &str) -> Result<Regex, Mistake> {
    RegexBuilder::new(typed).multi_line(true).build().map_err(|error| {
        let error = error.to_string();
        let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Mistake::new(
            format!("this is no valid regex ({reason})"),
            "put a backslash before a literal bracket",
        )
    })
}

fn time_format(typed: &str) -> Result<String, Mistake> {
    match StrftimeItems::new(typed).parse() {
        Ok(_) if typed.contains('%') => Ok(typed.to_owned()),
        _ => Err(Mistake::new(
            format!("`{typed}` is no strftime format"),
            "write one such as `%d/%m/%Y`",
        )),
    }
}
