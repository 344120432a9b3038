//! Tells programs from people by the name on a commit.

/// `author` is `Name <address>`.
pub fn is_bot(author: &str) -> bool {
    const SURNAMES: [&str; 6] = ["abbot", "barbot", "cabot", "chabot", "ribot", "talbot"];
    let name = author.split('<').next().unwrap_or_default();
    // `newsbot` is a login. The last word of `Ada Lebot` is a family name.
    let is_login = !name.trim().contains(' ');
    let is_sign = |word: &str| {
        (word.ends_with("bot") && is_login && !SURNAMES.iter().any(|name| word.ends_with(name)))
            || word.starts_with("automat")
            || matches!(word, "bot" | "robot" | "action" | "actions" | "ci")
    };
    author.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(is_sign)
}
