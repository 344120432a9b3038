//! The sizes of an output's earlier versions, and what their text is like.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use futures_util::future::join_all;

use super::backend::{Backend, Read};
use super::content::{self, size_in_pointer};
use super::git::OnDisk;
use super::graphql::GraphQl;
use super::reader::{self, ask_api, fetch_the_rest, read_clone};
use super::rest::Rest;
use super::track::{Committed, File, Track, Until};
use super::tree::Blob;
use super::versions::tip_of;
use crate::evidence::content::{SIZE_LIMIT, count, too_large, traits};
use crate::evidence::context::Context;
use crate::evidence::lineage::{self, Lineages, Measure, Write};
use crate::git::{Blobs, Mode};
use crate::github::needing;
use crate::manifest::{Output, Share};
use crate::model::{Fact, Unknown};
use crate::net::Budget;
use crate::schedule::Time;
use crate::text::dates;

/// How many versions make the usual size.
const REACH: usize = 1000;
/// Through the API, each of a folder's commits and each version costs a request.
const FOLDER_COMMITS: usize = 6;
const DOWNLOADS: usize = 25;
const TINY: u64 = 100;
/// What a Git LFS pointer measures, by the digits of the size in it.
const POINTER_SIZES: std::ops::Range<u64> = 126..140;
/// A loss of this share is a collapse to almost nothing.
pub const COLLAPSE: Share = Share(95.0);
/// The text of this many versions shows the format, and whether dates move in each.
pub const TEXT_SAMPLE: usize = 12;

/// What the versions are wanted for, which decides how many are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// `max_shrink`, now.
    Check,
    /// `max_shrink`, at every moment since then.
    Replay(Option<Time>),
    /// Warnings for an output without content keys, from what the clone already has.
    Glance,
    /// What `init` learns from.
    Draft,
}

impl Purpose {
    fn until(self, files: &[File]) -> Until {
        // Many files that all change in every commit would fill the memory.
        let kinds = files.iter().map(|it| dates::series(&it.name).unwrap_or(it.name.clone()));
        let kinds = kinds.collect::<HashSet<String>>().len().max(1);
        let among = |writes: usize| (writes / kinds).clamp(TEXT_SAMPLE, REACH);
        let all = Until { changes: among(100_000), room: 500_000, ..Until::ALL };
        match self {
            Purpose::Check => all,
            Purpose::Replay(None) => Until { changes: usize::MAX, ..all },
            Purpose::Replay(before) => Until { before, ..all },
            Purpose::Glance => Until { changes: among(2_000).min(100), commits: 2_000, ..all },
            Purpose::Draft => Until { changes: among(10_000), commits: 10_000, ..all },
        }
    }

    /// How much of one output's text is read, and the largest file that is.
    fn text_limits(self) -> (u64, u64) {
        match self {
            Purpose::Check | Purpose::Replay(_) => (0, 0),
            Purpose::Glance => (8 << 20, 1 << 20),
            Purpose::Draft => (48 << 20, 4 << 20),
        }
    }
}

