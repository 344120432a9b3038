//! A JSONPath, split so that most of it can be followed without building the whole document.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::Mistake;

/// The library's parser recurses, and takes time exponential in the nesting.
const BRACKET_LIMIT: usize = 12;

#[derive(Debug, Clone)]
pub struct JsonPath {
    pub segments: Vec<Segment>,
}

#[derive(Debug, Clone)]
pub enum Segment {
    Name(String),
    /// From the end if it is negative.
    Index(i64),
    EachChild,
    /// The value itself and everything inside it.
    Descendants,
    /// The rest of the path, which starts with a filter and so can take one child at a time.
    Filter(serde_json_path::JsonPath),
    /// The rest of the path, which needs the whole value.
    Rest(serde_json_path::JsonPath),
}

impl JsonPath {
    pub fn parse(typed: &str) -> Result<JsonPath, Mistake> {
        let path = match typed.trim() {
            path if path.starts_with('$') => path.to_owned(),
            path if path.starts_with(['.', '[']) => format!("${path}"),
            path => format!("$.{path}"),
        };
        if path.matches(['[', '(']).count() > BRACKET_LIMIT {
            let problem = format!("this JSONPath has over {BRACKET_LIMIT} brackets");
            return Err(Mistake::new(problem, "write a simpler one"));
        }
        let whole = serde_json_path::JsonPath::parse(&path).map_err(|error| {
            let fix = "write one such as `$.generatedAt` or `$['updated-at']`";
            Mistake::new(format!("`{typed}` is no JSONPath ({error})"), fix)
        })?;
        let segments = path.strip_prefix('$').and_then(split);
        Ok(JsonPath { segments: segments.unwrap_or_else(|| vec![Segment::Rest(whole)]) })
    }
}

/// `None` for a path that cannot be split, because a filter may look at the document's root.
fn split(mut rest: &str) -> Option<Vec<Segment>> {
    static SIMPLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let selector = r#"([0-9A-Za-z_[^\x00-\x7F]]+)|\['([^'\\]*)'\]|\["([^"\\]*)"\]|\[(-?[0-9]+)\]|\*|\[\*\]"#;
        Regex::new(&format!(r"^\.{{0,2}}(?:{selector})")).ok()
    });
    let mut segments = Vec::new();
    while let Some(found) = SIMPLE.as_ref()?.captures(rest) {
        segments.extend(rest.starts_with("..").then_some(Segment::Descendants));
        segments.push(match (found.get(1).or(found.get(2)).or(found.get(3)), found.get(4)) {
            (Some(name), _) => Segment::Name(name.as_str().to_owned()),
            (None, Some(index)) => Segment::Index(index.as_str().parse().ok()?),
            (None, None) => Segment::EachChild,
        });
        rest = rest.get(found.get(0)?.end()..)?;
    }
    if rest.contains('$') {
        return None;
    }
    if !rest.is_empty() {
        let path = serde_json_path::JsonPath::parse(&format!("${rest}")).ok()?;
        // After a comma there may be an index, which counts all the children.
        let is_filter = rest.starts_with("[?") && !rest.contains(',');
        segments.push(if is_filter { Segment::Filter(path) } else { Segment::Rest(path) });
    }
    Some(segments)
}
