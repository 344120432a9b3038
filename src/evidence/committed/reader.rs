//! Chooses the back ends: the clone first, then whatever can supply what it lacks.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;

use super::backend::{Backend, too_many};
use super::git::{FULL_HISTORY, OnDisk};
use super::graphql::GraphQl;
use super::rest::{self, Rest};
use super::track::{Committed, File, Track, Until};
use super::{current, files, history};
use crate::evidence::context::{Context, blocking};
use crate::evidence::observation::{Changed, Member, Observation};
use crate::git::{Blobs, Checkout};
use crate::github::needing;
use crate::manifest::Output;
use crate::model::{Fact, Unknown, Via};
use crate::net::Budget;

/// Up to this many files, asking the API is faster than fetching history.
const CHEAP_REQUESTS: usize = 25;
/// Past this many, the API is not asked even as a last resort: the default token has 1,000 an hour.
const REQUEST_LIMIT: usize = 200;

/// The tracks of each output.
pub type Read = Vec<Fact<Vec<Track>>>;

/// All of `outputs` are on one branch.
pub async fn observe(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
    let branch = outputs.first().and_then(|output| Committed::of(output).branch.as_deref());
    match (branch, context.checkout()) {
        _ if context.local.is_none() => through_api(outputs, branch, context).await,
        (Some(branch), _) => on_branch(outputs, branch, context).await,
        (None, Ok(checkout)) => in_clone(outputs, checkout.clone(), context).await,
        (None, Err(why)) => vec![Err(why); outputs.len()],
    }
}

/// What GitHub's default branch holds of each output. `None` if the checkout is at its tip.
pub async fn on_default_branch(
    outputs: &[Arc<Output>],
    context: &Context,
) -> Fact<Option<Vec<Fact<Observation>>>> {
    let (api, checkout) = (context.api()?, context.checkout()?);
    let branch = &api.repository().await.map_err(needing("contents: read"))?.default_branch;
    if rest::tip(api, branch).await.is_ok_and(|tip| Some(tip) == checkout.head) {
        return Ok(None);
    }
    let is_dated = |member: &Member| matches!(member.changed, Changed::At(_));
    let is_exact = |seen: &Fact<Observation>| match seen {
        Ok(Observation::Found { members, .. }) => members.iter().all(is_dated),
        seen => seen.is_ok(),
    };
    let is_cheap = outputs.len() <= CHEAP_REQUESTS;
    let asked =
        if is_cheap { through_api(outputs, Some(branch), context).await } else { Vec::new() };
    if is_cheap && asked.iter().all(is_exact) {
        return Ok(Some(asked));
    }
    match from_remote(outputs, branch, context).await {
        Err(why) if is_cheap => Ok(Some(
            asked
                .into_iter()
                .map(|seen| if is_exact(&seen) { seen } else { Err(why.clone()) })
                .collect(),
        )),
        fetched => fetched.map(Some),
    }
}

/// The history of a commit or a full ref, from the remote. `None` if there is no such ref.
pub async fn fetch(revision: String, context: &Context) -> Fact<Option<Checkout>> {
    let remote = context.local()?.remote.clone()?;
    blocking(move || remote.fetch(&revision)).await
}

/// The branch as the clone has it, which may be behind.
pub fn local_branch(branch: &str, context: &Context) -> Option<Checkout> {
    let checkout = context.checkout().ok()?;
    Some(Checkout { head: Some(checkout.branch_tip(branch)?), ..checkout.clone() })
}

pub fn lacks_branch(branch: &str, no_fetch: &Unknown) -> Unknown {
    let why =
        format!("this clone lacks the branch {branch}, and it was not fetched: {}", no_fetch.why);
    Unknown::because(why).fix(format!("git fetch origin {branch}:refs/remotes/origin/{branch}"))
}

