//! The paths that a run commits.

use super::checkouts::{self, Branch};
use super::deliveries::Delivery;
use crate::workflow::classify::files_written;
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::Trace;

pub fn is_committed(deliveries: &[Delivery], path: &str) -> bool {
    deliveries.iter().any(|delivery| match delivery {
        Delivery::Commit { paths, .. } | Delivery::PullRequest { paths, .. } => {
            paths.is_empty() || paths.iter().any(|pathspec| paths::covers(pathspec, path))
        }
        _ => false,
    })
}

/// The literal paths that a run stages, or writes and then commits.
pub fn find(trace: &Trace, deliveries: &[Delivery]) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for delivery in deliveries {
        if let Delivery::Commit { paths, branch: Branch::Default, .. }
        | Delivery::PullRequest { paths, .. } = delivery
        {
            found.extend(paths.iter().cloned());
        }
    }
    let commits =
        |it: &Delivery| matches!(it, Delivery::Commit { .. } | Delivery::PullRequest { .. });
    for job in trace.jobs.iter().filter(|_| deliveries.iter().any(commits)) {
        checkouts::walk(job, |_, call, checkouts| {
            let Some(file) = call.and_then(files_written::by).map(|file| file.pattern()) else {
                return;
            };
            let is_in_root = checkouts.at(&file).is_some_and(|checkout| {
                checkout.is_own && checkout.folder.is_empty() && checkout.branch == Branch::Default
            });
            found.extend((is_in_root && is_committed(deliveries, &file)).then_some(file));
        });
    }
    found.retain(|path| !path.is_empty() && !path.contains(['*', '?', '[', '{', '\n', '\0']));
    found.sort();
    found.dedup();
    found
}
