//! `watchdog.toml` to validated types that keep their places.

mod content;
mod job;
mod keys;
mod output;
mod pattern;
mod problem;
mod reader;
mod schema;
mod settings;
mod table;

use std::collections::HashSet;

use toml::de::DeTable;

pub use content::{Content, DataFormat, Timestamp};
pub use job::{Declared, Job};
pub use output::{Kind, Output, Target};
pub use pattern::{Pattern, composed};
pub use problem::Invalid;
pub use schema::schema;
pub use settings::{AlertSettings, Ignore, Waiver};

use reader::Reader;

/// Room for tens of thousands of outputs.
pub const SIZE_LIMIT: usize = 4 << 20;

#[derive(Debug, Clone, Default)]
pub struct Manifest {
    pub jobs: Vec<Job>,
    pub waivers: Vec<Waiver>,
    pub ignores: Vec<Ignore>,
    pub alert: AlertSettings,
}

impl Manifest {
    /// `file` names the manifest in messages. `kinds` are the sources that an output may name.
    pub fn parse(file: &str, bytes: &[u8], kinds: &'static [Kind]) -> Result<Manifest, Invalid> {
        if bytes.len() > SIZE_LIMIT {
            let reader = Reader::new(file, "");
            let limit = SIZE_LIMIT >> 20;
            reader.refuse(
                0..0,
                format!("the manifest is over {limit} MiB"),
                "split it, or use globs",
            );
            return reader.finish(Manifest::default());
        }
        let text = crate::text::decode(bytes);
        let reader = Reader::new(file, &text);
        let manifest = match DeTable::parse(&text) {
            Ok(document) => Manifest::read(&reader, document.get_ref(), kinds),
            Err(error) => {
                reader.refuse_syntax(&error);
                Manifest::default()
            }
        };
        reader.finish(manifest)
    }

    fn read(reader: &Reader<'_>, document: &DeTable<'_>, kinds: &'static [Kind]) -> Manifest {
        let top = reader.table(document, 0..0, keys::TOP.iter().map(|key| key.name));
        let mut names = HashSet::new();
        let mut jobs = Vec::new();
        for table in top.tables("job", keys::JOB) {
            let Some(job) = Job::read(&table, kinds) else { continue };
            if !names.insert(job.name.to_lowercase()) {
                let problem = format!("two jobs are named `{}`", job.name);
                table.refuse("name", problem, "rename one, or list both outputs in one job");
            }
            jobs.push(job);
        }
        let alert = top.tables("alert", keys::ALERT);
        if alert.len() > 1 {
            top.refuse("alert", "there is more than one alert table", "keep one, as `[alert]`");
        }
        Manifest {
            jobs,
            waivers: top.tables("waive", keys::WAIVE).iter().filter_map(Waiver::read).collect(),
            ignores: top.tables("ignore", keys::IGNORE).iter().filter_map(Ignore::read).collect(),
            alert: alert.first().map(AlertSettings::read).unwrap_or_default(),
        }
    }

    pub fn job(&self, name: &str) -> Option<&Job> {
        self.jobs.iter().find(|job| job.name.to_lowercase() == name.to_lowercase())
    }
}

/// A workflow as a manifest names it: by file name or path, in any letter case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkflowName(String);

impl WorkflowName {
    pub fn new(typed: &str) -> WorkflowName {
        WorkflowName(typed.trim().rsplit(['/', '\\']).next().unwrap_or_default().to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn names(&self, path: &str) -> bool {
        let file = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let typed = self.0.to_lowercase();
        matches!(file.strip_prefix(&typed), Some("" | ".yml" | ".yaml"))
    }
}
