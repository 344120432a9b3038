//! The shell script files that a workflow's steps run. Each is read when a run first reaches it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::shell::{Script, parse_file};
use super::text::{Source, Spot, Text};
use crate::text::decode;

const MAX_FILES: usize = 32;
/// Offsets in the nth file start at n times this, which is more than the length of any script. So an
/// offset alone tells which file it is in.
const OFFSETS_PER_FILE: usize = 1 << 20;
/// Scripts that only start a build tool.
const LAUNCHERS: &[&str] = &["gradlew", "mvnw", "configure"];

/// The other files of a workflow's repository: local workflows, actions and scripts.
pub trait Files {
    fn read(&self, path_from_root: &str) -> Option<Vec<u8>>;
}

#[derive(Debug)]
pub struct ScriptFile {
    pub text: Text,
    pub script: Script,
    /// The offset of its first character.
    pub start: usize,
}

#[derive(Debug, Default)]
pub struct ScriptFiles {
    /// The prefix that reports put before a path from the repository's root.
    root_shown: String,
    /// Each path that was asked for, in that order.
    slots: [OnceLock<(String, Option<Box<ScriptFile>>)>; MAX_FILES],
    is_given_up: AtomicBool,
}

impl ScriptFiles {
    pub(super) fn new(root_shown: &str) -> ScriptFiles {
        ScriptFiles { root_shown: root_shown.to_owned(), ..ScriptFiles::default() }
    }

    /// Without `files`, only a script that was read before is found.
    pub fn get(&self, path: &str, files: Option<&dyn Files>) -> Option<&ScriptFile> {
        let name = path.rsplit('/').next()?;
        let may_be_shell = match name.rsplit_once('.') {
            Some((_, ending)) => matches!(ending, "sh" | "bash"),
            None => !name.is_empty() && !LAUNCHERS.contains(&name),
        };
        if !may_be_shell || path.contains(['\\', ':']) || self.is_given_up.load(Ordering::Relaxed) {
            return None;
        }
        let is_for_it = |slot: &OnceLock<(String, _)>| slot.get().is_none_or(|it| it.0 == path);
        let (index, slot) = self.slots.iter().enumerate().find(|(_, slot)| is_for_it(slot))?;
        let (_, file) = match files {
            Some(files) => slot.get_or_init(|| (path.to_owned(), self.read(path, index, files))),
            None => slot.get()?,
        };
        file.as_deref()
    }

    fn read(&self, path: &str, index: usize, files: &dyn Files) -> Option<Box<ScriptFile>> {
        let code = decode(&files.read(path)?);
        let is_shell = match code.lines().next()?.strip_prefix("#!") {
            Some(line) => line.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "dash")),
            None => path.ends_with("sh"),
        };
        let start = (index + 1) * OFFSETS_PER_FILE;
        let script = is_shell.then(|| parse_file(&code, start))??;
        let source = Arc::new(Source::new(format!("{}{path}", self.root_shown), code.clone()));
        let span = 0..code.len();
        Some(Box::new(ScriptFile { text: Text::new(code, false, source, span), script, start }))
    }

    pub fn all(&self) -> impl Iterator<Item = &ScriptFile> {
        self.slots.iter().map_while(OnceLock::get).filter_map(|(_, file)| file.as_deref())
    }

    /// `None` for an offset in a step's own script.
    pub fn spot(&self, offset: usize) -> Option<Spot<'_>> {
        let slot = self.slots.get((offset / OFFSETS_PER_FILE).checked_sub(1)?)?;
        Some(slot.get()?.1.as_ref()?.text.spot(offset % OFFSETS_PER_FILE))
    }

    /// From now on no script is followed. Returns whether any was.
    pub fn give_up(&self) -> bool {
        self.is_given_up.store(true, Ordering::Relaxed);
        self.all().next().is_some()
    }
}
