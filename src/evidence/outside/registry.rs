//! Reads from a container registry, with the token exchange of the OCI distribution API.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use http::{HeaderMap, HeaderValue, Method, header};
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::image_name::ImageName;
use super::logins::Logins;
use crate::model::{Fact, Unknown};
use crate::net::{Budget, Fault, REDIRECT_LIMIT, Reply, Web, is_loopback};

/// Registries themselves refuse a larger manifest.
const REPLY_LIMIT: usize = 4 << 20;
const FORMATS: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json, */*;q=0.1";
const TRY_AGAIN: &str = "run again; if it lasts, check the image's name and the registry";

pub struct Registry<'a> {
    image: &'a ImageName,
    logins: &'a Logins,
    web: &'a Web,
    budget: &'a Budget,
    /// The `Authorization` that the registry has accepted.
    authorization: RefCell<Option<String>>,
}

#[derive(Deserialize)]
struct Granted {
    token: Option<String>,
    access_token: Option<String>,
}

impl<'a> Registry<'a> {
    pub fn open(
        image: &'a ImageName,
        logins: &'a Logins,
        web: &'a Web,
        budget: &'a Budget,
    ) -> Self {
        Registry { image, logins, web, budget, authorization: RefCell::default() }
    }

    /// By tag or digest. `Ok(None)` where the registry does not have it.
    pub async fn manifest<T: DeserializeOwned>(&self, reference: &str) -> Fact<Option<T>> {
        self.read("manifests", reference).await
    }

    pub async fn blob<T: DeserializeOwned>(&self, digest: &str) -> Fact<Option<T>> {
        self.read("blobs", digest).await
    }

    async fn read<T: DeserializeOwned>(&self, kind: &str, reference: &str) -> Fact<Option<T>> {
        let mut url = self.image.registry.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.clear().push("v2").extend(self.image.path.split('/')).extend([kind, reference]);
        }
        let accepted = self.authorization.borrow().clone();
        let (mut reply, answerer) = self.get(&url, accepted.as_deref()).await?;
        // A server that the registry redirects to has no say in where the login goes.
        let is_challenge = reply.status == 401 && answerer.origin() == url.origin();
        let challenge = reply.header("www-authenticate").filter(|_| is_challenge);
        if let Some(challenge) = challenge.map(str::to_owned) {
            // A public image needs no login, so an expired one must not keep it from being read.
            let login = self.logins.of(&self.image.host);
            for login in login.into_iter().map(Some).chain([None]) {
                let Some(authorization) = self.answer(&challenge, login).await? else { continue };
                (reply, _) = self.get(&url, Some(&authorization)).await?;
                if !is_refusal(&reply) {
                    self.authorization.replace(Some(authorization));
                    break;
                }
            }
        }
        match reply.status.as_u16() {
            200 => parse(&reply).map(Some),
            404 => Ok(None),
            _ if is_refusal(&reply) => Err(self.refused(&reply)),
            status => {
                Err(Unknown::because(format!("the registry answers {status}")).fix(TRY_AGAIN))
            }
        }
    }

    /// The `Authorization` that meets a challenge, unless the login is refused or needed.
    async fn answer(&self, challenge: &str, login: Option<String>) -> Fact<Option<String>> {
        let basic = login.map(|login| format!("Basic {login}"));
        if !challenge.to_lowercase().starts_with("bearer") {
            return Ok(basic);
        }
        let fields = fields(challenge);
        let is_safe = |realm: &Url| match realm.scheme() {
            "http" => is_loopback(realm) && is_loopback(&self.image.registry),
            scheme => scheme == "https",
        };
        let realm = fields.get("realm").and_then(|realm| Url::parse(realm).ok()).filter(is_safe);
        let mut realm = realm.ok_or_else(|| {
            Unknown::because("the registry names no HTTPS address for its tokens").fix(TRY_AGAIN)
        })?;
        realm
            .query_pairs_mut()
            .extend_pairs(fields.get("service").map(|service| ("service", service)))
            .append_pair("scope", &format!("repository:{}:pull", self.image.path));
        let (reply, _) = self.get(&realm, basic.as_deref()).await?;
        match reply.status.as_u16() {
            200 => {
                let Granted { token, access_token } = parse(&reply)?;
                Ok(token.or(access_token).map(|token| format!("Bearer {token}")))
            }
            _ if is_refusal(&reply) => Ok(None),
            status => {
                Err(Unknown::because(format!("the registry's token service answers {status}"))
                    .fix(TRY_AGAIN))
            }
        }
    }

    /// The reply, and who gave it. Blobs often come from another host, which gets no credential.
    async fn get(&self, url: &Url, authorization: Option<&str>) -> Fact<(Reply, Url)> {
        let mut headers = HeaderMap::new();
        headers.insert(header::ACCEPT, HeaderValue::from_static(FORMATS));
        if let Some(mut value) = authorization.and_then(|text| HeaderValue::from_str(text).ok()) {
            value.set_sensitive(true);
            headers.insert(header::AUTHORIZATION, value);
        }
        let mut url = url.clone();
        for _ in 0..REDIRECT_LIMIT {
            let reply =
                self.web.fetch(&Method::GET, &url, &headers, REPLY_LIMIT, self.budget).await;
            let reply = reply.map_err(|fault| match fault {
                Fault::Deadline => Unknown::out_of_time(),
                fault => Unknown::because(format!("the registry was not reached: {fault}"))
                    .fix(TRY_AGAIN),
            })?;
            tracing::debug!("GET {} of {}: {}", self.image.path, self.image.host, reply.status);
            let Some(target) = reply.redirect(&url) else { return Ok((reply, url)) };
            if target.origin() != url.origin() {
                headers.remove(header::AUTHORIZATION);
            }
            url = target;
        }
        Err(Unknown::because("the registry's redirects have no end").fix(TRY_AGAIN))
    }

    fn refused(&self, reply: &Reply) -> Unknown {
        let login = match self.image.is_on_github() {
            true => "grant the token `packages: read`".to_owned(),
            false => format!("run `docker login {}` first", self.image.host),
        };
        let status = reply.status.as_u16();
        Unknown::because(format!(
            "the registry answers {status}, so it is private or does not exist"
        ))
        .fix(format!("check its name; if it is private, {login}"))
    }
}

fn is_refusal(reply: &Reply) -> bool {
    matches!(reply.status.as_u16(), 401 | 403)
}

fn parse<T: DeserializeOwned>(reply: &Reply) -> Fact<T> {
    let how = if reply.is_cut { "is over 4 MiB" } else { "was not understood" };
    serde_json::from_slice(&reply.body)
        .map_err(|_| Unknown::because(format!("the registry's answer {how}")).fix(TRY_AGAIN))
}

/// The `name="value"` pairs of a `WWW-Authenticate` header.
fn fields(challenge: &str) -> HashMap<String, String> {
    static PAIR: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"([A-Za-z]+)=(?:"([^"]*)"|([^, ]*))"#).ok());
    let pairs = PAIR.iter().flat_map(|pair| pair.captures_iter(challenge)).filter_map(|found| {
        let (name, value) = (found.get(1)?, found.get(2).or(found.get(3))?);
        Some((name.as_str().to_lowercase(), value.as_str().to_owned()))
    });
    pairs.collect()
}
