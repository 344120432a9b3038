//! `file`: a file on disk, dated by its modification time.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use walkdir::WalkDir;

use super::one_by_one;
use crate::evidence::content::read_file;
use crate::evidence::observation::{Changed, Member, Observation, relevant};
use crate::evidence::{Context, blocking};
use crate::git::Git;
use crate::manifest::{Kind, Output, Target};
use crate::model::{Fact, Unknown, Via};
use crate::schedule::Time;

pub const KIND: Kind = Kind {
    key: "file",
    about: "A file, folder or glob on disk that git does not track",
    noun: "",
    target: Target::disk_path,
    options: &["each", "exclude"],
    text_with: Some("file"),
};

const ENTRY_LIMIT: usize = 1_000_000;

#[derive(Debug, Clone)]
pub struct OnDisk {
    /// As the manifest would write it.
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub written: SystemTime,
}

pub async fn observe(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
    one_by_one(outputs, async |output| {
        let (directory, output) = (context.local()?.directory.clone(), output.clone());
        blocking(move || read(&directory, &output)).await
    })
    .await
}

fn read(directory: &Path, output: &Output) -> Fact<Observation> {
    let files = relevant(output, members_on_disk(directory, output)?, |file| to_time(file.written));
    if let Some(tracked) = first_tracked(&files)? {
        return Ok(Observation::Misread {
            why: format!(
                "git tracks {}, and every checkout resets its modification time",
                tracked.name
            ),
            fix: "write `path` in place of `file`".to_owned(),
        });
    }
    let members = files.into_iter().map(|file| {
        let member = Member::new(file.name, Changed::At(to_time(file.written)));
        member.with_content(output, Ok(file.size), || read_file(&file.path))
    });
    Ok(Observation::of(Via::Mtime, members.collect(), "does not exist"))
}

/// The regular files below `directory` that are members of `output`, by name.
pub fn members_on_disk(directory: &Path, output: &Output) -> Fact<Vec<OnDisk>> {
    let Some(pattern) = output.pattern() else { return Ok(Vec::new()) };
    let unreadable =
        |error: &dyn std::fmt::Display| Unknown::because(format!("it cannot be read ({error})"));
    let (base, root) = (pattern.base(), directory.join(pattern.base()));
    let name_of = |path: &Path| {
        let below = path.strip_prefix(&root).unwrap_or(path).to_string_lossy().replace('\\', "/");
        let separator =
            if below.is_empty() || base.is_empty() || base.ends_with('/') { "" } else { "/" };
        format!("{base}{separator}{below}")
    };
    // Without `**`, only a folder that matches can hold members below the pattern's own depth.
    let depth = pattern.as_str().matches('/').count();
    let may_hold_members = |entry: &walkdir::DirEntry| {
        let name = name_of(entry.path());
        let is_on_the_way = entry.depth() == 0
            || pattern.as_str().contains("**")
            || name.matches('/').count() < depth;
        entry.file_name() != ".git" && (is_on_the_way || pattern.covers(&name))
    };
    let mut files = Vec::new();
    let entries =
        WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(may_hold_members);
    for (count, entry) in entries.enumerate() {
        if count == ENTRY_LIMIT {
            return Err(Unknown::because(format!("it has over {ENTRY_LIMIT} entries"))
                .fix("narrow the glob"));
        }
        let is_gone = |error: &std::io::Error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        };
        let path = match entry {
            Err(error) if error.io_error().is_some_and(is_gone) => continue,
            entry => entry.map_err(|error| unreadable(&error))?.into_path(),
        };
        let name = name_of(&path);
        if !output.has_member(&name) {
            continue;
        }
        match std::fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => {
                let written = metadata.modified().map_err(|error| unreadable(&error))?;
                files.push(OnDisk { name, path, size: metadata.len(), written });
            }
            Err(error) if !is_gone(&error) => return Err(unreadable(&error)),
            _ => {}
        }
    }
    Ok(files)
}

/// A file system can hold times beyond the calendar.
pub fn to_time(time: SystemTime) -> Time {
    let since = time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    let seconds = i64::try_from(since.as_secs()).unwrap_or(i64::MAX);
    Time::from_timestamp(seconds, 0).unwrap_or(Time::MAX_UTC)
}

/// Asks git once for each folder, since a file may lie in any repository.
fn first_tracked(files: &[OnDisk]) -> Fact<Option<&OnDisk>> {
    for siblings in files.chunk_by(|one, other| one.path.parent() == other.path.parent()) {
        let Some(folder) = siblings.first().and_then(|file| file.path.parent()) else { continue };
        let real_folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        if !real_folder.ancestors().any(|above| above.join(".git").exists()) {
            continue;
        }
        let listed = Git::new(folder).run(&["ls-files", "-z"])?;
        let tracked: std::collections::HashSet<&str> = listed.split('\0').collect();
        let is_tracked = |file: &&OnDisk| {
            file.path.file_name().is_some_and(|name| tracked.contains(&*name.to_string_lossy()))
        };
        if let Some(file) = siblings.iter().find(is_tracked) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}
