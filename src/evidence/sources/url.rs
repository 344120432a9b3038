//! `url`: a page or file on the web, dated by `Last-Modified`.

use std::sync::Arc;

use chrono::DateTime;
use http::{HeaderMap, HeaderValue, Method};
use url::Url;

use super::one_by_one;
use crate::evidence::Context;
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::evidence::observation::{Changed, Member, Observation};
use crate::manifest::{Kind, Output, Target};
use crate::model::{Fact, Unknown, Via};
use crate::net::{REDIRECT_LIMIT, Reply};

pub const KIND: Kind = Kind {
    key: "url",
    about: "A web address",
    noun: "",
    target: Target::url,
    options: &["headers_env"],
    text_with: Some("url"),
};

pub async fn observe(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
    one_by_one(outputs, async |output| match &output.target {
        Target::Url(url) => read(output, url, context).await,
        Target::Pattern(_) => Err(Unknown::because("it is no web address")),
    })
    .await
}

async fn read(output: &Output, url: &Url, context: &Context) -> Fact<Observation> {
    let _slot = context.url_slots.acquire().await;
    let request =
        async |method: Method, limit: usize| follow(method, url, output, limit, context).await;
    let needs_text = output.content.needs_text();
    // Many servers refuse HEAD or answer it carelessly, so only a complete answer is believed.
    // Up to three bytes may be a byte-order mark and nothing else.
    let head = if needs_text { None } else { request(Method::HEAD, 0).await.ok() };
    let is_complete = |reply: &Reply| {
        reply.status.is_success()
            && reply.header("last-modified").is_some()
            && declared_size(reply).is_some_and(|size| size > 3)
    };
    let least = usize::try_from(output.content.min_bytes.unwrap_or(1)).unwrap_or(usize::MAX);
    let (reply, is_head) = match head.filter(is_complete) {
        Some(reply) => (reply, true),
        None => (
            request(Method::GET, if needs_text { SIZE_LIMIT } else { least.clamp(4, SIZE_LIMIT) })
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
    let member = Member::new(&output.subject, last_modified(&reply));
    let member = member.with_content(output, size, || {
        if reply.is_cut { Err(too_large()) } else { Ok(reply.body) }
    });
    Ok(Observation::Found { via: Via::Http, members: vec![member] })
}

async fn follow(
    method: Method,
    start: &Url,
    output: &Output,
    limit: usize,
    context: &Context,
) -> Fact<Reply> {
    let web = context.web.as_ref().map_err(Unknown::clone)?;
    let mut headers = secret_headers(output, context)?;
    let mut url = start.clone();
    for _ in 0..REDIRECT_LIMIT {
        let reply =
            web.fetch(&method, &url, &headers, limit, &context.budget).await.map_err(|fault| {
                Unknown::because(fault.to_string())
                    .fix("run again; if it lasts, check the address and the server")
            })?;
        tracing::debug!("{method} {}: {}", output.subject, reply.status);
        let Some(target) = reply.redirect(&url) else { return Ok(reply) };
        // Once dropped, they stay dropped, even if a later redirect leads back.
        if !may_carry_secrets(&url, &target) {
            headers.clear();
        }
        url = target;
    }
    Err(Unknown::because(format!("it redirects over {REDIRECT_LIMIT} times"))
        .fix("give the final address"))
}

fn may_carry_secrets(from: &Url, to: &Url) -> bool {
    let is_upgrade =
        to.scheme() == "https" && from.host() == to.host() && from.port().or(to.port()).is_none();
    from.origin() == to.origin() || is_upgrade
}

fn secret_headers(output: &Output, context: &Context) -> Fact<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, variable) in &output.headers_env {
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
