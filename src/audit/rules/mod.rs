//! One module a rule. To add a rule, add its module and its row in `RULES`.

mod dead_gate;
mod empty_input;
mod false_clock;
mod invalid_workflow;
mod permission;
mod retired_runner;
mod silent_skip;
mod swallowed_error;
mod token_handoff;
mod top_of_hour;
mod unstaged_output;

pub use invalid_workflow::unreadable;
pub use permission::missing_scope;
pub use token_handoff::wrong_names;

use super::finding::Finding;
use super::input::AuditInput;

/// In the order in which their findings are reported.
pub const RULES: &[fn(&AuditInput) -> Vec<Finding>] = &[
    |cx| findings(silent_skip::check(cx)),
    |cx| findings(dead_gate::check(cx)),
    |cx| findings(empty_input::check(cx)),
    |cx| findings(swallowed_error::check(cx)),
    |cx| findings(unstaged_output::check(cx)),
    |cx| findings(permission::check(cx)),
    |cx| findings(token_handoff::check(cx)),
    |cx| findings(false_clock::check(cx)),
    |cx| findings(retired_runner::check(cx)),
    |cx| findings(invalid_workflow::check(cx)),
    |cx| findings(top_of_hour::check(cx)),
];

fn findings(found: Vec<impl Into<Finding>>) -> Vec<Finding> {
    found.into_iter().map(Into::into).collect()
}
