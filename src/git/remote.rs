//! Fetches what the user's clone lacks into a temporary repository.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;

use super::checkout::Checkout;
use super::prefix::Prefix;
use super::runner::{Git, Running, as_input, complaint};
use crate::model::{Fact, Unknown};
use crate::net::Budget;

pub struct Remote {
    address: String,
    /// Only where the remote is on the token's own host.
    token: Option<String>,
    prefix: Prefix,
    budget: Budget,
    repository: OnceLock<Fact<(TempDir, Git)>>,
    /// By revision. Its lock also keeps two fetches from writing at the same time.
    tips: Mutex<HashMap<String, Fact<Option<Checkout>>>>,
}

impl Remote {
    pub fn new(address: String, token: Option<String>, prefix: Prefix, budget: Budget) -> Remote {
        Remote {
            address,
            token,
            prefix,
            budget,
            repository: OnceLock::new(),
            tips: Mutex::default(),
        }
    }

    /// The history of `revision`, a commit or a full ref, without blobs. `None` if there is no such ref.
    pub fn fetch(&self, revision: &str) -> Fact<Option<Checkout>> {
        let mut tips = self.tips.lock().unwrap_or_else(PoisonError::into_inner);
        let local = format!("refs/fetched/{}", tips.len());
        tips.entry(revision.to_owned()).or_insert_with(|| self.fetch_as(revision, &local)).clone()
    }

    pub(super) fn fetch_objects(&self, objects: &BTreeSet<&str>) -> Fact<()> {
        let _one_at_a_time = self.tips.lock();
        tracing::info!("fetching {} blobs", objects.len());
        let lines: String = objects.iter().flat_map(|object| [object, "\n"]).collect();
        // Without this setting, the server takes our commits as proof that we have their blobs.
        let mut command = self.command(&["-c", "fetch.negotiationAlgorithm=noop"])?;
        let fetched = self.run(command.args(["--stdin", "origin"]).stdin(as_input(&lines)?))?;
        fetched.map_err(|stderr| complaint(&stderr))
    }

    pub(super) fn repository(&self) -> Fact<Git> {
        let made = self.repository.get_or_init(|| self.create());
        made.as_ref().map(|(_, git)| git.clone()).map_err(Unknown::clone)
    }

    fn create(&self) -> Fact<(TempDir, Git)> {
        let folder = TempDir::with_prefix("freshdog-").map_err(|error| {
            Unknown::because(format!("no temporary folder could be made ({error})"))
        })?;
        let mut settings = vec![
            ("remote.origin.url".to_owned(), self.address.clone()),
            ("remote.origin.promisor".to_owned(), "true".to_owned()),
            ("remote.origin.partialclonefilter".to_owned(), "blob:none".to_owned()),
            ("maintenance.auto".to_owned(), "false".to_owned()),
        ];
        if let Some(token) = &self.token {
            let basic = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
            let key = format!("http.{}.extraheader", self.address);
            settings.push((key, format!("Authorization: Basic {basic}")));
            settings.push(("http.followRedirects".to_owned(), "false".to_owned()));
        }
        let git = Git::with_settings(folder.path(), settings);
        git.run(&["init", "--bare", "--quiet", "--template="])?;
        Ok((folder, git))
    }

    fn fetch_as(&self, revision: &str, local: &str) -> Fact<Option<Checkout>> {
        tracing::info!("fetching the history of {revision}");
        let refspec = format!("+{revision}:{local}");
        match self.run(self.command(&[])?.args(["--update-shallow", "origin", &refspec]))? {
            Err(stderr) if stderr.contains("couldn't find remote ref") => return Ok(None),
            fetched => fetched.map_err(|stderr| complaint(&stderr))?,
        }
        let git = self.repository()?;
        let shallow = std::fs::read_to_string(git.directory.join("shallow")).unwrap_or_default();
        let shallow = Arc::new(shallow.lines().map(str::to_owned).collect());
        Ok(Some(Checkout { head: git.resolve(local), git, prefix: self.prefix.clone(), shallow }))
    }

    /// A fetch, which is the only command that may use the network.
    fn command(&self, settings: &[&str]) -> Fact<Command> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--filter=blob:none"];
        let mut command = self.repository()?.command(&[settings, &fetch].concat());
        command
            .env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh")
            .env_remove("GIT_NO_LAZY_FETCH");
        Ok(command)
    }

    /// Gives it half of the time left, so that a remote which hangs leaves time for other reads.
    fn run(&self, command: &mut Command) -> Fact<Result<(), String>> {
        let time_to_leave = self.budget.remaining() / 2;
        let mut fetch = Running::start(command)?;
        while matches!(fetch.0.try_wait(), Ok(None)) {
            if self.budget.remaining() <= time_to_leave {
                return Err(Unknown::out_of_time());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(fetch.wait())
    }
}
