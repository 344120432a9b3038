//! Reads a log as it arrives, a line at a time, and says of each step what it showed.
//!
//! A log has no step names or numbers, and a job can print a line that looks like a header. So a
//! header starts a step only if it comes in that step's place, and at that step's time.

use std::collections::BTreeMap;

use chrono::{NaiveDateTime, TimeDelta};

use super::noise;
use super::troubles::Trouble;
use crate::model::{CredentialKind, Level};
use crate::net::Sink;
use crate::schedule::Time;
use crate::workflow::plan::{CredentialName, Header, Section};

/// The rest of a longer line is not read.
const LINE_LIMIT: usize = 2048;
/// A trouble within this many lines of a step's end is what the program stopped on.
const LAST_LINES: usize = 12;
/// A word of a retry cancels the troubles of its own line, and of this many before it.
const RETRY_LINES: usize = 3;
const SCOPE_LIMIT: usize = 64;
/// The length of `2026-03-02T04:17:03`.
const SECONDS: usize = 19;

/// A step that ran, by GitHub's list of the job's steps.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Expected {
    /// In whole seconds.
    pub times: Option<(Time, Time)>,
    /// Its own, then those of a composite action's steps. None where the workflow lacks the step.
    pub headers: Vec<Header>,
}

/// How a secret or variable reached a step. The later ones win.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrival {
    Set,
    Empty,
    /// Two headers disagree, so one of them is forged.
    Disputed,
}

#[derive(Debug, Clone, Default)]
pub struct StepLog {
    /// The runner reported an exit code other than 0.
    pub has_failed: bool,
    /// A line is marked as an error. A step that passes can have one too.
    pub has_error: bool,
    /// git found nothing to commit, which it reports as a failure.
    pub had_nothing: bool,
    pub seen: Vec<Seen>,
    lines: usize,
}

impl StepLog {
    /// For a failure that is known without the log.
    pub fn failed() -> StepLog {
        StepLog { has_failed: true, ..StepLog::default() }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Seen {
    pub trouble: &'static Trouble,
    /// It is about the work, and little came after it: no more work, and no result.
    pub is_last: bool,
    line: usize,
}

/// The header that is being read.
#[derive(Default)]
struct Open {
    expected: Option<Header>,
    section: Option<Section>,
    /// What it showed of each of the expected header's entries.
    shown: BTreeMap<usize, Option<Arrival>>,
    is_masked: bool,
}

#[derive(Default)]
pub struct Reader {
    expected: Vec<Expected>,
    /// One for each expected step.
    pub steps: Vec<StepLog>,
    /// What belongs to no step: the set-up, and what follows the last step.
    pub outside: StepLog,
    pub arrivals: BTreeMap<CredentialName, Arrival>,
    /// The default token's scopes, in lower case and without hyphens.
    pub scopes: Option<BTreeMap<String, Level>>,
    line: Vec<u8>,
    current: Option<usize>,
    has_begun: bool,
    is_cleaning_up: bool,
    in_scopes: bool,
    open: Option<Open>,
}

impl Sink for Reader {
    fn restart(&mut self) {
        *self = Reader::new(std::mem::take(&mut self.expected));
    }

    fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let room = LINE_LIMIT.saturating_sub(self.line.len());
            self.line.extend_from_slice(piece.get(..room).unwrap_or(piece));
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }
}

impl Reader {
    pub fn new(expected: Vec<Expected>) -> Reader {
        Reader { steps: vec![StepLog::default(); expected.len()], expected, ..Reader::default() }
    }

    pub fn finish(&mut self) {
        self.end_line();
        for step in self.steps.iter_mut().chain([&mut self.outside]) {
            step.seen.sort_by_key(|seen| seen.trouble.rank());
            for seen in &mut step.seen {
                seen.is_last &= step.lines - seen.line <= LAST_LINES;
            }
        }
    }

    fn end_line(&mut self) {
        let mut line = std::mem::take(&mut self.line);
        let (stamp, text) = split_stamp(line.trim_ascii_end());
        if text.contains(&0x1b) {
            self.read(stamp, &without_colours(text), text.starts_with(b"\x1b[36;1m"));
        } else {
            self.read(stamp, text, false);
        }
        line.clear();
        self.line = line;
    }

