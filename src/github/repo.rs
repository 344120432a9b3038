//! The REST endpoints below one repository: routes, paging and remembered reads.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use http::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::replies::{Repository, User};
use super::{ApiError, Call, Client, RepoName};
use crate::net::{Budget, Fault, Repeat, Reply, Sink};

/// The sizes in which a paged list is asked for. Each divides the one before it.
const PAGE_SIZES: [usize; 3] = [100, 20, 5];

/// A path below `/repos/OWNER/NAME` and its query. Every part is escaped when it becomes a URL.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Route {
    segments: Vec<String>,
    query: Vec<(&'static str, String)>,
    is_paged: bool,
}

impl Route {
    /// Slashes in `path` separate segments.
    pub fn new(path: &str) -> Route {
        Route::default().path(path)
    }

    pub fn path(mut self, path: &str) -> Route {
        self.segments.extend(path.split('/').filter(|part| !part.is_empty()).map(str::to_owned));
        self
    }

    /// One segment, whatever it holds.
    pub fn segment(mut self, segment: impl ToString) -> Route {
        self.segments.push(segment.to_string());
        self
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Route {
        self.query.push((name, value.to_string()));
        self
    }

    /// A list in the largest pages, which get smaller if they time out.
    pub fn paged(self) -> Route {
        Route { is_paged: true, ..self.with("per_page", PAGE_SIZES[0]) }
    }
}

#[derive(Debug, Clone)]
pub struct Listing<T> {
    pub items: Vec<T>,
    /// The last page was read.
    pub is_whole: bool,
}

type Remembered = Rc<OnceCell<Result<Rc<Reply>, ApiError>>>;

#[derive(Clone)]
pub struct RepoApi {
    pub client: Client,
    /// Looks the repository up, whichever token makes the other calls.
    first_client: Client,
    name: RepoName,
    repository: Rc<OnceCell<Result<Repository, ApiError>>>,
    remembered: Rc<RefCell<HashMap<Url, Remembered>>>,
    /// How many more reads it may make.
    allowance: Rc<Cell<usize>>,
}

impl RepoApi {
    pub fn new(client: Client, name: RepoName) -> RepoApi {
        RepoApi {
            first_client: client.clone(),
            client,
            name,
            repository: Rc::default(),
            remembered: Rc::default(),
            allowance: Rc::new(Cell::new(usize::MAX)),
        }
    }

    /// For a repository of a fleet: it is already looked up, and may make only `allowance` reads.
    pub fn among_many(
        client: Client,
        name: RepoName,
        known: Repository,
        allowance: usize,
    ) -> RepoApi {
        RepoApi {
            repository: Rc::new(OnceCell::new_with(Some(Ok(known)))),
            allowance: Rc::new(Cell::new(allowance)),
            ..RepoApi::new(client, name)
        }
    }

    async fn read(&self, call: &Call) -> Result<Reply, ApiError> {
        let spent = || Fault::Unusable("this repository has had its share of requests".to_owned());
        self.allowance.set(self.allowance.get().checked_sub(1).ok_or_else(spent)?);
        self.client.send(call).await
    }

    /// Another repository, through the same token and out of the same allowance.
    pub fn beside(&self, name: RepoName) -> RepoApi {
        RepoApi { allowance: self.allowance.clone(), ..RepoApi::new(self.client.clone(), name) }
    }

    /// The same repository through another token, which then reads only what it is asked for.
    pub fn with_token_of(&self, client: Client) -> RepoApi {
        RepoApi { client, remembered: Rc::default(), ..self.clone() }
    }

    /// The same repository with a new time budget. A failed lookup is tried again.
    pub fn with_budget(&self, budget: Budget) -> RepoApi {
        let known = self.repository.get().filter(|known| known.is_ok()).cloned();
        // Every call can do without the lookup, so it must not use up their time.
        let first_client = self.client.with_budget(budget.share());
        let fresh = RepoApi::new(self.client.with_budget(budget), self.name.clone());
        RepoApi { first_client, repository: Rc::new(OnceCell::new_with(known)), ..fresh }
    }