/// All of `outputs` are on one branch.
pub async fn read(
    outputs: &[Arc<Output>],
    purpose: Purpose,
    context: &Context,
) -> Fact<Vec<Fact<Lineages>>> {
    let outputs: Vec<Arc<Output>> =
        outputs.iter().map(|it| Arc::new(it.with_every_change())).collect();
    let branch = outputs.first().and_then(|output| Committed::of(output).branch.clone());
    let budget = context.budget.clone();
    if purpose == Purpose::Glance {
        let checkout = context.checkout()?.clone();
        let blobs = Blobs::new(&checkout.git, Err(Unknown::because("it is not fetched")));
        let backend = OnDisk::new(checkout, blobs, &outputs);
        let glance = async move |backend: &OnDisk| {
            let read = reader::read(backend, &outputs, plan(purpose), &budget).await;
            measure_all(backend, &read, purpose, &budget).await
        };
        return backend.run(glance).await;
    }
    let checkout = match tip_of(branch.clone(), context).await {
        Err(_) if purpose == Purpose::Check && context.api().is_ok() => {
            return through_api(&outputs, branch, context).await;
        }
        checkout => checkout?,
    };
    let (backend, mut read) =
        read_clone(&outputs, checkout.clone(), plan(purpose), context).await?;
    fetch_the_rest(&mut read, context).await;
    let is_cut = |track: &Track| track.resumes_at().is_some();
    if let (Purpose::Check, Ok(api), true) =
        (purpose, context.api(), read.iter().flatten().flatten().any(is_cut))
    {
        read.iter_mut().flatten().flatten().for_each(spare_requests);
        ask_api(&mut read, &|_| true, &backend, context).await;
        let rest = Rest::new(api, checkout.prefix, &checkout.head.unwrap_or_default());
        return Ok(measure_all(&rest.beside(backend, context), &read, purpose, &budget).await);
    }
    backend.run(async move |backend| measure_all(backend, &read, purpose, &budget).await).await
}

fn plan(
    purpose: Purpose,
) -> impl Fn(usize, &Arc<Output>, Vec<File>) -> Vec<Track> + Send + 'static {
    move |_, output, files| {
        let until = purpose.until(&files);
        vec![Track { with_deleted: true, ..Track::of(output, files, until) }]
    }
}

fn spare_requests(track: &mut Track) {
    if track.files.len() > 1 {
        track.until.changes = FOLDER_COMMITS;
    }
}

async fn through_api(
    outputs: &[Arc<Output>],
    branch: Option<String>,
    context: &Context,
) -> Fact<Vec<Fact<Lineages>>> {
    async fn with(
        backend: &impl Backend,
        outputs: &[Arc<Output>],
        budget: &Budget,
    ) -> Vec<Fact<Lineages>> {
        let sparing = |place, output: &Arc<Output>, files| {
            let mut tracks = plan(Purpose::Check)(place, output, files);
            tracks.iter_mut().for_each(spare_requests);
            tracks
        };
        let read = reader::read(backend, outputs, sparing, budget).await;
        measure_all(backend, &read, Purpose::Check, budget).await
    }
    let api = context.api()?;
    let repository = api.repository().await.map_err(needing("contents: read"))?;
    let prefix = context.checkout().map(|checkout| checkout.prefix.clone()).unwrap_or_default();
    let rest = Rest::new(api, prefix, branch.as_ref().unwrap_or(&repository.default_branch));
    let Some(batch) = &context.batch else {
        return Ok(with(&rest, outputs, &context.budget).await);
    };
    let each = outputs.chunks(1).zip(outputs).map(async |(alone, output)| {
        with(&GraphQl::new(batch, &rest, output), alone, &context.budget).await
    });
    Ok(join_all(each).await.concat())
}

async fn measure_all(
    backend: &impl Backend,
    read: &reader::Read,
    purpose: Purpose,
    budget: &Budget,
) -> Vec<Fact<Lineages>> {
    let tracks = read.iter().map(|tracks| {
        let track = tracks.as_ref().map_err(Unknown::clone)?.first();
        let track = track.ok_or_else(|| Unknown::because("it was not read"))?;
        Ok((track, lineage::split(writes(backend, track), !track.output.each)))
    });
    let tracks: Vec<Fact<_>> = tracks.collect();
    let first = tracks.iter().flatten().flat_map(|(_, all)| all);
    backend
        .prefetch(&first.flat_map(|it| blobs_at(it, &first_read(it, purpose))).collect::<Vec<_>>());
    let measured = tracks.into_iter().map(async |track| {
        let (track, lineages) = track?;
        let gap = track.gap.as_ref().filter(|gap| gap.resume.is_some()).map(|gap| gap.why.clone());
        let text_left = purpose.text_limits().0;
        let mut scale = Scale { output: &track.output, purpose, budget, text_left, gap };
        let mut all = Vec::new();
        for lineage in &lineages {
            all.push(scale.of_lineage(backend, lineage, lineages.len()).await);
        }
        Ok(Lineages { all, gap: scale.gap })
    });
    join_all(measured).await
}

