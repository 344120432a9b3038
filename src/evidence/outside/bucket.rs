//! Lists and reads a bucket of any S3-compatible store.
//!
//! The server and the keys come only from the `AWS_` variables. The bucket is named in the path and
//! no redirect is followed, so a manifest has no say in where a signed request goes.

use std::collections::HashMap;

use chrono::DateTime;
use http::Method;
use quick_xml::events::Event;
use url::Url;

use super::signature::{Keys, escape};
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::model::{Fact, Unknown};
use crate::net::{Budget, Fault, Reply, Web};
use crate::schedule::Time;

/// Of up to 1,000 keys each.
const PAGE_LIMIT: usize = 100;
const PAGE_SIZE_LIMIT: usize = 8 << 20;
const TRY_AGAIN: &str = "run again; if it lasts, check AWS_ENDPOINT_URL and the store";

pub struct Bucket<'a> {
    name: &'a str,
    endpoint: Url,
    keys: Keys<'a>,
    web: &'a Web,
    budget: &'a Budget,
}

pub struct Object {
    pub key: String,
    pub modified: Time,
    pub size: u64,
}

impl<'a> Bucket<'a> {
    pub fn open(
        name: &'a str,
        variables: &'a HashMap<String, String>,
        web: &'a Web,
        budget: &'a Budget,
    ) -> Fact<Bucket<'a>> {
        let first = |names: &[&str]| names.iter().find_map(|it| Some(variables.get(*it)?.as_str()));
        let required = |name: &str| {
            first(&[name]).ok_or_else(|| {
                Unknown::because(format!("{name} is not set")).fix(
                    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the watchdog's environment",
                )
            })
        };
        let keys = Keys {
            id: required("AWS_ACCESS_KEY_ID")?,
            secret: required("AWS_SECRET_ACCESS_KEY")?,
            session: first(&["AWS_SESSION_TOKEN"]),
            region: first(&["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or("us-east-1"),
        };
        if !is_region(keys.region) {
            return Err(
                Unknown::because("AWS_REGION is no region").fix("set one such as eu-west-1")
            );
        }
        let domain =
            if keys.region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let of_amazon = format!("https://s3.{}.{domain}", keys.region);
        let endpoint = first(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]).unwrap_or(&of_amazon);
        let is_plain =
            |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty();
        let endpoint = Url::parse(endpoint).ok().filter(is_plain).ok_or_else(|| {
            Unknown::because("AWS_ENDPOINT_URL is no plain web address")
                .fix("write it as https://HOST, with no credentials")
        })?;
        Ok(Bucket { name, endpoint, keys, web, budget })
    }

    pub fn endpoint(&self) -> &Url {
        &self.endpoint
    }

    /// Every `wanted` object, or `Ok(None)` where there is no such bucket. Keys come in the order of
    /// their names, so a part of the list says nothing about the newest.
    pub async fn list(
        &self,
        prefix: &str,
        wanted: impl Fn(&Object) -> bool,
    ) -> Fact<Option<Vec<Object>>> {
        let cut =
            || Unknown::because("the store's listing is cut short or malformed").fix(TRY_AGAIN);
        let (mut objects, mut from) = (Vec::new(), String::new());
        for _ in 0..PAGE_LIMIT {
            let query = format!("{from}list-type=2&prefix={}", escape(prefix));
            let reply = self.get("", Some(&query), PAGE_SIZE_LIMIT).await?;
            match error_code(&reply).as_deref() {
                Some("NoSuchBucket") => return Ok(None),
                Some(code) => return Err(refused(&reply, code, "s3:ListBucket")),
                None => {}
            }
            let page = Page::parse(&reply.body).ok_or_else(cut)?;
            objects.extend(page.objects.into_iter().filter(&wanted));
            match page.next {
                Some(token) => from = format!("continuation-token={}&", escape(&token)),
                None => return Ok(Some(objects)),
            }
        }
        let why = format!(
            "the listing is longer than the {PAGE_LIMIT} pages of 1,000 keys that are read"
        );
        Err(Unknown::because(why).fix("put more of the key before the first wildcard"))
    }

    pub async fn read(&self, object: &Object) -> Fact<Vec<u8>> {
        if object.size > SIZE_LIMIT as u64 {
            return Err(too_large());
        }
        // In an address, these would lead to another object or another bucket.
        if object.key.split('/').any(|part| matches!(part, "." | "..")) {
            return Err(Unknown::because("its key has `.` or `..` as a part").fix("rename it"));
        }
        let path: String = object.key.split('/').map(|part| format!("/{}", escape(part))).collect();
        let reply = self.get(&path, None, SIZE_LIMIT).await?;
        match error_code(&reply) {
            Some(code) => Err(refused(&reply, &code, "s3:GetObject")),
            None if reply.is_cut => Err(too_large()),
            None => Ok(reply.body),
        }
    }

