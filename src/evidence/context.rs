//! Where one repository's facts can be read from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::{Origin, Url};

use super::batch::Batch;
use super::outside::Outside;
use super::workflows;
use crate::git::{Checkout, Remote};
use crate::github::{Client, RepoApi, RepoName, needing};
use crate::model::{Fact, Unknown};
use crate::net::{Budget, Web};
use crate::workflow::WorkflowSet;

/// For each server, so that one which stays silent holds up no other.
const CONCURRENT_URLS: usize = 8;

/// How many other repositories one manifest can have read.
const OTHERS_LIMIT: usize = 100;

pub struct Context {
    pub budget: Budget,
    /// `None` where the repository is known only through the API.
    pub local: Option<Local>,
    pub api: Fact<RepoApi>,
    /// For other repositories, where there is none of its own.
    pub client: Option<Client>,
    /// Asked before `api`, where many repositories are read at once.
    pub batch: Option<Batch>,
    /// For secret names and settings only.
    pub settings_api: Fact<RepoApi>,
    pub web: Fact<Web>,
    /// The `FRESHDOG_HEADER_` variables.
    pub header_values: HashMap<String, String>,
    pub outside: Outside,
    /// The sizes of the versions that were downloaded, by commit and path.
    pub sizes: RefCell<HashMap<(Arc<str>, String), u64>>,
    others: RefCell<HashMap<RepoName, RepoApi>>,
    url_slots: RefCell<HashMap<Origin, Arc<Semaphore>>>,
}

pub struct Local {
    pub directory: PathBuf,
    /// `OWNER/NAME`, which may be known even offline.
    pub name: Option<String>,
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
            client: None,
            batch: None,
            api,
            settings_api,
            web,
            header_values: HashMap::new(),
            outside: Outside::default(),
            sizes: RefCell::default(),
            others: RefCell::default(),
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

    /// The API of the repository that an output's `repo` names.
    pub fn api_of(&self, name: &str) -> Fact<RepoApi> {
        let (name, mut others) = (repo_name(name)?, self.others.borrow_mut());
        if others.len() >= OTHERS_LIMIT && !others.contains_key(&name) {
            return Err(Unknown::because(format!(
                "only {OTHERS_LIMIT} other repositories are read"
            ))
            .fix("use `freshdog fleet` for so many"));
        }
        let api = match (&self.api, &self.client) {
            (Ok(own), _) => own.beside(name.clone()),
            (Err(_), Some(client)) => RepoApi::new(client.clone(), name.clone()),
            (Err(why), None) => return Err(why.clone()),
        };
        Ok(others.entry(name).or_insert(api).clone())
    }

    /// For reading another repository, which is known only through the API.
    pub async fn of_repository(&self, name: &str) -> Fact<Context> {
        let api = self.api_of(name)?;
        let found = api.repository().await.map_err(|error| match error.status() {
            Some(403 | 404) => Unknown::because(format!("the token does not see {name}"))
                .fix("check the name; a private repository needs a personal or App token"),
            _ => needing("metadata: read")(error),
        })?;
        if self.batch.is_some() && found.private != Some(false) {
            return Err(Unknown::because("`fleet` reads another repository only if it is public"));
        }
        let batch =
            self.batch.as_ref().zip(repo_name(name).ok()).map(|(own, name)| own.beside(name));
        let no_settings = Err(Unknown::because("another repository's settings are not read"));
        Ok(Context {
            batch,
            ..Context::new(self.budget.clone(), Ok(api), no_settings, self.web.clone())
        })
    }

    /// `None` without a batch, or where it cannot say. REST is asked then.
    pub async fn ask_batch<'a, T, F: Future<Output = Option<T>>>(
        &'a self,
        ask: impl FnOnce(&'a Batch) -> F,
    ) -> Option<T> {
        ask(self.batch.as_ref()?).await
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

fn repo_name(typed: &str) -> Fact<RepoName> {
    RepoName::parse(&typed.to_lowercase())
        .ok_or_else(|| Unknown::because("`repo` is no repository"))
}

/// Runs disk and git work beside the network reads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Fact<T> + Send + 'static,
) -> Fact<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| Err(Unknown::because(format!("a read was cut short ({error})"))))
}
