//! A stateful fake of GitHub's REST API on loopback.

mod auth;
mod call;
mod faults;
pub mod model;
mod routes;
mod shapes;
mod world;

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::thread;
use std::time::Duration;

pub use auth::Token;
pub use faults::{Fault, When};
pub use model::{Author, Hosted, Issue, Job};
pub use world::{Exchange, World};

use crate::support::message::{Reply, Request};
use crate::support::repo::Repo;
use crate::support::server::Server;
use crate::support::time::{IntoTime, Time};

/// Copies of this value share one server.
#[derive(Clone)]
pub struct GitHub {
    server: Arc<Server>,
    world: Arc<Mutex<World>>,
}

impl GitHub {
    pub fn new() -> GitHub {
        let world = Arc::new(Mutex::new(World::new()));
        let shared = world.clone();
        let server = Server::start(move |request| {
            let (reply, latency) = {
                let mut world = shared.lock().unwrap();
                (world.answer(request), world.latency)
            };
            thread::sleep(latency);
            reply
        });
        GitHub { server: Arc::new(server), world }
    }

    /// A fake with one public repository, `acme/site`.
    pub fn hosting(repo: &Repo) -> GitHub {
        let github = GitHub::new();
        github.host("acme/site", repo);
        github
    }

    /// Serves under `/api/v3`, as Enterprise Server does.
    pub fn enterprise(self) -> GitHub {
        self.world().prefix = "/api/v3";
        self
    }

    /// Adds a repository. The first one is the home of the default token.
    pub fn host(&self, full_name: &str, repo: &Repo) -> Editing<'_> {
        let mut world = self.world();
        let index = world.repos.len();
        world.repos.push(Hosted::new(index as u64 + 1, full_name, repo));
        Editing { world, index }
    }

    /// The first repository. The fake waits while this value lives, so keep it to one statement.
    pub fn repo(&self) -> Editing<'_> {
        Editing { world: self.world(), index: 0 }
    }

    pub fn repo_named(&self, full_name: &str) -> Editing<'_> {
        let world = self.world();
        let index = world.repos.iter().position(|repo| repo.full_name == full_name);
        Editing { index: index.expect("the repository is hosted"), world }
    }

    pub fn home_name(&self) -> String {
        self.world().repos.first().map_or("acme/site".into(), |repo| repo.full_name.clone())
    }

    /// The value of `GITHUB_API_URL`.
    pub fn url(&self) -> String {
        self.server.url() + self.world().prefix
    }

    pub fn graphql_url(&self) -> String {
        self.url().trim_end_matches("/v3").to_owned() + "/graphql"
    }

    pub fn now(&self) -> Time {
        self.world().now
    }

    pub fn set_now(&self, at: impl IntoTime) {
        self.world().now = at.into_time();
    }

    /// The first repository's issues, oldest first, without pull requests.
    pub fn issues(&self) -> Vec<Issue> {
        self.repo().issues.iter().filter(|issue| issue.pull.is_none()).cloned().collect()
    }

    pub fn open_issues(&self) -> Vec<Issue> {
        self.issues().into_iter().filter(Issue::is_open).collect()
    }

    /// The first repository's only issue, open or closed.
    #[track_caller]
    pub fn only_issue(&self) -> Issue {
        let mut issues = self.issues();
        assert!(issues.len() == 1, "expected one issue, found {issues:#?}");
        issues.remove(0)
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.world().exchanges.clone()
    }

    /// The requests that match, as in [`Request::is`].
    pub fn requests(&self, method: &str, ending: &str) -> Vec<Request> {
        let world = self.world();
        let requests = world.exchanges.iter().map(|exchange| &exchange.request);
        requests.filter(|request| request.is(method, ending)).cloned().collect()
    }

    pub fn writes(&self) -> Vec<Request> {
        self.requests("*", "").into_iter().filter(|request| request.method != "GET").collect()
    }

    pub fn forget_requests(&self) {
        self.world().exchanges.clear();
    }

    /// The requests that followed a redirect to a log or an asset, on another origin.
    pub fn downloads(&self) -> Vec<Request> {
        self.world().storage.requests()
    }

    /// Starts a fault for the requests that match, as in [`Request::is`].
    pub fn on(&self, method: &str, ending: &str) -> When<'_> {
        When::new(self, method, ending)
    }

    /// Lets a closure choose each request's fault.
    pub fn inject(&self, choose: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        self.world().faults.push(Box::new(choose));
    }

    /// Ends every fault, and lets stale and lagging lists catch up.
    pub fn heal(&self) {
        let mut world = self.world();
        world.faults.clear();
        world.repos.iter_mut().for_each(Hosted::catch_up);
    }

    pub fn set_latency(&self, latency: Duration) {
        self.world().latency = latency;
    }

    /// Adds a header to every reply, such as `github-authentication-token-expiration`.
    pub fn add_header(&self, name: &str, value: &str) {
        self.world().headers.push((name.to_owned(), value.to_owned()));
    }

    /// Adds a route, which is asked before the built-in ones.
    pub fn route(
        &self,
        route: impl Fn(&mut World, &Request) -> Option<Reply> + Send + Sync + 'static,
    ) {
        self.world().routes.push(Arc::new(route));
    }

    /// Fails where a plain lock would hang the test for ever.
    fn world(&self) -> MutexGuard<'_, World> {
        for _ in 0..10_000 {
            match self.world.try_lock() {
                Ok(world) => return world,
                Err(TryLockError::Poisoned(_)) => panic!("the fake panicked earlier"),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
            }
        }
        panic!("an earlier `github.repo()` is still alive: use one in each statement");
    }
}

/// A hosted repository, locked for reading or changing.
pub struct Editing<'a> {
    world: MutexGuard<'a, World>,
    index: usize,
}

impl Deref for Editing<'_> {
    type Target = Hosted;

    fn deref(&self) -> &Hosted {
        &self.world.repos[self.index]
    }
}

impl DerefMut for Editing<'_> {
    fn deref_mut(&mut self) -> &mut Hosted {
        &mut self.world.repos[self.index]
    }
}
