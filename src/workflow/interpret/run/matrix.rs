//! The legs (combinations of values) of a matrix that is written out in the file.

use crate::workflow::syntax::Text;
use crate::workflow::syntax::yaml::Node;

/// GitHub's own limit.
const MAX_LEGS: usize = 256;

/// A value is `None` where it is no scalar, or is computed.
pub type Leg<'a> = Vec<(&'a str, Option<&'a Text>)>;

/// Empty when there is no matrix, or only a run could expand it.
pub fn legs(matrix: &Node) -> Vec<Leg<'_>> {
    let axes = matrix.entries().iter();
    let axes: Vec<_> =
        axes.filter(|(key, _)| !matches!(&*key.value, "include" | "exclude")).collect();
    let mut legs: Vec<Leg> = if axes.is_empty() { Vec::new() } else { vec![Leg::new()] };
    for (key, axis) in &axes {
        let values: Vec<Option<&Text>> = match axis {
            Node::List(items) => items.iter().map(scalar).collect(),
            _ => vec![None],
        };
        if legs.len() * values.len() > MAX_LEGS || axes.len() > MAX_LEGS {
            return Vec::new();
        }
        let mut grown = Vec::new();
        for leg in &legs {
            for &value in &values {
                grown.push(leg.iter().copied().chain([(key.value.as_str(), value)]).collect());
            }
        }
        legs = grown;
    }
    for exclusion in matrix.get("exclude").items().iter().take(MAX_LEGS).map(entry) {
        legs.retain(|leg| exclusion.is_empty() || !exclusion.iter().all(|pair| holds(leg, pair)));
    }
    let original = legs.len();
    for addition in matrix.get("include").items().iter().take(MAX_LEGS).map(entry) {
        let on_axis = |name: &str| axes.iter().any(|(key, _)| key.value == name);
        let mut merged = false;
        for leg in legs.iter_mut().take(original) {
            if addition.iter().all(|pair| !on_axis(pair.0) || holds(leg, pair)) {
                leg.retain(|(name, _)| addition.iter().all(|(added, _)| added != name));
                leg.extend(&addition);
                merged = true;
            }
        }
        if !merged {
            legs.push(addition);
        }
    }
    legs
}

fn scalar(node: &Node) -> Option<&Text> {
    if let Node::Scalar(text) = node { Some(text) } else { None }
}

fn entry(node: &Node) -> Leg<'_> {
    let entries = node.entries().iter().take(MAX_LEGS);
    entries.map(|(key, value)| (key.value.as_str(), scalar(value))).collect()
}

fn holds(leg: &Leg, (name, value): &(&str, Option<&Text>)) -> bool {
    let written = |text: &Option<&Text>| text.map(|text| text.value.clone());
    leg.iter().any(|(key, own)| key == name && own.is_some() && written(own) == written(value))
}
