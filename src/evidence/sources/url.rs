//! `url`: a page or file on the web, dated by `Last-Modified`.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use url::Url;

use super::source::Source;
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation, may_be_blank};
use crate::manifest::{Landing, Location, Output, Shape, Spec, Subject, Table, key};
use crate::model::{Fact, Unknown, Via};
use crate::net::{REDIRECT_LIMIT, Reply};
use crate::text::file_name;
use crate::text::{Mistake, gzip};

/// Only variables named so can be sent, so that a manifest cannot send out any other secret.
const HEADER_PREFIX: &str = "FRESHDOG_HEADER_";

/// A server may stamp its two headers a moment apart.
const SAME_MOMENT: TimeDelta = TimeDelta::seconds(2);

pub struct Page {
    url: Url,
    /// Each header with the variable that holds its value.
    headers: Vec<(HeaderName, String)>,
}

impl Source for Page {
    const SPEC: Spec = Spec {
        key: "url",
        about: "A web address",
        noun: "",
        landing: Landing::Deployment,
        keys: &[key(
            "headers_env",
            Shape::Map,
            "Request headers, each from a FRESHDOG_HEADER_ variable",
        )],
        shared_keys: &[],
        text_with: Some("url"),
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Page)> {
        let url = table.parse("url", address)?;
        // Reports show neither its credentials nor its query.
        let text = url.origin().ascii_serialization() + url.path();
        let page = Page { url, headers: table.map("headers_env", header) };
        Some((Subject { text, pattern: None, suffix: None }, page))
    }

    fn location(&self) -> Location {
        if self.headers.is_empty() {
            Location::Network
        } else {
            Location::Host("`headers_env` is never sent")
        }
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        read(output, self, context).await
    }
}

async fn read(output: &Output, page: &Page, context: &Context) -> Fact<Observation> {
    let _slot = context.slot_at(&page.url).await;
    let request =
        async |method: Method, limit: usize| follow(method, page, output, limit, context).await;
    let needs_text = output.content.needs_text();
    // Many servers refuse HEAD or answer it carelessly, so only a complete answer is believed.
    // Up to three bytes may be a byte-order mark and nothing else.
    let head = if needs_text { None } else { request(Method::HEAD, 0).await.ok() };
    let is_complete = |reply: &Reply| {
        reply.status.is_success()
            && reply.header("last-modified").is_some()
            && declared_size(reply)
                .is_some_and(|size| size > 3 && !may_be_blank(&output.subject, size))
    };
    let least = usize::try_from(output.content.min_bytes.unwrap_or(1)).unwrap_or(usize::MAX);
    let enough = match output.content.max_shrink {
        Some(_) => SIZE_LIMIT,
        None if gzip::is_named_so(&output.subject) => 1024,
        None => 4,
    };
    let (reply, is_head) = match head.filter(is_complete) {
        Some(reply) => (reply, true),
        None => (
            request(
                Method::GET,
                if needs_text { SIZE_LIMIT } else { least.clamp(enough, SIZE_LIMIT) },
            )
            .await?,
            false,
        ),
    };
    match reply.status.as_u16() {
        200..300 => {}
        status @ (404 | 410) => {
            return Ok(Observation::missing(
                Via::Http,
                format!("is not there (the server answers {status})"),
            ));
        }
        status @ (401 | 403) => {
            return Err(
                answered(status).fix("send the credential that it needs with `headers_env`")
            );
        }
        status => {
            return Err(
                answered(status).fix("run again; if it lasts, check the address and the server")
            );
        }
    }
    let size = match declared_size(&reply) {
        Some(size) if is_head || reply.is_cut => Ok(size),
        _ if reply.is_cut && reply.body.len() < least => Err(too_large()),
        _ => Ok(reply.body.len() as u64),
    };
    let changed = last_modified(&reply);
    let sent = reply.header("date").and_then(|date| DateTime::parse_from_rfc2822(date).ok());
    let is_now = sent
        .zip(changed.earliest())
        .is_some_and(|(sent, modified)| (sent.to_utc() - modified).abs() <= SAME_MOMENT);
    let always_now = is_now.then_some("the server's Last-Modified is the time of its answer");
    let member = Member { always_now, ..Member::new(&output.subject, changed) };
    let member = member.with_content(output, size, || {
        if reply.is_cut { Err(too_large()) } else { Ok(reply.body) }
    });
    Ok(Observation::Found { via: Via::Http, members: vec![member] })
}

