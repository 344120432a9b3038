//! The time that a run has left.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::Fault;
use crate::schedule::Time;

#[derive(Debug, Clone)]
pub struct Budget {
    started: Instant,
    wall_clock_at_start: Time,
    length: Duration,
    /// How long a server may stay silent.
    patience: Duration,
    /// Milliseconds of waiting that were counted but not slept, when waits are skipped.
    skipped: Option<Arc<AtomicU64>>,
}

impl Budget {
    pub fn new(
        wall_clock: Time,
        length: Duration,
        patience: Option<Duration>,
        skip_waits: bool,
    ) -> Budget {
        // GitHub gives up after 10 seconds, and one silent server must not use up a short run.
        let usual = (length / 5).clamp(Duration::from_secs(1), Duration::from_secs(15));
        Budget {
            started: Instant::now(),
            wall_clock_at_start: wall_clock,
            length,
            patience: patience.unwrap_or(usual),
            skipped: skip_waits.then(Arc::default),
        }
    }

    /// As long as this one, from now.
    pub fn restarted(&self) -> Budget {
        let skipped = self.skipped.as_ref().map(|_| Arc::default());
        Budget { started: Instant::now(), wall_clock_at_start: self.wall_clock(), skipped, ..*self }
    }

    /// The part for reading, which leaves time to send the alarm.
    pub fn for_reads(&self) -> Budget {
        let kept_back = (self.length * 2 / 5).min(Duration::from_secs(90));
        Budget { length: self.length - kept_back, ..self.clone() }
    }

    /// A quarter of what is left, for a read that the work can do without.
    pub fn share(&self) -> Budget {
        Budget { length: self.elapsed() + self.remaining() / 4, ..self.clone() }
    }

    pub fn elapsed(&self) -> Duration {
        let skipped = self.skipped.as_ref().map_or(0, |skipped| skipped.load(Ordering::Relaxed));
        self.started.elapsed() + Duration::from_millis(skipped)
    }

    pub fn remaining(&self) -> Duration {
        self.length.saturating_sub(self.elapsed())
    }

    pub fn wall_clock(&self) -> Time {
        let elapsed = chrono::TimeDelta::from_std(self.elapsed()).unwrap_or_default();
        crate::schedule::after(self.wall_clock_at_start, elapsed)
    }

    /// A factor around 1 that keeps clients from retrying together. Skipped waits have none, so that
    /// a test can be repeated.
    pub fn jitter(&self) -> f64 {
        if self.skipped.is_some() { 1.0 } else { 0.5 + fastrand::f64() }
    }

    /// Waits, unless the wait would outlast the run. Says whether it did.
    pub async fn wait(&self, length: Duration) -> bool {
        if length >= self.remaining() {
            return false;
        }
        match &self.skipped {
            None => tokio::time::sleep(length).await,
            Some(skipped) => {
                let milliseconds = u64::try_from(length.as_millis()).unwrap_or(0) + 1;
                let until = skipped.load(Ordering::Relaxed) + milliseconds;
                // Waits that would have overlapped count once.
                tokio::task::yield_now().await;
                skipped.fetch_max(until, Ordering::Relaxed);
            }
        }
        true
    }

    /// Gives up on `step` when the server stays silent or the run's time ends.
    pub async fn bound<T>(&self, step: impl Future<Output = T>) -> Result<T, Fault> {
        let remaining = self.remaining();
        if remaining.is_zero() {
            return Err(Fault::Deadline);
        }
        let fault = if remaining < self.patience { Fault::Deadline } else { Fault::Timeout };
        tokio::time::timeout(remaining.min(self.patience), step).await.map_err(|_| fault)
    }
}