    fn read(&mut self, stamp: Option<&[u8]>, text: &[u8], is_script: bool) {
        let marker = text.strip_prefix(b"##[").filter(|_| !is_script);
        if self.open.is_some() && marker.is_none() {
            return self.in_header(text, is_script);
        }
        let is_end = marker.is_some_and(|marker| marker.starts_with(b"endgroup]"));
        if let Some(open) = self.open.take().filter(|_| is_end) {
            self.close(open);
        }
        self.in_scopes &= marker.is_none();
        match marker {
            None if self.in_scopes => self.scope(text),
            None if text == b"Post job cleanup." => self.is_cleaning_up |= self.has_ended(stamp),
            None => self.output(text, false),
            // Only the set-up comes before all that a job prints.
            Some(b"group]GITHUB_TOKEN Permissions") if !self.has_begun && self.scopes.is_none() => {
                (self.scopes, self.in_scopes) = (Some(BTreeMap::new()), true);
            }
            Some(marker) => {
                if let Some(title) = marker.strip_prefix(b"group]Run ") {
                    self.header(time_of(stamp), &String::from_utf8_lossy(title));
                } else if let Some(message) = marker.strip_prefix(b"error]") {
                    let is_exit = message.starts_with(b"Process completed with exit code")
                        || message.starts_with(b"The action ") && message.ends_with(b" minutes.");
                    let step = self.step();
                    (step.has_error, step.has_failed) = (true, step.has_failed || is_exit);
                    self.output(message, true);
                } else if let Some(message) = marker.strip_prefix(b"warning]") {
                    self.output(message, true);
                }
            }
        }
    }

    fn step(&mut self) -> &mut StepLog {
        let current = self.current.filter(|_| !self.is_cleaning_up);
        current.and_then(|place| self.steps.get_mut(place)).unwrap_or(&mut self.outside)
    }

    fn has_ended(&self, stamp: Option<&[u8]>) -> bool {
        let times = self.current.and_then(|place| self.expected.get(place)?.times);
        times.zip(time_of(stamp)).is_none_or(|((_, end), time)| time >= end - TimeDelta::seconds(1))
    }

    fn header(&mut self, time: Option<Time>, title: &str) {
        let current = self.current.and_then(|place| self.expected.get(place));
        let within = |step: &Expected, slack: i64| {
            let (slack, (times, time)) = (TimeDelta::seconds(slack), step.times.zip(time)?);
            Some((times.0 - slack..=times.1 + slack).contains(&time))
        };
        let is_titled =
            |step: &Expected| step.headers.first().is_some_and(|it| it.has_title(title));
        let later = || self.expected.iter().enumerate().skip(self.current.map_or(0, |it| it + 1));
        // Masking can spoil a title, so once the current step is over, the time alone decides.
        let is_over =
            current.is_none_or(|step| step.headers.is_empty() || within(step, 0) == Some(false));
        let on_time = || later().filter(|(_, step)| is_over && within(step, 0) == Some(true));
        let next = later()
            .find(|(_, step)| is_titled(step) && within(step, 1) != Some(false))
            .or_else(|| on_time().find(|(_, step)| !step.headers.is_empty()))
            .or_else(|| on_time().next());
        if let Some((place, _)) = next {
            (self.current, self.is_cleaning_up) = (Some(place), false);
        }
        let headers = next.map(|(_, step)| step).or(current).map_or(&[][..], |step| &step.headers);
        let mut titled = headers.iter().filter(|header| header.has_title(title));
        // Two steps of a composite action can start alike. Then the keys of neither are trusted.
        let expected = titled.next().filter(|first| titled.all(|other| other == *first));
        self.open = Some(Open { expected: expected.cloned(), ..Open::default() });
        self.has_begun = true;
    }

