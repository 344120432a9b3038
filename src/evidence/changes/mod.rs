//! Reads the past: every version of an output, and the commits of a branch.

mod log;
mod versions;

pub use log::{Commit, CommitLog, Log};
pub use versions::{History, Track, Version, Versions};

use super::{Context, blocking};
use crate::git::Checkout;
use crate::model::{Fact, Unknown};

/// The longest history to be had of `branch`, or of `HEAD`. It has a `head`.
async fn deepest(context: &Context, branch: Option<&str>) -> Fact<Checkout> {
    let checkout = context.checkout()?;
    let revision = match branch {
        Some(branch) => Some(format!("refs/heads/{branch}")),
        None => checkout.head.clone().filter(|_| !checkout.shallow.is_empty()),
    };
    if let (Some(revision), Ok(remote)) = (revision, context.local()?.remote.clone())
        && let Ok(Some(fetched)) = blocking(move || remote.fetch(&revision)).await
        && fetched.head.is_some()
    {
        return Ok(fetched);
    }
    let head = match branch {
        Some(branch) => checkout.branch_tip(branch).ok_or_else(|| {
            Unknown::because(format!("this clone lacks the branch {branch}"))
                .fix(format!("git fetch origin {branch}:refs/remotes/origin/{branch}"))
        }),
        None => checkout.head.clone().ok_or_else(|| Unknown::because("there is no commit yet")),
    };
    Ok(Checkout { head: Some(head?), ..checkout.clone() })
}

fn shallow() -> Unknown {
    Unknown::because("this clone is shallow").fix("git fetch --unshallow")
}
