//! `file`: a file on disk, dated by its modification time.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::Source;
use crate::evidence::content::{count, read_file};
use crate::evidence::context::{Context, blocking};
use crate::evidence::disk::{self, OnDisk, to_time};
use crate::evidence::lineage::{Measure, Write};
use crate::evidence::observation::{Changed, Member, Observation, relevant};
use crate::evidence::store::only;
use crate::git::{self, Git};
use crate::manifest::{Landing, Location, Output, Pattern, Spec, Subject, Table};
use crate::model::{Fact, Via};
use crate::text::{dates, decode_name};

pub struct File;

impl Source for File {
    const SPEC: Spec = Spec {
        key: "file",
        about: "A file, folder or glob on disk that git does not track",
        noun: "",
        landing: Landing::Disk,
        keys: &[],
        shared_keys: &["each", "exclude"],
        text_with: Some("file"),
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, File)> {
        Some((table.parse("file", Pattern::path)?.into(), File))
    }

    fn location(&self) -> Location {
        Location::Host("a `file` is on another machine")
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        only(File::observe_all(std::slice::from_ref(output), context).await)
    }

    /// A folder is searched once for all of its globs.
    fn group(&self, output: &Output) -> Option<String> {
        Some(output.pattern()?.base().to_owned())
    }

    async fn observe_all(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
        let (directory, own) =
            (context.local().map(|local| local.directory.clone()), outputs.to_vec());
        let read = blocking(move || read(&directory?, &own)).await;
        read.map_or_else(
            |why| vec![Err(why); outputs.len()],
            |all| all.into_iter().map(Ok).collect(),
        )
    }
}

fn read(directory: &Path, outputs: &[Arc<Output>]) -> Fact<Vec<Observation>> {
    let found =
        disk::members_of_all(directory, &outputs.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
    let newest = outputs
        .iter()
        .zip(&found)
        .map(|(output, files)| relevant(output, files.clone(), |file| to_time(file.written)));
    let newest: Vec<Vec<OnDisk>> = newest.collect();
    let tracked = tracked(newest.iter().flatten())?;
    let observations = outputs.iter().zip(&newest).zip(&found).map(|((output, files), all)| {
        if let Some(file) = files.iter().find(|file| tracked.contains(file.path.as_path())) {
            let why = format!(
                "git tracks {}, and every checkout resets its modification time",
                file.name
            );
            return Observation::Misread { why, fix: "write `path` in place of `file`".to_owned() };
        }
        let members = files.iter().map(|file| {
            let member = Member::new(&file.name, Changed::At(to_time(file.written)));
            let member = Member { earlier: earlier(output, file, all), ..member };
            member.with_content(output, Ok(file.size), || read_file(&file.path))
        });
        Observation::of(Via::Mtime, members.collect(), "does not exist")
    });
    Ok(observations.collect())
}

/// For `max_shrink`: the older files of the same series.
fn earlier(output: &Output, file: &OnDisk, all: &[OnDisk]) -> Vec<Write<Measure>> {
    /// With `count`, each has to be read.
    const COUNTED: usize = 100;
    let is_wanted = output.content.max_shrink.is_some() && !output.each;
    let Some(series) = dates::series(&file.name).filter(|_| is_wanted) else { return Vec::new() };
    let is_elder = |it: &&OnDisk| {
        it.written < file.written && dates::series(&it.name).as_ref() == Some(&series)
    };
    let mut elders: Vec<&OnDisk> = all.iter().filter(is_elder).collect();
    elders.sort_by_key(|elder| std::cmp::Reverse(elder.written));
    let sized = elders.into_iter().enumerate().filter_map(|(place, elder)| {
        let size = match &output.content.count {
            Some(_) if place >= COUNTED => return None,
            Some(path) => count(path, &read_file(&elder.path).ok()?),
            None => elder.size,
        };
        Some(Write::of_size(to_time(elder.written), &elder.name, size))
    });
    sized.collect()
}

/// Those of `files` that git tracks. A file may lie in any repository, and each is asked once.
fn tracked<'a>(files: impl Iterator<Item = &'a OnDisk>) -> Fact<HashSet<&'a Path>> {
    let mut by_root: HashMap<PathBuf, HashMap<String, &Path>> = HashMap::new();
    for file in files {
        let in_repository = || {
            let folder = file.path.parent()?.canonicalize().ok()?;
            let (root, real) = (git::root_of(&folder)?, folder.join(file.path.file_name()?));
            let parts = real
                .strip_prefix(&root)
                .ok()?
                .iter()
                .map(|part| decode_name(part.as_encoded_bytes()));
            Some((parts.collect::<Vec<String>>().join("/"), root))
        };
        if let Some((name, root)) = in_repository() {
            by_root.entry(root).or_default().insert(name, &file.path);
        }
    }
    let mut tracked = HashSet::new();
    for (root, files) in by_root {
        let mut command = Git::new(&root).command(&["ls-files", "-z", "--"]);
        let listed = Git::output(command.args(git::pathspecs(files.keys().cloned())))?;
        tracked.extend(listed.split('\0').filter_map(|name| files.get(name).copied()));
    }
    Ok(tracked)
}
