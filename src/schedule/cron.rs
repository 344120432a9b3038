//! A cron expression in GitHub's dialect, with its time zone.

use chrono::{DateTime, Datelike, Utc};
use chrono_tz::{TZ_VARIANTS, Tz};
use croner::parser::{CronParser, Seconds, Year};

use super::Time;
use crate::text::{Mistake, words};

#[derive(Debug, Clone)]
pub struct Cron {
    text: String,
    zone: Tz,
    pattern: croner::Cron,
}

struct Field {
    name: &'static str,
    lowest: usize,
    highest: usize,
    /// Names for the values, from `lowest` up.
    words: &'static [&'static str],
}

const MONTHS: &[&str] =
    &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

#[rustfmt::skip]
const FIELDS: [Field; 5] = [
    Field { name: "minute", lowest: 0, highest: 59, words: &[] },
    Field { name: "hour", lowest: 0, highest: 23, words: &[] },
    Field { name: "day", lowest: 1, highest: 31, words: &[] },
    Field { name: "month", lowest: 1, highest: 12, words: MONTHS },
    Field { name: "weekday", lowest: 0, highest: 7, words: WEEKDAYS },
];

impl Cron {
    /// Reads five POSIX fields. The error says what is wrong, as the end of a sentence.
    pub fn parse(text: &str, zone: Tz) -> Result<Cron, String> {
        let parts: Vec<&str> = text.split_whitespace().collect();
        if parts.len() != FIELDS.len() {
            let found = words::count(parts.len(), "field");
            return Err(format!("it has {found}, not 5 (minute hour day month weekday)"));
        }
        let fields = FIELDS.iter().zip(&parts).map(|(field, part)| field.normalise(part));
        let pattern = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .build()
            .parse(&fields.collect::<Result<Vec<String>, String>>()?.join(" "))
            .map_err(|error| error.to_string())?;
        let cron = Cron { text: parts.join(" "), zone, pattern };
        match cron.next_after(Time::UNIX_EPOCH) {
            Some(_) => Ok(cron),
            None => Err("it names a date that never comes".to_owned()),
        }
    }

    pub fn zone(&self) -> Tz {
        self.zone
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first scheduled time strictly after `time`.
    pub fn next_after(&self, time: Time) -> Option<Time> {
        let local = self.local(time)?;
        let scheduled = self.pattern.find_next_occurrence(&local, false).ok()?;
        Some(scheduled.with_timezone(&Utc))
    }

    /// The last scheduled time strictly before `time`.
    pub fn last_before(&self, time: Time) -> Option<Time> {
        let local = self.local(time)?;
        let scheduled = self.pattern.find_previous_occurrence(&local, false).ok()?;
        Some(scheduled.with_timezone(&Utc))
    }

    /// `None` at the calendar's ends, where a zone's offset would overflow.
    fn local(&self, time: Time) -> Option<DateTime<Tz>> {
        (1..=9999).contains(&time.year()).then(|| time.with_timezone(&self.zone))
    }
}

impl Field {
    /// The field as a plain list of numbers, which leaves no room for dialects to differ.
    fn normalise(&self, part: &str) -> Result<String, String> {
        if part == "*" {
            return Ok(part.to_owned());
        }
        let mut values = std::collections::BTreeSet::new();
        for item in part.split(',') {
            let (range, step) = match item.split_once('/') {
                Some((range, step)) => (range, Some(step)),
                None => (item, None),
            };
            // An open range of weekdays ends on Saturday; 7 is only another name for Sunday.
            let last = if self.name == "weekday" { 6 } else { self.highest };
            let (from, to) = match range.split_once('-') {
                _ if range == "*" => (self.lowest, last),
                Some((from, to)) => (self.value(from)?, self.value(to)?),
                None if step.is_some() => (self.value(range)?, last),
                None => (self.value(range)?, self.value(range)?),
            };
            if from > to {
                return Err(format!("the {} range `{range}` runs backwards", self.name));
            }
            let step = step.map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0));
            let step = step.ok_or_else(|| format!("`{item}` needs a step of 1 or more"))?;
            values.extend((from..=to).step_by(step));
        }
        let values: Vec<String> = values.iter().map(usize::to_string).collect();
        Ok(values.join(","))
    }

    fn value(&self, text: &str) -> Result<usize, String> {
        let named = self.words.iter().position(|word| word.eq_ignore_ascii_case(text));
        let value = named.map(|index| index + self.lowest).or_else(|| text.parse().ok());
        let Field { name, lowest, highest, .. } = *self;
        value
            .filter(|value| (lowest..=highest).contains(value))
            .ok_or_else(|| format!("`{text}` is no {name} ({lowest}-{highest})"))
    }
}

/// An IANA zone name, in any letter case.
pub fn parse_zone(name: &str) -> Result<Tz, Mistake> {
    let zones = TZ_VARIANTS.iter();
    let found = zones.clone().find(|zone| zone.name().eq_ignore_ascii_case(name.trim()));
    found.copied().ok_or_else(|| {
        let example = words::nearest(name, zones.map(|zone| zone.name()));
        let example = example.unwrap_or("Europe/Madrid");
        Mistake::new(
            format!("`{name}` is no time zone"),
            format!("use an IANA name such as `{example}`"),
        )
    })
}
