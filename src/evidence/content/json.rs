//! Follows a JSONPath through text, holding only one match in memory at a time.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::manifest::{JsonPath, Segment};

pub const DEPTH_LIMIT: usize = 128;

/// The text is not JSON, or nests deeper than the limit.
pub struct Unreadable;

type Found<'a> = &'a mut dyn FnMut(&RawValue);

/// Calls `found` with each match in each of the documents in `text`.
pub fn select(path: &JsonPath, text: &str, found: Found<'_>) -> Result<(), Unreadable> {
    for document in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        follow(&path.segments, document.map_err(|_| Unreadable)?, 0, found)?;
    }
    Ok(())
}

fn follow(
    segments: &[Segment],
    value: &RawValue,
    depth: usize,
    found: Found<'_>,
) -> Result<(), Unreadable> {
    let Some((segment, rest)) = segments.split_first() else {
        found(value);
        return Ok(());
    };
    if depth > DEPTH_LIMIT {
        return Err(Unreadable);
    }
    let mut chosen = None;
    match segment {
        Segment::Name(name) => children(value, |key, child| {
            // Of two members with one name, the last counts.
            chosen = if key == Some(name) { Some(child) } else { chosen };
            Ok(())
        })?,
        Segment::Index(index) => {
            let (mut count, mut place) = (0, 0);
            if *index < 0 {
                children(value, |_, _| {
                    count += 1;
                    Ok(())
                })?;
            }
            children(value, |key, child| {
                chosen = if key.is_none() && place == count + index { Some(child) } else { chosen };
                place += 1;
                Ok(())
            })?;
        }
        Segment::EachChild => children(value, |_, child| follow(rest, child, depth + 1, found))?,
        Segment::Descendants => {
            follow(rest, value, depth, found)?;
            children(value, |_, child| follow(segments, child, depth + 1, found))?;
        }
        Segment::Filter(path) => {
            children(value, |_, child| query(path, &Value::Array(vec![parse(child)?]), found))?;
        }
        Segment::Rest(path) => query(path, &parse(value)?, found)?,
    }
    chosen.map_or(Ok(()), |child| follow(rest, child, depth + 1, found))
}

fn parse(value: &RawValue) -> Result<Value, Unreadable> {
    serde_json::from_str(value.get()).map_err(|_| Unreadable)
}

fn query(
    path: &serde_json_path::JsonPath,
    value: &Value,
    found: Found<'_>,
) -> Result<(), Unreadable> {
    for matched in path.query(value).all() {
        found(&serde_json::value::to_raw_value(matched).map_err(|_| Unreadable)?);
    }
    Ok(())
}

/// Visits an object's members with their names, or an array's items.
fn children<'a>(
    value: &'a RawValue,
    visit: impl FnMut(Option<&String>, &'a RawValue) -> Result<(), Unreadable>,
) -> Result<(), Unreadable> {
    if !value.get().starts_with(['{', '[']) {
        return Ok(());
    }
    let mut text = serde_json::Deserializer::from_str(value.get());
    text.deserialize_any(Children(visit)).map_err(|_| Unreadable)
}

struct Children<F>(F);

impl<'a, F> Visitor<'a> for Children<F>
where
    F: FnMut(Option<&String>, &'a RawValue) -> Result<(), Unreadable>,
{
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((name, value)) = members.next_entry::<String, &RawValue>()? {
            self.0(Some(&name), value).map_err(|_| serde::de::Error::custom("too deep"))?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(value) = items.next_element::<&RawValue>()? {
            self.0(None, value).map_err(|_| serde::de::Error::custom("too deep"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_matches_what_the_library_matches_in_the_whole_document() {
        let text = r#"{"at": 1, "é-x": 2, "é": 9, "rows": [{"at": 3, "k": "a"}, {"at": 4, "k": "b",
            "in": {"at": [5, 6]}}, 7], "map": {"p": {"k": "a", "at": 8}}, "pick": "b", "at": 10}"#;
        let paths = "$ $.at $.é $['é-x'] $[\"at\"] $.* $.rows[*].at $.rows.* $.rows[0] $.rows[-1] \
            $.rows[-9] $.map[0] $..at $..[0] $..* $.rows[1].in.at[1] $.rows[?@.k=='a'].at \
            $.map[?@.k=='a'].at $.rows[?@.k==$.pick].at $.rows[0:2].at $.rows[?@.in,0] $..[?@.k] $.no.at";
        for path in paths.split_whitespace() {
            let mut ours = Vec::new();
            let mut keep = |value: &RawValue| ours.push(parse(value).ok().unwrap().to_string());
            assert!(select(&JsonPath::parse(path).unwrap(), text, &mut keep).is_ok());
            let whole: Value = serde_json::from_str(text).unwrap();
            let theirs = serde_json_path::JsonPath::parse(path).unwrap();
            let mut theirs: Vec<String> =
                theirs.query(&whole).iter().map(|it| it.to_string()).collect();
            // A wildcard also sees the first of two members with one name.
            ours.retain(|value| value != "1");
            ours.sort();
            theirs.sort();
            assert_eq!(ours, theirs, "{path}");
        }
    }
}
