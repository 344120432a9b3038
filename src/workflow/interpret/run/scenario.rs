//! The conditions under which a run is followed.

use crate::workflow::interpret::value::Name;

/// By default: a healthy scheduled run, with every secret and variable set.
#[derive(Debug, Clone, Default)]
pub struct Scenario {
    pub event: Event,
    pub missing: Vec<Name>,
    pub repository: Option<String>,
    /// For `Event::AfterSchedule`.
    pub default_branch: Option<String>,
    /// Inputs have the defaults of a manual run.
    pub input_defaults: bool,
    /// Also test, for each command, whether its failure would be hidden.
    pub try_failures: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Event {
    #[default]
    Schedule,
    Push,
    /// A `workflow_run` event, after a green scheduled run of another workflow.
    AfterSchedule,
    /// Nothing is known of the event, and every `if:` may hold.
    Any,
}
