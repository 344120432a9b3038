//! Whether a run deploys a site.

use super::api_writes;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::{names, step_role, work};
use crate::workflow::interpret::run::Trace;

pub fn deploys(trace: &Trace) -> bool {
    let by_command = work::main(&work::by_structure(trace)).iter().any(|item| {
        item.call.is_some_and(step_role::is_upload)
            || names::words(&item.what()).iter().any(|word| word == "deploy")
    });
    by_command
        || api_writes::find(trace)
            .iter()
            .any(|write| matches!(write.kind, WriteKind::Deploy | WriteKind::PagesBranch))
}
