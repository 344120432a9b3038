//! A server's reply.

use http::{HeaderMap, StatusCode};
use url::Url;

use super::budget::Budget;
use super::fault::Fault;

pub const REDIRECT_LIMIT: usize = 10;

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
