//! Uploads to code scanning.

use super::destination::{Destination, patterns, telling};
use crate::workflow::interpret::run::{JobRun, StepRun};

/// A word in a job's steps, and a glob for the tool's name in the SARIF that it writes.
const SCANNERS: [(&str, &str); 9] = [
    ("ossf/scorecard", "Scorecard"),
    ("trivy", "Trivy"),
    ("anchore/scan-action", "*Grype*"),
    ("semgrep", "[Ss]emgrep*"),
    ("zizmor", "zizmor"),
    ("snyk", "Snyk*"),
    ("gosec", "gosec"),
    ("devskim", "devskim"),
    ("osv-scanner", "osv-scanner"),
];

pub fn of_action(job: &JobRun, step: &StepRun, branch: &str) -> Vec<Destination> {
    let is = |name: &str, value: &str| {
        step.input(name).is_some_and(|given| given.text.eq_ignore_ascii_case(value))
    };
    let named_ref = step.input("ref").and_then(|it| it.known()?.strip_prefix("refs/heads/"));
    let is_elsewhere = named_ref.is_some_and(|it| it != branch && !matches!(it, "main" | "master"));
    let tool = match step.step.action_name().unwrap_or_default().as_str() {
        _ if is_elsewhere => return Vec::new(),
        _ if ["false", "never", "failure-only"].iter().any(|it| is("upload", it)) => {
            return Vec::new();
        }
        "github/codeql-action/analyze" => "CodeQL",
        "github/codeql-action/upload-sarif" => scanner(job),
        "zizmorcore/zizmor-action" if !is("advanced-security", "false") => "zizmor",
        _ => return Vec::new(),
    };
    // These tools write a category of their own, which wins.
    let given = step.input("category").filter(|_| !matches!(tool, "Scorecard" | "Snyk*"));
    let categories = given.map_or(vec![String::new()], patterns).into_iter().map(telling);
    categories.map(|category| Destination::Analysis { tool: tool.to_owned(), category }).collect()
}

/// A job that calls a workflow of another repository.
pub fn of_job(job: &JobRun) -> Option<Destination> {
    let called = job.job.uses.as_ref()?.value.to_lowercase();
    let keeps_it =
        job.job.with.iter().any(|(name, it)| name.value == "upload-sarif" && it.value == "false");
    let may_upload = job.permissions.is_some_and(|(_, block)| {
        block.get("security-events").scalar().is_some_and(|level| level.value == "write")
    });
    let tool = [("osv-scanner", "osv-scanner"), ("codeql", "CodeQL"), ("scorecard", "Scorecard")];
    let (_, tool) = tool.into_iter().find(|(word, _)| called.contains(word))?;
    (may_upload && !keeps_it)
        .then(|| Destination::Analysis { tool: tool.to_owned(), category: None })
}

/// Any tool, unless the job shows just one.
fn scanner(job: &JobRun) -> &'static str {
    let texts: Vec<String> =
        job.steps.iter().map(|it| it.step.spot(0).text.value.to_lowercase()).collect();
    let known = SCANNERS.into_iter().chain([("codeql-action/analyze", "CodeQL")]);
    let mut named = known.filter(|(word, _)| texts.iter().any(|text| text.contains(word)));
    match (named.next(), named.next()) {
        (Some((_, tool)), None) => tool,
        _ => "*",
    }
}
