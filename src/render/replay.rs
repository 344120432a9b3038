//! A replay for a terminal, and in Markdown.

use anstyle::Style;

use super::text::style;
use super::{Detail, json};
use crate::model::{Episode, Lane, NO_OUTPUTS, Replay, Report, Status, Timeline};
use crate::schedule::Time;
use crate::text::escape::{self, terminal};
use crate::text::words;

/// With the indent, a timeline fits 80 columns.
const CELLS: usize = 72;
/// The most episodes of one output that are listed without `-v`.
const LISTED: usize = 20;
const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();
const NOTHING: &str = "nothing could be replayed, so this is no all-clear";

pub fn text(replay: &Replay, detail: Detail) -> String {
    let mut paragraphs = Vec::new();
    if !replay.is_reviewable() {
        let style = style(Status::Unverifiable).bold();
        paragraphs.push(format!("{style}NOT REVIEWABLE{style:#}  {NOTHING}\n"));
    }
    paragraphs.extend(replay.timelines.iter().map(|timeline| job(timeline, replay.now, detail)));
    if detail != Detail::Quiet {
        let key = [Cell::Changed, Cell::Quiet, Cell::Stale]
            .map(|cell| format!("{} {}", cell.draw(1), cell.word()));
        let key = if replay.is_reviewable() { key.join("   ") + "\n" } else { String::new() };
        paragraphs.push(format!("{key}{}\n", replay.tally()));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

fn job(timeline: &Timeline, now: Time, detail: Detail) -> String {
    let name = format!("{BOLD}{}{BOLD:#}", terminal(&timeline.job));
    let is_shown =
        |lane: &&Lane| detail != Detail::Quiet || lane.incomplete || !lane.episodes.is_empty();
    let lanes: Vec<&Lane> = timeline.outputs.iter().filter(is_shown).collect();
    match (lanes.is_empty(), detail) {
        (true, Detail::Quiet) => return String::new(),
        (true, _) => return format!("{name} · {NO_OUTPUTS}\n"),
        (false, _) => {}
    }
    let mut text = name + "\n";
    if lanes.iter().any(|lane| lane.known_from.is_some()) {
        text += &format!("    {DIM}{}{DIM:#}\n", axis(timeline, now));
    }
    for lane in lanes {
        let verdict = lane.known_from.map(words::day).map(|from| match lane.episodes.len() {
            0 => format!(" · {} · no episode since {from}", lane.basis),
            count => format!(" · {} · {} since {from}", lane.basis, words::count(count, "episode")),
        });
        text += &format!("  {}{}\n", terminal(&lane.title), verdict.unwrap_or_default());
        text.extend(lane.known_from.map(|_| format!("    {}\n", strip(timeline, lane, now))));
        let hidden =
            if detail == Detail::Verbose { 0 } else { lane.episodes.len().saturating_sub(LISTED) };
        if hidden > 0 {
            text += &format!("    {DIM}{hidden} earlier, which -v lists{DIM:#}\n");
        }
        text.extend(lane.episodes.iter().skip(hidden).map(|episode| row(episode, now)));
        text.extend(lane.suggestion().map(|it| format!("    {}\n", terminal(&it))));
        text.extend(lane.remark.as_ref().map(|remark| format!("    {}\n", terminal(remark))));
        text.extend(
            lane.fix.as_ref().map(|fix| format!("    {DIM}fix:{DIM:#} {}\n", terminal(fix))),
        );
    }
    text
}

fn row(episode: &Episode, now: Time) -> String {
    let style =
        if episode.recovered_at.is_none() { style(Status::Stale).bold() } else { Style::new() };
    let (dates, length) = (episode.dates(), episode.length(now));
    format!("    {style}{dates:24}{style:#} {length:>11}  {}\n", terminal(&episode.message))
}

fn axis(timeline: &Timeline, now: Time) -> String {
    let mut line = String::new();
    for (time, label) in timeline.marks(now) {
        let column = column(timeline, time, now);
        if column >= line.len() && column + label.len() < CELLS + 4 {
            line += &format!("{:gap$}|{label} ", "", gap = column - line.len());
        }
    }
    line.trim_end().to_owned()
}

fn column(timeline: &Timeline, time: Time, now: Time) -> usize {
    ((timeline.position(time, now) * CELLS as f64) as usize).min(CELLS - 1)
}

/// From least to most worth showing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Unknown,
    Quiet,
    Changed,
    Stale,
}

impl Cell {
    fn draw(self, count: usize) -> String {
        let (sign, style) = match self {
            Cell::Unknown => (" ", Style::new()),
            Cell::Quiet => ("·", DIM),
            Cell::Changed => ("▪", style(Status::Ok)),
            Cell::Stale => ("█", style(Status::Stale)),
        };
        format!("{style}{}{style:#}", sign.repeat(count))
    }

    fn word(self) -> &'static str {
        match self {
            Cell::Unknown => "not known",
            Cell::Quiet => "not due yet",
            Cell::Changed => "changed",
            Cell::Stale => "stale or broken",
        }
    }
}

