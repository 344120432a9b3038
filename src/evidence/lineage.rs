//! Which versions to compare with each other: those of one file, or of one dated series.

use std::collections::HashMap;

use crate::model::Unknown;
use crate::schedule::Time;
use crate::text::dates;

/// One version of one member.
#[derive(Debug, Clone)]
pub struct Write<T> {
    pub time: Time,
    pub name: String,
    /// Empty where the source does not say.
    pub author: String,
    /// No member had this name before, as far as is known.
    pub is_new: bool,
    /// `None` where it was deleted.
    pub content: Option<T>,
}

#[derive(Debug, Clone, Copy)]
pub struct Measure {
    /// In bytes, or in matches of `count`.
    pub size: u64,
    /// Only where the text was read.
    pub text: Option<Traits>,
}

#[derive(Debug, Clone, Copy)]
pub struct Traits {
    /// Digests of the dates in it, and of all the rest.
    pub dates: u64,
    pub rest: u64,
    /// It is in the format that its name suggests.
    pub parses: bool,
}

/// The earlier and current versions of an output's members.
#[derive(Debug, Clone, Default)]
pub struct Lineages {
    /// Each is oldest first.
    pub all: Vec<Vec<Write<Measure>>>,
    /// Why some versions are missing.
    pub gap: Option<Unknown>,
}

impl<T> Write<T> {
    pub fn with<U>(&self, content: Option<U>) -> Write<U> {
        let (name, author) = (self.name.clone(), self.author.clone());
        Write { time: self.time, name, author, is_new: self.is_new, content }
    }
}

impl Write<Measure> {
    pub fn of_size(time: Time, name: &str, size: u64) -> Write<Measure> {
        let content = Some(Measure { size, text: None });
        Write { time, name: name.to_owned(), author: String::new(), is_new: true, content }
    }
}

/// Sorts `writes`, oldest first, into lineages. With `joins`, a new file continues the lineage of
/// the last one in its series, unless that one goes on changing.
pub fn split<T>(writes: Vec<Write<T>>, joins: bool) -> Vec<Vec<Write<T>>> {
    let written = || writes.iter().filter(|write| write.content.is_some());
    let last_written: HashMap<&str, Time> = written().map(|it| (&*it.name, it.time)).collect();
    let mut places: HashMap<&str, usize> = HashMap::new();
    let mut newest_in: HashMap<String, (&str, Time)> = HashMap::new();
    // Of several that arrive together, the last by name is the newest.
    for batch in written().collect::<Vec<_>>().chunk_by(|one, other| one.time == other.time) {
        let mut unplaced: Vec<_> =
            batch.iter().filter(|it| !places.contains_key(&*it.name)).collect();
        unplaced.sort_by(|one, other| other.name.cmp(&one.name));
        for write in unplaced {
            let series = dates::series(&write.name).filter(|_| joins);
            let elder = series.as_ref().and_then(|series| newest_in.get(series)).copied();
            let has_ended = |(name, born): &(&str, Time)| {
                write.is_new && *born < write.time && last_written.get(name) <= Some(&write.time)
            };
            let inherited = elder.filter(has_ended).and_then(|(name, _)| places.get(name).copied());
            places.insert(&write.name, inherited.unwrap_or(places.len()));
            if let Some(series) = series.filter(|_| elder.is_none_or(|(_, born)| born < write.time))
            {
                newest_in.insert(series, (&write.name, write.time));
            }
        }
    }
    let places: Vec<Option<usize>> =
        writes.iter().map(|it| places.get(&*it.name).copied()).collect();
    let mut lineages = std::collections::BTreeMap::<usize, Vec<Write<T>>>::new();
    for (write, place) in writes.into_iter().zip(places) {
        let Some(lineage) = place.map(|place| lineages.entry(place).or_default()) else { continue };
        // Clearing out old members of a series changes nothing.
        if write.content.is_some() || lineage.last().is_some_and(|last| last.name == write.name) {
            lineage.push(write);
        }
    }
    lineages.into_values().collect()
}
