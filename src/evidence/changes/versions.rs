//! Every committed version of `path` outputs, by one walk for each branch.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures_util::future::join_all;

use super::{deepest, shallow};
use crate::evidence::observation::{Changed, Member};
use crate::evidence::sources::{Observe, real_changes};
use crate::evidence::{Context, Question, blocking};
use crate::git::{Blobs, Change, Checkout, Entry, Flow, Tree, Visit, pathspecs, walk};
use crate::manifest::Output;
use crate::model::{Fact, Unknown};
use crate::net::Budget;
use crate::schedule::Time;

/// After this many versions in a row that cannot be read, older ones are not tried.
const UNREADABLE_LIMIT: usize = 20;

/// The most versions that are kept of one output, shared among its tracks.
const VERSION_LIMIT: usize = 500_000;

/// The versions of an output, back to the last change before `since`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Versions {
    pub output: Observe,
    pub since: Option<Time>,
}

/// One track, or with `each` one for every file that is a member today.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub tracks: Vec<Track>,
}

#[derive(Debug, Clone, Default)]
pub struct Track {
    /// In the order of history, oldest first. Their times may be out of order.
    pub versions: Vec<Version>,
    /// Why older versions are missing.
    pub gap: Option<Unknown>,
}

#[derive(Debug, Clone)]
pub struct Version {
    pub time: Time,
    /// It shows life: it is by the right author, and goes beyond ignored lines.
    pub is_change: bool,
    /// What the commit wrote. None where it deleted the output's only file.
    pub members: Vec<Member>,
    /// When the last of them left a folder or a glob, which an older version then answers for.
    pub withdrawn: Option<Time>,
}

impl Question for Versions {
    type Answer = History;

    async fn read(&self, context: &Context) -> Fact<History> {
        let mut answers = Versions::read_all(std::slice::from_ref(self), context).await;
        answers.pop().unwrap_or_else(|| Err(Unknown::because("it was not read")))
    }

    async fn read_all(questions: &[Versions], context: &Context) -> Vec<Fact<History>> {
        let mut by_branch: BTreeMap<Option<&str>, (Vec<usize>, Vec<Versions>)> = BTreeMap::new();
        for (place, question) in questions.iter().enumerate() {
            let branch = question.output.0.branch.as_deref();
            by_branch.entry(branch).or_default().extend([(place, question.clone())]);
        }
        let batches = by_branch.into_iter().map(async |(branch, (places, questions))| {
            let budget = context.budget.clone();
            let histories = match deepest(context, branch).await {
                Ok(checkout) => blocking(move || read(&checkout, &questions, &budget)).await,
                Err(unknown) => Err(unknown),
            };
            let answers: Vec<Fact<History>> = match histories {
                Ok(histories) => histories.into_iter().map(Ok).collect(),
                Err(unknown) => vec![Err(unknown); places.len()],
            };
            places.into_iter().zip(answers)
        });
        let answers: BTreeMap<usize, Fact<History>> =
            join_all(batches).await.into_iter().flatten().collect();
        answers.into_values().collect()
    }
}

/// A track while it is read, newest first.
struct Follower<'a> {
    place: usize,
    output: &'a Output,
    since: Option<Time>,
    track: Track,
    /// Changes in a row from before `since`. One alone may be a skewed clock.
    early: usize,
    unreadable: usize,
    room: usize,
    /// The next deletion of each member, seen from the commit being read.
    deleted: HashMap<String, Time>,
}

fn read(checkout: &Checkout, questions: &[Versions], budget: &Budget) -> Fact<Vec<History>> {
    let Checkout { git, prefix, head, .. } = checkout;
    let head = head.as_deref().unwrap_or_default();
    let specs = pathspecs(prefix, questions.iter().map(|question| question.output.0.as_ref()));
    let tree = Tree::read(git, prefix, head, &specs)?;

    let mut followers: Vec<Follower<'_>> = Vec::new();
    let mut by_path: HashMap<String, Vec<usize>> = HashMap::new();
    let mut by_pattern: Vec<(usize, &Output)> = Vec::new();
    for (place, Versions { output: Observe(output), since }) in questions.iter().enumerate() {
        let members = if output.each { tree.members(output) } else { Vec::new() };
        let first = followers.len();
        by_pattern.extend(members.is_empty().then_some((first, output.as_ref())));
        followers.extend((0..members.len().max(1)).map(|_| {
            let track = Track::default();
            let room = (VERSION_LIMIT / members.len().max(1)).max(10);
            Follower {
                place,
                output,
                since: *since,
                track,
                early: 0,
                unreadable: 0,
                room,
                deleted: HashMap::new(),
            }
        }));
        for (target, member) in (first..).zip(members) {
            by_path.entry(member.path).or_default().push(target);
        }
    }
    let owners = |path: &str| {
        let local = prefix.localise(path);
        let matching = by_pattern.iter().filter(|(_, output)| output.has_member(&local));
        let named = by_path.get(path).into_iter().flatten().copied();
        named.chain(matching.map(|(target, _)| *target)).collect()
    };

    let mut blobs = Blobs::new(git);
    let mut boundaries: HashMap<String, bool> = HashMap::new();
    walk(git, head, &specs, followers.len(), owners, |visit| {
        let Some(follower) = followers.get_mut(visit.target) else { return Flow::Done };
        let id = &visit.commit.id;
        let is_boundary = visit.commit.parents.is_empty()
            && *boundaries.entry(id.clone()).or_insert_with(|| checkout.is_boundary(id));
        let flow = match is_boundary {
            true if follower.early > 0 => Ok(Flow::Done),
            true => Err(shallow()),
            false if budget.remaining().is_zero() => Err(Unknown::out_of_time()),
            false => follower.visit(&visit, checkout, &mut blobs),
        };
        flow.unwrap_or_else(|gap| {
            follower.track.gap = Some(gap);
            Flow::Done
        })
    })?;

    let mut histories = vec![History::default(); questions.len()];
    for Follower { place, mut track, .. } in followers {
        track.versions.reverse();
        if let Some(history) = histories.get_mut(place) {
            history.tracks.push(track);
        }
    }
    Ok(histories)
}

