//! Finds and reads the manifest that the flags name.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use super::Failure;
use super::shared::Context;
use crate::evidence::Sources;
use crate::evidence::outputs::KINDS;
use crate::manifest::{Job, Manifest, SIZE_LIMIT};
use crate::text::words;

impl Context {
    pub fn manifest_path(&self) -> PathBuf {
        self.flags.directory.join(&self.flags.manifest)
    }

    /// As reports name it.
    pub fn manifest_name(&self) -> String {
        self.flags.manifest.to_string_lossy().replace('\\', "/").trim_start_matches("./").to_owned()
    }

    /// From the repository's root, so that it is the same however the command was typed.
    pub fn manifest_from_root(&self, sources: &Sources) -> String {
        let path = self.manifest_path();
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        let below_root = || {
            let root = sources.checkout().ok()?.root()?;
            Some(
                folder?
                    .strip_prefix(root)
                    .ok()?
                    .join(path.file_name()?)
                    .to_string_lossy()
                    .replace('\\', "/"),
            )
        };
        below_root().unwrap_or_else(|| self.manifest_name())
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
