//! The members of `path` outputs at one commit, and what they hold.

use std::cell::OnceCell;
use std::sync::Arc;

use super::history;
use crate::evidence::observation::{Changed, Member, Missing, Observation};
use crate::git::{Blobs, Checkout, Entry, Prefix, Tree, pathspecs};
use crate::manifest::Output;
use crate::model::{Fact, Unknown, Via};
use crate::net::Budget;

/// The last by name, which for dated names are the newest.
const SIBLINGS_READ: usize = 20;
/// Git LFS keeps its pointer files under this size.
const POINTER_LIMIT: u64 = 1024;

/// The objects of files that hold nothing but a byte-order mark.
const MARKS_ALONE: [&str; 3] = [
    "5f282702bb03ef11d7184d19c80927b47f919764",
    "46b134b197f35e75e0784bedbf94a8dd124693b1",
    "e2df5e2ee7c012c4e364f6d0caad352471c62b36",
];

/// Files that are dated as one: an output's members, or with `each` a single member.
#[derive(Debug, Clone)]
pub struct Group {
    pub output: Arc<Output>,
    /// Once dated, only those that the last change touched. Empty for a missing output, whose
    /// last change is its deletion.
    pub entries: Vec<Entry>,
    /// Other members, which may hold a newer timestamp although they were committed earlier.
    pub siblings: Vec<Entry>,
    /// `None` where history has no change at all.
    pub changed: Option<Changed>,
    pub via: Via,
    /// The commit at which a shallow history ended before the last change was found.
    pub boundary: Option<String>,
}

impl Group {
    /// The groups of one output: always at least one.
    pub fn all_of(output: &Arc<Output>, members: Vec<Entry>) -> Vec<Group> {
        let group = |entries| Group {
            output: output.clone(),
            entries,
            siblings: Vec::new(),
            changed: None,
            via: Via::Git,
            boundary: None,
        };
        if output.each && !members.is_empty() {
            members.into_iter().map(|entry| group(vec![entry])).collect()
        } else {
            vec![group(members)]
        }
    }

    pub fn settle(&mut self, changed: Option<Changed>, via: Via, touched: impl Fn(&str) -> bool) {
        if self.entries.iter().any(|entry| touched(&entry.path)) {
            let mut others;
            (self.entries, others) = self.entries.drain(..).partition(|entry| touched(&entry.path));
            if self.output.content.timestamp.is_some() {
                self.siblings.extend(others.drain(others.len().saturating_sub(SIBLINGS_READ)..));
            }
        }
        (self.changed, self.via, self.boundary) = (changed, via, None);
    }

    pub fn members<'a>(&'a self, prefix: &'a Prefix) -> impl Iterator<Item = (Member, &'a Entry)> {
        let unseen = || {
            let why = match &self.output.author {
                Some(author) => format!("no commit by `{author}` has changed it"),
                None => "no commit has changed it".to_owned(),
            };
            Changed::unknown(Unknown::because(why).fix("check `author` against `git log`"))
        };
        let last = self.changed.clone().unwrap_or_else(unseen);
        let earlier = Changed::unknown(Unknown::because("it did not change last"));
        [(last, &self.entries), (earlier, &self.siblings)].into_iter().flat_map(
            move |(changed, entries)| {
                entries.iter().map(move |entry| {
                    (Member::new(prefix.localise(&entry.path), changed.clone()), entry)
                })
            },
        )
    }

    /// The observation of a group without members.
    pub fn missing(&self, near: Option<String>) -> Observation {
        let deleted = match &self.changed {
            None => Ok(None),
            Some(Changed::At(time)) => Ok(Some(*time)),
            Some(Changed::Within { gap, .. }) => Err(gap.clone()),
        };
        let is_glob = self.output.pattern().is_some_and(|pattern| pattern.is_glob());
        let how = if is_glob { "matches no committed file" } else { "is not in the repository" };
        Observation::Missing(Missing { via: self.via, how: how.to_owned(), deleted, near })
    }
}

pub struct Survey {
    pub checkout: Checkout,
    /// Those of one output stand together, in the order of the outputs.
    pub groups: Vec<Group>,
}

