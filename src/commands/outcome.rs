//! What a command made: its output, its files and its exit code.

use std::path::PathBuf;

use serde::Serialize;

use super::console;
use super::failure::Failure;
use super::invocation::Invocation;
use crate::model::Report;
use crate::render::{self, Format, github, json};

#[derive(Default)]
pub struct Outcome {
    pub exit_code: u8,
    pub stdout: String,
    pub files: Vec<File>,
}

pub struct File {
    pub path: PathBuf,
    pub text: String,
    /// Otherwise it replaces the file.
    pub appends: bool,
}

impl Outcome {
    pub fn printing(stdout: String) -> Outcome {
        Outcome { stdout, ..Outcome::default() }
    }

    pub fn exit(exit_code: u8) -> Outcome {
        Outcome { exit_code, ..Outcome::default() }
    }

    /// The report in the format that the flags ask for.
    pub fn of_report(invocation: &Invocation, report: &Report) -> Outcome {
        let format = invocation.flags.format;
        let renamed = match format {
            Format::Github => Some(invocation.for_github(report)),
            Format::Sarif => Some(invocation.for_sarif(report)),
            _ => None,
        };
        let shown = render::render(renamed.as_ref().unwrap_or(report), format, invocation.detail());
        Outcome::printing(shown).with_report(invocation, report, report)
    }

    /// Says why a command could not start, also to the programs that wait for its `report`.
    pub fn of_failure(invocation: &Invocation, failure: &Failure, report: &Report) -> Outcome {
        console::complain(&failure.to_string());
        let outcome = match (failure, invocation.flags.format) {
            (Failure::Unwritable { .. }, _) => Outcome::default(),
            (_, Format::Text) => Outcome::default().with_report(invocation, report, report),
            _ => Outcome::of_report(invocation, report),
        };
        Outcome { exit_code: 2, ..outcome }
    }

    /// Adds the report's exit code and files. `saved` is what `--report` gets.
    pub fn with_report(
        self,
        invocation: &Invocation,
        report: &Report,
        saved: &impl Serialize,
    ) -> Outcome {
        Outcome { exit_code: report.verdict().exit_code(), ..self }
            .with_step_file(invocation, "GITHUB_STEP_SUMMARY", || github::summary(report))
            .with_step_file(invocation, "GITHUB_OUTPUT", || github::outputs(report))
            .with_json(invocation, || json::pretty(saved))
    }

    /// Under `--format github`, adds `text` to the file that the runner names in `variable`.
    pub fn with_step_file(
        mut self,
        invocation: &Invocation,
        variable: &str,
        text: impl FnOnce() -> String,
    ) -> Outcome {
        let path = invocation.environment.variable(variable);
        let path = path.filter(|_| invocation.flags.format == Format::Github);
        self.files.extend(path.map(|path| File { path: path.into(), text: text(), appends: true }));
        self
    }

    /// Adds the file of `--report`.
    pub fn with_json(mut self, invocation: &Invocation, json: impl FnOnce() -> String) -> Outcome {
        let path = invocation.flags.report.clone();
        self.files.extend(path.map(|path| File { path, text: json(), appends: false }));
        self
    }
}
