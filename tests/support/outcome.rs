//! What a run printed, with assertions that show all of it when they fail.

use std::fmt;
use std::ops::Deref;
use std::process::Output;

use serde_json::Value;

pub struct Outcome {
    pub command: String,
    /// -1 when a signal ended the process.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// Null when stdout is not JSON.
    pub json: Value,
}

impl Outcome {
    pub fn new(command: String, output: &Output) -> Outcome {
        Outcome {
            command,
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            json: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Outcome {
        assert!(self.code == code, "expected exit {code}\n{self}");
        self
    }

    /// The text is on stdout or stderr.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Outcome {
        assert!(self.printed(text), "expected {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Outcome {
        assert!(!self.printed(text), "did not expect {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn verdict(&self, verdict: &str) -> &Outcome {
        assert!(self.json["verdict"] == verdict, "expected the verdict {verdict}\n{self}");
        self
    }

    /// Every check of a rule, in the report's order.
    #[track_caller]
    pub fn checks(&self, rule: &str) -> Vec<Found<'_>> {
        self.list("checks", &[("rule", rule)])
    }

    /// The only check of a rule.
    #[track_caller]
    pub fn rule(&self, rule: &str) -> Found<'_> {
        self.only("checks", &[("rule", rule)])
    }

    /// The only check of a rule about a subject.
    #[track_caller]
    pub fn check(&self, rule: &str, subject: &str) -> Found<'_> {
        self.only("checks", &[("rule", rule), ("subject", subject)])
    }

    /// The only check of a rule in a job.
    #[track_caller]
    pub fn job_check(&self, job: &str, rule: &str) -> Found<'_> {
        self.only("checks", &[("job", job), ("rule", rule)])
    }

    #[track_caller]
    pub fn lacks(&self, rule: &str) -> &Outcome {
        assert!(self.checks(rule).is_empty(), "expected no {rule} check\n{self}");
        self
    }

    #[track_caller]
    pub fn job(&self, name: &str) -> Found<'_> {
        self.only("jobs", &[("name", name)])
    }

    fn printed(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    #[track_caller]
    fn list(&self, list: &str, fields: &[(&str, &str)]) -> Vec<Found<'_>> {
        let Some(entries) = self.json[list].as_array() else { panic!("no JSON report\n{self}") };
        let matches = |entry: &&Value| fields.iter().all(|(name, value)| entry[name] == *value);
        entries.iter().filter(matches).map(|entry| Found { entry, outcome: self }).collect()
    }

    #[track_caller]
    fn only(&self, list: &str, fields: &[(&str, &str)]) -> Found<'_> {
        let found = self.list(list, fields);
        assert!(found.len() == 1, "{} {list} match {fields:?}, not one\n{self}", found.len());
        found[0]
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Outcome { command, code, stdout, stderr, .. } = self;
        write!(f, "$ {command}\nexit {code}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

/// A check or a job in a JSON report. Index it for a field.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    entry: &'a Value,
    outcome: &'a Outcome,
}

impl Found<'_> {
    #[track_caller]
    pub fn is(self, status: &str) -> Self {
        self.has("status", status)
    }

    #[track_caller]
    pub fn via(self, evidence: &str) -> Self {
        self.has("via", evidence)
    }

    #[track_caller]
    pub fn has(self, field: &str, value: impl Into<Value>) -> Self {
        let (Found { entry, outcome }, value) = (self, value.into());
        assert!(entry[field] == value, "expected {field} = {value} in {entry:#}\n{outcome}");
        self
    }

    /// The text is in the message, the fix or the story.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let Found { entry, outcome } = self;
        let story = entry["story"].as_array().into_iter().flatten();
        let mut sentences = story.chain([&entry["message"], &entry["fix"]]);
        let said = sentences.any(|sentence| sentence.as_str().is_some_and(|s| s.contains(text)));
        assert!(said, "expected {text:?} in {entry:#}\n{outcome}");
        self
    }
}

impl Deref for Found<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.entry
    }
}
