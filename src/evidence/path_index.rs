//! Finds the outputs that a path is a member of, without trying every output on every path.

use std::cmp::Reverse;
use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use crate::manifest::{Output, Pattern, composed};

pub struct PathIndex<'a> {
    /// Finds the rarest piece of plain text in each output's pattern.
    literals: Option<AhoCorasick>,
    by_literal: Vec<(usize, &'a Output)>,
    /// Those with no plain text, which are tried on every path.
    others: Vec<(usize, &'a Output)>,
}

impl<'a> PathIndex<'a> {
    /// Each output comes with the number by which [`PathIndex::owners`] gives it.
    pub fn new(outputs: impl IntoIterator<Item = (usize, &'a Output)>) -> PathIndex<'a> {
        let outputs: Vec<(usize, &Output)> = outputs.into_iter().collect();
        let literals_of =
            |output: &'a Output| output.pattern().into_iter().flat_map(Pattern::literals);
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for literal in outputs.iter().flat_map(|(_, output)| literals_of(output)) {
            *uses.entry(literal).or_default() += 1;
        }
        let rarest = |(_, output): &(usize, &'a Output)| {
            literals_of(output).min_by_key(|literal| (uses.get(literal), Reverse(literal.len())))
        };
        let literals = AhoCorasick::new(outputs.iter().filter_map(rarest)).ok();
        let (by_literal, others) =
            outputs.into_iter().partition(|output| literals.is_some() && rarest(output).is_some());
        PathIndex { literals, by_literal, others }
    }

    /// `name` is a path from the directory checked.
    pub fn owners(&self, name: &str) -> Vec<usize> {
        let text = composed(name);
        let found =
            self.literals.iter().flat_map(|literals| literals.find_overlapping_iter(&*text));
        let likely = found.filter_map(|found| self.by_literal.get(found.pattern().as_usize()));
        let owners = likely.chain(&self.others).filter(|(_, output)| output.has_member(name));
        let mut owners: Vec<usize> = owners.map(|(number, _)| *number).collect();
        owners.sort_unstable();
        owners.dedup();
        owners
    }
}