async fn on_branch(
    outputs: &[Arc<Output>],
    branch: &str,
    context: &Context,
) -> Vec<Fact<Observation>> {
    let no_fetch = match from_remote(outputs, branch, context).await {
        Ok(observed) => return observed,
        Err(why) => why,
    };
    let asked = through_api(outputs, Some(branch), context).await;
    let fallback = match local_branch(branch, context) {
        Some(checkout) if asked.iter().any(Result::is_err) => {
            in_clone(outputs, checkout, context).await
        }
        // Where the API failed too, the reader needs both reasons.
        _ => {
            let lacking = lacks_branch(branch, &no_fetch);
            let both = asked.iter().map(|asked| match asked {
                Err(Unknown { why, fix }) if context.api().is_ok() => Err(Unknown {
                    why: format!("{why}, and {}", lacking.why),
                    fix: fix.clone().or(lacking.fix.clone()),
                }),
                _ => Err(lacking.clone()),
            });
            both.collect()
        }
    };
    asked.into_iter().zip(fallback).map(|(asked, fallback)| asked.or(fallback)).collect()
}

async fn from_remote(
    outputs: &[Arc<Output>],
    branch: &str,
    context: &Context,
) -> Fact<Vec<Fact<Observation>>> {
    Ok(match fetch(format!("refs/heads/{branch}"), context).await? {
        Some(fetched) => in_clone(outputs, fetched, context).await,
        None => vec![Ok(no_such_branch(Via::Git)); outputs.len()],
    })
}

fn no_such_branch(via: Via) -> Observation {
    Observation::missing(via, "does not exist: there is no such branch")
}

async fn through_api(
    outputs: &[Arc<Output>],
    branch: Option<&str>,
    context: &Context,
) -> Vec<Fact<Observation>> {
    let observed = async {
        let api = context.api()?;
        // Asked first in any case: it tells a missing file from a repository that is hidden from us.
        let repository = api.repository().await.map_err(needing("contents: read"))?;
        let prefix = context.checkout().map(|checkout| checkout.prefix.clone()).unwrap_or_default();
        let rest = Rest::new(api, prefix, branch.unwrap_or(&repository.default_branch));
        let observed = match &context.batch {
            None => observe_with(&rest, outputs, &context.budget).await,
            Some(batch) => {
                let each = outputs.chunks(1).zip(outputs).map(async |(alone, output)| {
                    let backend = GraphQl::new(batch, &rest, output);
                    observe_with(&backend, alone, &context.budget).await
                });
                join_all(each).await.concat()
            }
        };
        if branch.is_some() && observed.iter().all(Result::is_err) && rest.lacks_branch().await {
            return Ok(vec![Ok(no_such_branch(Via::Api)); outputs.len()]);
        }
        Ok(observed)
    };
    observed.await.unwrap_or_else(|why: Unknown| vec![Err(why); outputs.len()])
}

async fn observe_with(
    backend: &impl Backend,
    outputs: &[Arc<Output>],
    budget: &Budget,
) -> Vec<Fact<Observation>> {
    current::observations(
        backend,
        &read(backend, outputs, |_, it, files| last_change(it, files), budget).await,
    )
    .await
}

async fn in_clone(
    outputs: &[Arc<Output>],
    checkout: Checkout,
    context: &Context,
) -> Vec<Fact<Observation>> {
    let observed = async {
        let plan = |_, output: &Arc<Output>, files| last_change(output, files);
        let (backend, mut read) = read_clone(outputs, checkout, plan, context).await?;
        let is_cheap = cut(&mut read).len() <= CHEAP_REQUESTS;
        let is_quick = |track: &Track| {
            is_cheap
                && track.files.len() <= 1
                && !track.output.is_glob()
                && !history::is_compared(track)
        };
        ask_api(&mut read, &is_quick, &backend, context).await;
        fetch_the_rest(&mut read, context).await;
        if cut(&mut read).len() <= REQUEST_LIMIT {
            ask_api(&mut read, &|track| !is_quick(track), &backend, context).await;
        }
        backend.run(async move |backend| current::observations(backend, &read).await).await
    };
    observed.await.unwrap_or_else(|why| vec![Err(why); outputs.len()])
}

/// The tracks that find an output's last changes. For a missing one, that is any commit.
fn last_change(output: &Arc<Output>, files: Vec<File>) -> Vec<Track> {
    let changes = if files.is_empty() { 0 } else { output.depth };
    Track::all_of(output, files, Until { changes, ..Until::ALL })
}