/// Oldest first.
fn writes(backend: &impl Backend, track: &Track) -> Vec<Write<Blob>> {
    let at_tip: HashMap<&str, &Blob> =
        track.files.iter().map(|file| (&*file.blob.path, &file.blob)).collect();
    let (mut writes, mut seen) = (Vec::new(), HashSet::new());
    let mut oldest = BTreeMap::new();
    for revision in &track.revisions {
        let time = revision.commit.time;
        for change in revision.changes.first().into_iter().flatten() {
            // The newest version is the tip's, whose id is known even where the API gives none.
            let newest = seen.insert(&change.path).then(|| at_tip.get(&*change.path)).flatten();
            let content = newest.copied().or(change.after.as_ref()).cloned();
            let before = change.before.as_ref().filter(|blob| blob.id.is_some());
            let name = backend.prefix().localise(&change.path);
            let author = revision.commit.author.clone();
            let write = Write { time, name, author, is_new: before.is_none(), content };
            let earlier = before.map(|blob| write.with(Some(blob.clone())));
            oldest.insert(&change.path, earlier);
            writes.push(write);
        }
    }
    // What the oldest change replaced is a version too, and older than all that were listed.
    let start = writes.iter().map(|write| write.time).min().unwrap_or_default();
    let start = crate::schedule::after(start, -chrono::TimeDelta::seconds(1));
    writes.extend(oldest.into_values().flatten().map(|write| Write { time: start, ..write }));
    writes.retain(|write| write.content.as_ref().is_none_or(|blob| blob.mode == Mode::File));
    writes.reverse();
    writes
}

/// The places of a few versions, ever further apart, that can show that the newest has not shrunk.
fn first_read(lineage: &[Write<Blob>], purpose: Purpose) -> Vec<usize> {
    let (count, is_costly) = (lineage.len(), costs_requests(lineage));
    let is_picked = |place: &usize| match (purpose, count - 1 - place) {
        (Purpose::Replay(_) | Purpose::Draft, _) | (_, 0 | 1) => true,
        // The very first version is often a placeholder.
        _ if is_costly => *place == 1,
        (_, back) => back.is_power_of_two() || *place <= 1,
    };
    (0..count).filter(is_picked).collect()
}

fn blobs_at<'a>(lineage: &'a [Write<Blob>], places: &[usize]) -> Vec<&'a Blob> {
    places.iter().filter_map(|place| lineage.get(*place)?.content.as_ref()).collect()
}

fn costs_requests(lineage: &[Write<Blob>]) -> bool {
    lineage.iter().flat_map(|write| &write.content).any(|blob| blob.id.is_none())
}

struct Scale<'a> {
    output: &'a Output,
    purpose: Purpose,
    budget: &'a Budget,
    text_left: u64,
    gap: Option<Unknown>,
}

