//! Every committed version of an output, for `replay`, timelines and `init`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::backend::Backend;
use super::current::SIBLINGS_READ;
use super::git::OnDisk;
use super::reader::{fetch, fetch_the_rest, lacks_branch, local_branch, read_clone};
use super::track::{Committed, File, Revision, Track, Until};
use super::tree::Blob;
use super::{content, files};
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member};
use crate::git::{Checkout, Mode};
use crate::manifest::Output;
use crate::model::{Fact, Unknown};
use crate::net::Budget;
use crate::schedule::Time;

/// The most versions that are kept of one output, shared among its series.
const VERSION_LIMIT: usize = 500_000;
/// After this many versions in a row that cannot be read, older ones are not tried.
const UNREADABLE_LIMIT: usize = 20;

/// One series, or with `each` one for every file that is a member today.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub series: Vec<Series>,
}

#[derive(Debug, Clone, Default)]
pub struct Series {
    /// In the order of history, oldest first. Their times may be out of order.
    pub versions: Vec<Version>,
    /// Why older versions are missing.
    pub gap: Option<Unknown>,
}

#[derive(Debug, Clone)]
pub struct Version {
    pub time: Time,
    /// It counts as a change: it is by the right author, and goes beyond ignored lines.
    pub is_change: bool,
    /// What the commit wrote, and perhaps a sibling that is there only for its timestamp. None
    /// where it deleted the output's only file.
    pub members: Vec<Member>,
    /// When the last of these files was deleted from a folder or glob. From then on, the output's
    /// newest file is that of an older version.
    pub withdrawn: Option<Time>,
}

/// The history of each output, back to the last change before its time. All are on one branch.
pub async fn read(
    wanted: Vec<(Arc<Output>, Option<Time>)>,
    context: &Context,
) -> Fact<Vec<Fact<History>>> {
    let (outputs, starts): (Vec<Arc<Output>>, Vec<Option<Time>>) = wanted.into_iter().unzip();
    let branch = outputs.first().and_then(|output| Committed::of(output).branch.clone());
    let plan = move |place: usize, output: &Arc<Output>, files: Vec<File>| {
        let before = starts.get(place).copied().flatten();
        let room = (VERSION_LIMIT / if output.each { files.len().max(1) } else { 1 }).max(10);
        // Two changes before the start, because one alone may come from a wrong clock.
        let until = Until {
            changes: if before.is_some() { 2 } else { usize::MAX },
            before,
            room,
            ..Until::ALL
        };
        let mut tracks = Track::all_of(output, files, until);
        tracks.iter_mut().for_each(|track| track.with_deleted |= !output.each);
        tracks
    };
    let (backend, mut read) =
        read_clone(&outputs, tip_of(branch, context).await?, plan, context).await?;
    fetch_the_rest(&mut read, context).await;
    let budget = context.budget.clone();
    backend.run(async move |backend| histories(backend, read, &budget).await).await
}

/// The branch from the remote, or else from the clone. With no branch, the checkout.
pub async fn tip_of(branch: Option<String>, context: &Context) -> Fact<Checkout> {
    let checkout = context.checkout()?;
    let Some(branch) = branch else {
        checkout.head.as_ref().ok_or_else(|| Unknown::because("there is no commit yet"))?;
        return Ok(checkout.clone());
    };
    let fetched = fetch(format!("refs/heads/{branch}"), context).await;
    let fetched =
        fetched.and_then(|it| it.ok_or_else(|| Unknown::because("there is no such branch")));
    fetched.or_else(|why| local_branch(&branch, context).ok_or_else(|| lacks_branch(&branch, &why)))
}

async fn histories(
    backend: &OnDisk,
    read: Vec<Fact<Vec<Track>>>,
    budget: &Budget,
) -> Vec<Fact<History>> {
    let wanted = read.iter().flatten().flatten().flat_map(|track| {
        let changes = track.revisions.iter().flat_map(|revision| revision.changes.iter().flatten());
        let written = changes.filter_map(|change| change.after.as_ref());
        written.filter(|blob| content::is_empty_by_id(&track.output, blob).is_none())
    });
    backend.prefetch(&wanted.filter(|blob| blob.mode != Mode::Submodule).collect::<Vec<_>>());
    let mut histories = Vec::new();
    for tracks in read {
        let mut series = Vec::new();
        for track in tracks.iter().flatten() {
            series.push(of_track(backend, track, budget).await);
        }
        histories.push(tracks.map(|_| History { series }));
    }
    histories
}