/// Lists each output's members, has `plan` make tracks of them, and reads their past.
pub async fn read<B: Backend>(
    backend: &B,
    outputs: &[Arc<Output>],
    plan: impl Fn(usize, &Arc<Output>, Vec<File>) -> Vec<Track>,
    budget: &Budget,
) -> Read {
    let members = files::members(backend, outputs).await.into_iter().zip(outputs).enumerate();
    let planned = members.map(|(place, (files, output))| match plan(place, output, files?) {
        tracks if tracks.len() > B::FILE_LIMIT => Err(too_many(B::FILE_LIMIT)),
        tracks => Ok(tracks),
    });
    let mut read: Read = planned.collect();
    if let Some(tip) = backend.tip() {
        history::extend(backend, tip, read.iter_mut().flatten().flatten().collect(), budget).await;
    }
    read
}

/// As far as the clone's own history goes.
pub async fn read_clone(
    outputs: &[Arc<Output>],
    checkout: Checkout,
    plan: impl Fn(usize, &Arc<Output>, Vec<File>) -> Vec<Track> + Send + 'static,
    context: &Context,
) -> Fact<(Arc<OnDisk>, Read)> {
    let backend = on_disk(checkout, outputs, context)?;
    let (outputs, budget) = (outputs.to_vec(), context.budget.clone());
    let read =
        backend.run(async move |backend| read(backend, &outputs, plan, &budget).await).await?;
    Ok((backend, read))
}

/// Whichever repository has the history, the user's clone is the first place to look for a blob.
fn on_disk(checkout: Checkout, outputs: &[Arc<Output>], context: &Context) -> Fact<Arc<OnDisk>> {
    let blobs = Blobs::new(&context.checkout()?.git, context.local()?.remote.clone());
    Ok(OnDisk::new(checkout, blobs, outputs))
}

/// The tracks that reached the end of the clone's history.
fn cut(read: &mut Read) -> Vec<&mut Track> {
    read.iter_mut().flatten().flatten().filter(|track| track.resumes_at().is_some()).collect()
}

fn by_commit(tracks: Vec<&mut Track>) -> BTreeMap<String, Vec<&mut Track>> {
    let mut by_commit: BTreeMap<String, Vec<&mut Track>> = BTreeMap::new();
    for track in tracks {
        by_commit.entry(track.resumes_at().cloned().unwrap_or_default()).or_default().push(track);
    }
    by_commit
}

pub async fn fetch_the_rest(read: &mut Read, context: &Context) {
    for (commit, tracks) in by_commit(cut(read)) {
        let Ok(Some(fetched)) = fetch(commit.clone(), context).await else { continue };
        let Ok(backend) = on_disk(fetched, &[], context) else { continue };
        let mut copies: Vec<Track> = tracks.iter().map(|track| Track::clone(track)).collect();
        let budget = context.budget.clone();
        let extended = backend.run(async move |backend| {
            history::extend(backend, &commit, copies.iter_mut().collect(), &budget).await;
            copies
        });
        let extended = extended.await.unwrap_or_default();
        tracks.into_iter().zip(extended).for_each(|(track, extended)| *track = extended);
    }
}

pub async fn ask_api(
    read: &mut Read,
    is_wanted: &dyn Fn(&Track) -> bool,
    clone: &Arc<OnDisk>,
    context: &Context,
) {
    let mut tracks = cut(read);
    tracks.retain(|track| is_wanted(track));
    for (commit, mut tracks) in by_commit(tracks) {
        let lacking = tracks.first().and_then(|track| Some(track.gap.as_ref()?.why.why.clone()));
        let no_api = context.api().and_then(|api| Ok((api, context.checkout()?)));
        if let Ok((api, checkout)) = &no_api {
            let backend =
                Rest::new(api, checkout.prefix.clone(), &commit).beside(clone.clone(), context);
            let tracks = tracks.iter_mut().map(|track| &mut **track).collect();
            history::extend(&backend, &commit, tracks, &context.budget).await;
        }
        // Where the API failed too, the reader needs both reasons.
        for gap in tracks.into_iter().filter_map(|track| track.gap.as_mut()) {
            if gap.resume.is_some() {
                let Unknown { why, fix } = no_api.as_ref().err().unwrap_or(&gap.why).clone();
                let fix = fix.map(|fix| format!("{fix}, or check out with `fetch-depth: 0`"));
                let why = format!("{}, and {why}", lacking.as_deref().unwrap_or_default());
                gap.why = Unknown::because(why).fix(fix.as_deref().unwrap_or(FULL_HISTORY));
            }
        }
    }
}
