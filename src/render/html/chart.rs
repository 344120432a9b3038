//! A timeline: runs above, and below them what each output did.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::page::sentence;
use crate::model::{Lane, RunLane, Timeline};
use crate::schedule::Time;
use crate::text::escape::terminal;
use crate::text::words;

/// Marks closer than one part in this many are drawn as one, which keeps the page small.
const SLOTS: f64 = 400.0;

struct Scale<'a> {
    timeline: &'a Timeline,
    now: Time,
}

impl Scale<'_> {
    fn percent(&self, time: Time) -> f64 {
        self.timeline.position(time, self.now) * 100.0
    }

    fn left(&self, time: Time) -> String {
        format!("left:{:.2}%", self.percent(time))
    }

    fn stretch(&self, from: Time, to: Time) -> String {
        format!(
            "{};width:{:.2}%",
            self.left(from),
            (self.percent(to) - self.percent(from)).max(0.0)
        )
    }

    fn marks(&self, class: &str, times: impl Iterator<Item = Time>) -> Markup {
        let slot = |time: Time| (self.timeline.position(time, self.now) * SLOTS) as u32;
        let slots: BTreeMap<u32, Time> = times.map(|time| (slot(time), time)).collect();
        html! { @for time in slots.into_values() { i.(class) style=(self.left(time)) title=(words::minute(time)) {} } }
    }

    /// The part of a lane of which something is known.
    fn known(&self, from: Time) -> Markup {
        html! { i.known style=(self.stretch(from, self.now)) {} }
    }
}

/// `below` gives what stands under each output's lane.
pub fn draw(timeline: &Timeline, now: Time, below: impl Fn(&Lane) -> Markup) -> Markup {
    let scale = Scale { timeline, now };
    let mut known = timeline.outputs.iter().map(|lane| lane.known_from);
    let has_axis = known.any(|from| from.is_some())
        || timeline.runs.as_ref().is_some_and(|runs| runs.known_from.is_some());
    html! {
        figure {
            @if let Some(lane) = &timeline.runs { (runs(&scale, lane)) }
            @for lane in &timeline.outputs { (output(&scale, lane)) (below(lane)) }
            @if has_axis {
                div.axis aria-hidden="true" {
                    @for (time, label) in timeline.marks(now) {
                        @if scale.percent(time) < 86.0 {
                            span.late[scale.percent(time) > 68.0] style=(scale.left(time)) { (label) }
                        }
                    }
                    span.now { "now" }
                }
            }
        }
    }
}

fn caption(title: Markup, facts: Vec<Option<String>>) -> Markup {
    let facts: Vec<String> = facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect();
    html! { p.caption { (title) " " span { (sentence(&facts.join(" · "))) } } }
}

fn runs(scale: &Scale<'_>, lane: &RunLane) -> Markup {
    let of =
        |is_green: bool| lane.runs.iter().filter(move |run| run.1 == is_green).map(|run| run.0);
    let counts = lane.known_from.map(|_| match (of(true).count(), of(false).count()) {
        (0, 0) => "none".to_owned(),
        (green, 0) => format!("{green} green"),
        (green, others) => format!("{green} green, {others} not"),
    });
    html! {
        (caption(html! { b { "Scheduled runs" } }, vec![counts.clone(), lane.remark.clone()]))
        @if let Some(from) = lane.known_from {
            div.lane role="img" aria-label={ "Scheduled runs: " (counts.unwrap_or_default()) } {
                (scale.known(from)) (scale.marks("green", of(true))) (scale.marks("red", of(false)))
            }
        }
    }
}

fn output(scale: &Scale<'_>, lane: &Lane) -> Markup {
    let changes = lane
        .known_from
        .filter(|_| lane.remark.is_none())
        .map(|_| words::count(lane.changes.len(), "change"));
    let stretches: Vec<String> = lane.episodes.iter().map(|episode| episode.dates()).collect();
    let said = match stretches.is_empty() {
        true => "never stale".to_owned(),
        false => format!("stale or broken {}", words::some_of(&stretches)),
    };
    let shown = lane.changes.iter().copied().filter(|time| *time >= scale.timeline.from);
    html! {
        (caption(html! { b { (terminal(&lane.title)) } }, vec![Some(lane.basis.clone()), changes, lane.remark.clone()]))
        @if let Some(from) = lane.known_from {
            div.lane role="img" aria-label=(said) {
                (scale.known(from))
                (scale.marks("change", shown))
                @for episode in &lane.episodes {
                    i.gap style=(scale.stretch(episode.stale_at, episode.recovered_at.unwrap_or(scale.now)))
                        title={ (episode.dates()) ": " (terminal(&episode.message)) } {}
                }
            }
        }
    }
}

pub fn key() -> Markup {
    let entries = [
        ("green", "green run"),
        ("red", "failed, cancelled or skipped run"),
        ("change", "output changed"),
        ("gap", "stale or broken"),
        ("unknown", "not known"),
    ];
    html! { ul.key { @for (class, meaning) in entries { li { i.(class) {} (meaning) } } } }
}
