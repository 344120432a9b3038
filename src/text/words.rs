//! Small pieces of English that many messages share.

use chrono::{DateTime, TimeDelta, Utc};

/// `1 run`, `5 runs`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// A length of time, rounded down to the unit that a person would use.
pub fn span(length: TimeDelta) -> String {
    let (number, unit) = match length.num_minutes().max(0) {
        minutes @ ..120 => (minutes, "minute"),
        minutes @ ..2880 => (minutes / 60, "hour"),
        minutes => (minutes / 1440, "day"),
    };
    count(usize::try_from(number).unwrap_or(usize::MAX), unit)
}

pub fn day(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d").to_string()
}

pub fn minute(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d %H:%M UTC").to_string()
}

/// The known word that `typed` most likely meant.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(200).collect();
    let allowed = (typed.len() / 3).max(1);
    let distances = known.into_iter().map(|word| {
        let distance = strsim::damerau_levenshtein(&typed, &word.to_lowercase());
        (distance, word)
    });
    let closest = distances.min().filter(|(distance, _)| *distance <= allowed);
    closest.map(|(_, word)| word)
}

/// Markdown of at most `limit` bytes. It ends before a list item or heading, so that no code
/// block is left open, and says that it was cut.
pub fn cut(markdown: &str, limit: usize) -> String {
    const NOTICE: &str = "\n\n… and more, which did not fit here. The JSON report has it all.\n";
    if markdown.len() <= limit {
        return markdown.to_owned();
    }
    let room = markdown.floor_char_boundary(limit.saturating_sub(NOTICE.len()));
    let kept = markdown.get(..room).unwrap_or_default();
    let end = ["\n- ", "\n#", "\n|"].iter().filter_map(|start| kept.rfind(start)).max();
    kept.get(..end.unwrap_or(0)).unwrap_or_default().to_owned() + NOTICE
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    at_most(5, names)
}

pub fn at_most(count: usize, names: &[String]) -> String {
    match names.split_at_checked(count) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
