//! Which files are an output's members, with symbolic links followed.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;

use super::backend::{Backend, Read, base, too_many};
use super::track::File;
use super::tree::{Blob, below};
use crate::evidence::path_index::PathIndex;
use crate::git::{Mode, Prefix};
use crate::manifest::{Output, composed};
use crate::model::{Fact, Unknown};
use crate::text::decode_name;

/// The most links that lead from one to the next.
const LINK_DEPTH: usize = 8;
/// A link to a folder above itself, or many links to one large folder, would multiply the files.
const LINKED_LIMIT: usize = 100_000;

/// The members of each output, by name.
pub async fn members(backend: &impl Backend, outputs: &[Arc<Output>]) -> Vec<Fact<Vec<File>>> {
    let mut by_base: BTreeMap<String, Vec<(usize, &Output)>> = BTreeMap::new();
    for (place, output) in outputs.iter().enumerate() {
        if let Some(base) = base(backend.prefix(), output) {
            by_base.entry(base).or_default().push((place, output));
        }
    }
    let listed = join_all(by_base.iter().map(|(base, outputs)| of_base(backend, base, outputs)));
    let mut members: Vec<Fact<Vec<File>>> = vec![Ok(Vec::new()); outputs.len()];
    for (outputs, listed) in by_base.values().zip(listed.await) {
        match listed {
            Ok(files) => {
                for (place, file) in files {
                    members
                        .get_mut(place)
                        .into_iter()
                        .flatten()
                        .for_each(|own| own.push(file.clone()));
                }
            }
            Err(why) => {
                for (place, _) in outputs {
                    members.get_mut(*place).into_iter().for_each(|own| *own = Err(why.clone()));
                }
            }
        }
    }
    members
}

/// Each member below `base`, with the place of its output.
async fn of_base<B: Backend>(
    backend: &B,
    base: &str,
    outputs: &[(usize, &Output)],
) -> Fact<Vec<(usize, File)>> {
    let Some(tip) = backend.tip() else { return Ok(Vec::new()) };
    let (prefix, index) = (backend.prefix(), PathIndex::new(outputs.iter().copied()));
    let (mut found, mut linked, mut links_left) = (Vec::new(), 0, B::FILE_LIMIT);
    let blobs = backend.files(tip, base).await?;
    let is_above = |blob: &Blob| below(&composed(&blob.path), base).is_some();
    // As in a shell, `*` does not search a linked folder unless the link itself matches.
    let is_wanted =
        |blob: &Blob| is_above(blob) || !index.owners(&prefix.localise(&blob.path)).is_empty();
    let links = blobs.iter().filter(|blob| blob.mode == Mode::Link && is_wanted(blob));
    backend.prefetch(&links.collect::<Vec<&Blob>>());
    for blob in blobs {
        let is_one_file = outputs.iter().all(|(_, output)| !output.is_glob()) && blob.path == base;
        if blob.mode == Mode::Submodule && is_above(&blob) && !is_one_file {
            return Err(in_submodule(&blob));
        }
        let is_followed = blob.mode == Mode::Link && is_wanted(&blob);
        let file = File { name: prefix.localise(&blob.path), blob, links: Vec::new() };
        let files =
            if is_followed { follow(backend, file, &mut links_left).await? } else { vec![file] };
        linked += if is_followed { files.len() } else { 0 };
        if linked > LINKED_LIMIT {
            return Err(too_many_linked());
        }
        for file in files {
            found.extend(index.owners(&file.name).into_iter().map(|place| (place, file.clone())));
        }
    }
    Ok(found)
}

/// The files that a link leads to, named as seen through it. One that leads nowhere stays a link.
/// Through the API each link costs a request, so `links_left` counts them down.
pub async fn follow<B: Backend>(
    backend: &B,
    file: File,
    links_left: &mut usize,
) -> Fact<Vec<File>> {
    let (mut open, mut found) = (vec![file], Vec::new());
    while let Some(file) = open.pop() {
        let is_followed = file.blob.mode == Mode::Link && file.links.len() < LINK_DEPTH;
        let is_followed = is_followed && !file.links.contains(&file.blob.path);
        *links_left = links_left
            .checked_sub(usize::from(is_followed))
            .ok_or_else(|| too_many(B::FILE_LIMIT))?;
        let behind = if is_followed { behind(backend, &file).await? } else { Vec::new() };
        if behind.is_empty() {
            found.push(file);
        }
        open.extend(behind.into_iter().rev());
        if open.len() + found.len() > LINKED_LIMIT {
            return Err(too_many_linked());
        }
    }
    Ok(found)
}

async fn behind(backend: &impl Backend, link: &File) -> Fact<Vec<File>> {
    const LONGEST_PATH: u64 = 4096;
    let Read::Bytes(text) = backend.read(&link.blob, LONGEST_PATH).await? else {
        return Ok(Vec::new());
    };
    let (text, mut links) = (decode_name(&text), link.links.clone());
    let target = Prefix::default().to_root(&format!("{}/../{text}", link.blob.path));
    let Some(mut target) = target.filter(|_| !text.starts_with('/')) else { return Ok(Vec::new()) };
    links.push(link.blob.path.clone());
    // A link to a folder above itself would be searched without end.
    if target.is_empty() || below(&target, &link.blob.path).is_some() {
        return Ok(Vec::new());
    }
    let mut blobs = backend.files(&link.blob.revision, &target).await?;
    // The target's own path may lead through a link.
    while let [above] = blobs.as_slice()
        && let Some(rest) = below(&above.path, &target).filter(|rest| !rest.is_empty())
    {
        if above.mode == Mode::Submodule {
            return Err(in_submodule(above));
        }
        let Read::Bytes(text) = backend.read(above, LONGEST_PATH).await? else {
            return Ok(Vec::new());
        };
        let next =
            Prefix::default().to_root(&format!("{}/../{}{rest}", above.path, decode_name(&text)));
        links.push(above.path.clone());
        match next.filter(|_| links.len() < LINK_DEPTH && !text.starts_with(b"/")) {
            Some(next) => target = next,
            None => return Ok(Vec::new()),
        }
        blobs = backend.files(&link.blob.revision, &target).await?;
    }
    let files = blobs.into_iter().filter_map(|blob| {
        let name = link.name.clone() + below(&composed(&target), &composed(&blob.path))?;
        Some(File { name, blob, links: links.clone() })
    });
    Ok(files.collect())
}

fn in_submodule(submodule: &Blob) -> Unknown {
    Unknown::because(format!("it is inside the submodule {}", submodule.path))
        .fix("watch the submodule itself, or watch the file in its own repository")
}

fn too_many_linked() -> Unknown {
    Unknown::because(format!("its links lead to over {LINKED_LIMIT} files"))
        .fix("name the files themselves")
}
