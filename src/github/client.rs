//! Sends one call to GitHub, through its retries, redirects and rate limits.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use chrono::DateTime;
use http::{HeaderMap, Method, header};
use tokio::sync::Semaphore;
use url::Url;

use super::ApiError;
use crate::net::{self, Budget, Fault, REDIRECT_LIMIT, Repeat, Reply, Retries, Sink, Web};
use crate::schedule::Time;

/// Far below GitHub's secondary limit of 100.
const CONCURRENT_CALLS: usize = 12;
const REPLY_LIMIT: usize = 64 << 20;
const API_VERSION: (&str, &str) = ("x-github-api-version", "2022-11-28");

#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// `None` for text that cannot be sent as a header.
    pub fn new(text: &str) -> Option<Token> {
        let text = text.trim();
        (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic()))
            .then(|| Token(text.to_owned()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(***)")
    }
}

pub struct Call {
    pub method: Method,
    pub url: Url,
    pub accept: &'static str,
    pub body: Option<serde_json::Value>,
    pub repeat: Repeat,
    /// How much of the reply to read.
    pub limit: usize,
    pub sink: Option<Rc<RefCell<dyn Sink>>>,
}

impl Call {
    pub fn get(url: Url) -> Call {
        let accept = "application/vnd.github+json";
        Call {
            method: Method::GET,
            url,
            accept,
            body: None,
            repeat: Repeat::Safe,
            limit: REPLY_LIMIT,
            sink: None,
        }
    }

    pub fn write(method: Method, url: Url, body: serde_json::Value) -> Call {
        let repeat = if method == Method::POST { Repeat::Unsafe } else { Repeat::Safe };
        Call { method, body: Some(body), repeat, ..Call::get(url) }
    }
}

#[derive(Clone)]
pub struct Client {
    shared: Rc<Shared>,
    budget: Budget,
    /// No call is made before this time in the run, because of a rate limit.
    resting_until: Rc<Cell<Duration>>,
}

struct Shared {
    base: Url,
    token: Option<Token>,
    web: Web,
    slots: Semaphore,
    /// The least time between two calls, and the earliest time for the next one.
    pace: Duration,
    next_turn: Cell<Duration>,
    token_expiry: Rc<Cell<Option<Time>>>,
    /// So many of the token's requests are left to other clients, and until when that is all it has.
    reserve: u64,
    spent_until: Cell<Duration>,
}

impl Client {
    pub fn new(base: Url, token: Option<Token>, web: Web, budget: Budget) -> Client {
        let shared = Shared {
            base,
            token,
            web,
            slots: Semaphore::new(CONCURRENT_CALLS),
            pace: Duration::ZERO,
            next_turn: Cell::default(),
            token_expiry: Rc::default(),
            reserve: 0,
            spent_until: Cell::default(),
        };
        Client { shared: Rc::new(shared), budget, resting_until: Rc::default() }
    }

    /// The same token at `base`, under limits of its own, with at least `pace` between calls.
    /// It takes the rate limit for spent when `reserve` requests are left.
    pub fn at(&self, base: Url, pace: Duration, reserve: u64) -> Client {
        let shared = Shared {
            base,
            token: self.shared.token.clone(),
            web: self.shared.web.clone(),
            slots: Semaphore::new(CONCURRENT_CALLS),
            pace,
            next_turn: Cell::default(),
            token_expiry: self.shared.token_expiry.clone(),
            reserve,
            spent_until: Cell::default(),
        };
        Client {
            shared: Rc::new(shared),
            budget: self.budget.clone(),
            resting_until: Rc::default(),
        }
    }

    /// Whether a call is under way, or waits for its turn.
    pub fn is_busy(&self) -> bool {
        self.shared.slots.available_permits() < CONCURRENT_CALLS
    }

