//! Files, trees and blobs, from the backing git repository.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::super::call::Call;
use super::super::model::Hosted;
use super::super::shapes::{encoded, with_fields};
use crate::support::Reply;

/// The contents endpoint leaves the content of a larger file out of its JSON.
const INLINE_LIMIT: usize = 1 << 20;

struct Entry {
    mode: String,
    kind: String,
    sha: String,
    size: Option<u64>,
    path: String,
}

pub fn at_path(call: &Call, repo: &Hosted, path: &str) -> Option<Reply> {
    let reference = call.param("ref").unwrap_or(&repo.default_branch);
    let found =
        if path.is_empty() { None } else { Some(entries(repo, &[reference, "--", path])?.pop()?) };
    let Some(file) = found.filter(|entry| entry.kind == "blob") else {
        let members = entries(repo, &[reference, "--", &format!("./{path}/")])?;
        let members = members.iter().take(1000).map(|entry| content_json(call, repo, entry));
        return Some(Reply::json(200, members.collect()));
    };
    let content = repo.git.try_git(&["cat-file", "blob", &file.sha])?;
    let inline = match content.len() {
        _ if wants_raw(call) => return Some(raw(content)),
        ..=INLINE_LIMIT => json!({"encoding": "base64", "content": wrapped_base64(&content)}),
        _ => json!({"encoding": "none", "content": ""}),
    };
    Some(Reply::json(200, with_fields(content_json(call, repo, &file), inline)))
}

pub fn tree(call: &Call, repo: &Hosted, reference: &str) -> Option<Reply> {
    let sha = repo.ask_git(&["rev-parse", "--verify", reference])?;
    let depth: &[&str] = if call.param("recursive").is_some() { &["-r", "-t"] } else { &[] };
    let tree = entries(repo, &[depth, &[reference]].concat())?.into_iter().map(|entry| {
        let Entry { mode, kind, sha, size, path } = entry;
        let url = call.link(repo, &format!("/git/{kind}s/{sha}"));
        let object = json!({"path": path, "mode": mode, "type": kind, "sha": sha, "url": url});
        with_fields(object, size.map_or(json!({}), |size| json!({"size": size})))
    });
    let body = json!({"sha": sha.trim(), "tree": tree.collect::<Vec<_>>(), "truncated": false});
    Some(Reply::json(200, body))
}

pub fn blob(call: &Call, repo: &Hosted, sha: &str) -> Option<Reply> {
    let content = repo.git.try_git(&["cat-file", "blob", sha])?;
    if wants_raw(call) {
        return Some(raw(content));
    }
    let body = json!({
        "sha": sha, "node_id": format!("B_{sha}"), "size": content.len(), "encoding": "base64",
        "content": wrapped_base64(&content), "url": call.link(repo, &format!("/git/blobs/{sha}")),
    });
    Some(Reply::json(200, body))
}

fn entries(repo: &Hosted, arguments: &[&str]) -> Option<Vec<Entry>> {
    let listing =
        repo.ask_git(&[&["--literal-pathspecs", "ls-tree", "-lz"], arguments].concat())?;
    let entry = |line: &str| {
        let (fields, path) = line.split_once('\t')?;
        let mut fields = fields.split_whitespace().map(str::to_owned);
        let (mode, kind, sha) = (fields.next()?, fields.next()?, fields.next()?);
        Some(Entry { mode, kind, sha, size: fields.next()?.parse().ok(), path: path.to_owned() })
    };
    listing.split_terminator('\0').map(entry).collect()
}

fn content_json(call: &Call, repo: &Hosted, entry: &Entry) -> Value {
    let url = call.link(repo, &format!("/contents/{}", encoded(&entry.path)));
    json!({
        "type": if entry.kind == "tree" { "dir" } else { "file" },
        "name": entry.path.rsplit('/').next(), "path": entry.path, "sha": entry.sha,
        "size": entry.size.unwrap_or(0), "url": url, "git_url": null, "html_url": null,
        "download_url": null, "_links": {"self": url, "git": null, "html": null},
    })
}

fn wants_raw(call: &Call) -> bool {
    call.request.accepts(".raw")
}

fn raw(content: Vec<u8>) -> Reply {
    Reply::ok(content).header("content-type", "application/vnd.github.raw")
}

/// GitHub breaks its base64 into lines of 60 characters.
fn wrapped_base64(content: &[u8]) -> String {
    content.chunks(45).map(|line| BASE64_STANDARD.encode(line) + "\n").collect()
}
