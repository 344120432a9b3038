//! The header that the runner prints for a step, and where it shows a secret or a variable.

use crate::model::CredentialKind;
use crate::workflow::interpret::run::{StepRun, Trace};
use crate::workflow::interpret::value::{ANY, Origin, Origins, SOME, Value, Values, fits};
use crate::workflow::syntax::{Step, pattern};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Header {
    /// The action, or the script's first line.
    title: String,
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub section: Section,
    /// Empty for a script.
    pub key: String,
    pub name: CredentialName,
}

/// In upper case.
pub type CredentialName = (CredentialKind, String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Section {
    Env,
    With,
    /// The secret is written into the script itself.
    Script,
}

impl Header {
    pub fn has_title(&self, shown: &str) -> bool {
        // An expression at the end of the line may have been empty.
        fits(&self.title, shown.trim()) || fits(&self.title, &format!("{} ", shown.trim()))
    }

    /// With no entries.
    pub(super) fn of_step(step: &Step) -> Header {
        let text = pattern(step.spot(0).text);
        let title = text.lines().next().unwrap_or_default().trim();
        Header { title: title.replace('*', &ANY.to_string()), entries: Vec::new() }
    }

    pub(super) fn of_run(trace: &Trace, run: &StepRun) -> Header {
        let listed = |section: Section, values: &Values| -> Vec<Entry> {
            let entries = values.iter().filter_map(|(key, value)| {
                let name =
                    sole(trace, &value.origins).filter(|name| is_shown(name, value, section))?;
                Some(Entry { section, key: key.to_string(), name })
            });
            entries.collect()
        };
        let mut entries =
            [listed(Section::Env, &run.env), listed(Section::With, &run.with)].concat();
        let script = run.step.run.as_ref().map_or("", |script| &script.value).to_uppercase();
        let inline = sole(trace, &run.received).filter(|(kind, name)| {
            *kind == CredentialKind::Secret
                && script.replace(' ', "").contains(&format!("${{{{SECRETS.{name}}}}}"))
                && !script.contains("***")
        });
        entries.extend(inline.map(|name| Entry {
            section: Section::Script,
            key: String::new(),
            name,
        }));
        Header { entries, ..Header::of_step(run.step) }
    }
}

/// The one credential that a value holds. With a fallback, a header would not show which was used.
fn sole(trace: &Trace, origins: &Origins) -> Option<CredentialName> {
    let mut names = origins.credentials();
    let name = names.next().filter(|_| names.next().is_none())?;
    let has_stand_in =
        || trace.mentions.iter().any(|it| it.name == *name && !it.alternatives.is_empty());
    let is_clear = !origins.has(&Origin::DefaultToken)
        && (!trace.with_fallback.contains(name) || has_stand_in());
    is_clear.then(|| (name.0, name.1.to_string()))
}

/// Inside other text, only a secret shows, by its mask.
fn is_shown((kind, _): &CredentialName, value: &Value, section: Section) -> bool {
    let is_alone = value.text.chars().eq([SOME]);
    let is_inside = value.text.contains(SOME) && !value.text.contains([ANY, '\n']);
    is_alone || (is_inside && *kind == CredentialKind::Secret && section == Section::Env)
}
