//! The report for a terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::Detail;
use super::layout::{Layout, needs_attention};
use crate::model::{Block, Check, Report, Status, Verdict};
use crate::text::escape::terminal;

/// Past this width, a fix goes below its message rather than beside it.
const WIDTH: usize = 110;
const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

pub fn render(report: &Report, detail: Detail) -> String {
    let verbose = detail == Detail::Verbose;
    let Layout { mut blocks, general } = Layout::of(report, verbose);
    blocks.retain(|block| {
        detail != Detail::Quiet || (block.worst >= Status::Warning && needs_attention(block))
    });
    let statuses = blocks.iter().map(Block::status).chain(general.iter().map(|check| check.status));
    let margin = statuses.map(|status| status.word().len()).max().unwrap_or(0).max("note".len());

    let mut paragraphs: Vec<Vec<String>> = Vec::new();
    if report.verdict() == Verdict::NotReviewable {
        let style = style(Status::Unverifiable).bold();
        let why = "nothing was verified, so this is no all-clear";
        paragraphs.push(vec![format!("{style}NOT REVIEWABLE{style:#}  {why}")]);
    }
    let general = general.iter().map(|check| {
        let mut lines = vec![head(check.status, margin, &terminal(&check.message))];
        lines.extend(advice(check, margin + 2));
        (check.status, lines)
    });
    let jobs = blocks.iter().map(|block| (block.worst, job(block, margin, verbose)));
    let mut entries: Vec<(Status, Vec<String>)> = jobs.chain(general).collect();
    entries.sort_by_key(|(status, _)| !status.is_red());
    let mut in_list = false;
    for (_, lines) in entries {
        let is_short = lines.len() == 1;
        match paragraphs.last_mut() {
            Some(list) if in_list && is_short => list.extend(lines),
            _ => paragraphs.push(lines),
        }
        in_list = is_short;
    }

    let remarks = report.notes.iter().map(|note| ("note", note));
    let remarks = remarks.chain(report.issues.iter().map(|url| ("issue", url)));
    let remark =
        |(label, text): (&str, &String)| format!("{DIM}{label:margin$}{DIM:#}  {}", terminal(text));
    if detail != Detail::Quiet {
        paragraphs.push(remarks.map(remark).collect());
        paragraphs.push(vec![report.tally()]);
    }
    paragraphs.retain(|lines| !lines.is_empty());
    let paragraphs: Vec<String> = paragraphs.iter().map(|lines| lines.join("\n") + "\n").collect();
    paragraphs.join("\n")
}

fn job(block: &Block<'_>, margin: usize, verbose: bool) -> Vec<String> {
    let (title, headline) = (terminal(&block.title), terminal(&block.headline()));
    let mut lines =
        vec![head(block.status(), margin, &format!("{BOLD}{title}{BOLD:#} · {headline}"))];
    let story = block.job.story.iter().chain(&block.job.link);
    lines.extend(story.map(|line| format!("{:margin$}  {}", "", terminal(line))));
    lines.extend(block.lead().into_iter().flat_map(|lead| advice(lead, margin + 2)));
    let runbook = block.job.runbook.iter().filter(|_| block.worst.is_failure());
    lines.extend(
        runbook.map(|url| format!("{:margin$}  {DIM}runbook:{DIM:#} {}", "", terminal(url))),
    );
    lines.extend(rows(&block.rows(verbose)));
    lines.extend(block.more_causes().filter(|_| !verbose).map(|more| format!("  {more}")));
    let (fresh, style) = (block.fresh_row().filter(|_| !verbose), style(Status::Ok));
    lines.extend(fresh.map(|outputs| format!("  {style}fresh{style:#}  {}", terminal(&outputs))));
    lines
}

fn head(status: Status, margin: usize, text: &str) -> String {
    let (style, label) = (style(status).bold(), status.word().to_uppercase());
    format!("{style}{label:margin$}{style:#}  {text}")
}

fn rows(checks: &[&Check]) -> Vec<String> {
    let label_width = checks.iter().map(|check| check.label().len()).max().unwrap_or(0);
    let indent = label_width + 4;
    let with_fix = || checks.iter().filter_map(|check| Some((&check.message, check.fix.as_ref()?)));
    let column = with_fix().map(|(message, _)| message.width()).max().unwrap_or(0);
    let fits = |fix: &str| !fix.contains('\n') && indent + column + 7 + fix.width() <= WIDTH;
    let side_by_side = with_fix().all(|(_, fix)| fits(fix));

    let mut lines = Vec::new();
    for (index, check) in checks.iter().enumerate() {
        let shares_fix = |next: &&Check| next.fix == check.fix && check.link.is_none();
        let style = style(if check.cause { Status::Broken } else { check.status });
        let message = terminal(&check.message);
        let line = format!("  {style}{:label_width$}{style:#}  {message}", check.label());
        match &check.fix {
            _ if checks.get(index + 1).is_some_and(shares_fix) => lines.push(line),
            Some(fix) if side_by_side => {
                let gap = column.saturating_sub(message.width());
                lines.push(format!("{line}{:gap$}  {DIM}fix:{DIM:#} {}", "", terminal(fix)));
                lines.extend(link(check, indent));
            }
            _ => lines.extend(std::iter::once(line).chain(advice(check, indent))),
        }
    }
    lines
}

/// The fix and the link, on lines of their own.
fn advice(check: &Check, indent: usize) -> Vec<String> {
    let fix = check.fix.iter().flat_map(|fix| fix.lines()).enumerate().map(|(index, line)| {
        let label = if index == 0 { "fix:" } else { "" };
        format!("{:indent$}{DIM}{label:4}{DIM:#} {}", "", terminal(line))
    });
    fix.chain(link(check, indent)).collect()
}

fn link(check: &Check, indent: usize) -> Option<String> {
    let link = check.link.as_ref().filter(|_| check.status >= Status::Warning)?;
    Some(format!("{:indent$}{DIM}see:{DIM:#} {}", "", terminal(link)))
}

pub fn style(status: Status) -> Style {
    let colour = match status {
        Status::Ok => AnsiColor::Green,
        Status::Waived | Status::Pending => AnsiColor::Cyan,
        Status::Warning => AnsiColor::Yellow,
        Status::Unverifiable => AnsiColor::Magenta,
        Status::Broken | Status::Stale => AnsiColor::Red,
    };
    colour.on_default()
}