    /// The same connection with a new time budget and no remembered rate limit.
    pub fn with_budget(&self, budget: Budget) -> Client {
        Client { shared: self.shared.clone(), budget, resting_until: Rc::default() }
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn base(&self) -> &Url {
        &self.shared.base
    }

    pub fn has_token(&self) -> bool {
        self.shared.token.is_some()
    }

    /// An App's tokens, the default one among them, are made anew for each use.
    pub fn token_is_short_lived(&self) -> bool {
        self.shared
            .token
            .as_ref()
            .is_some_and(|token| token.0.starts_with("ghs_") || token.0.starts_with("ghu_"))
    }

    /// When the token expires, if a reply has said so.
    pub fn token_expiry(&self) -> Option<Time> {
        self.shared.token_expiry.get()
    }

    /// Any status but 2xx is an error.
    pub async fn send(&self, call: &Call) -> Result<Reply, ApiError> {
        let _slot = self.shared.slots.acquire().await;
        let mut url = call.url.clone();
        for _ in 0..REDIRECT_LIMIT {
            let reply = if url.origin() == self.shared.base.origin() {
                self.send_to_api(call, &url).await?
            } else if call.method == Method::GET {
                // Logs and assets come from another host, which must not see the token.
                self.shared
                    .web
                    .fetch_into(
                        &call.method,
                        &url,
                        &HeaderMap::new(),
                        call.limit,
                        &self.budget,
                        call.sink.as_deref(),
                    )
                    .await?
            } else {
                return Err(
                    Fault::Unusable("a write was redirected to another host".to_owned()).into()
                );
            };
            match reply.redirect(&url) {
                Some(target) => url = target,
                None if reply.status.is_success() => return Ok(reply),
                None => return Err(self.refusal(&reply)),
            }
        }
        Err(Fault::Unusable("its redirects have no end".to_owned()).into())
    }

    async fn send_to_api(&self, call: &Call, url: &Url) -> Result<Reply, Fault> {
        let mut retries = Retries::new(&self.budget, call.repeat);
        loop {
            let until = self.resting_until.get().max(self.shared.spent_until.get());
            let rest = until.saturating_sub(self.budget.elapsed());
            if !rest.is_zero() && !self.budget.wait(rest).await {
                return Err(Fault::RateLimited);
            }
            self.await_turn().await?;
            let outcome = self.send_once(call, url).await;
            let reply = outcome.as_ref().ok();
            match &outcome {
                Ok(reply) => tracing::debug!("{} {}: {}", call.method, url.path(), reply.status),
                Err(fault) => tracing::debug!("{} {}: {fault}", call.method, url.path()),
            }
            if let Some(expiry) = reply.and_then(token_expiry) {
                self.shared.token_expiry.set(Some(expiry));
            }
            if let Some(wait) = reply.filter(|_| self.shared.reserve > 0).and_then(|reply| {
                net::until_reset(reply, self.shared.reserve, self.budget.wall_clock())
            }) {
                self.shared.spent_until.set(self.budget.elapsed().saturating_add(wait));
            }
            let limit =
                reply.and_then(|reply| net::rate_limit_wait(reply, self.budget.wall_clock()));
            if let Some(wait) = limit {
                let until = self.budget.elapsed().saturating_add(wait);
                self.resting_until.set(until.max(self.resting_until.get()));
            }
            if !retries.again(&outcome).await {
                return if limit.is_some() { Err(Fault::RateLimited) } else { outcome };
            }
        }
    }

    async fn await_turn(&self) -> Result<(), Fault> {
        let now = self.budget.elapsed();
        let turn = self.shared.next_turn.get().max(now);
        self.shared.next_turn.set(turn + self.shared.pace);
        if turn == now || self.budget.wait(turn - now).await {
            Ok(())
        } else {
            Err(Fault::Deadline)
        }
    }

    async fn send_once(&self, call: &Call, url: &Url) -> Result<Reply, Fault> {
        let mut request = self.shared.web.client(url)?.request(call.method.clone(), url.clone());
        request = request.header(header::ACCEPT, call.accept).header(API_VERSION.0, API_VERSION.1);
        if let Some(token) = &self.shared.token {
            request = request.bearer_auth(token.expose());
        }
        if let Some(body) = &call.body {
            request =
                request.header(header::CONTENT_TYPE, "application/json").body(body.to_string());
        }
        Reply::receive_into(request, call.limit, &self.budget, call.sink.as_deref()).await
    }

    fn refusal(&self, reply: &Reply) -> ApiError {
        let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let message = body.get("message").and_then(|message| message.as_str()).unwrap_or_default();
        // A proxy may quote the request, token and all.
        let message = match &self.shared.token {
            Some(token) if message.contains(token.expose()) => String::new(),
            _ => crate::text::escape::mask_secrets(message).chars().take(200).collect(),
        };
        ApiError::Status { status: reply.status.as_u16(), message }
    }
}

fn token_expiry(reply: &Reply) -> Option<Time> {
    let text = reply.header("github-authentication-token-expiration")?.replace("UTC", "+0000");
    let expiry = DateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S %z").ok()?;
    // For some fine-grained tokens, GitHub has sent the present time here.
    let date = reply.header("date").and_then(|date| DateTime::parse_from_rfc2822(date).ok());
    date.is_none_or(|date| (expiry - date).num_seconds().abs() > 60).then(|| expiry.to_utc())
}
