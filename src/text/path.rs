//! Paths as git and URLs write them, with `/` between the parts.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
