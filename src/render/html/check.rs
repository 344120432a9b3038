//! The page of a report.

use std::collections::HashMap;

use maud::{Markup, html};

use super::chart;
use super::page::{Page, badge, fix, link, sentence};
use crate::model::{Block, Check, Report, Status, Timeline, Verdict};
use crate::render::Detail;
use crate::render::layout::Layout;
use crate::text::escape::terminal;

pub fn of_report(report: &Report, detail: Detail) -> String {
    let (status, title) = match report.verdict() {
        Verdict::Ok => (Status::Ok, "All is well"),
        Verdict::Failing => (Status::Stale, "Failing"),
        Verdict::Unverifiable => (Status::Unverifiable, "Something is unverifiable"),
        Verdict::NotReviewable => (Status::Unverifiable, "NOT REVIEWABLE: nothing was verified"),
    };
    let with_repo = report.spans_repositories();
    let repo = report.checks.iter().find_map(|check| check.repo.as_deref()).filter(|_| !with_repo);
    let key = (!report.timelines.is_empty()).then(chart::key);
    let timelines: HashMap<&str, &Timeline> =
        report.timelines.iter().map(|timeline| (timeline.job.as_str(), timeline)).collect();
    let Layout { blocks, mut general } = Layout::of(report, detail == Detail::Verbose);
    general.retain(|check| check.status != Status::Ok);
    Page { status, title, tally: report.tally(), repo, now: report.now, key }.around(html! {
        @if blocks.len() > 1 { (overview(&blocks)) }
        @if !(general.is_empty() && report.notes.is_empty() && report.issues.is_empty()) {
            section {
                h2 { "The whole run" }
                ul.checks {
                    @for check in &general { (row(check)) }
                    @for note in &report.notes { li { span.label { "note" } div { (sentence(note)) } } }
                    @for url in &report.issues { li { span.label { "issue" } div { (link(url, Some(url))) } } }
                }
            }
        }
        @for (number, block) in blocks.iter().enumerate() {
            (job(report, number, block, timelines.get(block.job.name.as_str()).copied()))
        }
    })
}

/// One row for each job, which leads to its section.
fn overview(blocks: &[Block<'_>]) -> Markup {
    html! {
        nav aria-label="Jobs" {
            @for (number, block) in blocks.iter().enumerate() {
                a href={ "#job-" (number) } {
                    (badge(block.status(), block.status().word()))
                    b { (terminal(&block.title)) }
                    span.gist { (sentence(&block.headline())) }
                }
            }
        }
    }
}

fn job(report: &Report, number: usize, block: &Block<'_>, timeline: Option<&Timeline>) -> Markup {
    let (passing, others): (Vec<&Check>, Vec<&Check>) =
        block.rows(true).into_iter().partition(|check| check.status == Status::Ok);
    // Why no runs are known is said once for all jobs.
    let is_said = block.folded_unknowns > 0 && report.jobs.len() > 1;
    let timeline = timeline.map(|timeline| {
        let runs = timeline.runs.clone().filter(|lane| !is_said || lane.known_from.is_some());
        Timeline { runs, ..timeline.clone() }
    });
    let lead = block.lead().filter(|lead| lead.status >= Status::Warning);
    html! {
        section id={ "job-" (number) } {
            h2 { span { (terminal(&block.title)) } (badge(block.status(), block.status().word())) }
            p.lead { (sentence(&block.headline())) (link("evidence", lead.and_then(|lead| lead.link.as_deref()))) }
            @for line in &block.job.story { p.story { (sentence(line)) } }
            @if block.job.link.is_some() { p.story { (link("Where delivery stopped", block.job.link.as_deref())) } }
            (fix(lead.and_then(|lead| lead.fix.as_deref())))
            @if block.job.runbook.is_some() { p.story { (link("Runbook", block.job.runbook.as_deref())) } }
            @if let Some(outputs) = block.fresh_row() { p.story { "Fresh: " (sentence(&outputs)) } }
            @if let Some(timeline) = &timeline { (chart::draw(timeline, report.now, |_| html! {})) }
            @if !others.is_empty() { ul.checks { @for check in others { (row(check)) } } }
            @if !passing.is_empty() {
                details {
                    summary { (crate::text::words::count(passing.len(), "passing check")) }
                    ul.checks { @for check in passing { (row(check)) } }
                }
            }
        }
    }
}

fn row(check: &Check) -> Markup {
    let status = if check.cause { Status::Broken } else { check.status };
    html! {
        li {
            span.label.(status.word()) { (check.label()) }
            div {
                (sentence(&check.message)) " " span.rule { "(" (check.rule.id()) ")" }
                (link("evidence", check.link.as_deref()))
                (fix(check.fix.as_deref()))
            }
        }
    }
}
