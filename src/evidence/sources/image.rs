//! `image`: a container image in a registry, dated by its creation time.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Datelike};
use futures_util::future::try_join_all;
use serde::Deserialize;

use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation, relevant};
use crate::evidence::outside::{ImageName, Registry};
use crate::manifest::{Landing, Location, Output, Spec, Subject, Table};
use crate::model::{Fact, Unknown, Via};
use crate::schedule::Time;
use crate::text::words;

const PLATFORM_LIMIT: usize = 32;
const CREATED: &str = "org.opencontainers.image.created";
/// Docker came out in this year. Reproducible builds write 0001, 1970, 1980 or 2000.
const FIRST_REAL_YEAR: i32 = 2013;

pub struct Image(ImageName);

impl Source for Image {
    const SPEC: Spec = Spec {
        key: "image",
        about: "A container image: REGISTRY/NAME:TAG",
        noun: "image",
        landing: Landing::Deployment,
        keys: &[],
        shared_keys: &["each", "min_bytes"],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Image)> {
        let name = table.parse("image", ImageName::parse)?;
        Some((Subject::named(table.text("image")?), Image(name)))
    }

    fn location(&self) -> Location {
        Location::Network
    }

    fn permission(&self) -> Option<&'static str> {
        self.0.is_on_github().then_some("packages: read")
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        let web = context.web.as_ref().map_err(Unknown::clone)?;
        let registry = Registry::open(&self.0, &context.outside.logins, web, &context.budget);
        let _slot = context.slot_at(&self.0.registry).await;
        let Some(top) = registry.manifest::<Manifest>(&self.0.tag).await? else {
            return Ok(Observation::missing(Via::Http, "is not in the registry"));
        };
        let Some(entries) = &top.manifests else {
            let member = member(&registry, output.subject.clone(), &top).await?;
            return Ok(Observation::Found { via: Via::Http, members: vec![member] });
        };
        let entries: Vec<&Descriptor> = entries.iter().filter(|entry| entry.is_image()).collect();
        if entries.len() > PLATFORM_LIMIT {
            return Err(Unknown::because(format!("it has over {PLATFORM_LIMIT} platforms"))
                .fix("name a tag that has fewer"));
        }
        let members = try_join_all(entries.into_iter().map(async |entry| {
            let name = match &entry.platform {
                Some(platform) => format!("{} for {platform}", output.subject),
                None => output.subject.clone(),
            };
            let manifest = registry.manifest(&entry.digest).await?.ok_or_else(incomplete)?;
            let own = member(&registry, name, &manifest).await?;
            // A new index may list an old platform, which `each` is there to find.
            match top.created().filter(|_| !output.each || own.changed.earliest().is_none()) {
                Some(time) if own.changed.earliest().is_none_or(|own| own < time) => {
                    Ok(Member { changed: dated(Some(time)), ..own })
                }
                _ => Ok::<Member, Unknown>(own),
            }
        }));
        let members = relevant(output, members.await?, |member| {
            member.changed.earliest().unwrap_or(Time::MIN_UTC)
        });
        Ok(Observation::of(Via::Http, members, "has no platform"))
    }
}

/// An image's manifest, or an index of them.
#[derive(Deserialize)]
struct Manifest {
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
    annotations: Option<HashMap<String, String>>,
}

impl Manifest {
    fn created(&self) -> Option<Time> {
        time(self.annotations.as_ref()?.get(CREATED)?)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: Option<String>,
    digest: String,
    #[serde(default)]
    size: u64,
    platform: Option<Platform>,
    artifact_type: Option<String>,
}

impl Descriptor {
    /// An index lists attestations too, under the platform `unknown`, and signatures with none.
    fn is_image(&self) -> bool {
        self.platform.as_ref().map_or(self.artifact_type.is_none(), |it| it.os != "unknown")
    }
}

#[derive(Deserialize)]
struct Platform {
    os: String,
    architecture: String,
}

impl std::fmt::Display for Platform {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.20}/{:.20}", self.os, self.architecture)
    }
}

#[derive(Default, Deserialize)]
struct Config {
    created: Option<String>,
    config: Option<Settings>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Settings {
    labels: Option<HashMap<String, String>>,
}

fn time(text: &str) -> Option<Time> {
    Some(DateTime::parse_from_rfc3339(text).ok()?.to_utc())
}

fn incomplete() -> Unknown {
    Unknown::because("the registry lacks a part of it").fix("push the image again")
}

/// A build from the cache keeps its old `created`, so a label or annotation may be newer.
async fn member(registry: &Registry<'_>, name: String, manifest: &Manifest) -> Fact<Member> {
    let is_json = |it: &&Descriptor| it.media_type.as_ref().is_none_or(|it| it.ends_with("json"));
    let config: Config = match manifest.config.as_ref().filter(is_json) {
        Some(config) => registry.blob(&config.digest).await?.ok_or_else(incomplete)?,
        None => Config::default(),
    };
    let label = config.config.and_then(|settings| time(settings.labels?.get(CREATED)?));
    let own = config.created.as_deref().and_then(time);
    let changed = dated([manifest.created(), own, label].into_iter().flatten().max());
    let size = manifest
        .layers
        .as_ref()
        .map(|layers| Ok(layers.iter().fold(0, |sum: u64, layer| sum.saturating_add(layer.size))));
    Ok(Member { size, ..Member::new(name, changed) })
}

fn dated(created: Option<Time>) -> Changed {
    let fix = format!("give the image the label or annotation `{CREATED}` when it is built");
    match created {
        Some(time) if time.year() < FIRST_REAL_YEAR => {
            let why = format!("a reproducible build gave it the fixed date {}", words::day(time));
            Changed::unknown(Unknown::because(why).fix(fix))
        }
        Some(time) => Changed::At(time),
        None => Changed::unknown(Unknown::because("it has no creation time").fix(fix)),
    }
}
