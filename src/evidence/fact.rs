//! A fact is an answer, or the reason why there is none.

use crate::github::ApiError;
use crate::net::Fault;
use crate::report::{Check, Status};
use crate::rule::Rule;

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
        Unknown::because(Fault::Deadline.to_string()).fix("give a longer --deadline")
    }

    /// Explains a failed call that needs the token permission `scope`.
    pub fn needing(scope: &'static str) -> impl Fn(ApiError) -> Unknown {
        move |error| {
            let fix = match &error {
                ApiError::Status { status: 401, .. } => {
                    "renew the token in GITHUB_TOKEN".to_owned()
                }
                ApiError::Status { status: 403, .. } => format!("grant the token `{scope}`"),
                ApiError::Status { status: 404, .. } => {
                    format!("check the repository's name, and that the token has `{scope}` there")
                }
                ApiError::Fault(Fault::Deadline) => return Unknown::out_of_time(),
                ApiError::Fault(Fault::RateLimited) => {
                    "run again later, or with a token that has requests left".to_owned()
                }
                _ => "run again; if it lasts, check GITHUB_API_URL and the network".to_owned(),
            };
            Unknown::because(error.to_string()).fix(fix)
        }
    }
}
