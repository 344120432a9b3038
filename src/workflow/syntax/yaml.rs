//! YAML to a tree that keeps its positions, within limits on size, nesting and aliases.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

use super::error::{Invalid, LoadError};
use super::text::{Source, Text};
use crate::text::{Place, decode};

pub const MAX_BYTES: usize = 1024 * 1024;
const MAX_DEPTH: usize = 64;
/// The size limit with every alias expanded. Each node counts as its text plus `NODE_WEIGHT`.
const MAX_WEIGHT: usize = 16 * MAX_BYTES;
const NODE_WEIGHT: usize = 24;

pub type Scalar = Arc<Text>;

#[derive(Debug, Clone, Default)]
pub enum Node {
    #[default]
    Absent,
    Scalar(Scalar),
    List(Arc<[Node]>),
    Map(Arc<[(Scalar, Node)]>),
}

impl Node {
    pub fn entry(&self, key: &str) -> Option<&(Scalar, Node)> {
        self.entries().iter().find(|(name, _)| name.value == key)
    }

    pub fn get(&self, key: &str) -> &Node {
        self.entry(key).map_or(&Node::Absent, |(_, node)| node)
    }

    pub fn entries(&self) -> &[(Scalar, Node)] {
        if let Node::Map(entries) = self { entries } else { &[] }
    }

    /// A list's items. A single value counts as a list of one.
    pub fn items(&self) -> &[Node] {
        match self {
            Node::Absent => &[],
            Node::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Node::Scalar(text) = self { Some(text.clone()) } else { None }
    }

    /// A scalar that is not left blank.
    pub fn filled(&self) -> Option<Scalar> {
        self.scalar().filter(|text| !text.value.trim().is_empty())
    }

    pub fn scalars(&self) -> Vec<Scalar> {
        self.items().iter().filter_map(Node::filled).collect()
    }

    pub fn pairs(&self) -> Vec<(Scalar, Scalar)> {
        let entries = self.entries().iter();
        entries.filter_map(|(key, node)| Some((key.clone(), node.scalar()?))).collect()
    }
}

/// A finished node, with its expanded size and its depth.
#[derive(Clone)]
struct Built {
    node: Node,
    weight: usize,
    height: usize,
}

struct Open {
    is_map: bool,
    anchor: usize,
    children: Vec<Node>,
    weight_before: usize,
    height: usize,
}

/// The first document of the file.
pub fn parse(path: &str, bytes: &[u8]) -> Result<Node, LoadError> {
    if bytes.len() > MAX_BYTES {
        let message = "the file is larger than the limit of 1 MiB".to_owned();
        return Err(LoadError::OverLimit(Invalid { at: Place::of_offset(path, "", 0), message }));
    }
    let source = Arc::new(Source::new(path.to_owned(), decode(bytes)));
    let place = |offset: usize| Place::of_offset(path, &source.text, offset);
    let too_deep = |at: Place| {
        let message = format!("it nests deeper than the limit of {MAX_DEPTH} levels");
        LoadError::OverLimit(Invalid { at, message })
    };
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Built> = HashMap::new();
    let mut weight = 0;
    for event in Parser::new_from_str(&source.text) {
        let (event, span) = event.map_err(|error| {
            let (line, column) = (error.marker().line().max(1), error.marker().col() + 1);
            let at = Place { file: path.to_owned(), line, column };
            match error.kind() {
                ErrorKind::RecursionLimitExceeded => too_deep(at),
                _ => {
                    let message = format!("it is not valid YAML: {}", error.info());
                    LoadError::Malformed(Invalid { at, message })
                }
            }
        })?;
        let span = span.byte_range().unwrap_or_default();
        let start = span.start;
        let is_map = matches!(event, Event::MappingStart { .. });
        let (anchor, built) = match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                let is_null = plain && matches!(&*value, "~" | "null");
                let value = if is_null { String::new() } else { value.into_owned() };
                let own = NODE_WEIGHT + value.len();
                weight += own;
                let mut text = Text::new(value, plain, source.clone(), span);
                text.quote = match style {
                    ScalarStyle::SingleQuoted { .. } => Some('\''),
                    ScalarStyle::DoubleQuoted { .. } => Some('"'),
                    _ => None,
                };
                let node = Node::Scalar(Arc::new(text));
                (anchor_id, Built { node, weight: own, height: 0 })
            }
            Event::Alias { anchor_id, .. } => {
                let inside_itself = || {
                    let message = "an alias stands inside its anchor".to_owned();
                    LoadError::Malformed(Invalid { at: place(start), message })
                };
                let built = anchors.get(&anchor_id).ok_or_else(inside_itself)?;
                weight += built.weight;
                (0, built.clone())
            }
            Event::MappingStart { anchor_id: anchor, .. }
            | Event::SequenceStart { anchor_id: anchor, .. } => {
                if open.len() >= MAX_DEPTH {
                    return Err(too_deep(place(start)));
                }
                open.push(Open {
                    is_map,
                    anchor,
                    children: vec![],
                    weight_before: weight,
                    height: 0,
                });
                weight += NODE_WEIGHT;
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let Some(done) = open.pop() else { continue };
                let node = if done.is_map {
                    map(done.children)?
                } else {
                    Node::List(done.children.into())
                };
                let (weight, height) = (weight - done.weight_before, done.height + 1);
                (done.anchor, Built { node, weight, height })
            }
            _ => continue,
        };
        if weight > MAX_WEIGHT {
            let message = "its aliases expand past the limit of 16 MiB".to_owned();
            return Err(LoadError::OverLimit(Invalid { at: place(start), message }));
        }
        if open.len() + built.height > MAX_DEPTH {
            return Err(too_deep(place(start)));
        }
        if anchor != 0 {
            anchors.insert(anchor, built.clone());
        }
        let Some(parent) = open.last_mut() else { return Ok(built.node) };
        parent.height = parent.height.max(built.height);
        parent.children.push(built.node);
    }
    Ok(Node::Absent)
}

fn map(children: Vec<Node>) -> Result<Node, LoadError> {
    let (pairs, _) = children.as_chunks::<2>();
    let mut seen = HashSet::new();
    let mut entries = Vec::with_capacity(pairs.len());
    let mut merged = Vec::new();
    for [key, node] in pairs {
        let Node::Scalar(key) = key else { continue };
        if key.value == "<<" {
            key.source.merge_key.get_or_init(|| key.spot(0).in_file());
            merged.extend(node.items().iter().flat_map(Node::entries));
        } else if seen.insert(key.value.as_str()) {
            entries.push((key.clone(), node.clone()));
        } else {
            let message = format!("the key `{}` is given twice", key.value);
            return Err(LoadError::Malformed(Invalid { at: key.place(), message }));
        }
    }
    entries.extend(merged.into_iter().filter(|(key, _)| seen.insert(&key.value)).cloned());
    Ok(Node::Map(entries.into()))
}