async fn of_track(backend: &OnDisk, track: &Track, budget: &Budget) -> Series {
    let (output, mut versions, mut unreadable) = (&track.output, Vec::new(), 0);
    let linked = track.files.iter().filter(|file| !file.links.is_empty());
    let names: HashMap<&str, &str> = linked.map(|file| (&*file.blob.path, &*file.name)).collect();
    let name = |path: &str| {
        names.get(path).map_or_else(|| backend.prefix().localise(path), |it| it.to_string())
    };
    // The next deletion of each member, seen from the commit being read.
    let mut deleted: HashMap<String, Time> = HashMap::new();
    let mut gap = gap(track);
    let (mut deletions, mut left_behind) = (Vec::new(), HashMap::new());
    for revision in &track.revisions {
        if hides_versions(backend, revision, &mut left_behind).await {
            let why = Unknown::because("it is a link that led to another file before");
            gap = Some(why.fix("replay that file itself"));
            break;
        }
        let (time, is_change) = (revision.commit.time, revision.is_change());
        let changes = || revision.changes.iter().flatten();
        let mut written = written(backend, revision, &name, output).await;
        let is_one_file = changes().any(|change| name(&change.path) == output.subject)
            && written.iter().all(|file| file.name == output.subject);
        let mut withdrawn = None;
        if !is_one_file && !output.each {
            let gone = changes().filter(|change| change.after.is_none());
            let names: Vec<String> = gone.map(|change| name(&change.path)).collect();
            deleted.extend(names.iter().map(|name| (name.clone(), time)));
            if !names.is_empty() {
                deletions.push(Deletion { later_versions: versions.len(), time, names });
            }
            let ends = written.iter().map(|file| deleted.get(&file.name).copied());
            withdrawn = ends.collect::<Option<Vec<Time>>>().into_iter().flatten().max();
        }
        // A commit that does not count still replaces a single file's content. In a folder, the
        // files of the last real change stay the ones that are checked.
        if !is_change && !is_one_file && (!output.each || written.is_empty()) {
            continue;
        }
        // Of files that are only tested for being empty, one of each kind is enough.
        let mut kinds = HashSet::new();
        written.retain(|file| {
            content::is_empty_by_id(output, &file.blob).is_none_or(|it| kinds.insert(it))
        });
        let mut members = Vec::new();
        for file in written {
            let member = Member::new(file.name, Changed::At(time));
            members.push(content::add(backend, member, output, &file.blob).await);
        }
        let unread = members.iter().find_map(|member| member.size.as_ref()?.as_ref().err());
        unreadable = if unread.is_some() { unreadable + 1 } else { 0 };
        let late = budget.remaining().is_zero().then(Unknown::out_of_time);
        if let Some(why) = unread.filter(|_| unreadable > UNREADABLE_LIMIT).cloned().or(late) {
            gap = Some(why);
            break;
        }
        versions.push(Version { time, is_change, members, withdrawn });
    }
    versions.reverse();
    if output.content.timestamp.is_some() && !output.each {
        versions = with_siblings(versions, deletions);
    }
    Series { versions, gap }
}

/// The walk follows only today's targets of links. Whether an earlier target changed unseen, after
/// this revision pointed a link at it. `left_behind` has what each link led to at its next change.
async fn hides_versions(
    backend: &OnDisk,
    revision: &Revision,
    left_behind: &mut HashMap<String, Vec<Option<String>>>,
) -> bool {
    let behind = async |blob: Blob| -> Vec<Option<String>> {
        let files = followed(backend, File { name: String::new(), blob, links: Vec::new() }).await;
        files.into_iter().map(|file| file.blob.id).collect()
    };
    for change in revision.changes.iter().take(1).flatten() {
        let Some(link) = change.after.clone().filter(|blob| blob.mode == Mode::Link) else {
            continue;
        };
        if let Some(then) = left_behind.remove(&change.path)
            && then != behind(link).await
        {
            return true;
        }
        if let (Some(before), Some(parent)) = (&change.before, revision.commit.parents.first()) {
            let before = Blob { revision: Arc::from(parent.as_str()), ..before.clone() };
            left_behind.insert(change.path.clone(), behind(before).await);
        }
    }
    false
}

