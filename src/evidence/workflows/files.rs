//! Lists and reads workflow files.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::text::Place;
use crate::workflow::{Files, Invalid, MAX_BYTES, Workflow};

pub const FOLDER: &str = ".github/workflows";

/// The files under a repository's root.
pub struct OnDisk<'a>(pub &'a Path);

impl Files for OnDisk<'_> {
    fn read(&self, path_from_root: &str) -> Option<Vec<u8>> {
        read_limited(&self.0.join(path_from_root)).ok()
    }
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
