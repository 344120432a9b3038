//! Releases, their assets, artifacts and code-scanning analyses.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::super::auth::Token;
use super::super::call::Call;
use super::super::model::{Analysis, Artifact, Asset, Author, Hosted, Release};
use super::super::shapes::{self, FORK_ID, LONG_AGO, encoded, web_url, with_links};
use crate::support::{Reply, stamp};

/// In the reverse of the order in which they were added: GitHub does not sort by publication.
pub fn releases(call: &Call, repo: &Hosted) -> Reply {
    let visible = |release: &&Release| !release.draft || call.token != Token::Anonymous;
    call.page(repo.releases.iter().rev().filter(visible), |it| release_json(call, repo, it)).bare()
}

pub fn tagged(call: &Call, repo: &Hosted, tag: &str) -> Option<Reply> {
    let release = repo.releases.iter().find(|release| release.tag == tag && !release.draft)?;
    Some(Reply::json(200, release_json(call, repo, release)))
}

pub fn analyses(call: &Call, repo: &Hosted) -> Reply {
    if repo.analyses.is_empty() {
        return Reply::error(404, "no analysis found");
    }
    let is_asked =
        |it: &&Analysis| call.allows("ref", &it.reference) && call.allows("tool_name", &it.tool);
    let mut found: Vec<&Analysis> = repo.analyses.iter().filter(is_asked).collect();
    found.sort_by_key(|analysis| Reverse(analysis.created_at));
    let page = call.page(found, |it| {
        json!({
            "id": 1, "ref": it.reference, "commit_sha": "0".repeat(40), "environment": "{}",
            "analysis_key": ".github/workflows/scan.yml:scan", "category": it.category,
            "error": it.error, "warning": "", "created_at": stamp(it.created_at),
            "results_count": 0, "rules_count": 1, "sarif_id": "1", "deletable": true,
            "tool": {"name": it.tool, "version": null, "guid": null},
            "url": call.link(repo, "/code-scanning/analyses/1"),
        })
    });
    page.bare()
}

pub fn asset(call: &Call, repo: &Hosted, id: &str) -> Option<Reply> {
    let mut assets = repo.releases.iter().flat_map(|release| &release.assets);
    let asset = assets.find(|asset| asset.id.to_string() == id)?;
    Some(if call.request.accepts("application/octet-stream") {
        call.download(&format!("/assets/{}/{id}", repo.id), &asset.content)
    } else {
        Reply::json(200, asset_json(call, repo, asset))
    })
}

pub fn artifacts(call: &Call, repo: &Hosted) -> Reply {
    let mut found: Vec<_> =
        repo.artifacts.iter().filter(|it| call.allows("name", &it.name)).collect();
    found.sort_by_key(|artifact| Reverse(artifact.created_at));
    call.page(found, |artifact| artifact_json(call, repo, artifact)).under("artifacts")
}

fn release_json(call: &Call, repo: &Hosted, release: &Release) -> Value {
    let url = call.link(repo, &format!("/releases/{}", release.id));
    let assets = release.assets.iter().map(|asset| asset_json(call, repo, asset));
    let object = json!({
        "id": release.id, "node_id": format!("RE_{}", release.id), "tag_name": release.tag,
        "name": release.tag, "target_commitish": repo.default_branch, "draft": release.draft,
        "prerelease": release.prerelease, "author": shapes::user(call, &Author::actions()),
        // `created_at` is the date of the commit, not of the release.
        "created_at": LONG_AGO,
        "published_at": (!release.draft).then(|| stamp(release.published_at)),
        "assets": assets.collect::<Vec<_>>(), "url": url,
        "html_url": web_url(&repo.full_name, &format!("/releases/tag/{}", encoded(&release.tag))),
    });
    with_links(object, &url, "assets upload tarball zipball")
}

fn asset_json(call: &Call, repo: &Hosted, asset: &Asset) -> Value {
    let Asset { id, name, content, updated_at } = asset;
    json!({
        "id": id, "node_id": format!("RA_{id}"), "name": name, "label": null, "state": "uploaded",
        "content_type": "application/octet-stream", "size": content.len(), "digest": null,
        "download_count": 0, "uploader": shapes::user(call, &Author::actions()),
        "created_at": stamp(*updated_at), "updated_at": stamp(*updated_at),
        "url": call.link(repo, &format!("/releases/assets/{id}")),
        "browser_download_url": web_url(&repo.full_name, &format!("/releases/download/{id}")),
    })
}

fn artifact_json(call: &Call, repo: &Hosted, artifact: &Artifact) -> Value {
    let url = call.link(repo, &format!("/actions/artifacts/{}", artifact.id));
    json!({
        "id": artifact.id, "node_id": format!("A_{}", artifact.id), "name": artifact.name,
        "size_in_bytes": artifact.size, "expired": artifact.expired,
        "created_at": stamp(artifact.created_at), "updated_at": stamp(artifact.created_at),
        "expires_at": stamp(artifact.created_at + chrono::TimeDelta::days(90)),
        "url": url, "archive_download_url": format!("{url}/zip"),
        "workflow_run": {
            "id": artifact.run_id, "repository_id": repo.id, "head_branch": artifact.branch,
            "head_repository_id": if artifact.from_fork { FORK_ID } else { repo.id },
            "head_sha": "0".repeat(40),
        },
    })
}