impl Scale<'_> {
    async fn of_lineage(
        &mut self,
        backend: &impl Backend,
        lineage: &[Write<Blob>],
        among: usize,
    ) -> Vec<Write<Measure>> {
        let picked = first_read(lineage, self.purpose);
        let mut measured = self.sizes(backend, lineage, &picked).await;
        // Junk is mostly tiny, so a tiny file is worth a closer look.
        let newest = measured.values().filter_map(|write| write.content).next_back();
        let is_tiny =
            newest.is_some_and(|it| it.size < TINY) && self.output.content.count.is_none();
        if is_tiny && costs_requests(lineage) {
            let others = (0..lineage.len()).step_by(lineage.len().div_ceil(6));
            let others: Vec<usize> = others.filter(|it| !measured.contains_key(it)).collect();
            measured.extend(self.sizes(backend, lineage, &others).await);
        }
        let sizes = || measured.values().filter_map(|write| Some(write.content?.size));
        let share = self.output.content.max_shrink.unwrap_or(COLLAPSE);
        let has_shrunk = sizes()
            .next_back()
            .zip(sizes().max())
            .is_some_and(|(now, most)| share.is_lost(now, most));
        // Only the versions in between tell a sudden drop from a slow decline.
        if has_shrunk {
            let step = if costs_requests(lineage) { lineage.len().div_ceil(DOWNLOADS) } else { 1 };
            let others = (0..lineage.len()).step_by(step).filter(|it| !measured.contains_key(it));
            let others: Vec<usize> = others.collect();
            backend.prefetch(&blobs_at(lineage, &others));
            measured.extend(self.sizes(backend, lineage, &others).await);
        }
        measured.extend((0..lineage.len()).rev().zip(self.texts(backend, lineage, among).await));
        measured.into_values().collect()
    }

    /// Those that cannot be read are left out.
    async fn sizes(
        &mut self,
        backend: &impl Backend,
        lineage: &[Write<Blob>],
        places: &[usize],
    ) -> BTreeMap<usize, Write<Measure>> {
        let mut measured = BTreeMap::new();
        for (place, write) in places.iter().filter_map(|place| Some((*place, lineage.get(*place)?)))
        {
            let size = match &write.content {
                _ if self.budget.remaining().is_zero() => Err(Unknown::out_of_time()),
                Some(blob) => size(backend, self.output, blob).await.map(Some),
                None => Ok(None),
            };
            match size {
                Ok(size) => drop(
                    measured
                        .insert(place, write.with(size.map(|size| Measure { size, text: None }))),
                ),
                Err(why) => self.gap = Some(why),
            }
        }
        measured
    }

    /// The newest versions with their text, newest first, for as long as it shows something.
    async fn texts(
        &mut self,
        backend: &impl Backend,
        lineage: &[Write<Blob>],
        among: usize,
    ) -> Vec<Write<Measure>> {
        let (all, largest) = self.purpose.text_limits();
        // Every lineage gets its share, so that one cannot use up all.
        let mut left = self.text_left.min(all / among.clamp(1, 8) as u64);
        let (mut read, mut moved): (Vec<Write<Measure>>, usize) = (Vec::new(), 0);
        for write in lineage.iter().rev() {
            let Some(blob) = write.content.as_ref().filter(|_| left > 0) else { break };
            let Ok(Read::Bytes(bytes)) = content::read(backend, blob, largest).await else { break };
            let Some(text) =
                traits(&write.name, &bytes).filter(|_| size_in_pointer(&bytes).is_none())
            else {
                break;
            };
            let (size, later) = (bytes.len() as u64, read.last().and_then(|it| it.content?.text));
            (left, self.text_left) =
                (left.saturating_sub(size), self.text_left.saturating_sub(size));
            read.push(write.with(Some(Measure { size, text: Some(text) })));
            let is_new_file =
                read.iter().rev().nth(1).is_some_and(|later| later.name != write.name);
            moved +=
                usize::from(is_new_file || later.is_some_and(|later| later.dates != text.dates));
            let is_done = match self.purpose {
                Purpose::Glance => later.is_some_and(|later| later.rest != text.rest),
                _ => read.len() >= TEXT_SAMPLE && moved * 2 < read.len(),
            };
            if is_done || self.budget.remaining().is_zero() {
                break;
            }
        }
        read
    }
}

async fn size(backend: &impl Backend, output: &Output, blob: &Blob) -> Fact<u64> {
    let count_of = output.content.count.as_ref();
    let size = if count_of.is_none() { backend.size(blob).await? } else { 0 };
    if count_of.is_none() && !POINTER_SIZES.contains(&size) {
        return Ok(size);
    }
    match (content::read(backend, blob, SIZE_LIMIT as u64).await?, count_of) {
        (Read::Bytes(bytes), Some(path)) => Ok(count(path, &bytes)),
        (Read::Bytes(bytes), None) => Ok(size_in_pointer(&bytes).unwrap_or(size)),
        (Read::Size(_), _) => Err(too_large()),
    }
}
