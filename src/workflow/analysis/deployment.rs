//! Whether a run deploys a site.

use super::api_writes;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::{names, work};
use crate::workflow::interpret::run::Trace;

pub fn deploys(trace: &Trace) -> bool {
    let by_name = work::main(&work::items(trace)).iter().any(|item| {
        let name = item.call.map_or_else(|| item.spot().text.value.clone(), |call| call.short());
        let step = item.step.and_then(|run| run.step.name.as_ref()).map_or("", |name| &name.value);
        names::words(&format!("{name} {step} {}", item.job.key)).iter().any(|word| word == "deploy")
    });
    by_name
        || api_writes::find(trace)
            .iter()
            .any(|write| matches!(write.kind, WriteKind::Deploy | WriteKind::PagesBranch))
}
