//! Days on which a job is not expected to run.

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use chrono_tz::Tz;

use super::{Time, after, in_zone};

/// In order, and no two touch. Each span leaves out its end.
#[derive(Debug, Clone, Default)]
pub struct Rest(Vec<(Time, Time)>);

impl Rest {
    /// Each range holds its first and its last day.
    pub fn new(days: &[(NaiveDate, NaiveDate)], zone: Tz) -> Rest {
        let start = |day: NaiveDate| in_zone(day.and_time(NaiveTime::MIN), zone);
        let spans =
            days.iter().filter_map(|(first, last)| Some((start(*first), start(last.succ_opt()?))));
        let mut spans: Vec<(Time, Time)> = spans.collect();
        spans.sort();
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1;
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
        Rest(spans)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The span that `time` falls in.
    pub fn around(&self, time: Time) -> Option<(Time, Time)> {
        let span = self.0.get(self.0.partition_point(|(_, end)| *end <= time))?;
        (span.0 <= time).then_some(*span)
    }

    /// `time + length`, on a clock that stands still on these days.
    pub fn after(&self, time: Time, length: TimeDelta) -> Time {
        let later = self.0.iter().filter(|(_, end)| *end > time);
        later.fold(after(time, length), |due, (start, end)| match *start < due {
            true => after(due, *end - time.max(*start)),
            false => due,
        })
    }

    /// The inverse of `after`.
    pub fn before(&self, time: Time, length: TimeDelta) -> Time {
        let earlier = self.0.iter().rev().filter(|(start, _)| *start < time);
        earlier.fold(after(time, -length), |from, (start, end)| match *end > from {
            true => after(from, *start - time.min(*end)),
            false => from,
        })
    }
}
