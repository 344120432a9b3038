//! Which repositories a fleet's issue may name.

use std::collections::BTreeSet;

use regex::{Captures, Regex};

const WITHHELD: &str = "(a repository that may be private)";

pub enum Audience {
    /// The issue is in a private repository.
    Insiders,
    /// The fleet's owners, and those of their repositories that are known to be public. All are in
    /// lower case.
    Anyone { owners: BTreeSet<String>, public: BTreeSet<String> },
}

impl Audience {
    pub fn may_hear_of(&self, repo: &str) -> bool {
        match self {
            Audience::Insiders => true,
            Audience::Anyone { public, .. } => public.contains(&repo.to_lowercase()),
        }
    }

    /// The last step before an issue. A server's error or another repository's files can name any
    /// repository, so every name below a fleet's owner goes unless it is known to be public.
    pub fn filter(&self, markdown: &str) -> String {
        let Audience::Anyone { owners, .. } = self else { return markdown.to_owned() };
        let is_escape = |c: char| matches!(c, '\\' | '\u{2060}');
        let Ok(paths) = Regex::new(r"[\w.\\\u{2060}-]+(?:/[\w.\\\u{2060}-]+)+") else {
            return String::new();
        };
        let withhold = |found: &Captures<'_>| {
            let path = found.get(0).map_or("", |it| it.as_str());
            let plain = path.replace(is_escape, "").to_lowercase();
            let parts: Vec<&str> = plain.split('/').collect();
            let is_secret = |(owner, name): (&&str, &&str)| {
                let forms = [name, name.trim_end_matches('.'), name.trim_end_matches(".git")];
                owners.contains(*owner)
                    && !forms.iter().any(|name| self.may_hear_of(&format!("{owner}/{name}")))
            };
            let names_one = parts.iter().zip(parts.iter().skip(1)).any(is_secret);
            if names_one { WITHHELD } else { path }.to_owned()
        };
        paths.replace_all(markdown, withhold).into_owned()
    }
}
