//! Why a call to GitHub gave no answer.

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

    /// A write that failed like this may have happened all the same.
    pub fn is_inconclusive(&self) -> bool {
        match self {
            ApiError::Status { status, .. } => *status >= 500 || *status == 408,
            ApiError::Fault(fault) => matches!(fault, Fault::Timeout | Fault::Transport(_)),
            ApiError::Unreadable(_) => true,
        }
    }
}
