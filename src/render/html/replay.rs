//! The page of a replay.

use maud::{Markup, html};

use super::chart;
use super::page::{Page, badge, fix, sentence};
use crate::model::{Lane, NO_OUTPUTS, Replay, Status, Timeline};
use crate::schedule::Time;
use crate::text::escape::terminal;
use crate::text::words;

pub fn of_replay(replay: &Replay) -> String {
    let status = standing(replay.lanes());
    let title = match (replay.is_reviewable(), replay.episodes().len()) {
        (false, _) => "NOT REVIEWABLE: nothing could be replayed".to_owned(),
        (true, 0) if replay.exit_code() != 0 => "No alarm in the part that was replayed".to_owned(),
        (true, 0) => "No alarm in history".to_owned(),
        (true, count) => format!("{} in history", words::count(count, "episode")),
    };
    let (tally, repo, has_charts) =
        (replay.tally(), replay.repo.as_deref(), replay.is_reviewable());
    let body = html! { @for timeline in &replay.timelines { (job(timeline, replay.now)) } };
    Page { status, title: &title, tally, repo, now: replay.now, key: has_charts.then(chart::key) }
        .around(body)
}

/// Stale while an episode lasts, and a warning where there has been one.
fn standing<'a>(lanes: impl Iterator<Item = &'a Lane>) -> Status {
    let of_lane = |lane: &Lane| match lane.episodes.last() {
        Some(last) if last.recovered_at.is_none() => Some(Status::Stale),
        _ if lane.incomplete => Some(Status::Unverifiable),
        Some(_) => Some(Status::Warning),
        None => lane.known_from.map(|_| Status::Ok),
    };
    lanes.filter_map(of_lane).max().unwrap_or(Status::Unverifiable)
}

fn job(timeline: &Timeline, now: Time) -> Markup {
    let status = standing(timeline.outputs.iter());
    let word = match status {
        Status::Stale => "failing now",
        Status::Warning => "recovered",
        Status::Ok => "no episode",
        _ if timeline.outputs.iter().any(|lane| lane.known_from.is_some()) => "in part",
        _ => "no history",
    };
    html! {
        section {
            h2 { span { (terminal(&timeline.job)) } (badge(status, word)) }
            @if timeline.outputs.is_empty() { p.story { "It is " (NO_OUTPUTS) "." } }
            (chart::draw(timeline, now, |lane| episodes(lane, now)))
        }
    }
}

fn episodes(lane: &Lane, now: Time) -> Markup {
    html! {
        (fix(lane.fix.as_deref()))
        (fix(lane.suggestion().as_deref()))
        @if !lane.episodes.is_empty() {
            details {
                summary { (words::count(lane.episodes.len(), "episode")) }
                table {
                    @for episode in &lane.episodes {
                        tr { td { (episode.dates()) } td { (episode.length(now)) } td { (sentence(&episode.message)) } }
                    }
                }
            }
        }
    }
}
