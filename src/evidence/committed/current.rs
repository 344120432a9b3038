//! How an output stands now, from the tracks that were read for it.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;

use super::backend::{Backend, too_many};
use super::content;
use super::nearest::Names;
use super::track::{Committed, File, Revision, Track};
use crate::evidence::observation::{Changed, Member, Missing, Observation, Stamp};
use crate::manifest::composed;
use crate::model::{Fact, Unknown, Via};

/// Members that did not change last may still hold the newest timestamp. This many of them are
/// read: the last by name, which for dated names are the newest.
pub const SIBLINGS_READ: usize = 20;

/// One for each output's tracks.
pub async fn observations<B: Backend>(
    backend: &B,
    read: &[Fact<Vec<Track>>],
) -> Vec<Fact<Observation>> {
    let tracks = || read.iter().flatten().flatten();
    let wanted = tracks().flat_map(|track| {
        let blobs = dated_files(track).into_iter().map(|(file, _)| &file.blob);
        blobs.filter(|blob| content::needs_read(&track.output, blob))
    });
    backend.prefetch(&wanted.collect::<Vec<_>>());
    let names = match (tracks().any(|track| track.files.is_empty()), backend.tip()) {
        (true, Some(tip)) => backend.files(tip, "").await.unwrap_or_default(),
        _ => Vec::new(),
    };
    let names =
        names.iter().map(|blob| composed(&backend.prefix().localise(&blob.path)).into_owned());
    let names = Names::new(&names.collect::<Vec<String>>());

    let observed = read.iter().map(async |tracks| match tracks.as_deref() {
        Err(why) => Err(why.clone()),
        Ok([track]) if track.files.is_empty() => Ok(missing(track, &names)),
        Ok(tracks) => Ok(found(backend, tracks).await),
    });
    join_all(observed).await
}

async fn found<B: Backend>(backend: &B, tracks: &[Track]) -> Observation {
    let files = tracks.iter().flat_map(|track| {
        let stamps = stamps(track);
        dated_files(track).into_iter().map(move |it| (track, it, stamps.clone()))
    });
    let members = files.enumerate().map(async |(place, (track, (file, changed), stamps))| {
        let always_now =
            is_rewritten(backend, track).await.then_some("its branch is rewritten as one commit");
        let member = Member { stamps, always_now, ..Member::new(&file.name, changed) };
        let output = &track.output;
        if place >= B::FILE_LIMIT && content::needs_read(output, &file.blob) {
            return content::unreadable(member, output, too_many(B::FILE_LIMIT));
        }
        content::add(backend, member, output, &file.blob).await
    });
    let via = if tracks.iter().any(|track| track.via == Via::Api) { Via::Api } else { B::VIA };
    Observation::Found { via, members: join_all(members).await }
}

/// A job that force-pushes a branch of one commit gives every file on it a new date.
async fn is_rewritten(backend: &impl Backend, track: &Track) -> bool {
    let last = track.revisions.first().filter(|_| Committed::of(&track.output).branch.is_some());
    match last.filter(|revision| revision.commit.parents.is_empty()) {
        Some(first_of_all) => backend.is_tip(&first_of_all.commit.id).await,
        None => false,
    }
}

fn stamps(track: &Track) -> Fact<Arc<[Stamp]>> {
    if let Some(gap) = track.gap.as_ref().filter(|gap| gap.resume.is_some()) {
        return Err(gap.why.clone());
    }
    let changes = track.revisions.iter().filter(|revision| revision.is_change());
    let stamps = changes.map(|Revision { commit, .. }| Stamp {
        authored: commit.authored,
        ..Stamp::new(commit.time, Some(&commit.author))
    });
    Ok(stamps.collect())
}

/// The files that the last change wrote, then the siblings that are read for their timestamps.
fn dated_files(track: &Track) -> Vec<(&File, Changed)> {
    let Some(last) = track.revisions.iter().find(|revision| revision.is_change()) else {
        return track.files.iter().map(|file| (file, undated(track))).collect();
    };
    let counted: HashSet<&String> = last.counted.iter().collect();
    let (written, mut siblings): (Vec<&File>, Vec<&File>) =
        track.files.iter().partition(|file| file.paths().any(|path| counted.contains(path)));
    let rules = &track.output.content;
    let read = if rules.timestamp.is_some() && !rules.ignore_dates { SIBLINGS_READ } else { 0 };
    let earlier = Changed::unknown(Unknown::because("it did not change last"));
    let siblings =
        siblings.drain(siblings.len().saturating_sub(read)..).map(|file| (file, earlier.clone()));
    written.into_iter().map(|file| (file, Changed::At(last.commit.time))).chain(siblings).collect()
}

fn undated(track: &Track) -> Changed {
    if let Some(gap) = &track.gap {
        return Changed::Within { earliest: None, latest: gap.latest, gap: gap.why.clone() };
    }
    let why = match &Committed::of(&track.output).author {
        Some(author) => format!("no commit by `{author}` has changed it"),
        None => "no commit has changed it".to_owned(),
    };
    Changed::unknown(Unknown::because(why).fix("check `author` against `git log`"))
}

/// The last commit that touched a missing output deleted it.
fn missing(track: &Track, names: &Names) -> Observation {
    let deleted = match (track.revisions.first(), &track.gap) {
        (None, Some(gap)) => Err(gap.why.clone()),
        (last, _) => Ok(last.map(|revision| revision.commit.time)),
    };
    let how = if track.output.is_glob() {
        "matches no committed file"
    } else {
        "is not in the repository"
    };
    let near = names.nearest(&track.output.subject);
    Observation::Missing(Missing { via: track.via, how: how.to_owned(), deleted, near })
}
