//! Why a request got no reply.

#[derive(Debug, Clone, thiserror::Error)]
pub enum Fault {
    #[error("no answer came in time")]
    Timeout,
    #[error("the run's --deadline passed")]
    Deadline,
    #[error("the rate limit is spent")]
    RateLimited,
    #[error("{0}")]
    Transport(String),
    /// Trying again cannot help.
    #[error("{0}")]
    Unusable(String),
}

impl Fault {
    /// Only the innermost cause is kept: the outer ones quote the URL.
    pub fn transport(error: &(dyn std::error::Error + 'static)) -> Fault {
        let innermost = std::iter::successors(Some(error), |error| error.source()).last();
        let cause = innermost.unwrap_or(error).to_string();
        let cause = crate::text::escape::mask_secrets(cause.lines().next().unwrap_or_default());
        Fault::Transport(format!("the connection failed ({cause})"))
    }
}
