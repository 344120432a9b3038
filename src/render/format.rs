//! The formats of a report, and how much they show.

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
    /// For node_exporter's textfile collector
    Prometheus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Only what needs attention.
    Quiet,
    Normal,
    /// Passing checks too, and each finding on a line of its own.
    Verbose,
}
