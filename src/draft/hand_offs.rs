//! What a scheduled workflow publishes, and which other workflows carry its result on.

use super::published::{self, Destination, Publication};
use crate::workflow::analysis::api_writes;
use crate::workflow::analysis::checkouts::Branch;
use crate::workflow::analysis::deliveries::Delivery;
use crate::workflow::classify::known_actions::WriteKind;
use crate::workflow::classify::{self, work};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::{Event, Scenario};
use crate::workflow::interpret::value::Truth;
use crate::workflow::syntax::yaml::Node;
use crate::workflow::{Workflow, deploys_on};

/// The repository that the workflows are in, as far as it is known.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    pub name: Option<&'a str>,
    pub branch: Option<&'a str>,
}

pub struct HandOff<'a> {
    pub next: &'a Workflow,
    /// The environment that `next` deploys to.
    pub environment: Option<String>,
    pub start: Start<'a>,
}

pub enum Start<'a> {
    /// The end of every run, or a step of every run.
    EveryRun,
    /// A step that not every run reaches.
    SomeRuns,
    /// A commit that passes these filters of `on.push`.
    Commit(&'a Node),
}

impl Home<'_> {
    /// What a scheduled run publishes.
    pub fn publications(&self, workflow: &Workflow) -> Vec<Publication> {
        self.published_on(workflow, Event::Schedule)
    }

    fn published_on(&self, workflow: &Workflow, event: Event) -> Vec<Publication> {
        let repository = self.name.map(str::to_owned);
        let trace = classify::follow(
            &workflow.file,
            &Scenario { event, repository, ..Scenario::default() },
        );
        published::find(&trace, self.name, self.branch.unwrap_or("*"))
    }

    /// `published` is what `first` publishes on its schedule.
    pub fn hand_offs<'w>(
        &self,
        first: &Workflow,
        published: &[Publication],
        all: &'w [Workflow],
    ) -> Vec<HandOff<'w>> {
        let pushes = pushes_loudly(first);
        let others = all
            .iter()
            .filter(|next| next.path != first.path && !next.summary.is_watchdog && !tidies(next));
        let started = others.filter_map(|next| {
            let dispatch =
                published.iter().find(|it| it.repo.is_none() && is_started_by(next, &it.to));
            let waits = next.waits_for().iter().any(|name| first.is_named(&name.value))
                && next.file.trigger("workflow_run").is_some_and(|(_, it)| self.passes(it));
            let start = match (dispatch, next.file.trigger("push")) {
                _ if waits && carries_on(next, self.branch) => Start::EveryRun,
                (Some(dispatch), _) if dispatch.is_certain => Start::EveryRun,
                (Some(_), _) => Start::SomeRuns,
                (None, Some((_, filters)))
                    if pushes && self.passes(filters) && deploys_on(next, Event::Push) =>
                {
                    Start::Commit(filters)
                }
                _ => return None,
            };
            let environment =
                self.published_on(next, Event::Any).into_iter().find_map(|it| match it.to {
                    Destination::Environment(name) => Some(name),
                    _ => None,
                });
            Some(HandOff { next, environment, start })
        });
        started.collect()
    }

    /// Whether an event on the default branch passes these filters, paths aside.
    fn passes(&self, filters: &Node) -> bool {
        let lists = |key: &str| {
            let patterns = filters.get(key).scalars();
            let branches = self.branch.map_or(vec!["main", "master"], |known| vec![known]);
            let mut patterns = patterns.iter().map(|it| it.value.as_str());
            let names_it = |it: &&str| {
                branches.iter().any(|branch| paths::covers(it.trim_start_matches('!'), branch))
            };
            patterns.rfind(names_it).is_some_and(|last| !last.starts_with('!'))
        };
        match filters.entry("branches") {
            Some(_) => lists("branches"),
            None => filters.entry("tags").is_none() && !lists("branches-ignore"),
        }
    }
}

fn is_started_by(next: &Workflow, to: &Destination) -> bool {
    match (to, next.file.trigger("repository_dispatch")) {
        (Destination::Workflow(name), _) => next.file_name() == name || next.is_named(name),
        (Destination::Event(event), Some((_, filters))) => {
            let types = filters.get("types").scalars();
            types.is_empty() || types.iter().any(|known| known.value == *event)
        }
        _ => false,
    }
}

/// A push with the default token, or with `[skip ci]`, starts no workflow.
fn pushes_loudly(workflow: &Workflow) -> bool {
    let trace = classify::follow(&workflow.file, &Scenario::default());
    let is_muted = workflow.summary.deliveries.iter().any(|delivery| {
        matches!(delivery, Delivery::Commit { messages, .. }
            if messages.iter().any(|text| ["skip ci", "ci skip", "no ci", "skip actions"].iter().any(|it| text.contains(it))))
    });
    let is_loud = |write: &api_writes::ApiWrite| match write.kind {
        WriteKind::Commit => {
            write.branch == Some(Branch::Default) && write.uses_default_token == Truth::No
        }
        // A person merges it.
        kind => kind == WriteKind::PullRequest,
    };
    !is_muted && api_writes::find(&trace).iter().any(|write| write.is_own && is_loud(write))
}

fn tidies(workflow: &Workflow) -> bool {
    let words = classify::names::words(workflow.file_name());
    words
        .iter()
        .any(|word| ["cleanup", "clean", "prune", "notify", "watchdog"].contains(&word.as_str()))
}

/// Whether it has work to do after a green scheduled run, and is no alarm or report on pull requests.
fn carries_on(next: &Workflow, default_branch: Option<&str>) -> bool {
    let default_branch = default_branch.map(str::to_owned);
    let scenario = Scenario { event: Event::AfterSchedule, default_branch, ..Scenario::default() };
    let trace = classify::follow(&next.file, &scenario);
    work::items(&trace).iter().any(|item| item.role >= classify::step_role::Role::Work)
}
