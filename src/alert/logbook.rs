//! `--logbook`: one JSON line for each run, so that the watchdog can find its own gaps.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use crate::model::{Report, Status};
use crate::schedule::Time;

const VERSION: u32 = 1;
/// Only the end of a logbook is read, however long it grows.
const TAIL: u64 = 1 << 20;

#[derive(Deserialize)]
struct Line {
    now: Time,
}

/// The times of the last runs, oldest first. A line that a crash cut short is passed over.
pub fn read(path: &Path) -> std::io::Result<Vec<Time>> {
    let tail = tail(path, TAIL)?;
    let lines = crate::text::decode(&tail);
    let mut times: Vec<Time> = lines
        .lines()
        .filter_map(|line| Some(serde_json::from_str::<Line>(line).ok()?.now))
        .collect();
    times.sort();
    Ok(times)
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

pub fn append(mut file: File, report: &Report) -> std::io::Result<()> {
    let line = json!({
        "version": VERSION,
        "now": report.now,
        "verdict": report.verdict(),
        "stale": report.count(Status::Stale),
        "broken": report.count(Status::Broken),
        "unverifiable": report.count(Status::Unverifiable),
    });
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
