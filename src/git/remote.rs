//! History that the checkout lacks, fetched without blobs into a temporary repository.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;

use super::{Checkout, Git, Prefix, Running};
use crate::github::Token;
use crate::model::{Fact, Unknown};
use crate::net::Budget;

pub struct Remote {
    address: String,
    /// Only where the remote is on the token's own host.
    token: Option<Token>,
    prefix: Prefix,
    budget: Budget,
    fetched: Mutex<Fetched>,
}

#[derive(Default)]
struct Fetched {
    repository: Option<(TempDir, Git)>,
    tips: HashMap<String, Fact<Option<Checkout>>>,
}

impl Remote {
    pub fn new(address: String, token: Option<Token>, prefix: Prefix, budget: Budget) -> Remote {
        Remote { address, token, prefix, budget, fetched: Mutex::default() }
    }

    /// A repository whose `head` is `revision`, a commit or a full ref. `None` if there is no such ref.
    pub fn fetch(&self, revision: &str) -> Fact<Option<Checkout>> {
        let mut fetched = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = fetched.tips.get(revision) {
            return known.clone();
        }
        let git = match &fetched.repository {
            Some((_, git)) => git.clone(),
            None => fetched.repository.insert(self.create()?).1.clone(),
        };
        let tip = self.fetch_into(git, revision, fetched.tips.len());
        fetched.tips.insert(revision.to_owned(), tip.clone());
        tip
    }

    fn create(&self) -> Fact<(TempDir, Git)> {
        let folder = TempDir::with_prefix("freshdog-").map_err(|error| {
            Unknown::because(format!("no temporary folder could be made ({error})"))
        })?;
        // Through the environment, a credential reaches neither the disk nor the process list.
        let mut settings = vec![
            ("remote.origin.url".to_owned(), self.address.clone()),
            ("remote.origin.promisor".to_owned(), "true".to_owned()),
            ("remote.origin.partialclonefilter".to_owned(), "blob:none".to_owned()),
            ("protocol.ext.allow".to_owned(), "never".to_owned()),
            ("maintenance.auto".to_owned(), "false".to_owned()),
        ];
        if let Some(token) = &self.token {
            let basic = BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose()));
            settings.push((
                format!("http.{}.extraheader", self.address),
                format!("Authorization: Basic {basic}"),
            ));
            settings.push(("http.followRedirects".to_owned(), "false".to_owned()));
        }
        let mut environment = vec![("GIT_CONFIG_COUNT".to_owned(), settings.len().to_string())];
        for (index, (key, value)) in settings.into_iter().enumerate() {
            environment.push((format!("GIT_CONFIG_KEY_{index}"), key));
            environment.push((format!("GIT_CONFIG_VALUE_{index}"), value));
        }
        let git = Git { directory: folder.path().to_owned(), environment };
        git.run(&["init", "--bare", "--quiet", "--template="])?;
        Ok((folder, git))
    }

    fn fetch_into(&self, git: Git, revision: &str, number: usize) -> Fact<Option<Checkout>> {
        tracing::info!("fetching the history of {revision}");
        let local = format!("refs/fetched/{number}");
        let refspec = format!("+{revision}:{local}");
        let arguments = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--update-shallow",
            "--filter=blob:none",
            "origin",
            &refspec,
        ];
        // Half of what is left, so that a remote that hangs leaves time for the other reads.
        let time_to_leave = self.budget.remaining() / 2;
        let mut fetch = Running::start(&mut git.command(&arguments))?;
        while matches!(fetch.0.try_wait(), Ok(None)) {
            if self.budget.remaining() <= time_to_leave {
                return Err(Unknown::out_of_time());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        match fetch.finish() {
            Err(unknown) if unknown.why.contains("couldn't find remote ref") => return Ok(None),
            finished => finished?,
        }
        let shallow = std::fs::read_to_string(git.directory.join("shallow")).unwrap_or_default();
        let shallow = Arc::new(shallow.lines().map(str::to_owned).collect());
        Ok(Some(Checkout { head: git.resolve(&local), git, prefix: self.prefix.clone(), shallow }))
    }
}
