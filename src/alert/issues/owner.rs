//! Whose issues a run keeps: those of one manifest, or of one fleet.

use super::body::Body;
use super::plan::TrackedIssue;
use crate::alert::fleet::{is_of_no_report, is_of_the_first_format};
use crate::alert::memory::Topic;

#[derive(Debug, Clone)]
pub enum Owner {
    /// Its path from the repository's root.
    Manifest(String),
    /// `extras` is what the fleet checks beyond the usual. It is unknown if every report is lost.
    Fleet { label: String, extras: Option<Vec<String>> },
}

impl Owner {
    /// As markers give it. A fleet that does not know its extras joins the issue that is open.
    pub fn name(&self, open: &[TrackedIssue]) -> String {
        match self {
            Owner::Manifest(path) => path.clone(),
            Owner::Fleet { label, extras: Some(extras) } => fleet_name(label, extras),
            Owner::Fleet { label, extras: None } => {
                let kin = open.iter().filter(|issue| is_about(label, &issue.body));
                let first = kin.min_by_key(|issue| issue.number);
                first.map_or_else(|| fleet_name(label, []), |issue| issue.body.owner.clone())
            }
        }
    }

    /// Whether an issue under another name is this owner's too.
    pub fn adopts(&self, body: &Body) -> bool {
        let (Owner::Fleet { label, extras: Some(extras) }, Some(told)) = (self, &body.told) else {
            return false;
        };
        let is_bare = body.owner == fleet_name(label, []) || body.owner == fleet_name("", []);
        // The first release did not tell fleets apart by their manifest.
        let former = fleet_name(label, extras.iter().filter(|it| !it.starts_with("manifest=")));
        (is_bare && is_of_no_report(told)) || (body.owner == former && is_of_the_first_format(told))
    }
}

fn fleet_name<'a>(label: &str, extras: impl IntoIterator<Item = &'a String>) -> String {
    extras.into_iter().fold(format!("fleet:{label}"), |name, extra| format!("{name} +{extra}"))
}

fn is_about(label: &str, body: &Body) -> bool {
    let bare = body.owner.split(" +").next().unwrap_or_default();
    body.topic == Topic::Fleet && (label.is_empty() || bare == fleet_name(label, []))
}
