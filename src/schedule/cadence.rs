//! How often a job is due, and so when its silence becomes an alarm.

use chrono::TimeDelta;

use super::{Cron, Rest, Time, after};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Named {
    pub name: &'static str,
    /// The longest gap between two runs that are on time.
    period: TimeDelta,
    /// How long after the last change an output is stale.
    allowance: TimeDelta,
}

impl Named {
    pub const ALL: [Named; 6] = [
        Named::new("hourly", 1, 18),
        Named::new("daily", 24, 2 * 24),
        Named::new("weekly", 7 * 24, 10 * 24),
        Named::new("monthly", 31 * 24, 40 * 24),
        Named::new("quarterly", 92 * 24, 105 * 24),
        Named::new("yearly", 366 * 24, 380 * 24),
    ];

    const fn new(name: &'static str, period_hours: i64, allowance_hours: i64) -> Named {
        Named {
            name,
            period: TimeDelta::hours(period_hours),
            allowance: TimeDelta::hours(allowance_hours),
        }
    }
}

#[derive(Debug, Clone)]
pub enum Cadence {
    Named(Named),
    Crons {
        crons: Vec<Cron>,
        median_gap: TimeDelta,
    },
    /// Another cadence, without the runs that fall on days of rest.
    Resting(Box<Cadence>, Rest),
}

/// 2024-01-01. Gaps are sampled from a fixed day, so that grace does not drift with the clock.
const SAMPLE_START: TimeDelta = TimeDelta::days(19_723);
const SAMPLED_TIMES: usize = 29;

impl Cadence {
    /// `None` when there is no cron.
    pub fn of_crons(crons: Vec<Cron>) -> Option<Cadence> {
        let first = next_scheduled(&crons, after(Time::UNIX_EPOCH, SAMPLE_START));
        let times = std::iter::successors(first, |scheduled| next_scheduled(&crons, *scheduled));
        let times: Vec<Time> = times.take(SAMPLED_TIMES).collect();
        let pairs = times.iter().zip(times.iter().skip(1));
        let mut gaps: Vec<TimeDelta> = pairs.map(|(earlier, later)| *later - *earlier).collect();
        gaps.sort();
        let median_gap = *gaps.get(gaps.len() / 2)?;
        Some(Cadence::Crons { crons, median_gap })
    }

    pub fn resting(self, rest: &Rest) -> Cadence {
        if rest.is_empty() { self } else { Cadence::Resting(Box::new(self), rest.clone()) }
    }

    /// Empty for a named cadence.
    pub fn crons(&self) -> &[Cron] {
        match self {
            Cadence::Named(_) => &[],
            Cadence::Crons { crons, .. } => crons,
            Cadence::Resting(usual, _) => usual.crons(),
        }
    }

    /// The usual time between two runs.
    pub fn period(&self) -> TimeDelta {
        match self {
            Cadence::Named(named) => named.period,
            Cadence::Crons { median_gap, .. } => *median_gap,
            Cadence::Resting(usual, _) => usual.period(),
        }
    }

    /// Generous, because GitHub starts schedules up to 17 hours late.
    fn default_grace(&self) -> TimeDelta {
        match self {
            Cadence::Named(named) => named.allowance - named.period,
            Cadence::Crons { median_gap, .. } => match median_gap.num_days() {
                ..1 => TimeDelta::hours(18),
                1..7 => TimeDelta::hours(24),
                7..28 => TimeDelta::days(3),
                28.. => TimeDelta::days(9),
            },
            Cadence::Resting(usual, _) => usual.default_grace(),
        }
    }

    /// When the run after one at `time` is due.
    pub fn next_due(&self, time: Time) -> Time {
        match self {
            Cadence::Named(named) => after(time, named.period),
            Cadence::Crons { crons, .. } => next_scheduled(crons, time).unwrap_or(time),
            Cadence::Resting(usual, rest) => {
                let mut due = usual.next_due(time);
                while let Some((_, end)) = rest.around(due) {
                    due = usual.next_due(after(end, -TimeDelta::seconds(1))).max(end);
                }
                due
            }
        }
    }

    /// The last moment at which something that happened at `last` still counts as fresh.
    pub fn deadline(&self, last: Time, grace: Option<TimeDelta>) -> Time {
        after(self.next_due(last), grace.unwrap_or_else(|| self.default_grace()))
    }

    /// The inverse of `deadline`: whatever last happened before this is stale at `now`.
    pub fn fresh_from(&self, now: Time, grace: Option<TimeDelta>) -> Time {
        self.last_due(after(now, -grace.unwrap_or_else(|| self.default_grace())))
    }

    /// The inverse of `next_due`.
    fn last_due(&self, time: Time) -> Time {
        match self {
            Cadence::Named(named) => after(time, -named.period),
            Cadence::Crons { crons, .. } => {
                crons.iter().filter_map(|cron| cron.last_before(time)).max().unwrap_or(time)
            }
            Cadence::Resting(usual, rest) => {
                let mut due = usual.last_due(time);
                while let Some((start, _)) = rest.around(due) {
                    due = usual.last_due(start).min(after(start, -TimeDelta::seconds(1)));
                }
                due
            }
        }
    }

    /// The usual time from a change to its deadline.
    pub fn allowance(&self, grace: Option<TimeDelta>) -> TimeDelta {
        self.period() + grace.unwrap_or_else(|| self.default_grace())
    }

    /// A word for a sentence: `weekly`, `every 6 hours`.
    pub fn describe(&self) -> String {
        let gap = match self {
            Cadence::Named(named) => return named.name.to_owned(),
            Cadence::Resting(usual, _) => return usual.describe(),
            Cadence::Crons { median_gap, .. } => *median_gap,
        };
        let name = match (gap.num_days(), gap.num_minutes()) {
            (_, 60) => "hourly",
            (1, 1440) => "daily",
            (7, _) => "weekly",
            (28..=31, _) => "monthly",
            (89..=92, _) => "quarterly",
            (365..=366, _) => "yearly",
            _ => return format!("every {}", crate::text::words::span(gap)),
        };
        name.to_owned()
    }
}

fn next_scheduled(crons: &[Cron], time: Time) -> Option<Time> {
    crons.iter().filter_map(|cron| cron.next_after(time)).min()
}
