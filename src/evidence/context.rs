//! Where one repository's facts can be read from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::{Origin, Url};

use super::batch::Batch;
use super::workflows;
use crate::git::{Checkout, Remote};
use crate::github::RepoApi;
use crate::model::{Fact, Unknown};
use crate::net::{Budget, Web};
use crate::workflow::WorkflowSet;

/// For each server, so that one which stays silent holds up no other.
const CONCURRENT_URLS: usize = 8;

pub struct Context {
    pub budget: Budget,
    /// `None` where the repository is known only through the API.
    pub local: Option<Local>,
    pub api: Fact<RepoApi>,
    /// Asked before `api`, where many repositories are read at once.
    pub batch: Option<Batch>,
    /// For secret names and settings only.
    pub settings_api: Fact<RepoApi>,
    pub web: Fact<Web>,
    /// The `FRESHDOG_HEADER_` variables.
    pub header_values: HashMap<String, String>,
    url_slots: RefCell<HashMap<Origin, Arc<Semaphore>>>,
}

pub struct Local {
    pub directory: PathBuf,
    /// `Ok(None)` where the directory is in no git repository.
    pub checkout: Fact<Option<Checkout>>,
    /// Where history that the checkout lacks can be fetched from.
    pub remote: Fact<Arc<Remote>>,
}

impl Context {
    /// With no checkout and no header values.
    pub fn new(
        budget: Budget,
        api: Fact<RepoApi>,
        settings_api: Fact<RepoApi>,
        web: Fact<Web>,
    ) -> Context {
        Context {
            budget,
            local: None,
            batch: None,
            api,
            settings_api,
            web,
            header_values: HashMap::new(),
            url_slots: RefCell::default(),
        }
    }

    /// Waits for a turn to ask the server of `url`.
    pub async fn slot_at(&self, url: &Url) -> Option<OwnedSemaphorePermit> {
        let new = || Arc::new(Semaphore::new(CONCURRENT_URLS));
        let slots = self.url_slots.borrow_mut().entry(url.origin()).or_insert_with(new).clone();
        slots.acquire_owned().await.ok()
    }

    pub fn api(&self) -> Fact<&RepoApi> {
        self.api.as_ref().map_err(Unknown::clone)
    }

    pub fn settings_api(&self) -> Fact<&RepoApi> {
        self.settings_api.as_ref().map_err(Unknown::clone)
    }

    pub fn local(&self) -> Fact<&Local> {
        self.local.as_ref().ok_or_else(|| Unknown::because("there is no checkout to read"))
    }

    pub fn workflows(&self) -> Fact<WorkflowSet> {
        let local = self.local()?;
        workflows::read_checkout(&local.directory, local.remote.clone())
    }

    pub fn checkout(&self) -> Fact<&Checkout> {
        let checkout = self.local()?.checkout.as_ref().map_err(Unknown::clone)?;
        checkout.as_ref().ok_or_else(|| {
            Unknown::because("this is no git repository")
                .fix("run in a clone (add actions/checkout), or use `file` for a file on disk")
        })
    }
}

/// Runs disk and git work beside the network reads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Fact<T> + Send + 'static,
) -> Fact<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| Err(Unknown::because(format!("a read was cut short ({error})"))))
}
