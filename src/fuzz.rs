//! What the targets in `.ci/fuzz/` call.

use crate::audit;
use crate::evidence::log::{Expected, Reader};
use crate::net::Sink;
use crate::schedule::Time;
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

/// Reads the bytes as the log of a job whose steps are given a secret in each of the three ways.
pub fn log(bytes: &[u8]) {
    let file = "on: {schedule: [{cron: '7 1 * * *'}]}\njobs: {a: {steps: [\
        {run: a, env: {K: '${{ secrets.A }}'}}, {uses: b/b@v1, with: {k: '${{ secrets.B }}'}}, \
        {run: 'c ${{ secrets.C }}'}]}}";
    let read = Workflow::read(".github/workflows/fuzz.yml", file.as_bytes(), &Itself(b""));
    let steps = read.plan.jobs.iter().flat_map(|job| &job.steps).zip(0..).map(|(step, place)| {
        let times =
            Time::from_timestamp(place * 10, 0).zip(Time::from_timestamp(place * 10 + 10, 0));
        Expected { times, headers: step.headers.clone() }
    });
    let mut reader = Reader::new(steps.collect());
    bytes.chunks(61).for_each(|piece| reader.feed(piece));
    reader.finish();
}
