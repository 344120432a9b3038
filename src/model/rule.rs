//! The rule ids, shared by reports, waivers and `explain`.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($variant:ident = $id:literal),* $(,)?) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Rule {
            $(#[serde(rename = $id)] $variant),*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant),*];

            pub fn id(self) -> &'static str {
                match self {
                    $(Rule::$variant => $id),*
                }
            }
        }
    };
}

// Reports list a job's checks and causes in this order.
rules! {
    OutputAge = "output-age",
    OutputContent = "output-content",
    Proof = "proof",
    WorkflowState = "workflow-state",
    WorkflowRuns = "workflow-runs",
    RunWork = "run-work",
    Secret = "secret",
    Variable = "variable",
    SuspectChange = "suspect-change",
    SilentSkip = "silent-skip",
    DeadGate = "dead-gate",
    EmptyInput = "empty-input",
    SwallowedError = "swallowed-error",
    UnstagedOutput = "unstaged-output",
    Permission = "permission",
    PrSetting = "pr-setting",
    TokenHandoff = "token-handoff",
    FalseClock = "false-clock",
    RetiredRunner = "retired-runner",
    InvalidWorkflow = "invalid-workflow",
    TopOfHour = "top-of-hour",
    Coverage = "coverage",
    Usage = "usage",
    Alert = "alert",
    WatchdogGap = "watchdog-gap",
    Waiver = "waiver",
}

impl Rule {
    pub fn from_id(id: &str) -> Option<Rule> {
        let known = Rule::ALL.iter();
        known.copied().find(|rule| rule.id().eq_ignore_ascii_case(id))
    }

    /// With the default token, only a run of the job can answer it.
    pub fn needs_a_run(self) -> bool {
        matches!(self, Rule::Secret | Rule::Variable | Rule::Permission | Rule::PrSetting)
    }

    /// Decided by the workflow file alone, so a waiver for it needs no end date.
    pub fn is_static(self) -> bool {
        matches!(
            self,
            Rule::SilentSkip
                | Rule::DeadGate
                | Rule::EmptyInput
                | Rule::SwallowedError
                | Rule::UnstagedOutput
                | Rule::TokenHandoff
                | Rule::FalseClock
                | Rule::RetiredRunner
                | Rule::InvalidWorkflow
                | Rule::TopOfHour
        )
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}
