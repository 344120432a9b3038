//! Why a call to GitHub gave no answer.

use crate::model::Unknown;
use crate::net::Fault;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ApiError {
    #[error("GitHub answered {status}{}", if .message.is_empty() { String::new() } else { format!(" ({message})") })]
    Status { status: u16, message: String },
    #[error("GitHub was not reached: {0}")]
    Fault(#[from] Fault),
    #[error("GitHub's answer was not understood ({0})")]
    Unreadable(String),
}

impl ApiError {
    pub fn status(&self) -> Option<u16> {
        match self {
            ApiError::Status { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// GitHub answers 502 or 504 when it gives up on a request that takes too long.
    pub fn is_timeout(&self) -> bool {
        matches!(self, ApiError::Fault(Fault::Timeout)) || matches!(self.status(), Some(502 | 504))
    }

    /// A write that failed like this may have happened all the same.
    pub fn is_inconclusive(&self) -> bool {
        match self {
            ApiError::Status { status, .. } => *status >= 500 || *status == 408,
            ApiError::Fault(fault) => matches!(fault, Fault::Timeout | Fault::Transport(_)),
            ApiError::Unreadable(_) => true,
        }
    }
}

/// Explains a failed call that needs the token permission `scope`.
pub fn needing(scope: &'static str) -> impl Fn(ApiError) -> Unknown {
    move |error| {
        let fix = match &error {
            ApiError::Status { status: 401, .. } => "renew the token in GITHUB_TOKEN".to_owned(),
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
