//! The whole of `watchdog.toml`.

use std::collections::HashMap;

use toml::de::DeTable;

use super::job::Job;
use super::keys;
use super::problem::Invalid;
use super::reader::Reader;
use super::settings::{AlertSettings, Ignore, Waiver};
use super::source::{Kind, output_keys};
use super::table::Table;

/// Room for tens of thousands of outputs.
pub const SIZE_LIMIT: usize = 4 << 20;

#[derive(Debug, Clone, Default)]
pub struct Manifest {
    pub jobs: Vec<Job>,
    pub waivers: Vec<Waiver>,
    pub ignores: Vec<Ignore>,
    pub alert: AlertSettings,
    /// Places in `jobs` and `waivers`, by the job's name in lower case.
    job_places: HashMap<String, usize>,
    waiver_places: HashMap<Option<String>, Vec<usize>>,
}

impl Manifest {
    /// `file` names the manifest in messages. `kinds` are the sources that an output may name.
    pub fn parse(file: &str, bytes: &[u8], kinds: &'static [Kind]) -> Result<Manifest, Invalid> {
        if bytes.len() > SIZE_LIMIT {
            let reader = Reader::new(file, "", Vec::new());
            let limit = SIZE_LIMIT >> 20;
            reader.refuse(
                0..0,
                format!("the manifest is over {limit} MiB"),
                "split it, or use globs",
            );
            return reader.finish(Manifest::default());
        }
        let text = crate::text::decode(bytes);
        let reader = Reader::new(file, &text, output_keys(kinds));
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
        let top = Table::open(reader, document, 0..0, keys::TOP.iter().map(|key| key.name));
        let mut names = HashMap::new();
        let mut jobs = Vec::new();
        for table in top.tables("job", keys::JOB) {
            let Some(job) = Job::read(&table, kinds) else { continue };
            if names.insert(job.name.to_lowercase(), jobs.len()).is_some() {
                let problem = format!("two jobs are named `{}`", job.name);
                table.refuse("name", problem, "rename one, or list both outputs in one job");
            }
            jobs.push(job);
        }
        let alert = top.tables("alert", keys::ALERT);
        if alert.len() > 1 {
            top.refuse("alert", "there is more than one alert table", "keep one, as `[alert]`");
        }
        let waivers: Vec<Waiver> =
            top.tables("waive", keys::WAIVE).iter().filter_map(Waiver::read).collect();
        let mut waiver_places: HashMap<Option<String>, Vec<usize>> = HashMap::new();
        for (place, waiver) in waivers.iter().enumerate() {
            let job = waiver.job.as_deref().map(str::to_lowercase);
            waiver_places.entry(job).or_default().push(place);
        }
        Manifest {
            jobs,
            waivers,
            job_places: names,
            waiver_places,
            ignores: top.tables("ignore", keys::IGNORE).iter().filter_map(Ignore::read).collect(),
            alert: alert.first().map(AlertSettings::read).unwrap_or_default(),
        }
    }

    /// Whatever can be read of `[alert]`, even in an invalid manifest: that is when it is needed.
    pub fn alert_settings(bytes: &[u8]) -> AlertSettings {
        let text = crate::text::decode(bytes);
        let reader = Reader::new("", &text, Vec::new());
        // A syntax error can take the rest of the document with it.
        let own_table = text.find("[alert]").and_then(|start| text.get(start..));
        let settings = [text.as_ref()].into_iter().chain(own_table).find_map(|text: &str| {
            let (document, _) = DeTable::parse_recoverable(text);
            let top = Table::open(&reader, document.get_ref(), 0..0, ["alert"].into_iter());
            top.tables("alert", keys::ALERT).first().map(AlertSettings::read)
        });
        settings.unwrap_or_default()
    }

    pub fn with_only(alert: AlertSettings) -> Manifest {
        Manifest { alert, ..Manifest::default() }
    }

    pub fn job(&self, name: &str) -> Option<&Job> {
        self.jobs.get(*self.job_places.get(&name.to_lowercase())?)
    }

    /// The waivers of one job, or with `None` those that are about the watchdog.
    pub fn waivers_of(&self, job: Option<&str>) -> impl Iterator<Item = &Waiver> {
        let places = self.waiver_places.get(&job.map(str::to_lowercase));
        places.into_iter().flatten().filter_map(|place| self.waivers.get(*place))
    }
}
