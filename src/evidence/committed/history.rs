//! Which commits count as changes: by the right author, no deletion or new mode, and beyond ignored lines.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use futures_util::future::join_all;

use super::backend::{Backend, Past, Read, Wanted};
use super::content;
use super::track::{Change, Gap, Revision, Track, Until};
use super::tree::Blob;
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::git::Mode;
use crate::manifest::Output;
use crate::model::{Fact, Unknown};
use crate::net::Budget;

/// When too few of the revisions read turn out to count, this many times more are read.
const DEEPER: usize = 8;

/// Digests of what counts in each file, by its id or else by its revision and path.
type Digests = HashMap<String, u64>;

/// Reads on into the past of `tracks`, from the commit or branch `from`.
pub async fn extend<B: Backend>(backend: &B, from: &str, tracks: Vec<&mut Track>, budget: &Budget) {
    let mut open: Vec<(&mut Track, Digests)> =
        tracks.into_iter().map(|track| (track, Digests::new())).collect();
    let mut factor: usize = 1;
    while !open.is_empty() {
        let deeper = |track: &Track| Until {
            changes: track.until.changes.saturating_mul(factor),
            ..track.until
        };
        let wanted: Vec<Wanted<'_>> =
            open.iter().map(|(track, _)| Wanted { track, until: deeper(track) }).collect();
        let pasts = backend.history(from, &wanted).await;
        let compared = wanted.iter().zip(&pasts).flat_map(|(Wanted { track, .. }, past)| {
            let revisions =
                past.iter().filter(|_| is_compared(track)).flat_map(|past| &past.revisions);
            let likely = revisions.filter(|revision| revision.may_count(&track.output));
            likely.flat_map(|revision| revision.changes.iter().flatten()).filter_map(pair).flatten()
        });
        backend.prefetch(&compared.collect::<Vec<&Blob>>());

        let taken = open.into_iter().zip(pasts).map(async |((track, mut digests), past)| {
            let is_done = match past {
                Ok(past) => {
                    let may_go_on = past.is_enough(&deeper(track));
                    take(backend, track, past, may_go_on, &mut digests, budget).await
                }
                Err(why) => {
                    let before = track.gap.take();
                    let (latest, resume) =
                        before.map_or((None, None), |gap| (gap.latest, gap.resume));
                    track.gap = Some(Gap { why, latest, resume });
                    true
                }
            };
            (!is_done).then_some((track, digests))
        });
        open = join_all(taken).await.into_iter().flatten().collect();
        factor = factor.saturating_mul(DEEPER);
    }
}

/// Whether only the content of an output's versions shows which of them count.
pub fn compares(output: &Output) -> bool {
    !output.content.ignore_lines.is_empty()
}

pub fn is_compared(track: &Track) -> bool {
    compares(&track.output) && track.until.changes > 0
}

/// Adds `past` to the track. False, with nothing added, if it is too short and `may_go_on`.
async fn take<B: Backend>(
    backend: &B,
    track: &mut Track,
    Past { revisions, mut gap, .. }: Past,
    may_go_on: bool,
    digests: &mut Digests,
    budget: &Budget,
) -> bool {
    let until = track.until;
    let mut seen = track.revisions.iter().fold(0, |seen, it| until.count(seen, it, it.is_change()));
    let (mut taken, mut is_done) = (Vec::new(), !may_go_on);
    for mut revision in revisions {
        let counted = match is_compared(track) && budget.remaining().is_zero() {
            true => Err(Unknown::out_of_time()),
            false => counted(backend, track, &revision, digests).await,
        };
        match counted {
            Ok(counted) => revision.counted = counted,
            Err(why) => {
                (gap, is_done) =
                    (Some(Gap { why, latest: Some(revision.commit.time), resume: None }), true);
                break;
            }
        }
        seen = until.count(seen, &revision, revision.is_change());
        taken.push(revision);
        if seen >= until.changes {
            (gap, is_done) = (None, true);
            break;
        }
    }
    if is_done {
        track.revisions.extend(taken);
        (track.gap, track.via) = (gap, B::VIA);
    }
    is_done
}

/// The paths whose change counts. A merge has none unless it has some against every parent.
async fn counted(
    backend: &impl Backend,
    track: &Track,
    revision: &Revision,
    digests: &mut Digests,
) -> Fact<Vec<String>> {
    let (output, mut counted) = (&track.output, Vec::new());
    for changes in revision.changes.iter().filter(|_| revision.may_count(output)) {
        let before = counted.len();
        for change in changes.iter().filter(|change| change.writes()) {
            if let Some([old, new]) = pair(change).filter(|_| is_compared(track))
                && digest(backend, output, old, digests).await?
                    == digest(backend, output, new, digests).await?
            {
                continue;
            }
            counted.push(change.path.clone());
        }
        if counted.len() == before {
            return Ok(Vec::new());
        }
    }
    Ok(counted)
}

/// The two versions of a plain file that was changed.
fn pair(change: &Change) -> Option<[&Blob; 2]> {
    let (before, after) = (change.before.as_ref()?, change.after.as_ref()?);
    (after.mode == Mode::File).then_some([before, after])
}

async fn digest(
    backend: &impl Backend,
    output: &Output,
    blob: &Blob,
    known: &mut Digests,
) -> Fact<u64> {
    let key = blob.id.clone().unwrap_or_else(|| format!("{}:{}", blob.revision, blob.path));
    if let Some(digest) = known.get(&key) {
        return Ok(*digest);
    }
    let Read::Bytes(bytes) = content::read(backend, blob, SIZE_LIMIT as u64).await? else {
        return Err(too_large());
    };
    let mut hasher = DefaultHasher::new();
    output.content.essence(&bytes).hash(&mut hasher);
    Ok(*known.entry(key).or_insert(hasher.finish()))
}