fn strip(timeline: &Timeline, lane: &Lane, now: Time) -> String {
    let mut cells = [Cell::Unknown; CELLS];
    let mut mark = |from: Time, to: Time, sign: Cell| {
        let range = column(timeline, from, now)..=column(timeline, to, now);
        cells.get_mut(range).into_iter().flatten().for_each(|cell| *cell = sign.max(*cell));
    };
    lane.known_from.iter().for_each(|from| mark(*from, now, Cell::Quiet));
    lane.changes.iter().for_each(|time| mark(*time, *time, Cell::Changed));
    for episode in &lane.episodes {
        mark(episode.stale_at, episode.recovered_at.unwrap_or(now), Cell::Stale);
    }
    let runs = cells.chunk_by(|one, other| one == other);
    runs.filter_map(|run| Some(run.first()?.draw(run.len()))).collect()
}

pub fn markdown(replay: &Replay) -> String {
    let cell = |text: &str| escape::markdown(text).replace('|', "\\|");
    let title = if replay.is_reviewable() {
        "freshdog replay".to_owned()
    } else {
        format!("NOT REVIEWABLE: {NOTHING}")
    };
    let mut text =
        format!("# {title}\n\n{} · as of {}\n", replay.tally(), words::minute(replay.now));
    if !replay.episodes().is_empty() {
        text += "\n| Job | Output | Failing | Length | Why |\n|---|---|---|---|---|\n";
    }
    for episode in replay.episodes() {
        let cells = [
            &episode.job,
            &episode.subject,
            &episode.dates(),
            &episode.length(replay.now),
            &episode.message,
        ];
        text += &format!("| {} |\n", cells.map(|text| cell(text)).join(" | "));
    }
    let remarks = replay.lanes().flat_map(|lane| {
        let said = lane.remark.clone().into_iter().chain(lane.suggestion());
        said.map(|text| format!("{} · {}: {text}", lane.job, lane.title))
    });
    let by_runs = replay.timelines.iter().filter(|timeline| timeline.outputs.is_empty());
    let remarks = remarks.chain(by_runs.map(|timeline| format!("{}: {NO_OUTPUTS}", timeline.job)));
    let remarks: String =
        remarks.map(|remark| format!("- **note**: {}\n", escape::markdown(&remark))).collect();
    if remarks.is_empty() { text } else { format!("{text}\n{remarks}") }
}

pub fn json(replay: &Replay) -> String {
    let by_runs = replay.timelines.iter().filter(|timeline| timeline.outputs.is_empty());
    json::pretty(&serde_json::json!({
        "version": Report::VERSION,
        "now": replay.now,
        "since": replay.since,
        "complete": replay.exit_code() == 0,
        "episodes": replay.episodes(),
        "outputs": replay.lanes().collect::<Vec<_>>(),
        "jobs_without_outputs": by_runs.map(|timeline| &timeline.job).collect::<Vec<_>>(),
    }))
}
