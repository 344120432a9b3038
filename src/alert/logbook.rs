//! `--logbook`: one JSON line for each run, so that the watchdog can find its own gaps, and the
//! webhook knows what it has told.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::memory::{Posted, Told, Topic};
use crate::model::{LoggedSize, Report, Status};
use crate::schedule::Time;

const VERSION: u32 = 1;
/// Only the end of a logbook is read, however long it grows.
const TAIL: u64 = 1 << 20;

#[derive(Deserialize)]
struct Line {
    now: Time,
    #[serde(default)]
    partial: bool,
    /// By manifest or fleet, and by topic.
    #[serde(default)]
    webhook: BTreeMap<String, BTreeMap<String, String>>,
    #[serde(default)]
    sizes: Vec<LoggedSize>,
}

/// The last runs, in the order of their lines.
#[derive(Default)]
pub struct Logbook(Vec<Line>);

/// What a run adds besides its report's counts.
pub struct Entry<'a> {
    /// The run did not check everything, so it does not end a gap between runs that do.
    pub is_partial: bool,
    pub owner: &'a str,
    /// `None` if the webhook was off, and so has nothing new to remember.
    pub posted: Option<&'a Posted>,
}

/// A line that a crash cut short is passed over.
pub fn read(path: &Path) -> std::io::Result<Logbook> {
    let tail = tail(path, TAIL)?;
    let text = crate::text::decode(&tail);
    Ok(Logbook(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()))
}

impl Logbook {
    /// Oldest first.
    pub fn times(&self, with_partial: bool) -> Vec<Time> {
        let runs = self.0.iter().filter(|line| with_partial || !line.partial);
        let mut times: Vec<Time> = runs.map(|line| line.now).collect();
        times.sort();
        times
    }

    pub fn sizes(&self) -> Vec<(Time, LoggedSize)> {
        self.0
            .iter()
            .flat_map(|line| line.sizes.iter().map(|size| (line.now, size.clone())))
            .collect()
    }

    pub fn posted(&self, owner: &str) -> Posted {
        let last = self.0.iter().rev().find_map(|line| line.webhook.get(owner));
        let topics = last.into_iter().flatten();
        topics.filter_map(|(topic, told)| Topic::parse(topic).zip(Told::parse(told))).collect()
    }
}

/// Ready for [`append`]: at the start of a line, even after a crash.
pub fn open(path: &Path) -> std::io::Result<File> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let mut file = File::options().create(true).append(true).open(path)?;
    if !matches!(tail(path, 1)?.as_slice(), [] | [b'\n']) {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

pub fn append(mut file: File, report: &Report, entry: &Entry<'_>) -> std::io::Result<()> {
    let mut line = json!({
        "version": VERSION,
        "now": report.now,
        "verdict": report.verdict(),
        "stale": report.count(Status::Stale),
        "broken": report.count(Status::Broken),
        "unverifiable": report.count(Status::Unverifiable),
    });
    if let Some(fields) = line.as_object_mut() {
        fields.extend(entry.is_partial.then(|| ("partial".to_owned(), json!(true))));
        let sizes: Vec<&LoggedSize> = report.jobs.iter().flat_map(|job| &job.sizes).collect();
        fields.extend((!sizes.is_empty()).then(|| ("sizes".to_owned(), json!(sizes))));
        fields.extend(entry.posted.map(|posted| {
            let topics = posted.iter().map(|(topic, told)| (topic.to_string(), told.to_string()));
            ("webhook".to_owned(), json!({ entry.owner: topics.collect::<BTreeMap<_, _>>() }))
        }));
    }
    file.write_all(format!("{line}\n").as_bytes())
}

fn tail(path: &Path, length: u64) -> std::io::Result<Vec<u8>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        file => file?,
    };
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
