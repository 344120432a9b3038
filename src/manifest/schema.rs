//! The manifest's JSON Schema, for editors.

use serde_json::{Map, Value, json};

use super::Kind;
use super::keys::{self, Key, Shape};
use super::source::options;

pub fn schema(kinds: &[Kind]) -> Value {
    let mut schema = Map::new();
    schema.insert("$schema".to_owned(), json!("http://json-schema.org/draft-07/schema#"));
    schema.insert("title".to_owned(), json!("freshdog's watchdog.toml"));
    schema.extend(table(keys::TOP, Map::new(), kinds));
    Value::Object(schema)
}

fn table<'a>(
    keys: impl IntoIterator<Item = &'a Key>,
    mut properties: Map<String, Value>,
    kinds: &[Kind],
) -> Map<String, Value> {
    properties.extend(keys.into_iter().map(|key| (key.name.to_owned(), property(key, kinds))));
    let required = keys::REQUIRED.iter().filter(|name| properties.contains_key(**name));
    let required: Vec<&&str> = required.collect();
    let fields = [
        ("type", json!("object")),
        ("required", json!(required)),
        ("additionalProperties", json!(false)),
        ("properties", Value::Object(properties)),
    ];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn property(key: &Key, kinds: &[Kind]) -> Value {
    let text = json!({ "type": "string" });
    let one_or_many = |item: Value| json!({ "anyOf": [{ "type": "array", "items": item }, item] });
    let mut property = match key.shape {
        Shape::Text => text,
        Shape::Texts => one_or_many(text),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Count => json!({ "type": "integer", "minimum": 0 }),
        Shape::Map => json!({ "type": "object", "additionalProperties": text }),
        Shape::Table(keys) => Value::Object(table(keys, Map::new(), kinds)),
        Shape::Tables(keys) => json!({ "type": "array", "items": table(keys, Map::new(), kinds) }),
        Shape::Outputs => one_or_many(json!({ "anyOf": [text, output(kinds)] })),
        // The same keys again, by reference, since a copy would have no end.
        Shape::Output => {
            json!({ "anyOf": [{ "$ref": "#/properties/job/items/properties/outputs/anyOf/1" }] })
        }
    };
    if let Some(fields) = property.as_object_mut() {
        fields.insert("description".to_owned(), json!(key.about));
    }
    property
}

fn output(kinds: &[Kind]) -> Map<String, Value> {
    let source = |kind: &Kind| {
        (kind.spec.key.to_owned(), json!({ "type": "string", "description": kind.spec.about }))
    };
    let mut output = table(options(kinds), kinds.iter().map(source).collect(), kinds);
    let one_source = kinds.iter().map(|kind| json!({ "required": [kind.spec.key] }));
    output.insert("oneOf".to_owned(), one_source.collect());
    output
}
