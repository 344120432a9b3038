//! How long an output usually pauses, and so what tolerance it needs.
//!
//! A pause is ordinary if others are about as long. One that stands apart was an outage.

use chrono::TimeDelta;

use super::{Cadence, Time, after};

/// Older pauses count only if there would otherwise be fewer than `ENOUGH`, since jobs change.
const MEMORY: TimeDelta = TimeDelta::days(730);
const ENOUGH: usize = 12;
/// A length is part of the rhythm if pauses reach it this often, and at least `REGULAR` times.
const RECURRENCE: TimeDelta = TimeDelta::days(60);
const REGULAR: usize = 5;

#[derive(Debug, Clone, Default)]
pub struct Rhythm {
    /// `None` where the schedule's own deadline is enough.
    pub tolerance: Option<TimeDelta>,
    /// The median pause.
    pub usual: TimeDelta,
    /// The start and end of each pause that was learnt from, oldest first.
    pub pauses: Vec<(Time, Time)>,
}

impl Rhythm {
    /// `changes` are oldest first.
    pub fn of(changes: &[Time], cadence: Option<&Cadence>) -> Rhythm {
        let horizon = changes.last().map(|last| after(*last, -MEMORY));
        let old = changes.partition_point(|time| Some(*time) < horizon);
        let recent =
            changes.iter().skip(old.min(changes.len().saturating_sub(ENOUGH + 1))).copied();
        let pauses: Vec<(Time, Time)> = recent.clone().zip(recent.skip(1)).collect();
        let mut sorted = pauses.clone();
        sorted.sort_by_key(|(from, to)| *to - *from);
        let lengths: Vec<TimeDelta> = sorted.iter().map(|(from, to)| *to - *from).collect();
        let Some(usual) = lengths.get(lengths.len().saturating_sub(1) / 2).copied() else {
            return Rhythm::default();
        };
        let span: TimeDelta = lengths.iter().sum();
        let often = usize::try_from(span.num_days() / RECURRENCE.num_days()).unwrap_or_default();
        let regular = lengths.len() - often.max(REGULAR).min(lengths.len() / 2 + 1);
        let reach =
            (regular + 1..lengths.len()).take_while(|place| is_near(&lengths, *place)).count();
        // The longest of all may be an outage that happened to be near.
        let longest = (regular + reach).min(lengths.len().saturating_sub(2)).max(regular);
        let is_late =
            |(from, to): &(Time, Time)| cadence.is_none_or(|it| *to > it.deadline(*from, None));
        let ordinary = sorted.iter().take(longest + 1).rev();
        // The schedule's deadline is slow to work out, and the longest pauses decide.
        let is_needed = lengths.len() > 1 && ordinary.take(200).any(is_late);
        let ordinary = lengths.get(regular).zip(lengths.get(longest)).filter(|_| is_needed);
        let tolerance = ordinary.map(|(regular, longest)| {
            // Weekends are all alike. Where the longest pauses differ, a longer one will come.
            let is_ragged = *longest * 4 > *regular * 5 && *longest > usual * 3;
            let tolerance = with_margin(if is_ragged { *longest * 4 / 3 } else { *longest });
            tolerance.max(cadence.map_or(tolerance, |cadence| cadence.allowance(None)))
        });
        Rhythm { tolerance, usual, pauses }
    }

    /// Whether there were enough pauses to know what is ordinary.
    pub fn is_settled(&self) -> bool {
        self.pauses.len() >= 8
    }
}

/// Whether the pause at `place` is ordinary, given that the next shorter one is: it is at most half
/// as long again, or it is one of several that are as long as two such pauses.
fn is_near(lengths: &[TimeDelta], place: usize) -> bool {
    let is_within =
        |place: usize, most: TimeDelta| lengths.get(place).is_some_and(|it| *it <= most);
    lengths.get(place - 1).is_some_and(|shorter| {
        is_within(place, *shorter * 3 / 2) || is_within(place + 2, *shorter * 9 / 4)
    })
}

/// Adds half, or at least 18 hours because a run may start that late, and rounds up.
pub fn with_margin(pause: TimeDelta) -> TimeDelta {
    rounded_up(pause + (pause / 2).max(TimeDelta::hours(18)))
}

/// To whole days, or under three days to six hours.
pub fn rounded_up(length: TimeDelta) -> TimeDelta {
    let step = if length < TimeDelta::days(3) { 6 } else { 24 };
    TimeDelta::hours((length.num_hours() + step - 1) / step * step)
}