impl Follower<'_> {
    fn visit(&mut self, visit: &Visit<'_>, checkout: &Checkout, blobs: &mut Blobs) -> Fact<Flow> {
        let (output, time) = (self.output, visit.commit.time);
        let real = real_changes(output, visit, blobs)?;
        let is_change = !real.is_empty();
        let touched = if is_change { real } else { visit.changes.concat() };
        let name = |change: &Change| checkout.prefix.localise(&change.path);
        let mut written: Vec<(String, &str)> = touched
            .iter()
            .filter_map(|change| Some((name(change), change.after.as_deref()?)))
            .collect();
        let is_one_file = touched.iter().any(|change| name(change) == output.subject);
        let mut withdrawn = None;
        if !is_one_file && !output.each {
            let gone = visit.changes.iter().flatten().filter(|change| change.after.is_none());
            self.deleted.extend(gone.map(|change| (name(change), time)));
            let ends = written.iter().map(|(name, _)| self.deleted.get(name).copied());
            withdrawn = ends.collect::<Option<Vec<Time>>>().into_iter().flatten().max();
        }
        // Only a file's own earlier version can be superseded by what shows no life.
        let supersedes = is_one_file || (output.each && !written.is_empty());
        if !is_change && !supersedes {
            return Ok(Flow::Continue);
        }
        if !needs_read(output) {
            // Files that the content check cannot tell apart need only one of their kind.
            let mut kinds = HashSet::new();
            let is_hidden =
                |name: &str| name.rsplit('/').next().is_some_and(|n| n.starts_with('.'));
            written.retain(|(name, object)| kinds.insert((is_hidden(name), is_empty(object))));
        }
        let members = written.into_iter().map(|(name, object)| {
            with_content(Member::new(name, Changed::At(time)), output, object, blobs)
        });
        let members: Vec<Member> = members.collect();

        let unread = members.iter().find_map(|member| member.size.as_ref()?.as_ref().err());
        self.unreadable = if unread.is_some() { self.unreadable + 1 } else { 0 };
        if let Some(why) = unread.filter(|_| self.unreadable > UNREADABLE_LIMIT) {
            return Err(why.clone());
        }
        if self.track.versions.len() == self.room {
            let why = format!("its files have over {VERSION_LIMIT} versions");
            return Err(Unknown::because(why).fix("replay less of it, with --since"));
        }
        self.track.versions.push(Version { time, is_change, members, withdrawn });
        let is_early = self.since.is_some_and(|since| time < since);
        self.early = if is_early { self.early + usize::from(is_change) } else { 0 };
        Ok(if self.early > 1 { Flow::Done } else { Flow::Continue })
    }
}

fn needs_read(output: &Output) -> bool {
    output.content.needs_text() || output.content.min_bytes.unwrap_or(1) > 1
}

fn is_empty(object: &str) -> bool {
    Entry { path: String::new(), object: object.to_owned(), mode: String::new() }.is_empty()
}

fn with_content(member: Member, output: &Output, object: &str, blobs: &mut Blobs<'_>) -> Member {
    if !needs_read(output) {
        return Member { size: Some(Ok(u64::from(!is_empty(object)))), ..member };
    }
    let is_pointer = |bytes: Vec<u8>| bytes.starts_with(b"version https://git-lfs.");
    let size = match blobs.size(object) {
        Ok(..1024) if blobs.read(object).is_ok_and(is_pointer) => {
            Err(Unknown::because("Git LFS holds its content"))
        }
        size => size,
    };
    member.with_content(output, size.clone(), || size.and_then(|_| blobs.read(object)))
}
