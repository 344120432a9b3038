//! `audit --fix` and `--diff`. The repairs are made in memory, and each file is then saved once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::audit::{self, Finding, ignores, repair};
use crate::commands::{Failure, console, init};
use crate::evidence::workflows::{is_yaml, read_limited, search};
use crate::model::{Rule, Status};
use crate::text::escape::terminal;
use crate::text::words;
use crate::workflow::syntax::{Edit, yaml};
use crate::workflow::{Files, Workflow, WorkflowSet};

/// One repair can uncover another, or stand in its way, so a workflow is audited again after each
/// round.
const MAX_ROUNDS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Repairs {
    /// A cron's minute and an input's default
    Safe,
    /// Also those that can make a run fail or widen its rights
    All,
}

struct Changed {
    shown: String,
    old: String,
    new: String,
}

pub struct Fixer<'a> {
    here: &'a Path,
    repairs: Repairs,
    files: BTreeMap<PathBuf, Changed>,
    made: BTreeMap<Rule, usize>,
    /// Repairs that only `--fix=all` makes.
    held_back: usize,
}

/// A repository's files with the changes so far.
struct Overlay<'a>(&'a Fixer<'a>, &'a Path);

impl Files for Overlay<'_> {
    fn read(&self, path_from_root: &str) -> Option<Vec<u8>> {
        self.0.bytes(&self.1.join(path_from_root))
    }
}

impl<'a> Fixer<'a> {
    pub fn new(here: &'a Path, repairs: Repairs) -> Fixer<'a> {
        Fixer { here, repairs, files: BTreeMap::new(), made: BTreeMap::new(), held_back: 0 }
    }

    fn bytes(&self, path: &Path) -> Option<Vec<u8>> {
        match self.files.get(&path.canonicalize().ok()?) {
            Some(changed) => Some(changed.new.clone().into_bytes()),
            None => read_limited(path).ok(),
        }
    }

    pub fn repair(
        &mut self,
        workflow: &Workflow,
        root: &Path,
        set: &WorkflowSet,
        name: Option<&str>,
    ) {
        let (shown, path) = (&workflow.path, search::tidy(&self.here.join(&workflow.path)));
        for _ in (0..MAX_ROUNDS).filter(|_| workflow.is_scheduled()) {
            let Some(bytes) = self.bytes(&path) else { return };
            let workflow = Workflow::read(shown, &bytes, &Overlay(self, root));
            let mut findings = audit::run(&workflow, set, name);
            ignores::apply(&workflow, set, findings.iter_mut().map(|finding| &mut finding.check));
            // One edit may repair several findings, and must not reach one that is ignored.
            let ignored = findings.iter().filter(|it| it.check.status == Status::Waived);
            let barred: Vec<Edit> = ignored.flat_map(|it| it.edits.clone()).collect();
            let is_free = |edit: &Edit| {
                barred
                    .iter()
                    .all(|it| (&it.source.path, &it.range) != (&edit.source.path, &edit.range))
            };
            findings.retain(|it| {
                !it.check.minor && !it.edits.is_empty() && it.edits.iter().all(is_free)
            });
            let (wanted, risky): (Vec<Finding>, _) =
                findings.into_iter().partition(|it| it.is_safe || self.repairs == Repairs::All);
            if !self.round(&repair::compatible(wanted), root) {
                self.held_back += risky.len();
                return;
            }
        }
    }

    /// Returns whether anything changed.
    fn round(&mut self, findings: &[Finding], root: &Path) -> bool {
        let mut by_file: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
        for finding in findings {
            let mut files: Vec<&str> = finding.edits.iter().map(|it| &*it.source.path).collect();
            files.sort_unstable();
            files.dedup();
            files.into_iter().for_each(|file| by_file.entry(file).or_default().push(finding));
        }
        let mut has_changed = false;
        for (shown, findings) in by_file {
            let edits = findings.iter().flat_map(|finding| &finding.edits);
            match self.change(shown, edits.filter(|it| it.source.path == shown).collect(), root) {
                Ok(()) => {
                    findings
                        .iter()
                        .for_each(|it| *self.made.entry(it.check.rule).or_default() += 1);
                    has_changed = true;
                }
                Err(why) => {
                    console::complain(&terminal(&format!("{shown} is not repaired: {why}")))
                }
            }
        }
        has_changed
    }

    fn change(&mut self, shown: &str, edits: Vec<&Edit>, root: &Path) -> Result<(), &'static str> {
        let path = search::tidy(&self.here.join(shown)).canonicalize().ok();
        let is_inside =
            |path: &PathBuf| root.canonicalize().is_ok_and(|root| path.starts_with(root));
        let path = path.filter(is_inside).ok_or("it is outside the repository")?;
        let text = self.bytes(&path).and_then(|bytes| String::from_utf8(bytes).ok());
        let text = text.filter(|text| !text.contains('\0')).ok_or("it is not UTF-8")?;
        let new = repair::apply(&text, edits).ok_or("it changed while it was read")?;
        if is_yaml(&path) && yaml::parse(shown, new.as_bytes()).is_err() {
            return Err("the edit would break its YAML");
        }
        let unchanged = Changed { shown: shown.to_owned(), old: text, new: String::new() };
        self.files.entry(path).or_insert(unchanged).new = new;
        Ok(())
    }

    pub fn save(self) -> Result<(), Failure> {
        for (path, changed) in &self.files {
            init::write_file(path, changed.new.as_bytes())?;
            console::complain(&terminal(&format!("repaired {}", changed.shown)));
        }
        self.tell("made");
        Ok(())
    }

    /// In the format that `git apply` reads.
    pub fn patch(self) -> String {
        self.tell("to make");
        let diffs = self.files.values().map(|Changed { shown, old, new }| {
            let (from, to) = (format!("a/{shown}"), format!("b/{shown}"));
            similar::TextDiff::from_lines(old, new).unified_diff().header(&from, &to).to_string()
        });
        diffs.collect()
    }

    fn tell(&self, state: &str) {
        let mut line = format!("{} {state}", words::count(self.made.values().sum(), "repair"));
        let rules: Vec<String> = self.made.iter().map(|(rule, n)| format!("{n} {rule}")).collect();
        if !rules.is_empty() {
            line += &format!(" ({})", rules.join(", "));
        }
        if self.held_back > 0 {
            line += &format!("; `--fix=all` makes {} more", self.held_back);
        }
        console::complain(&line);
    }
}
