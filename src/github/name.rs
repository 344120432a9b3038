//! A repository's name.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoName(String);

impl RepoName {
    /// `OWNER/NAME`.
    pub fn parse(text: &str) -> Option<RepoName> {
        let (owner, name) = text.trim().split_once('/')?;
        let is_part = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        (is_part(owner) && is_part(name)).then(|| RepoName(format!("{owner}/{name}")))
    }

    /// The host and the name in a remote's address, in URL or `git@host:path` form.
    pub fn of_remote(address: &str) -> Option<(String, RepoName)> {
        let url = match address.split_once(':') {
            Some((host, path)) if !path.starts_with("//") => format!("ssh://{host}/{path}"),
            _ => address.to_owned(),
        };
        let url = url::Url::parse(&url).ok()?;
        let path = url.path().trim_matches('/');
        let name = RepoName::parse(path.strip_suffix(".git").unwrap_or(path))?;
        Some((url.host_str()?.to_owned(), name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn owner(&self) -> &str {
        self.0.split_once('/').map_or("", |(owner, _)| owner)
    }

    /// Without its owner.
    pub fn short(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, name)| name)
    }

    pub fn is(&self, other: &str) -> bool {
        self.0.eq_ignore_ascii_case(other)
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
