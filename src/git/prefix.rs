//! Paths from the directory checked, and from the repository's root.

/// The directory checked, from the repository's root: empty, or ending in `/`.
#[derive(Debug, Clone, Default)]
pub struct Prefix(pub(super) String);

impl Prefix {
    /// A path from the directory checked, as one from the root. `None` if it leaves the repository.
    pub fn to_root(&self, path: &str) -> Option<String> {
        let mut parts: Vec<&str> = Vec::new();
        for part in self.0.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        Some(parts.join("/"))
    }

    /// A path from the root, as one from the directory checked.
    pub fn localise(&self, path: &str) -> String {
        let mut folders = self.0.split_inclusive('/').peekable();
        let mut rest = path;
        while let Some(below) = folders.peek().and_then(|folder| rest.strip_prefix(folder)) {
            rest = below;
            folders.next();
        }
        "../".repeat(folders.count()) + rest
    }
}
