//! The one retry policy.

use std::time::Duration;

use chrono::DateTime;

use super::{Budget, Fault, Reply};
use crate::schedule::Time;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const TRIES: u32 = 4;
/// GitHub asks clients to wait a minute when a rate limit gives no time.
const UNNAMED_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    /// Doing it twice does no harm.
    Safe,
    /// It may have happened although the answer was lost, so only a rate limit is retried.
    Unsafe,
    /// Like `Safe`, but after a timeout the caller asks for less instead.
    UnlessSlow,
}

pub struct Retries<'a> {
    budget: &'a Budget,
    repeat: Repeat,
    tries: u32,
}

impl<'a> Retries<'a> {
    pub fn new(budget: &'a Budget, repeat: Repeat) -> Retries<'a> {
        Retries { budget, repeat, tries: 0 }
    }

    /// If `outcome` is worth another try and there is time, waits and says so.
    pub async fn again(&mut self, outcome: &Result<Reply, Fault>) -> bool {
        let reply = outcome.as_ref().ok();
        let limit = reply.and_then(|reply| rate_limit_wait(reply, self.budget.wall_clock()));
        let is_passing = match outcome {
            Ok(reply) => matches!(reply.status.as_u16(), 408 | 500 | 502..),
            Err(fault) => matches!(fault, Fault::Timeout | Fault::Transport(_)),
        };
        let is_slow =
            matches!(outcome, Err(Fault::Timeout)) || reply.is_some_and(|it| it.status == 504);
        let may_repeat =
            self.repeat == Repeat::Safe || (self.repeat == Repeat::UnlessSlow && !is_slow);
        let is_worth_it = limit.is_some() || (is_passing && may_repeat);
        if !is_worth_it || self.tries + 1 >= TRIES {
            return false;
        }
        self.back_off(limit.or(reply.and_then(retry_after)).unwrap_or_default()).await
    }

    /// Waits longer each time, and at least `least`. False when the run has no time for that.
    pub async fn back_off(&mut self, least: Duration) -> bool {
        let pause = FIRST_PAUSE * 2u32.pow(self.tries.min(8));
        self.tries += 1;
        let wait = least.saturating_add(pause.mul_f64(self.budget.jitter()));
        tracing::info!("trying again in {:.1} s", wait.as_secs_f64());
        self.budget.wait(wait).await
    }
}

/// How long the server asks us to stay away, if `reply` is a rate limit.
pub fn rate_limit_wait(reply: &Reply, wall_clock: Time) -> Option<Duration> {
    if !matches!(reply.status.as_u16(), 403 | 429) {
        return None;
    }
    let says_so =
        || reply.status == 429 || String::from_utf8_lossy(&reply.body).contains("rate limit");
    retry_after(reply)
        .or_else(|| until_reset(reply, 0, wall_clock))
        .or_else(|| says_so().then_some(UNNAMED_LIMIT))
}

/// How long until the rate limit is renewed, if at most `left` of its requests remain.
pub fn until_reset(reply: &Reply, left: u64, wall_clock: Time) -> Option<Duration> {
    reply.header("x-ratelimit-remaining")?.parse().ok().filter(|remaining| left >= *remaining)?;
    let reset = reply.header("x-ratelimit-reset").and_then(|reset| reset.parse().ok());
    let reset = reset.and_then(|seconds| DateTime::from_timestamp(seconds, 0));
    let now = date(reply, "date").unwrap_or(wall_clock);
    Some(reset.map_or(UNNAMED_LIMIT, |reset| (reset - now).to_std().unwrap_or_default()))
}

fn retry_after(reply: &Reply) -> Option<Duration> {
    let seconds = reply.header("retry-after")?.parse().ok().map(Duration::from_secs);
    seconds.or_else(|| (date(reply, "retry-after")? - date(reply, "date")?).to_std().ok())
}

fn date(reply: &Reply, header: &str) -> Option<Time> {
    Some(DateTime::parse_from_rfc2822(reply.header(header)?).ok()?.to_utc())
}
