//! Finds and reads the manifest that the flags name.

use std::collections::HashMap;
use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use super::Failure;
use super::shared::Context;
use crate::evidence::outputs::KINDS;
use crate::evidence::workflows;
use crate::manifest::{Job, Manifest, SIZE_LIMIT};
use crate::report::Report;
use crate::text::words;

impl Context {
    pub fn manifest_path(&self) -> PathBuf {
        self.flags.directory.join(&self.flags.manifest)
    }

    /// As reports name it.
    pub fn manifest_name(&self) -> String {
        self.flags.manifest.to_string_lossy().replace('\\', "/").trim_start_matches("./").to_owned()
    }

    /// A file of the directory checked, named from the repository's root as GitHub names it.
    /// Workflows of the root are named so already.
    pub fn name_on_github(&self, file: &str) -> String {
        let path = self.flags.directory.join(file);
        let below_root = || {
            let folder = path
                .parent()?
                .canonicalize()
                .ok()
                .filter(|_| path.exists() || file == self.manifest_name())?;
            let root = workflows::git_root(&self.flags.directory)?;
            Some(
                folder
                    .strip_prefix(root)
                    .ok()?
                    .join(path.file_name()?)
                    .to_string_lossy()
                    .replace('\\', "/"),
            )
        };
        below_root().unwrap_or_else(|| file.to_owned())
    }

    /// The report, with every file named as by [`Context::name_on_github`].
    pub fn for_github(&self, report: &Report) -> Report {
        let mut report = report.clone();
        let mut names: HashMap<String, String> = HashMap::new();
        // Another repository's files are not on this disk.
        let is_local = !report.spans_repositories();
        for file in
            report.checks.iter_mut().filter(|_| is_local).filter_map(|check| check.file.as_mut())
        {
            *file = names.entry(file.clone()).or_insert_with(|| self.name_on_github(file)).clone();
        }
        report
    }

    pub fn read_manifest(&self) -> Result<Manifest, Failure> {
        let (path, mut bytes) = (self.manifest_path(), Vec::new());
        let read = std::fs::File::open(&path)
            .and_then(|file| file.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes));
        let shown = path.strip_prefix(".").unwrap_or(&path).display();
        match read {
            Ok(_) => Ok(Manifest::parse(&self.manifest_name(), &bytes, KINDS)?),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Failure::usage(
                format!("there is no {shown}"),
                "run `freshdog init` to draft one, or `freshdog check --infer` to do without",
            )),
            Err(error) => Err(Failure::usage(
                format!("cannot read {shown}: {error}"),
                "give --manifest a readable file",
            )),
        }
    }
}

pub fn find_job<'a>(manifest: &'a Manifest, name: &str) -> Result<&'a Job, Failure> {
    manifest.job(name).ok_or_else(|| {
        let names: Vec<String> = manifest.jobs.iter().map(|job| job.name.clone()).collect();
        let help = match words::nearest(name, names.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None if names.is_empty() => "it has no job at all; add a `[[job]]`".to_owned(),
            None => format!("its jobs are {}", words::some_of(&names)),
        };
        Failure::usage(format!("the manifest has no job `{name}`"), help)
    })
}
