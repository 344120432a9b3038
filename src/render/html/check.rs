//! The page of a report.

use std::collections::HashMap;

use maud::{Markup, html};

use super::chart;
use super::page::{Page, badge, fix, link, sentence};
use crate::model::{Block, Check, Report, Status, Timeline, Verdict};
use crate::text::escape::terminal;

pub fn of_report(report: &Report) -> String {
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
    let general = report.general(false);
    Page { status, title, tally: report.tally(), repo, now: report.now, key }.around(html! {
        @for block in report.blocks() { (job(report, &block, timelines.get(block.job.name.as_str()).copied())) }
        @if !(general.is_empty() && report.notes.is_empty() && report.issues.is_empty()) {
            section {
                h2 { "Also" }
                ul.checks {
                    @for check in general { (row(check, with_repo)) }
                    @for note in &report.notes { li { span.label { "note" } div { (sentence(note)) } } }
                    @for url in &report.issues { li { span.label { "issue" } div { (link(url, Some(url))) } } }
                }
            }
        }
    })
}

fn job(report: &Report, block: &Block<'_>, timeline: Option<&Timeline>) -> Markup {
    let (passing, others): (Vec<&Check>, Vec<&Check>) =
        block.rows(true).into_iter().partition(|check| check.status == Status::Ok);
    let lead = block.lead().filter(|lead| lead.status >= Status::Warning);
    html! {
        section {
            h2 { span { (terminal(&block.title)) } (badge(block.status(), block.status().word())) }
            p.lead { (sentence(&block.headline())) (link("evidence", lead.and_then(|lead| lead.link.as_deref()))) }
            @for line in &block.job.story { p.story { (sentence(line)) } }
            @if block.job.link.is_some() { p.story { (link("Where delivery stopped", block.job.link.as_deref())) } }
            (fix(lead.and_then(|lead| lead.fix.as_deref())))
            @if let Some(timeline) = timeline { (chart::draw(timeline, report.now, |_| html! {})) }
            @if !others.is_empty() { ul.checks { @for check in others { (row(check, false)) } } }
            @if !passing.is_empty() {
                details {
                    summary { (crate::text::words::count(passing.len(), "passing check")) }
                    ul.checks { @for check in passing { (row(check, false)) } }
                }
            }
        }
    }
}

fn row(check: &Check, with_repo: bool) -> Markup {
    let status = if check.cause { Status::Broken } else { check.status };
    html! {
        li {
            span.label.(status.word()) { (check.label()) }
            div {
                (sentence(&check.sentence(with_repo))) " " span.rule { "(" (check.rule.id()) ")" }
                (link("evidence", check.link.as_deref()))
                (fix(check.fix.as_deref()))
            }
        }
    }
}
