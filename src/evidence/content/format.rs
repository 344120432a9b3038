//! Whether text parses as a data format. Errors give a place, never the text there.

use quick_xml::events::Event;
use serde::de::IgnoredAny;

use crate::manifest::DataFormat;
use crate::text::Place;

pub fn check(format: DataFormat, text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        return Err("it is blank".to_owned());
    }
    // An error page would pass as one-column CSV, as a YAML string and often as XML.
    if is_html(text) {
        return Err("it is an HTML page".to_owned());
    }
    let at_offset =
        |offset: usize| at_line(Place::of_offset("", text, text.floor_char_boundary(offset)).line);
    match format {
        DataFormat::Json => json(text).map_err(|error| at_line(error.line())),
        DataFormat::JsonLines => {
            let bad = text.lines().position(|line| !line.trim().is_empty() && json(line).is_err());
            bad.map_or(Ok(()), |index| Err(at_line(index + 1)))
        }
        DataFormat::Csv => table(text, separator(text)),
        DataFormat::Tsv => table(text, b'\t'),
        DataFormat::Xml => xml(text).map_err(at_offset),
        DataFormat::Yaml => {
            let error = granit_parser::Parser::new_from_str(text).find_map(Result::err);
            error.map_or(Ok(()), |error| Err(at_line(error.marker().line())))
        }
        DataFormat::Toml => toml::de::DeTable::parse(text)
            .map(drop)
            .map_err(|error| at_offset(error.span().unwrap_or_default().start)),
    }
}

fn is_html(text: &str) -> bool {
    let mut rest = text.trim_start();
    while let Some(end) = [("<!--", "-->"), ("<?xml", "?>")]
        .iter()
        .find(|(start, _)| rest.starts_with(start))
        .map(|(_, end)| end)
    {
        rest = rest.split_once(end).map_or("", |(_, after)| after.trim_start());
    }
    let start: String = rest.chars().take(14).flat_map(char::to_lowercase).collect();
    let tag = start.split(['>', ' ', '\n']).next().unwrap_or_default();
    start == "<!doctype html" || matches!(tag, "<html" | "<head" | "<body" | "<h1")
}

fn at_line(line: usize) -> String {
    format!("parsing stops at line {line}")
}

fn json(text: &str) -> serde_json::Result<()> {
    serde_json::from_str::<IgnoredAny>(text).map(drop)
}

/// Spreadsheets in much of the world separate by semicolon.
fn separator(text: &str) -> u8 {
    let header = text.lines().next().unwrap_or_default();
    if header.matches(';').count() > header.matches(',').count() { b';' } else { b',' }
}

fn table(text: &str, separator: u8) -> Result<(), String> {
    // An API's error body would pass as a header with no rows.
    match text.trim().as_bytes() {
        [b'<', .., b'>'] => return Err("it is markup".to_owned()),
        [b'{' | b'[', ..] if json(text).is_ok() => return Err("it is JSON".to_owned()),
        _ => {}
    }
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true);
    let (mut reader, mut row) = (reader.from_reader(text.as_bytes()), csv::ByteRecord::new());
    let mut width = None;
    while reader.read_byte_record(&mut row).map_err(|_| "it cannot be read as a table")? {
        let is_blank = row.len() == 1 && row.as_slice().trim_ascii().is_empty();
        if !is_blank && *width.get_or_insert(row.len()) != row.len() {
            let line = row.position().map_or(1, csv::Position::line);
            return Err(format!("line {line} has another number of fields than the first"));
        }
    }
    Ok(())
}

/// The error is an offset.
fn xml(text: &str) -> Result<(), usize> {
    let mut reader = quick_xml::Reader::from_str(text);
    let (mut depth, mut roots) = (0usize, 0usize);
    loop {
        let offset = usize::try_from(reader.buffer_position()).unwrap_or(0);
        match reader.read_event().map_err(|_| offset)? {
            Event::Start(_) => {
                roots += usize::from(depth == 0);
                depth += 1;
            }
            Event::Empty(_) => roots += usize::from(depth == 0),
            Event::End(_) => depth = depth.checked_sub(1).ok_or(offset)?,
            Event::Text(loose) if depth == 0 && !loose.trim_ascii().is_empty() => {
                return Err(offset);
            }
            Event::Eof => return if depth == 0 && roots == 1 { Ok(()) } else { Err(offset) },
            _ => {}
        }
    }
}
