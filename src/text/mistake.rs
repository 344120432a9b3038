//! What is wrong with something that a person typed.

#[derive(Debug, Clone, thiserror::Error)]
#[error("{problem}; {fix}")]
pub struct Mistake {
    pub problem: String,
    pub fix: String,
}

impl Mistake {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Mistake {
        Mistake { problem: problem.into(), fix: fix.into() }
    }
}
