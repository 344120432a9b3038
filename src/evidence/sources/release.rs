//! `release`: a published release, or one of its assets.

use std::sync::Arc;

use serde::Deserialize;

use super::source::Source;
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::evidence::context::Context;
use crate::evidence::lineage::Write;
use crate::evidence::observation::{
    Changed, Member, Observation, Stamp, list_too_long, may_be_blank, relevant,
};
use crate::github::replies::User;
use crate::github::{Listing, RepoApi, Route, needing};
use crate::manifest::{Landing, Location, Output, Pattern, Shape, Spec, Subject, Table, key};
use crate::model::{Fact, Unknown, Via};
use crate::schedule::Time;

pub struct Release {
    asset: Option<Pattern>,
}

impl Source for Release {
    const SPEC: Spec = Spec {
        key: "release",
        about: "A glob for the tag of a published release",
        noun: "release",
        landing: Landing::Upload,
        keys: &[key("asset", Shape::Text, "A glob for the release's asset")],
        shared_keys: &["repo", "each", "exclude"],
        text_with: Some("asset"),
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Release)> {
        let tag = table.parse("release", Pattern::name)?;
        Some((tag.into(), Release { asset: table.parse("asset", Pattern::name) }))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        read(output, self.asset.as_ref(), context).await
    }
}

#[derive(Deserialize)]
struct Listed {
    tag_name: String,
    #[serde(default)]
    draft: bool,
    published_at: Option<Time>,
    html_url: Option<String>,
    author: Option<User>,
    #[serde(default)]
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    /// GraphQL does not give it.
    id: Option<u64>,
    name: String,
    size: u64,
    state: Option<String>,
    updated_at: Time,
}

/// The releases among which the output's are.
async fn candidates(
    output: &Output,
    with_assets: bool,
    context: &Context,
) -> Fact<Listing<Listed>> {
    let (api, unknown) = (context.api()?, needing("contents: read"));
    // A download takes an id that only REST gives.
    let batch = context.batch.as_ref().filter(|_| !output.content.needs_text());
    let needs_no_download = |release: &Listed| {
        !release.assets.iter().any(|asset| may_be_blank(&asset.name, asset.size))
    };
    let all = Route::new("releases").paged();
    if output.is_glob() {
        if let Some(batch) = batch
            && let Some(listing) = batch.releases(with_assets).await
            && listing.items.iter().all(needs_no_download)
        {
            return Ok(listing);
        }
        // The list's order is not that of publication, so no page can be left out.
        return api.list_once(all, None, 10).await.map_err(unknown);
    }
    if let Some(batch) = batch
        && let Some(release) = batch.release(&output.subject, with_assets).await
        && needs_no_download(&release)
    {
        return Ok(Listing { items: vec![release], is_whole: true });
    }
    let items = match api.get(Route::new("releases/tags").path(&output.subject)).await {
        // Only the list shows drafts, and it shows them first.
        Err(error) if error.status() == Some(404) => {
            api.list_once(all, None, 1).await.map_err(unknown)?.items
        }
        release => vec![release.map_err(unknown)?],
    };
    Ok(Listing { items, is_whole: true })
}

async fn read(output: &Output, asset: Option<&Pattern>, context: &Context) -> Fact<Observation> {
    let listing = candidates(output, asset.is_some(), context).await?;
    let tagged: Vec<&Listed> =
        listing.items.iter().filter(|release| output.is_named(&release.tag_name)).collect();
    let published = tagged.iter().filter(|release| !release.draft);
    let published: Vec<(&Listed, Time)> =
        published.filter_map(|release| Some((*release, release.published_at?))).collect();
    let how = match asset {
        Some(asset) if !published.is_empty() => format!("has no asset {}", asset.as_str()),
        _ if tagged.is_empty() => "does not exist".to_owned(),
        _ => "is only a draft".to_owned(),
    };
    let mut members = match asset {
        Some(asset) => assets(context.api()?, output, asset, &published).await,
        None => releases(output, published),
    };
    let draft = tagged
        .iter()
        .find(|release| release.draft)
        .map(|draft| format!("{} is only a draft", draft.tag_name));
    members.iter_mut().for_each(|member| member.passed_over = draft.clone());
    if !listing.is_whole && members.is_empty() {
        return Err(list_too_long());
    }
    if !listing.is_whole && output.each {
        members.push(Member::new(&output.subject, Changed::unknown(list_too_long())));
    }
    Ok(Observation::of(Via::Api, members, &how))
}

fn releases(output: &Output, published: Vec<(&Listed, Time)>) -> Vec<Member> {
    let stamp = |(release, time): &(&Listed, Time)| {
        Stamp::new(*time, release.author.as_ref().and_then(|author| author.login.as_ref()))
    };
    let stamps: Vec<Stamp> = published.iter().filter(|_| !output.each).map(stamp).collect();
    let members =
        relevant(output, published, |(_, time)| *time).into_iter().map(|(release, time)| Member {
            link: release.html_url.clone(),
            ..Member::new(&release.tag_name, Changed::At(time)).with_stamps(stamps.clone())
        });
    members.collect()
}

/// With `each`, every matching asset of the release that has the newest one.
async fn assets(
    api: &RepoApi,
    output: &Output,
    wanted: &Pattern,
    published: &[(&Listed, Time)],
) -> Vec<Member> {
    let is_wanted = |asset: &&Asset| {
        wanted.matches(&asset.name)
            && !output.excludes(&asset.name)
            && asset.state.as_deref().is_none_or(|state| state == "uploaded")
    };
    let newest_in = |release: &Listed| {
        release.assets.iter().filter(is_wanted).map(|asset| asset.updated_at).max()
    };
    let Some((release, _)) = published.iter().max_by_key(|(release, _)| newest_in(release)) else {
        return Vec::new();
    };
    let mut members = Vec::new();
    for asset in relevant(output, release.assets.iter().filter(is_wanted).collect(), |asset| {
        asset.updated_at
    }) {
        let is_read = output.content.needs_text() || may_be_blank(&asset.name, asset.size);
        let bytes = if is_read { download(api, asset).await } else { Ok(Vec::new()) };
        let member = Member::new(
            format!("{}/{}", release.tag_name, asset.name),
            Changed::At(asset.updated_at),
        );
        // The same asset in earlier releases. Its count would take a download of each.
        let series = |name: &str| crate::text::dates::series(name).unwrap_or(name.to_owned());
        let is_sized = output.content.max_shrink.is_some() && output.content.count.is_none();
        let all = published.iter().filter(|_| is_sized).flat_map(|(release, _)| &release.assets);
        let earlier = all.filter(is_wanted).filter(|it| {
            it.updated_at < asset.updated_at && series(&it.name) == series(&asset.name)
        });
        members.push(Member {
            earlier: earlier
                .map(|it| Write::of_size(it.updated_at, &member.name, it.size))
                .collect(),
            link: release.html_url.clone(),
            ..member.with_content(output, Ok(asset.size), || bytes)
        });
    }
    members
}

async fn download(api: &RepoApi, asset: &Asset) -> Fact<Vec<u8>> {
    if asset.size > SIZE_LIMIT as u64 {
        return Err(too_large());
    }
    let route = Route::new("releases/assets")
        .segment(asset.id.ok_or_else(|| Unknown::because("GitHub gives the asset no id"))?);
    let reply = api.download(route, "application/octet-stream", SIZE_LIMIT).await;
    let reply = reply.map_err(needing("contents: read"))?;
    if reply.is_cut { Err(too_large()) } else { Ok(reply.body) }
}
