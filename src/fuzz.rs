//! What the targets in `.ci/fuzz/` call.

use crate::audit;
use crate::workflow::{Files, Workflow, WorkflowSet};

/// Every local workflow and action is the input again, so calls nest and cycle.
struct Itself<'a>(&'a [u8]);

impl Files for Itself<'_> {
    fn read(&self, _: &str) -> Option<Vec<u8>> {
        Some(self.0.to_vec())
    }
}

/// Reads the bytes as a workflow file, and runs every rule on it.
pub fn workflow(bytes: &[u8]) {
    let read = Workflow::read(".github/workflows/fuzz.yml", bytes, &Itself(bytes));
    let set = WorkflowSet::new(vec![read.clone()], Default::default());
    audit::run(&read, &set, Some("owner/name"));
}

/// Reads the text as the script of a scheduled step that is given a secret.
pub fn script(text: &str) {
    let step = serde_json::json!({"env": {"KEY": "${{ secrets.KEY }}"}, "run": text});
    let steps = format!("[{{uses: actions/checkout@v4}}, {step}]");
    let file =
        format!("on: {{schedule: [{{cron: '7 1 * * *'}}]}}\njobs: {{a: {{steps: {steps}}}}}");
    workflow(file.as_bytes());
}
