//! Finds an output's members on disk.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::path_index::PathIndex;
use crate::manifest::{Output, Pattern};
use crate::model::{Fact, Unknown};
use crate::schedule::Time;
use crate::text::decode_name;

const ENTRY_LIMIT: usize = 1_000_000;

#[derive(Debug, Clone)]
pub struct OnDisk {
    /// As the manifest would write it.
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub written: SystemTime,
}

/// The regular files below `directory` that are members of `output`, by name.
pub fn members(directory: &Path, output: &Output) -> Fact<Vec<OnDisk>> {
    Ok(members_of_all(directory, &[output])?.concat())
}

/// For each of `outputs`, whose patterns all have one base, so that it is searched once.
pub fn members_of_all(directory: &Path, outputs: &[&Output]) -> Fact<Vec<Vec<OnDisk>>> {
    let patterns = || outputs.iter().filter_map(|output| output.pattern());
    let unreadable =
        |error: &dyn std::fmt::Display| Unknown::because(format!("it cannot be read ({error})"));
    let base = patterns().next().map_or("", Pattern::base);
    let root = directory.join(base);
    let name_of = |path: &Path| {
        let parts = path.strip_prefix(&root).unwrap_or(path).iter();
        let below =
            parts.map(|part| decode_name(part.as_encoded_bytes())).collect::<Vec<_>>().join("/");
        let separator =
            if below.is_empty() || base.is_empty() || base.ends_with('/') { "" } else { "/" };
        format!("{base}{separator}{below}")
    };
    let may_hold_members = |entry: &walkdir::DirEntry| {
        let is_searched = |pattern: &Pattern| pattern.may_match_below(&name_of(entry.path()));
        entry.file_name() != ".git"
            && (entry.depth() == 0 || !entry.file_type().is_dir() || patterns().any(is_searched))
    };
    let is_gone = |error: &std::io::Error| {
        matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
    };
    let (index, mut found) =
        (PathIndex::new(outputs.iter().copied().enumerate()), vec![Vec::new(); outputs.len()]);
    let entries =
        WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(may_hold_members);
    for (count, entry) in entries.enumerate() {
        if count == ENTRY_LIMIT {
            return Err(Unknown::because(format!("it has over {ENTRY_LIMIT} entries"))
                .fix("narrow the glob"));
        }
        let path = match entry {
            Err(error) if error.io_error().is_some_and(is_gone) => continue,
            entry => entry.map_err(|error| unreadable(&error))?.into_path(),
        };
        let name = name_of(&path);
        for owner in index.owners(&name) {
            match (std::fs::metadata(&path), found.get_mut(owner)) {
                (Ok(metadata), Some(files)) if metadata.is_file() => {
                    let written = metadata.modified().map_err(|error| unreadable(&error))?;
                    files.push(OnDisk {
                        name: name.clone(),
                        path: path.clone(),
                        size: metadata.len(),
                        written,
                    });
                }
                (Err(error), _) if !is_gone(&error) => return Err(unreadable(&error)),
                _ => {}
            }
        }
    }
    Ok(found)
}

/// A file system can hold times beyond the calendar.
pub fn to_time(time: SystemTime) -> Time {
    let since = time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    let seconds = i64::try_from(since.as_secs()).unwrap_or(i64::MAX);
    Time::from_timestamp(seconds, 0).unwrap_or(Time::MAX_UTC)
}
