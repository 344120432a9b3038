//! What a `command` output may have, once commands are allowed.

use std::collections::HashMap;

use tokio::sync::Semaphore;

const CONCURRENT_COMMANDS: usize = 4;
/// A shorter secret could be part of any other value by chance.
const DISTINCT_LENGTH: usize = 8;

pub struct Commands {
    pub slots: Semaphore,
    /// The variables that a command does not get.
    pub withheld: Vec<String>,
}

impl Commands {
    /// Withholds freshdog's own variables, and any other that holds one of its secrets, as the
    /// Action's inputs do.
    pub fn allowed_in(environment: &HashMap<String, String>) -> Commands {
        let is_own = |name: &str| {
            matches!(name, "GITHUB_TOKEN" | "GH_TOKEN") || name.starts_with("FRESHDOG_")
        };
        let is_secret =
            |name: &str| is_own(name) && (name.ends_with("_TOKEN") || name.ends_with("_URL"));
        let secrets =
            environment.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
        let is_a_copy = |value: &String| {
            secrets
                .clone()
                .any(|it| value == it || (it.len() >= DISTINCT_LENGTH && value.contains(it)))
        };
        let withheld = environment.iter().filter(|(name, value)| is_own(name) || is_a_copy(value));
        Commands {
            slots: Semaphore::new(CONCURRENT_COMMANDS),
            withheld: withheld.map(|(name, _)| name.clone()).collect(),
        }
    }
}
