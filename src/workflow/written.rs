//! The files in the workspace that commands are seen to write.

use super::run::Trace;
use super::shell::Call;
use super::value::{ANY, Value, fits};
use super::{Branch, Delivery, acts, paths};

/// The file as the command names it.
pub fn target(call: &Call) -> Option<Value> {
    let is_cluster = |word: &Value, last: char| {
        word.text.starts_with('-') && !word.text.starts_with("--") && word.text.ends_with(last)
    };
    let after =
        |last: char| call.words.iter().skip_while(|word| !is_cluster(word, last)).nth(1).cloned();
    let remote_name = || {
        let url =
            call.words.iter().find(|word| word.text.contains("://") && call.has_short('O'))?;
        Some(Value::text(url.text.rsplit('/').next()?).with(&url.origins))
    };
    let named = match call.program() {
        "curl" => call.option(&["--output"]).or_else(|| after('o')).or_else(remote_name),
        "wget" => call.option(&["--output-document"]).or_else(|| after('O')),
        "cp" | "mv" => call.words.last().cloned(),
        _ => call.option(&["--output", "--out", "-o"]),
    };
    named.filter(|file| &*file.text != "-").or(call.writes.clone())
}

/// From the workspace's root.
pub fn by(call: &Call) -> Option<Value> {
    let file = target(call)?;
    let path = paths::resolve(&call.directory, &file.text);
    let is_computed =
        Value::text(&path).pattern().starts_with("*/") || Value::text(&path).pattern() == "*";
    paths::inside("", &path)
        .filter(|_| !is_computed)
        .map(|path| Value::text(path).with(&file.origins))
}

/// Whether a pathspec, with `*` for any text, takes in `path`.
pub fn covers(pathspec: &str, path: &str) -> bool {
    let pattern = pathspec.replace('*', &ANY.to_string());
    fits(&pattern, path) || fits(&format!("{pattern}/{ANY}"), path)
}

pub fn is_committed(deliveries: &[Delivery], path: &str) -> bool {
    deliveries.iter().any(|delivery| match delivery {
        Delivery::Commit { paths, .. } | Delivery::PullRequest { paths, .. } => {
            paths.is_empty() || paths.iter().any(|pathspec| covers(pathspec, path))
        }
        _ => false,
    })
}

/// The literal paths that a run stages, or writes and then commits.
pub fn committed(trace: &Trace, deliveries: &[Delivery]) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for delivery in deliveries {
        if let Delivery::Commit { paths, branch: Branch::Default, .. }
        | Delivery::PullRequest { paths, .. } = delivery
        {
            found.extend(paths.iter().cloned());
        }
    }
    for job in &trace.jobs {
        acts::walk(job, |_, call, checkouts| {
            let Some(file) = call.and_then(by).map(|file| file.pattern()) else { return };
            let is_in_root = checkouts.at(&file).is_some_and(|checkout| {
                checkout.is_own && checkout.folder.is_empty() && checkout.branch == Branch::Default
            });
            found.extend((is_in_root && is_committed(deliveries, &file)).then_some(file));
        });
    }
    found.retain(|path| !path.is_empty() && !path.contains(['*', '?', '[', '{', '\n', '\0']));
    found.sort();
    found.dedup();
    found
}
