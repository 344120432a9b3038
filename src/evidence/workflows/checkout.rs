//! The workflows of the directory checked, with those that a sparse checkout leaves out.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::files::{FOLDER, OnDisk, is_yaml, list, read_file};
use super::git::path_states;
use crate::git::{Blobs, Git, Remote, root_of};
use crate::model::{Fact, Unknown};
use crate::workflow::{Files, MAX_BYTES, Workflow, WorkflowSet};

/// The workflows of `directory`, or else of the git repository that holds it.
pub fn read_checkout(directory: &Path, remote: Fact<Arc<Remote>>) -> Fact<WorkflowSet> {
    let root = match directory.join(FOLDER).is_dir() {
        true => directory.to_owned(),
        false => root_of(directory).unwrap_or_else(|| directory.to_owned()),
    };
    let files = Sparse::new(&root, remote);
    let on_disk = list(&root.join(FOLDER)).map_err(Unknown::because)?;
    let mut workflows = BTreeMap::new();
    for path in on_disk {
        let shown = format!("{FOLDER}/{}", path.file_name().unwrap_or_default().to_string_lossy());
        workflows.insert(shown.clone(), read_file(&path, &shown, &files));
    }
    let is_workflow = |path: &Path| path.parent() == Some(Path::new(FOLDER)) && is_yaml(path);
    let hidden = files.hidden.iter().filter(|(path, _)| is_workflow(Path::new(path)));
    let objects: BTreeSet<&str> = hidden.clone().map(|(_, object)| object.as_str()).collect();
    files.blobs.borrow_mut().prefetch(objects);
    for (path, object) in hidden {
        if !workflows.contains_key(path) {
            workflows.insert(path.clone(), Workflow::read(path, &files.blob(object)?, &files));
        }
    }
    Ok(set_of(&root, workflows.into_values().collect()))
}

pub fn set_of(root: &Path, workflows: Vec<Workflow>) -> WorkflowSet {
    let committed = workflows.iter().flat_map(|workflow| &workflow.summary.committed_paths);
    let paths = path_states(root, committed.map(String::as_str).collect());
    WorkflowSet::new(workflows, paths.unwrap_or_default())
}

/// The files on disk, and behind them those that only git has.
struct Sparse<'a> {
    disk: OnDisk<'a>,
    /// The object of each file that is not checked out, by path.
    hidden: BTreeMap<String, String>,
    blobs: RefCell<Blobs>,
}

impl<'a> Sparse<'a> {
    fn new(root: &'a Path, remote: Fact<Arc<Remote>>) -> Sparse<'a> {
        let git = Git::new(root);
        let is_sparse = git.run(&["config", "--bool", "core.sparseCheckout"]);
        let listed = is_sparse.ok().filter(|it| it.trim() == "true");
        let listed = listed.and_then(|_| git.run(&["ls-files", "-z", "-t", "--stage"]).ok());
        // Each line is `TAG MODE OBJECT STAGE\tPATH`, and the tag S means that it is left out.
        let hidden = listed.iter().flat_map(|listed| listed.split('\0')).filter_map(|line| {
            let (facts, path) = line.strip_prefix("S ")?.split_once('\t')?;
            Some((path.to_owned(), facts.split(' ').nth(1)?.to_owned()))
        });
        Sparse {
            disk: OnDisk(root),
            hidden: hidden.collect(),
            blobs: RefCell::new(Blobs::new(&git, remote)),
        }
    }

    fn blob(&self, object: &str) -> Fact<Vec<u8>> {
        let mut blobs = self.blobs.borrow_mut();
        // The parser refuses by length alone, so a file over the limit need not be read.
        let is_too_large = blobs.size(object)? > MAX_BYTES as u64;
        if is_too_large { Ok(vec![b' '; MAX_BYTES + 1]) } else { blobs.read(object) }
    }
}

impl Files for Sparse<'_> {
    fn read(&self, path_from_root: &str) -> Option<Vec<u8>> {
        self.disk.read(path_from_root).or_else(|| self.blob(self.hidden.get(path_from_root)?).ok())
    }
}