async fn follow(
    method: Method,
    page: &Page,
    output: &Output,
    limit: usize,
    context: &Context,
) -> Fact<Reply> {
    let web = context.web.as_ref().map_err(Unknown::clone)?;
    let mut headers = secret_headers(page, context)?;
    let mut url = page.url.clone();
    for _ in 0..REDIRECT_LIMIT {
        let reply =
            web.fetch(&method, &url, &headers, limit, &context.budget).await.map_err(|fault| {
                Unknown::because(fault.to_string())
                    .fix("run again; if it lasts, check the address and the server")
            })?;
        tracing::debug!("{method} {}: {}", output.subject, reply.status);
        let Some(target) = reply.redirect(&url) else {
            return match reply.status.is_success() && is_stand_in(&page.url, &url, &reply) {
                true => Err(Unknown::because("it redirects to a sign-in page or another web page")
                    .fix("send a credential with `headers_env`, or give the final address")),
                false => Ok(reply),
            };
        };
        // Once dropped, they stay dropped, even if a later redirect leads back.
        if !may_carry_secrets(&url, &target) {
            headers.clear();
        }
        url = target;
    }
    Err(Unknown::because(format!("it redirects over {REDIRECT_LIMIT} times"))
        .fix("give the final address"))
}

/// Whether a redirect ended at a web page that stands in for what was asked for.
fn is_stand_in(asked: &Url, reached: &Url, reply: &Reply) -> bool {
    const SIGN_IN: [&str; 12] = [
        "login",
        "logon",
        "signin",
        "sign-in",
        "sign_in",
        "sso",
        "saml",
        "auth",
        "oauth",
        "oauth2",
        "authorize",
        "accounts",
    ];
    const PAGES: [&str; 6] = ["html", "htm", "php", "aspx", "asp", "jsp"];
    let asks_to_sign_in = |url: &Url| {
        let place = format!("{}{}", url.host_str().unwrap_or_default(), url.path()).to_lowercase();
        place.split(['/', '.']).any(|word| SIGN_IN.contains(&word))
    };
    let name = file_name(asked.path());
    let is_data = name.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.starts_with(char::is_alphabetic) && !PAGES.contains(&&*ending.to_lowercase())
    });
    let is_page = reply.header("content-type").is_some_and(|kind| kind.contains("html"));
    let is_elsewhere = !reached.path().trim_end_matches('/').ends_with(name);
    is_page && ((is_data && is_elsewhere) || (asks_to_sign_in(reached) && !asks_to_sign_in(asked)))
}

fn may_carry_secrets(from: &Url, to: &Url) -> bool {
    let is_upgrade =
        to.scheme() == "https" && from.host() == to.host() && from.port().or(to.port()).is_none();
    from.origin() == to.origin() || is_upgrade
}

fn secret_headers(page: &Page, context: &Context) -> Fact<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, variable) in &page.headers {
        let unusable = |how: &str| {
            Unknown::because(format!("{variable} is {how}"))
                .fix(format!("set {variable} in the watchdog's environment"))
        };
        let value = context.header_values.get(variable).ok_or_else(|| unusable("not set"))?;
        let mut value =
            HeaderValue::from_str(value).map_err(|_| unusable("not one line of text"))?;
        value.set_sensitive(true);
        headers.try_insert(name, value).map_err(|_| unusable("one header too many"))?;
    }
    Ok(headers)
}

fn answered(status: u16) -> Unknown {
    Unknown::because(format!("the server answers {status}"))
}

fn declared_size(reply: &Reply) -> Option<u64> {
    reply.header("content-length")?.parse().ok()
}

fn last_modified(reply: &Reply) -> Changed {
    let unknown = |why: &str| {
        let fix = "set `timestamp` or `timestamp_regex` to read the time written inside";
        Changed::unknown(Unknown::because(why).fix(fix))
    };
    match reply.header("last-modified").map(DateTime::parse_from_rfc2822) {
        Some(Ok(time)) => Changed::At(time.to_utc()),
        Some(Err(_)) => unknown("the server's Last-Modified is no date"),
        None => unknown("the server sends no Last-Modified"),
    }
}

fn address(typed: &str) -> Result<Url, Mistake> {
    let url = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        Mistake::new("this is no web address", "write one that starts with `https://`")
    })
}

fn header(name: &str, variable: &str) -> Result<(HeaderName, String), Mistake> {
    let header = HeaderName::try_from(name).map_err(|_| {
        Mistake::new(format!("`{name}` is no header name"), "write one such as `Authorization`")
    })?;
    let is_name = variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name || !variable.starts_with(HEADER_PREFIX) {
        return Err(Mistake::new(
            format!("a header comes from a variable whose name starts with {HEADER_PREFIX}"),
            format!("write a name such as `{HEADER_PREFIX}TOKEN`, never the value"),
        ));
    }
    Ok((header, variable.to_owned()))
}