    async fn get(&self, path: &str, query: Option<&str>, limit: usize) -> Fact<Reply> {
        let mut url = self.endpoint.clone();
        url.set_path(&format!(
            "{}/{}{path}",
            self.endpoint.path().trim_end_matches('/'),
            self.name
        ));
        url.set_query(query);
        let headers = self.keys.sign(&url, self.budget.wall_clock()).ok_or_else(|| {
            Unknown::because("an `AWS_` key is not one line of text").fix("set it to the key alone")
        })?;
        let reply = self.web.fetch(&Method::GET, &url, &headers, limit, self.budget).await;
        let reply = reply.map_err(|fault| match fault {
            Fault::Deadline => Unknown::out_of_time(),
            fault => Unknown::because(format!("the store was not reached: {fault}")).fix(TRY_AGAIN),
        })?;
        tracing::debug!("GET {}{path}: {}", self.name, reply.status);
        Ok(reply)
    }
}

fn is_region(text: &str) -> bool {
    text.len() <= 40 && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// `None` for a success. The rest of an error quotes the key's id, so it is never kept.
fn error_code(reply: &Reply) -> Option<String> {
    let mut code = String::new();
    if reply.status == 200 {
        return None;
    }
    elements(&reply.body, |path, text| {
        if path == "Error/Code" {
            text.clone_into(&mut code);
        }
        Some(())
    });
    Some(code)
}

fn refused(reply: &Reply, code: &str, permission: &str) -> Unknown {
    let status = reply.status.as_u16();
    let (why, fix) = match (code, status) {
        ("InvalidAccessKeyId" | "SignatureDoesNotMatch", _) | (_, 401) => (
            "the store refuses the keys",
            "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".to_owned(),
        ),
        ("ExpiredToken" | "InvalidToken", _) => {
            ("the store refuses the session token", "renew AWS_SESSION_TOKEN".to_owned())
        }
        ("RequestTimeTooSkewed", _) => {
            ("the store's clock differs from this one", "set this machine's clock".to_owned())
        }
        ("AuthorizationHeaderMalformed", _) | (_, 300..=399) => {
            let region = reply.header("x-amz-bucket-region").filter(|region| is_region(region));
            let fix = format!("set AWS_REGION to {}", region.unwrap_or("the bucket's region"));
            ("the bucket is in another region", fix)
        }
        (_, 403) => (
            "the store denies access",
            format!("check the `AWS_` keys, and allow them `{permission}`"),
        ),
        _ => ("the store gives an error", TRY_AGAIN.to_owned()),
    };
    Unknown::because(format!("{why} ({status})")).fix(fix)
}

struct Page {
    objects: Vec<Object>,
    next: Option<String>,
}

impl Page {
    /// `None` unless it is whole, and says either that it is the last or how to go on.
    fn parse(xml: &[u8]) -> Option<Page> {
        let (mut objects, mut next, mut is_truncated) = (Vec::new(), None, None);
        let (mut key, mut modified, mut size) = (None, None, None);
        elements(xml, |path, text| {
            match path.strip_prefix("ListBucketResult/").unwrap_or_default() {
                "Contents/Key" => key = Some(text.to_owned()),
                "Contents/LastModified" => {
                    modified = DateTime::parse_from_rfc3339(text.trim()).ok()
                }
                "Contents/Size" => size = text.trim().parse().ok(),
                "Contents" => objects.push(Object {
                    key: key.take()?,
                    modified: modified.take()?.to_utc(),
                    size: size.take()?,
                }),
                "IsTruncated" => is_truncated = text.trim().parse::<bool>().ok(),
                "NextContinuationToken" if !text.is_empty() => next = Some(text.to_owned()),
                _ => {}
            }
            Some(())
        })?;
        Some(Page { objects, next: if is_truncated? { Some(next?) } else { None } })
    }
}

/// Calls `ended` with the path and the text of each element. `None` unless the document is whole.
fn elements(xml: &[u8], mut ended: impl FnMut(&str, &str) -> Option<()>) -> Option<()> {
    const DEPTH_LIMIT: usize = 16;
    let mut reader = quick_xml::Reader::from_str(std::str::from_utf8(xml).ok()?);
    let (mut path, mut text) = (Vec::<String>::new(), String::new());
    loop {
        match reader.read_event().ok()? {
            Event::Start(_) if path.len() == DEPTH_LIMIT => return None,
            Event::Start(tag) => {
                path.push(String::from_utf8_lossy(tag.local_name().as_ref()).into_owned());
                text.clear();
            }
            Event::Text(part) => text += &part.decode().ok()?,
            Event::CData(part) => text += &part.decode().ok()?,
            Event::GeneralRef(name) => {
                text += &quick_xml::escape::unescape(&format!("&{};", name.decode().ok()?)).ok()?;
            }
            Event::End(_) => {
                ended(&path.join("/"), &text)?;
                path.pop();
                text.clear();
            }
            Event::Eof => return path.is_empty().then_some(()),
            _ => {}
        }
    }
}
