//! HTTP for the GitHub client, `url` outputs and the heartbeat: one budget and one retry policy.

mod budget;
mod retry;

use std::cell::OnceCell;
use std::rc::Rc;

use http::{HeaderMap, Method, StatusCode};
use url::{Host, Url};

pub use budget::Budget;
pub use retry::{Repeat, Retries, rate_limit_wait};

pub const REDIRECT_LIMIT: usize = 10;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Fault {
    #[error("no answer came in time")]
    Timeout,
    #[error("the run's --deadline passed")]
    Deadline,
    #[error("the rate limit is spent")]
    RateLimited,
    #[error("{0}")]
    Transport(String),
    /// Trying again cannot help.
    #[error("{0}")]
    Unusable(String),
}

impl Fault {
    /// Only the innermost cause is kept: the outer ones quote the URL.
    pub fn transport(error: &(dyn std::error::Error + 'static)) -> Fault {
        let innermost = std::iter::successors(Some(error), |error| error.source()).last();
        let cause = innermost.unwrap_or(error).to_string();
        let cause = crate::text::escape::mask_secrets(cause.lines().next().unwrap_or_default());
        Fault::Transport(format!("the connection failed ({cause})"))
    }
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// There was more than the caller's limit.
    pub is_cut: bool,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    /// Where a redirect from `url` leads.
    pub fn redirect(&self, url: &Url) -> Option<Url> {
        let is_redirect = matches!(self.status.as_u16(), 301 | 302 | 303 | 307 | 308);
        let target = url.join(self.header("location").filter(|_| is_redirect)?).ok()?;
        matches!(target.scheme(), "http" | "https").then_some(target)
    }

    /// Sends `request`, and reads at most `limit` bytes of the reply's body.
    pub async fn receive(
        request: reqwest::RequestBuilder,
        limit: usize,
        budget: &Budget,
    ) -> Result<Reply, Fault> {
        let failed = |error: reqwest::Error| Fault::transport(&error);
        let mut response = budget.bound(request.send()).await?.map_err(failed)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let mut reply = Reply { status, headers, body: Vec::new(), is_cut: false };
        while let Some(chunk) = budget.bound(response.chunk()).await?.map_err(failed)? {
            reply.body.extend_from_slice(&chunk);
            if reply.body.len() > limit {
                reply.body.truncate(limit);
                reply.is_cut = true;
                break;
            }
        }
        Ok(reply)
    }
}

/// Connection pools, built on first use. They follow no redirect: callers decide what may follow.
#[derive(Debug, Clone, Default)]
pub struct Web {
    trusting: Rc<OnceCell<Result<reqwest::Client, Fault>>>,
    plain: Rc<OnceCell<Result<reqwest::Client, Fault>>>,
}

impl Web {
    pub fn client(&self, url: &Url) -> Result<reqwest::Client, Fault> {
        let builder = || {
            #[expect(
                deprecated,
                reason = "ring has no post-quantum key exchange, which we accept"
            )]
            // This fails only when a provider is installed already.
            rustls::crypto::ring::default_provider().install_default().ok();
            let agent = concat!("freshdog/", env!("CARGO_PKG_VERSION"));
            reqwest::Client::builder().user_agent(agent).redirect(reqwest::redirect::Policy::none())
        };
        let unusable =
            |error: reqwest::Error| Fault::Unusable(Fault::transport(&error).to_string());
        // Loading the system's certificates is slow, and fails where there are none.
        let plain = || {
            self.plain
                .get_or_init(|| builder().tls_certs_only([]).build().map_err(unusable))
                .clone()
        };
        let trusting = || self.trusting.get_or_init(|| builder().build().map_err(unusable)).clone();
        match url.scheme() {
            "http" if is_loopback(url) => plain(),
            "http" => trusting().or_else(|_| plain()),
            _ => trusting(),
        }
    }

    /// One request, tried as often as the retry policy says.
    pub async fn fetch(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        limit: usize,
        budget: &Budget,
    ) -> Result<Reply, Fault> {
        let client = self.client(url)?;
        let mut retries = Retries::new(budget, Repeat::Safe);
        loop {
            let request = client.request(method.clone(), url.clone()).headers(headers.clone());
            let outcome = Reply::receive(request, limit, budget).await;
            if !retries.again(&outcome).await {
                return outcome;
            }
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
