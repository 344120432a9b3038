//! Lists, dates and reads committed files through batched GraphQL queries.
//!
//! GraphQL does not say which files a commit changed, so folders are compared instead.

use std::collections::HashSet;

use futures_util::future::{join, join_all};

use super::survey::{needs_no_read, size_tells_all, with_bytes};
use crate::evidence::batch::Batch;
use crate::evidence::batch::objects::{Commit, TreeEntry};
use crate::evidence::observation::{Changed, Member, Observation, relevant};
use crate::git::{Entry, Prefix};
use crate::manifest::{Output, Pattern};
use crate::model::{Unknown, Via};

/// How many commits are searched for one by the `author`, or beyond `ignore_lines`.
const COMMITS_SEARCHED: usize = 30;
/// How many files of one output are dated or read singly, and how many folders are opened.
const FILE_LIMIT: usize = 50;
const FOLDER_LIMIT: usize = 40;

struct Reader<'a> {
    batch: &'a Batch,
    output: &'a Output,
    pattern: &'a Pattern,
}

/// `None` leaves it to REST, which also confirms that an output is missing.
pub async fn observe(batch: &Batch, output: &Output) -> Option<Observation> {
    let reader = Reader { batch, output, pattern: output.pattern()? };
    let base = Prefix::default().to_root(reader.pattern.base())?;
    let (object, commits) = batch.history(output.branch.as_deref(), &base, reader.depth()).await?;
    let members = match (object.entries, object.byte_size) {
        (Some(entries), _) => reader.in_folder(&base, entries, &commits).await?,
        (None, Some(size)) if output.has_member(&base) => {
            vec![reader.file(&base, size, &commits).await?]
        }
        _ => return None,
    };
    (!members.is_empty()).then_some(Observation::Found { via: Via::Api, members })
}