impl Survey {
    pub fn take(checkout: Checkout, outputs: Vec<Arc<Output>>, budget: &Budget) -> Fact<Survey> {
        let specs = pathspecs(&checkout.prefix, outputs.iter().map(AsRef::as_ref));
        let tree = match &checkout.head {
            Some(head) => Tree::read(&checkout.git, &checkout.prefix, head, &specs)?,
            None => Tree::default(),
        };
        let groups = outputs.iter().flat_map(|output| Group::all_of(output, tree.members(output)));
        let mut groups: Vec<Group> = groups.collect();
        history::date(&checkout, &mut groups, budget)?;
        Ok(Survey { checkout, groups })
    }

    pub fn observations(&self) -> Vec<Fact<Observation>> {
        let Checkout { git, prefix, head, .. } = &self.checkout;
        let head = head.as_deref().unwrap_or_default();
        let mut blobs = Blobs::new(git);
        let whole_tree = OnceCell::new();
        let by_output = self.groups.chunk_by(|one, other| Arc::ptr_eq(&one.output, &other.output));
        let observations = by_output.map(|groups| match groups {
            [group] if group.entries.is_empty() => {
                let tree = whole_tree
                    .get_or_init(|| Tree::read(git, prefix, head, &[]).unwrap_or_default());
                group.missing(tree.nearest(&group.output.subject))
            }
            _ => {
                let members = groups.iter().flat_map(|group| {
                    group.members(prefix).map(move |member| (&group.output, member))
                });
                let members = members.map(|(output, (member, entry))| {
                    with_content(member, output, entry, head, &mut blobs)
                });
                let via = if groups.iter().any(|group| group.via == Via::Api) {
                    Via::Api
                } else {
                    Via::Git
                };
                Observation::Found { via, members: members.collect() }
            }
        });
        observations.map(Ok).collect()
    }
}

/// Whether the object's id tells all that the manifest asks.
pub fn needs_no_read(output: &Output, entry: &Entry) -> bool {
    !output.content.needs_text()
        && output.content.min_bytes.unwrap_or(1) <= 1
        && !entry.is_link()
        && !MARKS_ALONE.contains(&entry.object.as_str())
}

/// Whether a file's size tells all that the manifest asks. Three bytes may be a byte-order mark.
pub fn size_tells_all(output: &Output, size: u64) -> bool {
    !output.content.needs_text() && size >= output.content.min_bytes.unwrap_or(1).max(4)
}

fn with_content(
    member: Member,
    output: &Output,
    entry: &Entry,
    head: &str,
    blobs: &mut Blobs<'_>,
) -> Member {
    if needs_no_read(output, entry) {
        return Member { size: Some(Ok(u64::from(!entry.is_empty()))), ..member };
    }
    if entry.is_submodule() {
        return unreadable(member, output, Unknown::because("it is a submodule"));
    }
    let object =
        if entry.is_link() { format!("{head}:{}", entry.path) } else { entry.object.clone() };
    let size = blobs.size(&object);
    if size.as_ref().is_ok_and(|size| *size < POINTER_LIMIT) {
        return with_bytes(member, output, blobs.read(&object));
    }
    member.with_content(output, size, || blobs.read(&object))
}

pub fn unreadable(member: Member, output: &Output, why: Unknown) -> Member {
    member.with_content(output, Err(why.clone()), || Err(why))
}

/// Adds what a file's bytes show. A Git LFS pointer stands for a file of the size that it names.
pub fn with_bytes(member: Member, output: &Output, bytes: Fact<Vec<u8>>) -> Member {
    let bytes = match bytes {
        Ok(bytes) => bytes,
        Err(why) => return unreadable(member, output, why),
    };
    let pointer = bytes.strip_prefix(b"version https://git-lfs.").map(String::from_utf8_lossy);
    match pointer
        .and_then(|text| text.lines().find_map(|line| line.strip_prefix("size ")?.parse().ok()))
    {
        Some(size) => member.with_content(output, Ok(size), || {
            Err(Unknown::because("Git LFS holds its content")
                .fix("check its size with `min_bytes` alone"))
        }),
        None => member.with_content(output, Ok(bytes.len() as u64), || Ok(bytes)),
    }
}
