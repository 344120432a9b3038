//! One report model, and one thin renderer a format.

pub mod github;
mod history;
pub mod html;
pub mod markdown;
mod model;
mod outline;
pub mod replay;
mod sarif;
pub mod snippets;
mod text;
mod verdict;

pub use history::{Episode, Lane, Replay, RunLane, Timeline};
pub use model::*;
pub use outline::Block;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    Text,
    /// For programs
    Json,
    /// For an issue, a comment or a summary
    Markdown,
    /// Text with annotations, a step summary and step outputs
    Github,
    /// For code scanning
    Sarif,
    /// One self-contained page
    Html,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Only what needs attention.
    Quiet,
    Normal,
    /// Passing checks too.
    Verbose,
}

/// Text carries ANSI styles, which the writer strips where they are not wanted.
pub fn render(report: &Report, format: Format, detail: Detail) -> String {
    match format {
        Format::Text => text::render(report, detail),
        Format::Json => json(report),
        Format::Sarif => sarif::render(report),
        Format::Html => html::of_report(report),
        Format::Markdown => markdown::render(report),
        Format::Github => text::render(report, detail) + &github::annotations(report),
    }
}

/// Pretty JSON that is also safe to print in an Actions log.
pub fn json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    json.replace("##[", "#\\u0023[") + "\n"
}
