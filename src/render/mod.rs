//! Shows a report, one file a format.

pub mod fold;
mod format;
pub mod github;
pub mod html;
pub mod json;
mod layout;
pub mod markdown;
mod prometheus;
pub mod replay;
mod sarif;
pub mod snippets;
mod text;

pub use format::{Detail, Format};

use crate::model::Report;

/// Text carries ANSI styles, which the writer strips where they are not wanted.
pub fn render(report: &Report, format: Format, detail: Detail) -> String {
    match format {
        Format::Text => text::render(report, detail),
        Format::Json => json::pretty(report),
        Format::Sarif => sarif::render(report),
        Format::Html => html::of_report(report, detail),
        Format::Markdown => markdown::render(report, detail),
        Format::Prometheus => prometheus::render(report),
        Format::Github => text::render(report, detail) + &github::annotations(report),
    }
}