impl Reader<'_> {
    fn tip(&self) -> &str {
        self.output.branch.as_deref().unwrap_or("HEAD")
    }

    fn every_change_counts(&self) -> bool {
        self.output.author.is_none() && self.output.content.ignore_lines.is_empty()
    }

    fn depth(&self) -> usize {
        if self.every_change_counts() { 2 } else { COMMITS_SEARCHED }
    }

    async fn in_folder(
        &self,
        base: &str,
        entries: Vec<TreeEntry>,
        commits: &[Commit],
    ) -> Option<Vec<Member>> {
        if self.every_change_counts() && !self.output.each {
            let (last, before) = (commits.first()?, commits.get(1));
            let before = before.map(|commit| commit.oid.as_str());
            let changed = self.members(base, entries.clone(), before).await.unwrap_or_default();
            let reads = changed.iter().filter(|entry| !needs_no_read(self.output, entry)).count();
            if !changed.is_empty() && reads <= FILE_LIMIT {
                let members = changed.iter().map(async |entry| {
                    let member = Member::new(&entry.path, Changed::At(last.committed_date));
                    match needs_no_read(self.output, entry) {
                        true => {
                            Some(Member { size: Some(Ok(u64::from(!entry.is_empty()))), ..member })
                        }
                        false if entry.is_link() => None,
                        false => self.with_content(member).await,
                    }
                });
                return join_all(members).await.into_iter().collect();
            }
        }
        // The last commit only deleted a member, or changed a neighbour.
        let all = self.members(base, entries, None).await.filter(|all| all.len() <= FILE_LIMIT)?;
        let members = all.iter().map(async |entry| {
            let branch = self.output.branch.as_deref();
            let (object, commits) = self.batch.history(branch, &entry.path, self.depth()).await?;
            self.file(&entry.path, object.byte_size.filter(|_| !entry.is_link())?, &commits).await
        });
        let members: Vec<Member> = join_all(members).await.into_iter().collect::<Option<_>>()?;
        let is_exact = |member: &Member| matches!(member.changed, Changed::At(_));
        if !members.iter().all(is_exact) {
            return Some(members);
        }
        Some(relevant(self.output, members, |member| member.changed.latest().unwrap_or_default()))
    }

    /// The members below `base` that differ from those at the commit `before`. Without one, all.
    async fn members(
        &self,
        base: &str,
        entries: Vec<TreeEntry>,
        before: Option<&str>,
    ) -> Option<Vec<Entry>> {
        let earlier = async |path: &str, was_there: bool| match before.filter(|_| was_there) {
            Some(commit) => self.batch.folder(commit, path).await,
            None => Some(Vec::new()),
        };
        let mut level = vec![(base.to_owned(), entries, earlier(base, true).await?)];
        let (mut members, mut opened) = (Vec::new(), 0);
        while !level.is_empty() {
            let mut folders = Vec::new();
            for (folder, now, then) in &level {
                let unchanged: HashSet<&TreeEntry> = then.iter().collect();
                for entry in now.iter().filter(|entry| !unchanged.contains(entry)) {
                    let path =
                        format!("{folder}/{}", entry.name).trim_start_matches('/').to_owned();
                    if entry.kind == "tree" && self.may_hold_members(&path) {
                        let is_it = |old: &TreeEntry| old.name == entry.name && old.kind == "tree";
                        folders.push((path, then.iter().any(is_it)));
                    } else if entry.kind != "tree" && self.output.has_member(&path) {
                        let (object, mode) = (entry.oid.clone(), format!("{:o}", entry.mode));
                        members.push(Entry { path, object, mode });
                    }
                }
            }
            opened += folders.len();
            if opened > FOLDER_LIMIT {
                return None;
            }
            let next = folders.into_iter().map(async |(path, was_there)| {
                let now = self.batch.folder(self.tip(), &path);
                let (now, then) = join(now, earlier(&path, was_there)).await;
                Some((path, now?, then?))
            });
            level = join_all(next).await.into_iter().collect::<Option<_>>()?;
        }
        Some(members)
    }

    fn may_hold_members(&self, folder: &str) -> bool {
        let text = self.pattern.as_str();
        let reaches_below =
            text.contains("**") || text.matches('/').count() > folder.matches('/').count();
        reaches_below || self.pattern.covers(folder)
    }

    async fn file(&self, path: &str, size: u64, commits: &[Commit]) -> Option<Member> {
        let member = Member::new(path, self.last_change(path, commits).await?);
        if size_tells_all(self.output, size) {
            return Some(Member { size: Some(Ok(size)), ..member });
        }
        self.with_content(member).await
    }

    async fn with_content(&self, member: Member) -> Option<Member> {
        let blob = self.batch.file(self.tip(), &member.name).await.ok()??;
        Some(match blob.byte_size.filter(|size| size_tells_all(self.output, *size)) {
            Some(size) => Member { size: Some(Ok(size)), ..member },
            None => with_bytes(member, self.output, Ok(blob.into_bytes()?)),
        })
    }

    async fn last_change(&self, path: &str, commits: &[Commit]) -> Option<Changed> {
        let content = &self.output.content;
        let text_at = async |commit: &Commit| match self.batch.file(&commit.oid, path).await.ok()? {
            Some(blob) => blob.into_bytes().map(Some),
            None => Some(None),
        };
        // The text at the commit in hand, if the last turn read it. Inside, `None` is no file.
        let mut known: Option<Option<Vec<u8>>> = None;
        for (index, commit) in commits.iter().enumerate() {
            let after = known.take();
            if !self.output.accepts_author(&commit.author()) {
                continue;
            }
            match commits.get(index + 1) {
                _ if content.ignore_lines.is_empty() => {}
                None if commits.len() < COMMITS_SEARCHED => {}
                None => break,
                Some(earlier) => {
                    let after =
                        async { if after.is_some() { after } else { text_at(commit).await } };
                    let (before, after) = join(text_at(earlier), after).await;
                    let (before, after) = (before?, after??);
                    if before.as_ref().is_some_and(|before| !content.differs(before, &after)) {
                        known = Some(before);
                        continue;
                    }
                }
            }
            return Some(Changed::At(commit.committed_date));
        }
        let oldest = commits.last().filter(|_| commits.len() >= COMMITS_SEARCHED)?;
        let why = format!("none of its last {COMMITS_SEARCHED} commits counts as a change");
        let gap = Unknown::because(why).fix("run `freshdog check` in a clone");
        Some(Changed::no_later_than(oldest.committed_date, gap))
    }
}
