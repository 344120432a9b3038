//! A server's reply.

use std::cell::RefCell;

use http::{HeaderMap, StatusCode};
use url::Url;

use super::budget::Budget;
use super::fault::Fault;

pub const REDIRECT_LIMIT: usize = 10;
/// How much is read of an error that comes in place of a stream.
const REFUSAL_LIMIT: usize = 1 << 20;

/// Takes a body as it arrives.
pub trait Sink {
    /// Called before each try, since an earlier one may have broken off.
    fn restart(&mut self);
    fn feed(&mut self, bytes: &[u8]);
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
        Reply::receive_into(request, limit, budget, None).await
    }

    /// The body of a successful reply goes to `sink`, if there is one, and is not kept.
    pub async fn receive_into(
        request: reqwest::RequestBuilder,
        limit: usize,
        budget: &Budget,
        sink: Option<&RefCell<dyn Sink>>,
    ) -> Result<Reply, Fault> {
        let failed = |error: reqwest::Error| Fault::transport(&error);
        let mut response = budget.bound(request.send()).await?.map_err(failed)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let mut reply = Reply { status, headers, body: Vec::new(), is_cut: false };
        let limit = if sink.is_some() && !status.is_success() { REFUSAL_LIMIT } else { limit };
        let (sink, mut size) = (sink.filter(|_| status.is_success()), 0);
        sink.inspect(|sink| sink.borrow_mut().restart());
        while let Some(chunk) = budget.bound(response.chunk()).await?.map_err(failed)? {
            match sink {
                Some(sink) => sink.borrow_mut().feed(&chunk),
                None => reply.body.extend_from_slice(&chunk),
            }
            size = chunk.len().saturating_add(size);
            if size > limit {
                reply.body.truncate(limit);
                reply.is_cut = true;
                break;
            }
        }
        Ok(reply)
    }
}
