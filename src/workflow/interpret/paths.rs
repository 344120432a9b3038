//! Paths as a step names them, seen from the workspace.

use super::value::{ANY, fits};

/// The value assumed for `GITHUB_WORKSPACE`.
pub const WORKSPACE: &str = "/workspace";

/// `path` as seen from `directory`. Inside the workspace the result is relative, and its root is "".
pub fn resolve(directory: &str, path: &str) -> String {
    let (directory, path) = match path.strip_prefix(WORKSPACE) {
        Some(inside) => ("", inside),
        None if path.starts_with(['/', '~']) => return path.to_owned(),
        None => (directory, path),
    };
    let mut parts: Vec<&str> = Vec::new();
    for part in directory.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    let root = if directory.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

/// `path` from inside `folder`, if it is there.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if rest.starts_with("..") => None,
        rest if folder.is_empty() => (!rest.starts_with(['/', '~'])).then_some(rest),
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

/// Whether a pathspec, with `*` for any text, includes `path`.
pub fn covers(pathspec: &str, path: &str) -> bool {
    let pattern = pathspec.replace('*', &ANY.to_string());
    fits(&pattern, path) || fits(&format!("{pattern}/{ANY}"), path)
}