    /// Uses a short time budget, for optional reads.
    pub fn briefly(&self) -> RepoApi {
        RepoApi { client: self.client.with_budget(self.client.budget().share()), ..self.clone() }
    }

    pub async fn repository(&self) -> Result<&Repository, ApiError> {
        let read = async || {
            parse(
                &self
                    .first_client
                    .send(&Call::get(self.url_as(&self.name, &Route::default())))
                    .await?,
            )
        };
        self.repository.get_or_init(read).await.as_ref().map_err(ApiError::clone)
    }

    /// The person whose token this is.
    pub async fn viewer(&self) -> Result<User, ApiError> {
        let mut url = self.client.base().clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("user");
        }
        parse(&*self.read_once(Call::get(url)).await?)
    }

    /// Uses the repository's current name, so that a rename costs one redirect and no write is
    /// redirected.
    async fn url(&self, route: &Route) -> Url {
        let current =
            self.repository().await.ok().and_then(|found| RepoName::parse(&found.full_name));
        self.url_as(current.as_ref().unwrap_or(&self.name), route)
    }

    fn url_as(&self, name: &RepoName, route: &Route) -> Url {
        let mut url = self.client.base().clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty()
                .push("repos")
                .extend(name.as_str().split('/'))
                .extend(&route.segments);
        }
        if !route.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&route.query);
        }
        url
    }

    /// Asks once a run, however many callers want the answer.
    pub async fn get<T: DeserializeOwned>(&self, route: Route) -> Result<T, ApiError> {
        parse(&*self.read_once(Call::get(self.url(&route).await)).await?)
    }

    async fn read_once(&self, call: Call) -> Result<Rc<Reply>, ApiError> {
        let cell = self.remembered.borrow_mut().entry(call.url.clone()).or_default().clone();
        cell.get_or_init(async || self.read(&call).await.map(Rc::new)).await.clone()
    }

    /// Like `list`, but each page is asked for once a run, however many callers want it.
    pub async fn list_once<T: DeserializeOwned>(
        &self,
        route: Route,
        field: Option<&str>,
        page_limit: usize,
    ) -> Result<Listing<T>, ApiError> {
        self.pages(route, field, page_limit, |_| false, async |call| self.read_once(call).await)
            .await
    }

    /// Reads up to `page_limit` pages, or until the items so far are `enough`. `field` names the
    /// list where the reply wraps it in an object.
    pub async fn list<T: DeserializeOwned>(
        &self,
        route: Route,
        field: Option<&str>,
        page_limit: usize,
        enough: impl Fn(&[T]) -> bool,
    ) -> Result<Listing<T>, ApiError> {
        let read = async |call| self.read(&call).await.map(Rc::new);
        self.pages(route, field, page_limit, enough, read).await
    }

    async fn pages<T: DeserializeOwned>(
        &self,
        route: Route,
        field: Option<&str>,
        page_limit: usize,
        enough: impl Fn(&[T]) -> bool,
        read: impl AsyncFn(Call) -> Result<Rc<Reply>, ApiError>,
    ) -> Result<Listing<T>, ApiError> {
        let mut items: Vec<T> = Vec::new();
        let mut next = Some(self.url(&route).await);
        let mut smaller = PAGE_SIZES.iter().skip(1).filter(|_| route.is_paged).peekable();
        let mut pages_left = page_limit;
        let mut size = PAGE_SIZES[0];
        while pages_left > 0
            && let Some(url) = next.take()
        {
            let repeat = if smaller.peek().is_some() { Repeat::UnlessSlow } else { Repeat::Safe };
            let reply = match read(Call { repeat, ..Call::get(url.clone()) }).await {
                Err(error) if error.is_timeout() => {
                    let less = *smaller.next().ok_or(error)?;
                    next = Some(resized(&url, size / less, less));
                    (pages_left, size) = (pages_left * (size / less), less);
                    continue;
                }
                reply => reply?,
            };
            pages_left -= 1;
            let mut page: Value = parse(&reply)?;
            if let Some(field) = field {
                page = page.get_mut(field).map(Value::take).unwrap_or_default();
            }
            items.extend(serde_json::from_value::<Vec<T>>(page).map_err(unreadable)?);
            next = next_page(&reply, &url)?;
            if enough(&items) {
                break;
            }
        }
        Ok(Listing { items, is_whole: next.is_none() })
    }

    /// Every item, or an error: a partial list must not pass for a whole one.
    pub async fn list_all<T: DeserializeOwned>(
        &self,
        route: Route,
        field: Option<&str>,
    ) -> Result<Vec<T>, ApiError> {
        const PAGE_LIMIT: usize = 500;
        match self.list(route, field, PAGE_LIMIT, |_| false).await? {
            Listing { items, is_whole: true } => Ok(items),
            _ => Err(ApiError::Unreadable(format!("a list has over {PAGE_LIMIT} pages"))),
        }
    }

    /// At most `limit` bytes of a file, a log or an asset.
    pub async fn download(
        &self,
        route: Route,
        accept: &'static str,
        limit: usize,
    ) -> Result<Reply, ApiError> {
        self.read(&Call { accept, limit, ..Call::get(self.url(&route).await) }).await
    }

    /// Like `download`, but the bytes go to `sink` as they arrive.
    pub async fn stream(
        &self,
        route: Route,
        limit: usize,
        sink: Rc<RefCell<dyn Sink>>,
    ) -> Result<Reply, ApiError> {
        self.read(&Call { limit, sink: Some(sink), ..Call::get(self.url(&route).await) }).await
    }

    pub async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        route: Route,
        body: Value,
    ) -> Result<T, ApiError> {
        let wanted = if method == Method::POST { 201 } else { 200 };
        let reply = self.client.send(&Call::write(method, self.url(&route).await, body)).await?;
        if reply.status != wanted {
            return Err(ApiError::Unreadable(format!(
                "status {} in place of {wanted}",
                reply.status.as_u16()
            )));
        }
        parse(&reply)
    }
}

fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<T, ApiError> {
    serde_json::from_slice(&reply.body).map_err(unreadable)
}

/// Leaves out serde's own message, which may quote the reply.
fn unreadable(error: serde_json::Error) -> ApiError {
    let what = if error.is_data() { "its JSON has another shape" } else { "it is not whole JSON" };
    ApiError::Unreadable(what.to_owned())
}

/// The page that starts where `url` does, when each page is split into `parts` of this `size`.
fn resized(url: &Url, parts: usize, size: usize) -> Url {
    let pairs = url.query_pairs().map(|(name, value)| {
        let value = match (&*name, value.parse::<usize>()) {
            ("per_page", _) => size.to_string(),
            ("page", Ok(page)) => {
                page.saturating_sub(1).saturating_mul(parts).saturating_add(1).to_string()
            }
            _ => value.into_owned(),
        };
        (name, value)
    });
    let mut resized = url.clone();
    resized.query_pairs_mut().clear().extend_pairs(pairs);
    resized
}

fn next_page(reply: &Reply, url: &Url) -> Result<Option<Url>, ApiError> {
    let mut links =
        reply.header("link").unwrap_or_default().split('<').filter_map(|link| link.split_once('>'));
    let Some((target, _)) = links.find(|(_, relation)| relation.contains("rel=\"next\"")) else {
        return Ok(None);
    };
    let target =
        url.join(target).map_err(|_| ApiError::Unreadable("a page link is no URL".to_owned()))?;
    // Behind a proxy, links may name the server's own host. The token goes only where it went before.
    let mut next = url.clone();
    next.set_path(target.path());
    next.set_query(target.query());
    Ok(Some(next))
}
