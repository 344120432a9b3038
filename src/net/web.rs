//! Sends requests.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use http::{HeaderMap, Method};
use url::{Host, Url};

use super::retry::{Repeat, Retries};
use super::{Budget, Fault, Reply, Sink};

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
        self.fetch_into(method, url, headers, limit, budget, None).await
    }

    pub async fn fetch_into(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        limit: usize,
        budget: &Budget,
        sink: Option<&RefCell<dyn Sink>>,
    ) -> Result<Reply, Fault> {
        let client = self.client(url)?;
        let mut retries = Retries::new(budget, Repeat::Safe);
        loop {
            let request = client.request(method.clone(), url.clone()).headers(headers.clone());
            let outcome = Reply::receive_into(request, limit, budget, sink).await;
            if !retries.again(&outcome).await {
                return outcome;
            }
        }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
