//! The parts of a check that `--only` chooses from.

use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// Age and content
    Outputs,
    /// State, coverage and the static rules
    Workflows,
    /// Scheduled runs
    Runs,
    /// Secrets and variables
    Secrets,
    /// Token scopes and the pull-request setting
    Permissions,
}

impl Part {
    pub const ALL: [Part; 5] =
        [Part::Outputs, Part::Workflows, Part::Runs, Part::Secrets, Part::Permissions];

    /// As `--only` takes it.
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}
