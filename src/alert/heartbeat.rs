//! Tells a monitor outside GitHub that the watchdog ran, as Healthchecks expects: `URL/EXIT_CODE`,
//! or the URL alone.

use http::{HeaderMap, Method};
use url::Url;

use crate::model::{Check, Rule, Status, Via};
use crate::net::{Budget, REDIRECT_LIMIT, Web};

/// A warning if the ping did not arrive. Whoever knows the URL can ping it, so it is never shown.
pub async fn ping(
    address: &str,
    exit_code: Option<u8>,
    web: &Web,
    budget: &Budget,
) -> Option<Check> {
    let why = send(address, exit_code, web, budget).await.err()?;
    let check = Check::new(
        Rule::Alert,
        Status::Warning,
        "heartbeat",
        format!("the heartbeat was not delivered: {why}"),
    );
    // The exit code has been sent, so this must not change it.
    Some(check.via(Via::Http).fix("check FRESHDOG_HEARTBEAT_URL").advisory())
}

async fn send(
    address: &str,
    exit_code: Option<u8>,
    web: &Web,
    budget: &Budget,
) -> Result<(), String> {
    let not_a_url = || "its address is no web address".to_owned();
    let mut url = Url::parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(not_a_url)?;
    if let Some(code) = exit_code {
        url.path_segments_mut().map_err(|()| not_a_url())?.pop_if_empty().push(&code.to_string());
    }
    for _ in 0..REDIRECT_LIMIT {
        let reply = web
            .fetch(&Method::GET, &url, &HeaderMap::new(), 0, budget)
            .await
            .map_err(|fault| fault.to_string())?;
        match reply.redirect(&url) {
            Some(target) => url = target,
            None if reply.status.is_success() => return Ok(()),
            None => return Err(format!("the server answers {}", reply.status.as_u16())),
        }
    }
    Err("its redirects have no end".to_owned())
}
