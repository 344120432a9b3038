//! The report in Markdown, for summaries and issues.

use super::Detail;
use super::layout::Layout;
use crate::model::{Block, Check, Report, Status, Verdict};
use crate::text::escape::{code, markdown, terminal};

pub fn render(report: &Report, detail: Detail) -> String {
    let verdict = match report.verdict() {
        Verdict::Ok => "# freshdog: all is well",
        Verdict::Failing => "# freshdog: failing",
        Verdict::Unverifiable => "# freshdog: something is unverifiable",
        Verdict::NotReviewable => "# NOT REVIEWABLE: freshdog verified nothing",
    };
    let checked = crate::text::words::minute(report.now);
    let mut out = format!("{verdict}\n\n{} · checked {checked}\n", report.tally());
    let Layout { blocks, mut general } = Layout::of(report, detail == Detail::Verbose);
    general.retain(|check| check.status != Status::Ok);
    let (troubled, healthy): (Vec<Block<'_>>, Vec<Block<'_>>) =
        blocks.into_iter().partition(|block| {
            !block.rows(false).is_empty() || block.lead().is_some_and(|lead| lead.status.is_red())
        });
    for block in &troubled {
        let status = block.status().word().to_uppercase();
        out += &format!("\n## {status}: {}\n\n{}", markdown(&block.title), diagnosis(block));
    }
    if !healthy.is_empty() {
        let is_unsure = healthy.iter().any(|block| block.status().is_red());
        let heading = if is_unsure { "Jobs with no known fault" } else { "Healthy jobs" };
        out += &format!("\n## {heading}\n\n| Job | Status | Evidence |\n|---|---|---|\n");
    }
    for block in &healthy {
        let cell = |text: &str| markdown(text).replace('|', "\\|");
        let status = block.status().word();
        out += &format!("| {} | {status} | {} |\n", cell(&block.title), cell(&block.headline()));
    }
    let general = general.iter().map(|check| item(check, false));
    let notes = report.notes.iter().map(|note| format!("- **note**: {}\n", markdown(note)));
    let issues = report.issues.iter().filter_map(|url| link("Open issue", url));
    let rest: String =
        general.chain(notes).chain(issues.map(|link| format!("- {link}\n"))).collect();
    if !rest.is_empty() {
        out += &format!("\n## Also\n\n{rest}");
    }
    out
}

/// One job's story: the finding, what its runs did, and every cause.
pub fn diagnosis(block: &Block<'_>) -> String {
    let mut out = match block.lead() {
        Some(lead) if lead.status != Status::Ok => item(lead, false),
        _ => format!("- **{}**: {}\n", block.status().word(), markdown(&block.headline())),
    };
    for line in &block.job.story {
        out += &format!("- **runs**: {}\n", markdown(line));
    }
    if let Some(link) =
        block.job.link.as_deref().and_then(|url| link("Where delivery stopped", url))
    {
        out += &format!("- {link}\n");
    }
    if let Some(link) = block.job.runbook.as_deref().and_then(|url| link("Runbook", url)) {
        out += &format!("- {link}\n");
    }
    out.extend(block.rows(false).into_iter().map(|check| item(check, false)));
    out.extend(block.more_causes().map(|more| format!("- {more}\n")));
    out.extend(block.fresh_row().map(|outputs| format!("- **fresh**: {}\n", markdown(&outputs))));
    out
}

pub fn item(check: &Check, with_repo: bool) -> String {
    let mut out = format!("- **{}**: {}", check.label(), markdown(&check.sentence(with_repo)));
    out += &format!(" ({})", code(check.rule.id()));
    if let Some(link) = check.link.as_deref().and_then(|url| link("evidence", url)) {
        out += &format!(" · {link}");
    }
    out.push('\n');
    match check.fix.as_deref() {
        // A line to paste must come through byte for byte, and only code does.
        Some(fix) if fix.contains('\n') || (fix.contains('$') && !fix.contains('`')) => {
            let fence = "`".repeat(fix.matches('`').count().max(2) + 1);
            out += &format!("  - fix:\n    {fence}\n");
            out.extend(
                fix.lines()
                    .map(|line| format!("    {}\n", terminal(line).replace("<!--", "<! --"))),
            );
            out += &format!("    {fence}\n");
        }
        Some(fix) => out += &format!("  - fix: {}\n", markdown(fix)),
        None => {}
    }
    out
}

/// `None` unless `url` is a web address, since a server chose it.
pub fn link(label: &str, url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let escapes = [("(", "%28"), (")", "%29"), ("\\", "%5C"), ("#[", "#%5B"), ("`", "%60")];
    let target = escapes.iter().fold(url.to_string(), |url, (from, to)| url.replace(from, to));
    Some(format!("[{label}]({target})"))
}
