//! HTTP requests and replies as plain values.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::time::IntoTime;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As sent: still percent-encoded.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    /// Null when the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    pub fn accepts(&self, media_type: &str) -> bool {
        self.header("accept").is_some_and(|accept| accept.contains(media_type))
    }

    /// The path ends with `ending`, in which a `*` stands for one segment. `"*"` is any method,
    /// and `""` any path.
    pub fn is(&self, method: &str, ending: &str) -> bool {
        let mut segments = self.path.rsplit('/');
        let mut wanted = ending.rsplit('/').filter(|segment| !segment.is_empty());
        (method == "*" || method == self.method)
            && wanted.all(|wanted| segments.next().is_some_and(|it| wanted == "*" || wanted == it))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Whole,
    /// The connection closes halfway through the body.
    CutOff,
    /// Nothing is sent until the client gives up.
    Hang,
    /// The connection closes with no reply.
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

impl Reply {
    pub fn status(status: u16) -> Reply {
        Reply { status, headers: Vec::new(), body: Vec::new(), delivery: Delivery::Whole }
    }

    pub fn ok(body: impl Into<Vec<u8>>) -> Reply {
        Reply { body: body.into(), ..Reply::status(200) }
    }

    pub fn json(status: u16, body: Value) -> Reply {
        Reply { status, ..Reply::ok(body.to_string()) }
            .header("content-type", "application/json; charset=utf-8")
    }

    /// An error in GitHub's form.
    pub fn error(status: u16, message: &str) -> Reply {
        let docs = "https://docs.github.com/rest";
        let body =
            json!({"message": message, "documentation_url": docs, "status": status.to_string()});
        Reply::json(status, body)
    }

    pub fn not_found() -> Reply {
        Reply::error(404, "Not Found")
    }

    pub fn redirect(status: u16, to: &str) -> Reply {
        Reply::status(status).header("location", to)
    }

    /// The hourly quota is spent. GitHub answers 403 or 429.
    pub fn rate_limited(status: u16, until: impl IntoTime) -> Reply {
        Reply::error(status, "API rate limit exceeded")
            .header("x-ratelimit-remaining", 0)
            .header("x-ratelimit-reset", until.into_time().timestamp())
    }

    /// A secondary rate limit. GitHub answers 403 or 429.
    pub fn retry_after(status: u16, seconds: u64) -> Reply {
        Reply::error(status, "You have exceeded a secondary rate limit")
            .header("retry-after", seconds)
    }

    pub fn hang() -> Reply {
        Reply { delivery: Delivery::Hang, ..Reply::status(200) }
    }

    pub fn dropped() -> Reply {
        Reply { delivery: Delivery::Dropped, ..Reply::status(200) }
    }

    pub fn cut_off(self) -> Reply {
        Reply { delivery: Delivery::CutOff, ..self }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Reply {
        self.headers.push((name.to_ascii_lowercase(), value.to_string()));
        self
    }

    pub fn last_modified(self, at: impl IntoTime) -> Reply {
        self.header("last-modified", at.into_time().format("%a, %d %b %Y %H:%M:%S GMT"))
    }

    pub fn header_value(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(it, _)| it == name).map(|(_, value)| value.as_str())
    }
}