async fn followed(backend: &OnDisk, file: File) -> Vec<File> {
    let mut links_left = OnDisk::FILE_LIMIT;
    files::follow(backend, file.clone(), &mut links_left).await.unwrap_or_else(|_| vec![file])
}

struct Deletion {
    later_versions: usize,
    time: Time,
    names: Vec<String>,
}

/// A member that did not change last may hold the newest timestamp, so each version gets that
/// member too. `versions` are oldest first, and `deletions` newest first.
fn with_siblings(versions: Vec<Version>, mut deletions: Vec<Deletion>) -> Vec<Version> {
    let (mut standing, mut result) = (BTreeMap::<String, Member>::new(), Vec::new());
    let count = versions.len();
    for (place, version) in versions.into_iter().enumerate() {
        let later = count - place - 1;
        while deletions.pop_if(|it| it.later_versions > later).is_some() {}
        if version.members.is_empty() {
            standing.clear();
        }
        // Without a size, a member's content is not judged.
        let own = version.members.iter().map(|it| Member { size: None, ..it.clone() });
        standing.extend(own.map(|member| (member.name.clone(), member)));
        let mut sibling = newest_sibling(&standing, &version).cloned();
        let with = |sibling: &Option<Member>| {
            version.members.iter().chain(sibling).cloned().collect::<Vec<Member>>()
        };
        result.push(Version { members: with(&sibling), ..version });
        while let Some(deletion) = deletions.pop_if(|it| it.later_versions == later) {
            deletion.names.iter().for_each(|name| drop(standing.remove(name)));
            if sibling.as_ref().is_some_and(|it| !standing.contains_key(&it.name)) {
                sibling = newest_sibling(&standing, &version).cloned();
                let (time, members) = (deletion.time, with(&sibling));
                result.push(Version { time, is_change: false, members, ..version });
            }
        }
    }
    result
}

fn newest_sibling<'a>(
    standing: &'a BTreeMap<String, Member>,
    version: &Version,
) -> Option<&'a Member> {
    let own: HashSet<&String> = version.members.iter().map(|member| &member.name).collect();
    let others = standing.values().rev().filter(|it| !own.contains(&it.name)).take(SIBLINGS_READ);
    let dated = others.filter_map(|member| {
        let written = member.text.as_ref()?.as_ref().ok()?.written.as_ref()?.as_ref().ok()?;
        Some((written.start, member))
    });
    dated.max_by_key(|(time, _)| *time).map(|(_, member)| member)
}

/// The members that a revision wrote: those that count, or else all.
async fn written(
    backend: &OnDisk,
    revision: &Revision,
    name: &impl Fn(&str) -> String,
    output: &Output,
) -> Vec<File> {
    let (counted, mut written): (HashSet<&String>, _) =
        (revision.counted.iter().collect(), Vec::new());
    let own = revision
        .changes
        .iter()
        .flatten()
        .filter(|it| counted.is_empty() || counted.contains(&it.path));
    for blob in own.filter_map(|change| change.after.clone()) {
        let file = File { name: name(&blob.path), blob, links: Vec::new() };
        written.extend(followed(backend, file).await);
    }
    written.retain(|file| output.has_member(&file.name));
    written
}

/// The end of a shallow clone is no gap if it lies before the time asked about.
fn gap(track: &Track) -> Option<Unknown> {
    let gap = track.gap.as_ref()?;
    let is_early = |it: &Revision| it.is_change() && Some(it.commit.time) < track.until.before;
    match gap.resume.is_some() && gap.latest.is_some() {
        true if track.revisions.last().is_some_and(is_early) => None,
        true => Some(gap.why.clone().fix("git fetch --unshallow")),
        false => Some(gap.why.clone()),
    }
}
