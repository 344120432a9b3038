//! What an output must hold to be real.

use chrono::TimeDelta;
use chrono::format::StrftimeItems;
use chrono_tz::Tz;
use regex::{Regex, RegexBuilder};

use super::json_path::JsonPath;
use super::settings::moment;
use super::table::Table;
use crate::schedule::{Time, parse_duration};
use crate::text::{Mistake, dates, decode, gzip};

/// Keys that mean nothing without one of some others.
const NEEDS: [(&str, &[&str]); 5] = [
    ("timestamp_format", &["timestamp", "timestamp_regex"]),
    ("ahead", &["timestamp", "timestamp_regex"]),
    ("count", &["min_count", "max_shrink"]),
    ("min_count", &["count"]),
    ("sizes_since", &["max_shrink"]),
];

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
    pub ignore_dates: bool,
    /// Its matches are the output's size, in place of bytes.
    pub count: Option<JsonPath>,
    pub min_count: Option<u64>,
    pub max_shrink: Option<Share>,
    /// Sizes from before this do not make the usual size.
    pub sizes_since: Option<Time>,
    pub ahead: Option<TimeDelta>,
    /// The share of the timestamps in one member that must be fresh.
    pub min_fresh: Option<Share>,
}

/// In percent, above 0 and at most 100.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Share(pub f64);

impl Share {
    fn parse(typed: &str) -> Result<Share, Mistake> {
        let number = typed.trim().strip_suffix('%').and_then(|it| it.trim().parse::<f64>().ok());
        number.filter(|number| *number > 0.0 && *number <= 100.0).map(Share).ok_or_else(|| {
            Mistake::new(
                format!("`{typed}` is no share above 0% and up to 100%"),
                "write one such as \"50%\"",
            )
        })
    }

    /// The fewest of `count` things that make up this share.
    pub fn of(self, count: usize) -> usize {
        ((count as f64 * self.0 / 100.0).ceil() as usize).min(count)
    }

    /// Whether `size` is smaller than `usual` by this share, or more.
    pub fn is_lost(self, size: u64, usual: u64) -> bool {
        size < usual && (usual - size) as f64 * 100.0 >= usual as f64 * self.0
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", self.0)
    }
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
    /// What a file's name says that it holds.
    pub fn of_file(name: &str) -> Option<DataFormat> {
        let (_, ending) = name.strip_suffix(".gz").unwrap_or(name).rsplit_once('.')?;
        let format = match ending {
            "geojson" => "json",
            "rss" | "atom" | "svg" => "xml",
            other => other,
        };
        DataFormat::parse(format).ok()
    }

    pub fn key(self) -> String {
        self.name().to_lowercase().replace(" lines", "l")
    }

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
        "count",
        "min_count",
        "ahead",
    ];
    /// The keys that need only its size.
    pub const SIZE_KEYS: &[&str] = &["min_bytes", "max_shrink", "sizes_since"];

    pub(super) fn read(table: &Table<'_>, zone: Tz) -> Content {
        if table.has("timestamp") && table.has("timestamp_regex") {
            let help = "keep either `timestamp` or `timestamp_regex`";
            table.refuse("timestamp_regex", "an output has one clock", help);
        }
        // A command has no clock but the one that it prints.
        let is_printed = table.has("command");
        for (key, needed) in NEEDS {
            let is_given = |other: &&str| table.has(other) || (is_printed && *other == "timestamp");
            if table.has(key) && !needed.iter().any(is_given) {
                let help = format!("add `{}`", needed.join("` or `"));
                let problem = match needed.contains(&"timestamp") {
                    true => "nothing says where the time is written".to_owned(),
                    false => format!("`{key}` checks nothing by itself"),
                };
                table.refuse(key, problem, help);
            }
        }
        let in_json = table.parse("timestamp", JsonPath::parse).map(Timestamp::Json);
        let each_line = || regex("^.+$").ok().filter(|_| is_printed);
        let in_text = table.parse("timestamp_regex", regex).or_else(each_line);
        let literal = |text: &str| Ok(text.replace("\r\n", "\n"));
        Content {
            timestamp: in_json.or(in_text.map(Timestamp::Regex)),
            timestamp_format: table.parse("timestamp_format", time_format),
            zone,
            min_bytes: table.count("min_bytes"),
            min_lines: table.count("min_lines"),
            contains: table.list("contains", literal),
            not_contains: table.list("not_contains", literal),
            format: table.parse("format", DataFormat::parse),
            ignore_lines: table.list("ignore_lines", regex),
            ignore_dates: table.flag("ignore_dates"),
            count: table.parse("count", JsonPath::parse),
            min_count: table.count("min_count"),
            max_shrink: table.parse("max_shrink", Share::parse),
            sizes_since: table.parse("sizes_since", |typed| Ok(moment(typed, Tz::UTC)?.0)),
            ahead: table.parse("ahead", parse_duration),
            min_fresh: table.parse("min_fresh", Share::parse),
        }
    }

    /// Whether the manifest asks for more than the default of one byte.
    pub fn is_constrained(&self) -> bool {
        self.min_bytes.is_some_and(|least| least > 0)
            || self.max_shrink.is_some()
            || self.constrains_text()
    }

    fn constrains_text(&self) -> bool {
        self.min_lines.is_some()
            || self.format.is_some()
            || self.count.is_some()
            || !self.contains.is_empty()
            || !self.not_contains.is_empty()
    }

    pub fn needs_text(&self) -> bool {
        self.timestamp.is_some() || self.constrains_text()
    }

    /// Whether this file is inspected. A gzip file that is cut short would else pass for a change.
    pub fn reads(&self, name: &str) -> bool {
        self.needs_text() || (self.ignores_some() && gzip::is_named_so(name))
    }

    /// Whether only the text of two versions shows that they differ in a way that counts.
    pub fn ignores_some(&self) -> bool {
        self.ignore_dates || !self.ignore_lines.is_empty()
    }

    /// What `ignores_some` leaves out, for a sentence.
    pub fn ignored(&self) -> Option<&'static str> {
        match (self.ignore_dates, self.ignore_lines.is_empty()) {
            (true, true) => Some("dates"),
            (true, false) => Some("dates or `ignore_lines`"),
            (false, false) => Some("`ignore_lines`"),
            (false, true) => None,
        }
    }

    /// The text without what is ignored, and however it was saved.
    pub fn essence(&self, bytes: &[u8]) -> String {
        let text = decode(gzip::unpack(bytes).as_deref().unwrap_or(bytes));
        let counts = |line: &&str| !self.ignore_lines.iter().any(|ignored| ignored.is_match(line));
        let text = text.lines().filter(counts).collect::<Vec<&str>>().join("\n");
        if self.ignore_dates { dates::without(&text).into_owned() } else { text }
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