    fn in_header(&mut self, text: &[u8], is_script: bool) {
        let Some(Open { expected: Some(header), section, shown, is_masked }) = &mut self.open
        else {
            return;
        };
        let text = String::from_utf8_lossy(text);
        match (&*text, text.strip_prefix("  ").and_then(|entry| entry.split_once(':'))) {
            _ if is_script => *is_masked |= text.contains("***"),
            ("with:", _) => *section = Some(Section::With),
            ("env:", _) => *section = Some(Section::Env),
            (_, Some((key, value))) => {
                let entries = header.entries.iter().enumerate();
                for (place, entry) in entries.filter(|(_, entry)| {
                    Some(entry.section) == *section && entry.key.eq_ignore_ascii_case(key)
                }) {
                    let is_set = value.contains("***") || entry.name.0 == CredentialKind::Variable;
                    let arrival = match value.trim().is_empty() {
                        true => Some(Arrival::Empty),
                        false => is_set.then_some(Arrival::Set),
                    };
                    shown.entry(place).or_insert(arrival);
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, Open { expected, shown, is_masked, .. }: Open) {
        for (place, entry) in expected.into_iter().flat_map(|header| header.entries).enumerate() {
            let arrival = match entry.section {
                Section::Env => shown.get(&place).copied().flatten(),
                // An empty input is left out.
                Section::With => shown.get(&place).copied().unwrap_or(Some(Arrival::Empty)),
                Section::Script => Some(if is_masked { Arrival::Set } else { Arrival::Empty }),
            };
            if let Some(arrival) = arrival {
                let known = self.arrivals.entry(entry.name).or_insert(arrival);
                if *known != arrival {
                    *known = Arrival::Disputed;
                }
            }
        }
    }

    fn scope(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(text).to_lowercase();
        let (scope, level) = match text.split_once(": ") {
            Some((scope, "write")) => (scope, Level::Write),
            Some((scope, "read")) => (scope, Level::Read),
            _ => return,
        };
        if let Some(scopes) = self.scopes.as_mut().filter(|scopes| scopes.len() < SCOPE_LIMIT) {
            scopes.insert(scope.replace(['-', ' '], ""), level);
        }
    }

    fn output(&mut self, text: &[u8], is_marked: bool) {
        let step = self.step();
        // The frames of a traceback and the lines of a printed object are part of one message.
        step.lines += usize::from(text.first().is_some_and(|byte| !byte.is_ascii_whitespace()));
        let line = step.lines;
        step.had_nothing |=
            text.starts_with(b"nothing to commit") || text.starts_with(b"nothing added to commit");
        let is_open = |seen: &Seen| seen.is_last && line - seen.line <= LAST_LINES;
        if step.seen.iter().any(is_open) && noise::is_result(text) {
            step.seen.iter_mut().for_each(|seen| seen.is_last = false);
        }
        let mut troubles = Trouble::all_in(text, is_marked).peekable();
        let is_recent = |seen: &Seen| line - seen.line <= RETRY_LINES;
        if (troubles.peek().is_some() || step.seen.iter().any(is_recent)) && noise::is_retry(text) {
            step.seen.retain(|seen| !is_recent(seen));
        } else if troubles.peek().is_some() && (is_marked || !noise::is_quotation(text)) {
            for trouble in troubles {
                step.seen.retain(|seen| seen.trouble != trouble);
                step.seen.push(Seen { trouble, is_last: !noise::is_aside(text), line });
            }
        }
    }
}

/// The later lines of a message have no timestamp.
fn split_stamp(line: &[u8]) -> (Option<&[u8]>, &[u8]) {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let end = line.iter().take(SECONDS + 12).position(|byte| *byte == b' ').unwrap_or(line.len());
    match line.split_at(end) {
        (stamp @ [_, _, _, _, b'-', _, _, b'-', _, _, b'T', .., b'Z'], rest) => {
            (Some(stamp), rest.get(1..).unwrap_or_default())
        }
        _ => (None, line),
    }
}

fn time_of(stamp: Option<&[u8]>) -> Option<Time> {
    let seconds = std::str::from_utf8(stamp?.get(..SECONDS)?).ok()?;
    Some(NaiveDateTime::parse_from_str(seconds, "%Y-%m-%dT%H:%M:%S").ok()?.and_utc())
}

fn without_colours(text: &[u8]) -> Vec<u8> {
    anstream::adapter::strip_bytes(text).into_vec()
}
