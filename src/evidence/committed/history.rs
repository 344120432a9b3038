//! Which commits count as changes: by the right author, no deletion or new mode, and beyond what is ignored.

use std::collections::{HashMap, VecDeque};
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
use crate::text::dates;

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
            changes: track
                .until
                .changes
                .saturating_mul(factor)
                .saturating_add(usize::from(looks_back(track))),
            ..track.until
        };
        let wanted: Vec<Wanted<'_>> =
            open.iter().map(|(track, _)| Wanted { track, until: deeper(track) }).collect();
        let pasts = backend.history(from, &wanted).await;
        let compared = wanted.iter().zip(&pasts).flat_map(|(Wanted { track, .. }, past)| {
            let revisions =
                past.iter().filter(|_| is_compared(track)).flat_map(|past| &past.revisions);
            let likely = revisions.filter(|revision| revision.may_count(&track.output));
            let changes = likely.flat_map(|revision| revision.changes.iter().flatten());
            let compared = changes.filter(|change| change.before.is_some() || looks_back(track));
            compared
                .flat_map(|it| it.before.iter().chain(&it.after))
                .filter(|it| it.mode == Mode::File)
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
    output.content.ignores_some()
}

pub fn is_compared(track: &Track) -> bool {
    compares(&track.output) && track.until.changes > 0
}

/// Whether a new file is compared with the one before it in its series.
fn looks_back(track: &Track) -> bool {
    let output = &track.output;
    let is_one_file = matches!(track.files.as_slice(), [only] if only.name == output.subject);
    is_compared(track) && output.content.ignore_dates && !output.each && !is_one_file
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
    let mut older = VecDeque::from(revisions);
    while let Some(mut revision) = older.pop_front() {
        if taken.is_empty() && track.revisions.is_empty() {
            name_as_at_tip(&mut revision, track);
        }
        let previous = older.iter().find(|it| it.may_count(&track.output));
        if looks_back(track)
            && previous.is_none()
            && revision.may_count(&track.output)
            && adds_to_series(&revision)
        {
            // What it should be compared with has not been read.
            if let Some(gap) = &mut gap {
                gap.latest = Some(revision.commit.time);
                gap.resume = gap.resume.take().map(|_| revision.commit.id.clone());
            }
            if gap.is_some() || may_go_on {
                break;
            }
        }
        let previous = previous.filter(|_| looks_back(track));
        let counted = match is_compared(track) && budget.remaining().is_zero() {
            true => Err(Unknown::out_of_time()),
            false => counted(backend, track, &revision, previous, digests).await,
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

/// The API gives no ids, but the newest version of a file is the one at the tip.
fn name_as_at_tip(newest: &mut Revision, track: &Track) {
    let written = newest.changes.iter_mut().flatten().filter_map(|change| change.after.as_mut());
    for blob in written.filter(|blob| blob.id.is_none() && is_compared(track)) {
        let at_tip = track.files.iter().find(|file| file.blob.path == blob.path);
        blob.id = at_tip.and_then(|file| file.blob.id.clone());
    }
}

/// The API does not say whether a file is new.
fn may_be_new(change: &Change) -> bool {
    change.after.is_some() && change.before.as_ref().is_none_or(|blob| blob.id.is_none())
}

fn adds_to_series(revision: &Revision) -> bool {
    let mut changes = revision.changes.iter().flatten();
    changes.any(|change| may_be_new(change) && dates::series(&change.path).is_some())
}

/// The file of the same series that `previous` wrote, unless it wrote this very file.
fn elder<'a>(change: &Change, previous: &'a Revision) -> Option<&'a Blob> {
    let series = dates::series(&change.path).filter(|_| may_be_new(change))?;
    let written = previous.changes.iter().flatten().filter_map(|it| it.after.as_ref());
    let alike = written.filter(|blob| dates::series(&blob.path).as_ref() == Some(&series));
    let nearest =
        alike.min_by_key(|blob| strsim::hamming(&blob.path, &change.path).unwrap_or(usize::MAX));
    nearest.filter(|blob| blob.path != change.path)
}

/// The paths whose change counts. A merge has none unless it has some against every parent.
async fn counted(
    backend: &impl Backend,
    track: &Track,
    revision: &Revision,
    previous: Option<&Revision>,
    digests: &mut Digests,
) -> Fact<Vec<String>> {
    let (output, mut counted) = (&track.output, Vec::new());
    for changes in revision.changes.iter().filter(|_| revision.may_count(output)) {
        let before = counted.len();
        for change in changes.iter().filter(|change| change.writes()) {
            let old =
                previous.and_then(|previous| elder(change, previous)).or(change.before.as_ref());
            let new = change.after.as_ref().filter(|blob| blob.mode == Mode::File);
            if let Some((old, new)) = old.zip(new).filter(|_| is_compared(track))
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
