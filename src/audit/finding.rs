//! What a rule reports.

use crate::model::Check;

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: Check,
    /// For `silent-skip`: the skip happens when all of these are missing.
    pub secrets: Vec<String>,
}

impl From<Check> for Finding {
    fn from(check: Check) -> Finding {
        Finding { check, secrets: Vec::new() }
    }
}
