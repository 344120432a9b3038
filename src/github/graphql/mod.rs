//! Sends one query to the GraphQL API. It has its own rate limit, reported with status 200.

mod batcher;

use std::cell::Cell;
use std::time::Duration;

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

pub use batcher::{Batcher, Kind};

use super::{ApiError, Call, Client};
use crate::net::{Fault, Repeat, Reply, rate_limit_wait};
use crate::text::escape::mask_secrets;

/// How many times one query waits for a rate limit to end.
const RESTS: usize = 3;

pub struct Graph {
    client: Client,
    /// No query is sent before this time in the run, because of a rate limit.
    resting_until: Cell<Duration>,
}

/// A reply may hold both data and errors.
#[derive(Debug, Default)]
pub struct Answer {
    pub data: Map<String, Value>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Deserialize)]
pub struct Problem {
    #[serde(rename = "type")]
    kind: Option<String>,
    message: Option<String>,
    path: Option<Vec<Value>>,
}

impl Problem {
    /// The top-level field that it is about.
    fn alias(&self) -> Option<&str> {
        self.path.as_ref()?.first()?.as_str()
    }

    fn is_rate_limit(&self) -> bool {
        self.kind.as_deref().is_some_and(|kind| kind.starts_with("RATE_LIMIT"))
    }

    /// The REST status that means the same, where asking again cannot help.
    fn status(&self) -> Option<u16> {
        match self.kind.as_deref()? {
            "NOT_FOUND" => Some(404),
            "FORBIDDEN" | "INSUFFICIENT_SCOPES" => Some(403),
            _ => None,
        }
    }

    pub fn error(&self) -> ApiError {
        let message = mask_secrets(self.message.as_deref().unwrap_or_default());
        let message = message.chars().take(200).collect();
        ApiError::Status { status: self.status().unwrap_or(200), message }
    }
}

impl Graph {
    pub fn new(client: &Client, url: Url) -> Graph {
        Graph { client: client.at(url, Duration::ZERO, 0), resting_until: Cell::default() }
    }

    /// Where the server with this REST address takes queries. Enterprise Server's ends in `/api/v3`.
    pub fn url_beside(base: &Url) -> Url {
        let mut url = base.clone();
        url.set_path(&format!(
            "{}/graphql",
            base.path().trim_end_matches('/').trim_end_matches("/v3")
        ));
        url
    }

    /// With `Repeat::Unsafe`, a query that timed out is not sent again as it is.
    pub async fn query(&self, fields: &str, repeat: Repeat) -> Result<Answer, ApiError> {
        let body = json!({ "query": format!("query {{ {fields} }}") });
        let call = Call { repeat, ..Call::write(Method::POST, self.client.base().clone(), body) };
        let budget = self.client.budget();
        for _ in 0..=RESTS {
            let rest = self.resting_until.get().saturating_sub(budget.elapsed());
            if !rest.is_zero() && !budget.wait(rest).await {
                break;
            }
            let reply = self.client.send(&call).await?;
            let answer = parse(&reply)?;
            if !answer.problems.iter().any(Problem::is_rate_limit) {
                return Ok(answer);
            }
            let as_in_rest = Reply { status: StatusCode::TOO_MANY_REQUESTS, ..reply };
            let wait = rate_limit_wait(&as_in_rest, budget.wall_clock()).unwrap_or_default();
            let until = budget.elapsed().saturating_add(wait.max(Duration::from_secs(1)));
            self.resting_until.set(until.max(self.resting_until.get()));
        }
        Err(Fault::RateLimited.into())
    }
}

fn parse(reply: &Reply) -> Result<Answer, ApiError> {
    #[derive(Deserialize)]
    struct Body {
        data: Option<Map<String, Value>>,
        errors: Option<Vec<Problem>>,
    }
    let Body { data, errors } = serde_json::from_slice(&reply.body)
        .map_err(|_| ApiError::Unreadable("it is not whole JSON".to_owned()))?;
    Ok(Answer { data: data.unwrap_or_default(), problems: errors.unwrap_or_default() })
}

/// Text as a GraphQL string, whose escapes are JSON's.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// One page of a list.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Connection<T> {
    pub page_info: Option<PageInfo>,
    pub nodes: Vec<T>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    pub has_next_page: bool,
    pub end_cursor: Option<String>,
}

impl<T> Connection<T> {
    pub fn is_whole(&self) -> bool {
        self.page_info.as_ref().is_some_and(|page| !page.has_next_page)
    }
}
