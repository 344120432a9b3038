//! Finds the workflows that paths on a command line stand for, and the repository of each.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::files::{FOLDER, is_yaml, list, read_limited};
use crate::git::root_of;
use crate::text::decode;

/// Folders that hold other people's workflows, or none.
const PASSED_OVER: &[&str] = &[".git", "node_modules", "target", "vendor", ".venv"];

/// By repository root: each workflow file, and whether it was asked for. The others are its
/// neighbours, which some rules need to see.
pub type Found = BTreeMap<PathBuf, BTreeMap<PathBuf, bool>>;

/// `paths` are files or folders that exist, as absolute paths.
pub fn find(paths: &[PathBuf]) -> Result<Found, String> {
    let mut found = Found::new();
    for path in paths {
        for file in if path.is_dir() { in_folder(path)? } else { vec![path.clone()] } {
            let folder = file.parent().unwrap_or(path);
            let own_root = folder.ancestors().nth(2).filter(|_| folder.ends_with(FOLDER));
            let root = own_root.map(Path::to_owned).or_else(|| root_of(folder));
            let files = found.entry(root.unwrap_or_else(|| folder.to_owned())).or_default();
            if own_root.is_some() && !files.contains_key(&file) {
                list(folder)?.into_iter().for_each(|other| _ = files.entry(other).or_insert(false));
            }
            files.insert(file, true);
        }
    }
    Ok(found)
}

fn in_folder(top: &Path) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    let mut walk = WalkDir::new(top).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| format!("cannot search {}: {error}", top.display()))?;
        let path = entry.path();
        if !entry.file_type().is_dir() && entry.depth() > 0 {
            files.extend((is_yaml(path) && looks_like_workflow(path)).then(|| path.to_owned()));
        } else if path.ends_with(FOLDER) || path.join(FOLDER).is_dir() {
            files.extend(list(&if path.ends_with(FOLDER) {
                path.to_owned()
            } else {
                path.join(FOLDER)
            })?);
            walk.skip_current_dir();
        } else if entry.depth() > 0 && PASSED_OVER.iter().any(|name| entry.file_name() == *name) {
            walk.skip_current_dir();
        }
    }
    Ok(files)
}

/// Outside a workflows folder, most YAML is something else.
fn looks_like_workflow(path: &Path) -> bool {
    let text = decode(&read_limited(path).unwrap_or_default());
    let starts_on =
        |line: &str| ["on:", "\"on\":", "'on':"].iter().any(|key| line.starts_with(key));
    text.lines().any(starts_on)
}

/// The path without `.` and `..`. Links are kept, so that it still reads as it was typed.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy
}
