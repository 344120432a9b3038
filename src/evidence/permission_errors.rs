//! What GitHub refused a job, by its annotations or its log. None of their text is kept.

use serde::Deserialize;

use super::{Context, Question};
use crate::github::{Route, needing};
use crate::model::Fact;

const LOG_LIMIT: usize = 32 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    PullRequest,
    Push,
    ProtectedBranch,
    /// An API call for which the token lacks a scope.
    Scope,
}

const PHRASES: &[(&str, Refusal)] = &[
    ("not permitted to create or approve pull requests", Refusal::PullRequest),
    ("denied to github-actions[bot]", Refusal::Push),
    ("Write access to repository not granted", Refusal::Push),
    ("GH006: Protected branch update failed", Refusal::ProtectedBranch),
    ("GH013: Repository rule violations", Refusal::ProtectedBranch),
    ("Resource not accessible by integration", Refusal::Scope),
];

/// The refusals in the run's job with this id.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RefusalsIn(pub u64);

#[derive(Deserialize)]
struct Annotation {
    message: Option<String>,
}

impl Question for RefusalsIn {
    type Answer = Vec<Refusal>;

    async fn read(&self, context: &Context) -> Fact<Vec<Refusal>> {
        let api = context.api()?;
        let route =
            Route::new("check-runs").segment(self.0).path("annotations").with("per_page", 100);
        // The token may lack `checks: read`, and a `run:` step's refusal is in the log alone.
        let annotations: Vec<Annotation> = api.get(route).await.unwrap_or_default();
        let annotated =
            refusals(annotations.iter().filter_map(|annotation| annotation.message.as_deref()));
        if !annotated.is_empty() {
            return Ok(annotated);
        }
        let route = Route::new("actions/jobs").segment(self.0).path("logs");
        let log = api.download(route, "application/vnd.github+json", LOG_LIMIT).await;
        let log = log.map_err(needing("actions: read"))?;
        // The log repeats each script before it runs, and a script may quote a refusal to test for it.
        let mut in_script = false;
        let is_output = |line: &&str| {
            in_script =
                line.contains("##[group]Run ") || (in_script && !line.contains("##[endgroup]"));
            !in_script
        };
        Ok(refusals(String::from_utf8_lossy(&log.body).lines().filter(is_output)))
    }
}

fn refusals<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Refusal> {
    let found =
        lines.flat_map(|line| PHRASES.iter().filter(move |(phrase, _)| line.contains(phrase)));
    let mut found: Vec<Refusal> = found.map(|(_, refusal)| *refusal).collect();
    found.dedup();
    found
}
