//! A job asks for a hosted runner that no longer exists, so it waits and is cancelled.

use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::syntax::Edit;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Removed,
    /// The announced month has passed, but the removal is not confirmed.
    Due,
    Announced,
}

/// Each image and its last month, from the announcements in actions/runner-images, as of December
/// 2026.
const IMAGES: &[(&str, &str, Fate)] = &[
    ("macos-10.15", "2022-12", Fate::Removed),
    ("macos-11", "2024-06", Fate::Removed),
    ("macos-12", "2024-12", Fate::Removed),
    ("macos-13", "2025-12", Fate::Removed),
    ("macos-14", "2026-11", Fate::Due),
    ("ubuntu-16.04", "2021-09", Fate::Removed),
    ("ubuntu-18.04", "2023-04", Fate::Removed),
    ("ubuntu-20.04", "2025-04", Fate::Removed),
    ("ubuntu-22.04", "2027-04", Fate::Announced),
    ("ubuntu-22.04-arm", "2027-04", Fate::Announced),
    ("windows-2016", "2022", Fate::Removed),
    ("windows-2019", "2025-06", Fate::Removed),
];

pub fn check(cx: &AuditInput) -> Vec<Finding> {
    let mut found: Vec<Finding> = Vec::new();
    for job in &cx.trace.jobs {
        for (label, text) in &job.runners {
            let lower = label.trim().to_lowercase();
            let mut sizes = ["-xlarge", "-large", "-xl"].iter();
            let image = sizes.find_map(|size| lower.strip_suffix(size));
            let image = image.filter(|image| image.starts_with("macos")).unwrap_or(&lower);
            let Some((_, month, fate)) = IMAGES.iter().find(|(old, ..)| *old == image) else {
                continue;
            };
            let new = successor(&lower);
            let edit = Edit::replace(text.spot(0), label, new);
            // One warning is enough for all the jobs that will lose a label.
            let is_same =
                |seen: &&mut Finding| seen.check.subject == lower && *fate != Fate::Removed;
            if let Some(seen) = found.iter_mut().find(is_same) {
                seen.edits.extend(edit);
                continue;
            }
            let (status, fate_told) = match fate {
                Fate::Removed => (Status::Broken, "which GitHub removed in"),
                _ => (Status::Warning, "whose removal GitHub announced for"),
            };
            let at = text.place();
            let message =
                format!("job `{}` at {at} asks for `{label}`, {fate_told} {month}", job.key);
            let check = Check::new(Rule::RetiredRunner, status, &lower, message).at(&at);
            let check = Check { advisory: *fate == Fate::Announced, ..check };
            found.push(Finding::repaired(check.fix(format!("`runs-on: {new}`")), edit));
        }
    }
    found
}

/// A current label with the same processor. Up to `macos-13`, the plain label was Intel.
fn successor(label: &str) -> &'static str {
    match label {
        "ubuntu-22.04-arm" => "ubuntu-24.04-arm",
        "macos-14" => "macos-latest",
        _ if label.starts_with("ubuntu") => "ubuntu-latest",
        _ if label.starts_with("windows") => "windows-latest",
        _ if label.ends_with("-xlarge") => "macos-latest-xlarge",
        _ if label.ends_with("-large") || label.ends_with("-xl") => "macos-latest-large",
        _ => "macos-15-intel",
    }
}
