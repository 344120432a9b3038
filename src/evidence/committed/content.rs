//! What a committed file holds.

use super::backend::{Backend, Read};
use super::tree::Blob;
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::evidence::observation::{Member, may_be_blank};
use crate::git::{Mode, is_empty_blob};
use crate::manifest::Output;
use crate::model::{Fact, Unknown};
use crate::text::gzip;

/// A Git LFS pointer is no larger than this.
const POINTER_LIMIT: u64 = 1024;

/// The ids of files that hold nothing but a byte-order mark.
const MARKS_ALONE: [&str; 3] = [
    "5f282702bb03ef11d7184d19c80927b47f919764",
    "46b134b197f35e75e0784bedbf94a8dd124693b1",
    "e2df5e2ee7c012c4e364f6d0caad352471c62b36",
];

/// Whether the file is empty, where its id shows that and the manifest asks nothing more.
pub fn is_empty_by_id(output: &Output, blob: &Blob) -> Option<bool> {
    let asks_more = output.content.reads(&blob.path)
        || output.content.min_bytes.unwrap_or(1) > 1
        || may_be_empty_gzip(blob);
    let id = blob.id.as_deref().filter(|_| !asks_more && blob.mode != Mode::Link)?;
    Some(is_empty_blob(id) || MARKS_ALONE.contains(&id))
}

fn may_be_empty_gzip(blob: &Blob) -> bool {
    gzip::is_named_so(&blob.path) && blob.size.is_none_or(|size| may_be_blank(&blob.path, size))
}

pub fn needs_read(output: &Output, blob: &Blob) -> bool {
    is_empty_by_id(output, blob).is_none() && blob.mode == Mode::File
}

/// Adds the file's size, and what the manifest asks of its text.
pub async fn add(backend: &impl Backend, member: Member, output: &Output, blob: &Blob) -> Member {
    if let Some(is_empty) = is_empty_by_id(output, blob) {
        return Member { size: Some(Ok(u64::from(!is_empty))), ..member };
    }
    let limit = if output.content.reads(&blob.path) { SIZE_LIMIT as u64 } else { POINTER_LIMIT };
    match read(backend, blob, limit).await {
        // Only a gzip of nothing was looked for, and a clone without contents must stay usable.
        Err(_)
            if !output.content.is_constrained()
                && !output.content.reads(&blob.path)
                && may_be_empty_gzip(blob) =>
        {
            let is_empty = blob.id.as_deref().is_some_and(is_empty_blob);
            Member { size: Some(Ok(u64::from(!is_empty))), ..member }
        }
        Err(why) => unreadable(member, output, why),
        Ok(Read::Size(size)) => member.with_content(output, Ok(size), || Err(too_large())),
        Ok(Read::Bytes(bytes)) => match size_in_pointer(&bytes) {
            Some(size) => member.with_content(output, Ok(size), || {
                let why = Unknown::because("Git LFS holds its content");
                Err(why.fix("check its size with `min_bytes` alone"))
            }),
            None => member.with_content(output, Ok(bytes.len() as u64), || Ok(bytes)),
        },
    }
}

pub async fn read(backend: &impl Backend, blob: &Blob, limit: u64) -> Fact<Read> {
    match (blob.mode, blob.size) {
        (Mode::Link, _) => {
            Err(Unknown::because("it is a link that leads to no file in the repository"))
        }
        (Mode::Submodule | Mode::Folder, _) => Err(Unknown::because("it is a submodule")),
        (Mode::File, Some(size)) if size > limit => Ok(Read::Size(size)),
        (Mode::File, _) => backend.read(blob, limit).await,
    }
}

pub fn unreadable(member: Member, output: &Output, why: Unknown) -> Member {
    member.with_content(output, Err(why.clone()), || Err(why))
}

/// A Git LFS pointer stands for a file of the size that it names.
pub fn size_in_pointer(bytes: &[u8]) -> Option<u64> {
    let text = String::from_utf8_lossy(bytes.strip_prefix(b"version https://git-lfs.")?);
    text.lines().find_map(|line| line.strip_prefix("size ")?.parse().ok())
}
