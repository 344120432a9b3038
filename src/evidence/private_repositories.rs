//! Keeps a fleet from reading one private repository on behalf of another.

use std::sync::Arc;

use futures_util::future::join_all;

use super::context::Context;
use crate::manifest::{Location, Manifest, Output};

/// One repository's manifest must not make a fleet's token reveal anything of a private other one.
/// A repository that does not exist is treated alike, since the difference would tell too.
pub async fn close_private_repositories(manifest: &mut Manifest, context: &Context) {
    let outputs = manifest.jobs.iter_mut().flat_map(|job| &mut job.outputs);
    let is_closed = async |output: &Output| {
        let Some(Ok(api)) = output.repo.as_deref().map(|name| context.api_of(name)) else {
            return false;
        };
        match api.repository().await {
            Ok(repository) => repository.private != Some(false),
            Err(error) => matches!(error.status(), Some(403 | 404)),
        }
    };
    let closing = outputs.map(async |output| {
        if join_all(output.with_upstream().map(&is_closed)).await.contains(&true) {
            Arc::make_mut(output).location =
                Location::Host("another repository is read only if it is public");
        }
    });
    join_all(closing).await;
}
