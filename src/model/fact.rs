//! A fact is an answer, or the reason why there is none.

use super::{Check, Rule, Status};

pub type Fact<T> = Result<T, Unknown>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unknown {
    /// Ends the sentence "cannot tell …: ".
    pub why: String,
    pub fix: Option<String>,
}

impl Unknown {
    pub fn because(why: impl Into<String>) -> Unknown {
        Unknown { why: why.into(), fix: None }
    }

    pub fn fix(self, fix: impl Into<String>) -> Unknown {
        Unknown { fix: Some(fix.into()), ..self }
    }

    /// The check for a question that this leaves open: "cannot tell `question`: why".
    pub fn check(&self, rule: Rule, subject: &str, question: &str) -> Check {
        let message = format!("cannot tell {question}: {}", self.why);
        Check { fix: self.fix.clone(), ..Check::new(rule, Status::Unverifiable, subject, message) }
    }

    pub fn out_of_time() -> Unknown {
        Unknown::because("the run's --deadline passed").fix("give a longer --deadline")
    }
}
