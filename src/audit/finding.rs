//! What a rule reports.

use crate::model::Check;
use crate::workflow::syntax::Edit;

#[derive(Debug, Clone)]
pub struct Finding {
    pub check: Check,
    /// For `silent-skip`: the skip happens when all of these are missing.
    pub secrets: Vec<String>,
    /// The repair, to be made whole or not at all. Empty where a person has to decide.
    pub edits: Vec<Edit>,
    /// The repair cannot make a run fail, or widen its rights.
    pub is_safe: bool,
}

impl Finding {
    pub fn repaired(check: Check, edits: impl IntoIterator<Item = Edit>) -> Finding {
        Finding { check, secrets: Vec::new(), edits: edits.into_iter().collect(), is_safe: false }
    }

    pub fn safe(self) -> Finding {
        Finding { is_safe: true, ..self }
    }
}

impl From<Check> for Finding {
    fn from(check: Check) -> Finding {
        Finding::repaired(check, None)
    }
}
