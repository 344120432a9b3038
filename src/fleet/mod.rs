//! Many repositories in one report.
