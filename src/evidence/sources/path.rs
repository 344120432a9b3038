//! `path`: committed files, dated by git history. `evidence/committed` does the reading.

use std::sync::Arc;

use super::source::Source;
use crate::evidence::committed::{self, Committed};
use crate::evidence::content::read_file;
use crate::evidence::context::{Context, blocking};
use crate::evidence::disk;
use crate::evidence::observation::{Changed, Member, Observation};
use crate::evidence::store::only;
use crate::git::Checkout;
use crate::manifest::{Landing, Location, Output, Pattern, Shape, Spec, Subject, Table, key};
use crate::model::{Fact, Unknown, Via};
use crate::text::Mistake;

impl Source for Committed {
    const SPEC: Spec = Spec {
        key: "path",
        about: "A committed file, folder or glob",
        noun: "",
        landing: Landing::Commit,
        keys: &[
            key("branch", Shape::Text, "The branch that holds the path"),
            key(
                "author",
                Shape::Text,
                "Count only commits whose author's name or address contains this",
            ),
        ],
        shared_keys: &["repo", "each", "exclude", "ignore_lines"],
        text_with: Some("path"),
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Committed)> {
        let (pattern, branch) =
            (table.parse("path", Pattern::relative_path)?, table.parse("branch", branch));
        let suffix = branch.as_ref().map(|branch| format!("on {branch}"));
        Some((
            Subject { suffix, ..pattern.into() },
            Committed { branch, author: table.text("author") },
        ))
    }

    fn location(&self) -> Location {
        Location::Repository
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        only(Committed::observe_all(std::slice::from_ref(output), context).await)
    }

    /// One walk of a branch's history dates all of its paths.
    fn group(&self, _: &Output) -> Option<String> {
        Some(self.branch.clone().unwrap_or_default())
    }

    async fn observe_all(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
        let mut observed = committed::observe(outputs, context).await;
        let is_outside = std::cell::LazyCell::new(|| {
            let checkout = context.local().and_then(|local| local.checkout.clone());
            checkout.is_ok_and(|it| !it.as_ref().is_some_and(Checkout::tracks_this_directory))
        });
        for (output, seen) in outputs.iter().zip(&mut observed) {
            let needs_no_history =
                output.content.timestamp.is_some() && Committed::of(output).branch.is_none();
            if needs_no_history && !matches!(seen, Ok(Observation::Found { .. })) && *is_outside {
                *seen = outside_git(output.clone(), context).await;
            }
        }
        observed
    }
}

/// In a folder that git does not track, such as an unpacked archive, only the time inside can tell.
async fn outside_git(output: Arc<Output>, context: &Context) -> Fact<Observation> {
    let directory = context.local()?.directory.clone();
    blocking(move || {
        let members = disk::members(&directory, &output)?.into_iter().map(|file| {
            let changed = Changed::unknown(Unknown::because("git does not track it"));
            Member::new(file.name, changed)
                .with_content(&output, Ok(file.size), || read_file(&file.path))
        });
        Ok(Observation::of(Via::Content, members.collect(), "does not exist"))
    })
    .await
}

fn branch(typed: &str) -> Result<String, Mistake> {
    let name = typed.trim().trim_start_matches("refs/heads/");
    let is_forbidden = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    if name.starts_with('-')
        || name.contains(is_forbidden)
        || name.contains("..")
        || name.contains("@{")
    {
        return Err(Mistake::new(
            format!("`{typed}` is no branch name"),
            "write one such as `gh-pages`",
        ));
    }
    Ok(name.to_owned())
}
