//! `freshdog replay`, and the HTML page.

mod episodes;
mod gaps;
mod page;

use crate::support::*;

/// A manifest with one daily job whose output has these keys.
fn watch(repo: &Repo, keys: &str) {
    repo.manifest(&format!(
        "[[job]]\nname = \"feed\"\ncadence = \"daily\"\noutputs = [{{ {keys} }}]\n"
    ));
}

/// Each episode as `FROM..TO`, in days.
#[track_caller]
fn stretches(repo: &Repo, arguments: &str) -> Vec<String> {
    let outcome = freshdog(repo, &format!("replay {arguments}")).json();
    let day = |time: &serde_json::Value| time.as_str().map_or("", |time| &time[5..10]).to_owned();
    let episodes = outcome.exits(0).json["episodes"].as_array().unwrap().iter();
    episodes
        .map(|episode| format!("{}..{}", day(&episode["stale_at"]), day(&episode["recovered_at"])))
        .collect()
}
