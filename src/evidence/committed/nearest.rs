//! Guesses which path a mistyped one meant.

use std::collections::HashMap;

use crate::text::file_name;
use crate::text::words;

/// How many neighbours on each side are compared. Comparing with all would take quadratic time.
const NEIGHBOURS: usize = 32;

/// The files and folders of a repository, by their depth.
pub struct Names {
    /// A slip near the end leaves a name beside the right one in the first order, and a slip near
    /// the start does so in the second, which is by the names read backwards.
    sorted: HashMap<usize, [Vec<(String, String)>; 2]>,
    by_file_name: HashMap<String, String>,
}

fn keys(path: &str) -> [String; 2] {
    let lower = path.to_lowercase();
    [lower.chars().rev().collect(), lower]
}

impl Names {
    /// `files` are sorted.
    pub fn new(files: &[String]) -> Names {
        let mut names = Names { sorted: HashMap::new(), by_file_name: HashMap::new() };
        for file in files {
            let folders = file.match_indices('/').filter_map(|(end, _)| file.get(..end));
            for (depth, path) in folders.chain([file.as_str()]).enumerate() {
                let orders = names.sorted.entry(depth).or_default();
                if orders[0].last().is_none_or(|(_, last)| last != path) {
                    let entries = orders.iter_mut().zip(keys(path));
                    entries.for_each(|(order, key)| order.push((key, path.to_owned())));
                }
            }
            if file.contains('/') {
                names
                    .by_file_name
                    .entry(file_name(file).to_owned())
                    .or_insert_with(|| file.clone());
            }
        }
        names.sorted.values_mut().flatten().for_each(|order| order.sort());
        names
    }

    pub fn nearest(&self, path: &str) -> Option<String> {
        let orders = self.sorted.get(&path.matches('/').count()).into_iter().flatten();
        let neighbours = orders.zip(keys(path)).flat_map(|(order, key)| {
            let place = order.partition_point(|(known, _)| *known < key);
            order.iter().skip(place.saturating_sub(NEIGHBOURS)).take(2 * NEIGHBOURS)
        });
        let known = neighbours.map(|(_, known)| known.as_str());
        let alike = known.filter(|known| known.len().abs_diff(path.len()) <= 3 && *known != path);
        let elsewhere = self.by_file_name.get(file_name(path)).filter(|known| *known != path);
        words::nearest(path, alike).map(str::to_owned).or(elsewhere.cloned())
    }
}
