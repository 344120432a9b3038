//! Reads the workflow files of a checkout.

pub mod git;
pub mod search;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::text::Place;
use crate::workflow::{Files, Invalid, MAX_BYTES, Workflow, WorkflowSet};

pub const FOLDER: &str = ".github/workflows";

/// The files under a repository's root.
pub struct OnDisk<'a>(pub &'a Path);

impl Files for OnDisk<'_> {
    fn read(&self, path_from_root: &str) -> Option<Vec<u8>> {
        read_limited(&self.0.join(path_from_root)).ok()
    }
}

/// The workflows of `dir`, or else of the git repository that holds it.
pub fn read_checkout(dir: &Path) -> Result<WorkflowSet, String> {
    let root = match dir.join(FOLDER).is_dir() {
        true => dir.to_owned(),
        false => git_root(dir).unwrap_or_else(|| dir.to_owned()),
    };
    let paths = list(&root.join(FOLDER))?;
    let read = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        read_file(path, &format!("{FOLDER}/{name}"), &OnDisk(&root))
    };
    Ok(set_of(&root, paths.iter().map(read).collect()))
}

pub fn set_of(root: &Path, workflows: Vec<Workflow>) -> WorkflowSet {
    let committed = workflows.iter().flat_map(|workflow| &workflow.summary.committed_paths);
    let paths = git::path_states(root, committed.map(String::as_str).collect());
    WorkflowSet::new(workflows, paths.unwrap_or_default())
}

pub fn git_root(dir: &Path) -> Option<PathBuf> {
    let dir = dir.canonicalize().ok()?;
    dir.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

pub fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yml") || extension.eq_ignore_ascii_case("yaml")
}

/// The YAML files directly in `folder`, by name. A folder that is not there has none.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let entries = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match entries {
        Ok(paths) => paths,
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Vec::new()
        }
        Err(error) => return Err(format!("cannot list {}: {error}", folder.display())),
    };
    paths.retain(|path| is_yaml(path) && !path.is_dir());
    paths.sort();
    Ok(paths)
}

/// `shown` is the path that reports give.
pub fn read_file(path: &Path, shown: &str, files: &dyn Files) -> Workflow {
    match read_limited(path) {
        Ok(bytes) => Workflow::read(shown, &bytes, files),
        Err(error) => {
            let at = Place::of_offset(shown, "", 0);
            Workflow::refused(shown, Invalid { at, message: error.to_string() })
        }
    }
}

/// Reads just enough past the limit to show that a file is over it.
pub fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes =
        Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or(0).min(MAX_BYTES) + 1);
    fs::File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
