//! The files that `init` writes, and how it keeps what is in them.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Options;
use crate::commands::failure::Failure;
use crate::commands::invocation::Invocation;
use crate::draft::existing_watchdog;
use crate::draft::presence;
use crate::draft::watchdog::{PLACEHOLDER, Watchdog};
use crate::evidence::workflows::{FOLDER, OnDisk};
use crate::git::root_of;
use crate::manifest::Manifest;
use crate::model::Level;
use crate::workflow::Workflow;

pub struct File {
    pub path: PathBuf,
    /// From the repository's root.
    pub shown: String,
    pub bytes: Vec<u8>,
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    std::fs::read(path).map_err(|error| {
        Failure::usage(format!("cannot read {}: {error}", path.display()), "make it readable")
    })
}

/// A file that exists is replaced in one step, so that a full disk cannot lose it.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || {
        let Ok(real) = path.canonicalize() else {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            return std::fs::File::create_new(path)?.write_all(bytes);
        };
        let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        file.write_all(bytes)?;
        file.as_file().set_permissions(real.metadata()?.permissions())?;
        file.persist(&real).map(drop).map_err(|error| error.error)
    };
    write().map_err(Failure::unwritable(path))
}

/// `old` with `text` after it, in the same encoding and with the same line ends.
pub fn appended(old: &[u8], text: &str) -> Vec<u8> {
    let is_ended = text.is_empty() || crate::text::decode(old).ends_with('\n');
    let text = if is_ended { text.to_owned() } else { format!("\n{text}") };
    let text = if old.contains(&b'\r') { text.replace('\n', "\r\n") } else { text };
    let new: Vec<u8> = match old {
        [0xFF, 0xFE, ..] | [1..=127, 0, ..] => {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        }
        [0xFE, 0xFF, ..] | [0, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    [old, &new].concat()
}

/// The watchdog's workflow, if it has to be written. `notes` gains what is left for a person to do.
pub fn plan_workflow(
    flags: &Options,
    invocation: &Invocation,
    manifest: &Manifest,
    workflows: &[Workflow],
    notes: &mut Vec<String>,
) -> Result<Option<File>, Failure> {
    let directory = &invocation.flags.directory;
    let own_root = directory.join(FOLDER).is_dir().then(|| directory.clone());
    let root = own_root.or_else(|| root_of(directory)).unwrap_or_else(|| directory.clone());
    let inputs = inputs(invocation, &root);
    let watchdogs = || workflows.iter().filter(|workflow| workflow.summary.is_watchdog);
    let existing = watchdogs().find(|workflow| checks_this(workflow, &inputs));
    let action = flags.action.clone().or_else(|| {
        existing
            .into_iter()
            .chain(watchdogs())
            .find_map(existing_watchdog::action_of)
            .map(str::to_owned)
    });
    let action = action.or_else(own_action).unwrap_or_else(|| PLACEHOLDER.to_owned());
    let watchdog = Watchdog { manifest, workflows, action: &action, inputs };

    let shown = match existing {
        Some(existing) if !(flags.force && does_nothing_else(existing)) => {
            return amend(flags, &watchdog, existing, &root, notes);
        }
        Some(existing) => existing.path.clone(),
        // Another workflow that happens to have the name is never replaced.
        None => {
            let names = ["watchdog".to_owned(), "freshdog".to_owned()].into_iter();
            let names = names.chain((2..).map(|number| format!("freshdog-{number}")));
            let mut paths = names.map(|name| format!("{FOLDER}/{name}.yml"));
            paths.find(|path| root.join(path).symlink_metadata().is_err()).unwrap_or_default()
        }
    };
    if action == PLACEHOLDER {
        notes.push(format!(
            "{shown} cannot run yet: replace {PLACEHOLDER} in it with the repository and release of the Action"
        ));
    }
    Ok(Some(File { path: root.join(&shown), shown, bytes: watchdog.text().into_bytes() }))
}

/// False for a watchdog that checks another manifest or a fleet.
fn checks_this(workflow: &Workflow, inputs: &[(&str, String)]) -> bool {
    let input =
        |key: &str| inputs.iter().find(|input| input.0 == key).map(|input| input.1.as_str());
    let own = existing_watchdog::manifest_path(input("working-directory"), input("manifest"));
    // A path with a variable may be this manifest. Assume so: a second watchdog would double each
    // alarm.
    existing_watchdog::manifests_checked(workflow)
        .iter()
        .any(|path| *path == own || path.contains('$'))
}

fn does_nothing_else(workflow: &Workflow) -> bool {
    let is_known = |path: &String| !path.contains('$');
    workflow.file.jobs.len() == 1
        && workflow.summary.watchdog_steps.len() == 1
        && existing_watchdog::manifests_checked(workflow).iter().all(is_known)
}

/// The Action that goes with this build, if the release workflow or the package says where it lives.
fn own_action() -> Option<String> {
    let of_package = || {
        let repository = env!("CARGO_PKG_REPOSITORY").strip_prefix("https://github.com/")?;
        Some(format!("{}@v{}", repository.trim_end_matches('/'), env!("CARGO_PKG_VERSION")))
    };
    let action = option_env!("FRESHDOG_ACTION").map(str::to_owned).or_else(of_package)?;
    existing_watchdog::is_action_reference(&action).then_some(action)
}

fn inputs(invocation: &Invocation, root: &Path) -> Vec<(&'static str, String)> {
    let below_root = || {
        let (directory, root) =
            (invocation.flags.directory.canonicalize().ok()?, root.canonicalize().ok()?);
        Some(directory.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/"))
    };
    let folder = below_root().filter(|folder| !folder.is_empty());
    let manifest = Some(invocation.manifest_name()).filter(|name| name != "watchdog.toml");
    let inputs = [("working-directory", folder), ("manifest", manifest)];
    inputs.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn amend(
    flags: &Options,
    watchdog: &Watchdog<'_>,
    existing: &Workflow,
    root: &Path,
    notes: &mut Vec<String>,
) -> Result<Option<File>, Failure> {
    let (shown, path) = (existing.path.clone(), root.join(&existing.path));
    for permission in watchdog.extra_permissions() {
        let scope = permission.trim_end_matches(": read");
        if existing.summary.jobs.iter().all(|job| job.grant.level(scope) == Some(Level::None)) {
            notes.push(format!("add `{permission}` to the permissions in {shown}"));
        }
    }
    if !flags.force
        && flags.action.is_some()
        && existing_watchdog::action_of(existing) != Some(watchdog.action)
    {
        notes.push(format!("--action was not applied to {shown}: edit it, or use --force"));
    }
    if flags.force {
        notes.push(format!("{shown} does more than check this manifest, so it was not replaced"));
    }
    let bytes = read(&path)?;
    let lines = presence::lines(watchdog.manifest, watchdog.workflows);
    let missing = presence::missing(&crate::text::decode(&bytes), lines);
    if missing.is_empty() {
        return Ok(None);
    }
    // Among several steps, the lines could land in the wrong one.
    let may_edit = (flags.update || flags.force) && existing.summary.watchdog_steps.len() == 1;
    let text = std::str::from_utf8(&bytes).ok().filter(|_| may_edit);
    let is_sound =
        |text: &String| Workflow::read(&shown, text.as_bytes(), &OnDisk(root)).summary.is_watchdog;
    let amended = text.and_then(|text| presence::insert(text, &missing)).filter(is_sound);
    if amended.is_none() {
        let lines = missing.join("\n");
        notes.push(format!("{shown} was left as it is; add to its `present` input:\n{lines}"));
    }
    Ok(amended.map(|text| File { path, shown, bytes: text.into_bytes() }))
}
