//! `path`: committed files, dated by git history. This file chooses where to look.

mod api;
mod batched;
mod history;
mod survey;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;

use super::file::members_on_disk;
use super::{Observe, in_order, one_by_one, only};
use crate::evidence::content::read_file;
use crate::evidence::observation::{Changed, Member, Observation};
use crate::evidence::{Context, Question, blocking};
use crate::git::Checkout;
use crate::github::needing;
use crate::manifest::{Kind, Output, Target};
use crate::model::{Fact, Unknown, Via};
pub use api::tip as branch_tip;
pub use history::real_changes;
use survey::{Group, Survey};

pub const KIND: Kind = Kind {
    key: "path",
    about: "A committed file, folder or glob",
    noun: "",
    target: Target::repository_path,
    options: &["each", "exclude", "branch", "author", "ignore_lines"],
    text_with: Some("path"),
};

/// Up to this many files, asking the API beats fetching history.
const CHEAP_REQUESTS: usize = 25;
/// Past this many, the API is not asked even as a last resort: the default token has 1,000 an hour.
const REQUEST_LIMIT: usize = 200;

pub async fn observe(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
    type Batch = (Vec<usize>, Vec<Arc<Output>>);
    let mut by_branch: BTreeMap<Option<&str>, Batch> = BTreeMap::new();
    for (place, output) in outputs.iter().enumerate() {
        by_branch.entry(output.branch.as_deref()).or_default().extend([(place, output.clone())]);
    }
    let batches = by_branch.into_iter().map(async |(branch, (places, outputs))| {
        let observed = match branch {
            _ if context.local.is_none() => through_api(&outputs, branch, context).await,
            Some(branch) => on_branch(&outputs, branch, context).await,
            None => at_head(&outputs, context).await,
        };
        places.into_iter().zip(observed)
    });
    in_order(join_all(batches).await.into_iter().flatten().collect())
}

fn for_all(outputs: &[Arc<Output>], answer: &Fact<Observation>) -> Vec<Fact<Observation>> {
    vec![answer.clone(); outputs.len()]
}

async fn through_api(
    outputs: &[Arc<Output>],
    branch: Option<&str>,
    context: &Context,
) -> Vec<Fact<Observation>> {
    let prefix = context.checkout().map(|checkout| checkout.prefix.clone()).unwrap_or_default();
    one_by_one(outputs, async |output| {
        if let Some(batch) = &context.batch
            && let Some(observation) = batched::observe(batch, output).await
        {
            return Ok(observation);
        }
        api::observe(context.api()?, &prefix, output, branch).await
    })
    .await
}

async fn at_head(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
    let mut observed = match context.checkout() {
        Ok(checkout) => in_repository(outputs, checkout.clone(), context).await,
        Err(unknown) => for_all(outputs, &Err(unknown)),
    };
    let needs_no_history = |output: &Output, seen: &Fact<Observation>| {
        output.content.timestamp.is_some() && !matches!(seen, Ok(Observation::Found { .. }))
    };
    for (output, seen) in outputs.iter().zip(&mut observed) {
        if let (true, Some(local)) = (needs_no_history(output, seen), &context.local)
            && local.checkout.as_ref().is_ok_and(|checkout| {
                !checkout.as_ref().is_some_and(Checkout::tracks_this_directory)
            })
        {
            *seen = outside_git(&local.directory, output);
        }
    }
    observed
}

/// In a folder that git knows nothing of, such as an unpacked archive, only the time inside can tell.
fn outside_git(directory: &Path, output: &Output) -> Fact<Observation> {
    let members = members_on_disk(directory, output)?.into_iter().map(|file| {
        let member =
            Member::new(file.name, Changed::unknown(Unknown::because("git does not track it")));
        member.with_content(output, Ok(file.size), || read_file(&file.path))
    });
    Ok(Observation::of(Via::Content, members.collect(), "does not exist"))
}

/// The remote knows best; a branch in the checkout may be behind.
async fn on_branch(
    outputs: &[Arc<Output>],
    branch: &str,
    context: &Context,
) -> Vec<Fact<Observation>> {
    let no_fetch = match from_remote(outputs, branch, context).await {
        Ok(observed) => return observed,
        Err(unknown) => unknown,
    };
    let asked = through_api(outputs, Some(branch), context).await;
    let local = context.checkout().ok().and_then(|checkout| {
        Some(Checkout { head: Some(checkout.branch_tip(branch)?), ..checkout.clone() })
    });
    let fallback = match local {
        Some(checkout) if asked.iter().any(Result::is_err) => {
            in_repository(outputs, checkout, context).await
        }
        _ => {
            let why =
                format!("this clone lacks the branch, and it was not fetched: {}", no_fetch.why);
            for_all(
                outputs,
                &Err(Unknown::because(why)
                    .fix(format!("git fetch origin {branch}:refs/remotes/origin/{branch}"))),
            )
        }
    };
    asked.into_iter().zip(fallback).map(|(asked, fallback)| asked.or(fallback)).collect()
}

async fn fetch(revision: String, context: &Context) -> Fact<Option<Checkout>> {
    let remote = context.local()?.remote.clone()?;
    blocking(move || remote.fetch(&revision)).await
}

async fn from_remote(
    outputs: &[Arc<Output>],
    branch: &str,
    context: &Context,
) -> Fact<Vec<Fact<Observation>>> {
    Ok(match fetch(format!("refs/heads/{branch}"), context).await? {
        Some(fetched) => in_repository(outputs, fetched, context).await,
        None => for_all(
            outputs,
            &Ok(Observation::missing(Via::Git, "does not exist: there is no such branch")),
        ),
    })
}

async fn in_repository(
    outputs: &[Arc<Output>],
    checkout: Checkout,
    context: &Context,
) -> Vec<Fact<Observation>> {
    let observed = async {
        let (listed, budget) = (outputs.to_vec(), context.budget.clone());
        let mut survey = blocking(move || Survey::take(checkout, listed, &budget)).await?;
        look_past_boundaries(&mut survey, context).await;
        blocking(move || Ok(survey.observations())).await
    };
    observed.await.unwrap_or_else(|unknown| for_all(outputs, &Err(unknown)))
}

/// Dates what a shallow clone could only bound: by the API where that is cheap, else by a fetch.
async fn look_past_boundaries(survey: &mut Survey, context: &Context) {
    let prefix = survey.checkout.prefix.clone();
    let ask_api = async |groups: &mut [Group], is_wanted: &dyn Fn(&Group) -> bool| {
        let groups = groups.iter_mut().filter(|group| group.boundary.is_some() && is_wanted(group));
        join_all(groups.map(|group| api::date_from_boundary(context, &prefix, group))).await;
    };
    let cost = |groups: &[Group]| groups.iter().filter(|group| group.boundary.is_some()).count();
    let is_one_file = |group: &Group| {
        group.entries.len() <= 1 && !group.output.pattern().is_some_and(|pattern| pattern.is_glob())
    };
    let is_cheap = cost(&survey.groups) <= CHEAP_REQUESTS;
    if is_cheap {
        ask_api(&mut survey.groups, &is_one_file).await;
    }

    let mut by_boundary: BTreeMap<String, Vec<&mut Group>> = BTreeMap::new();
    for group in &mut survey.groups {
        if let Some(boundary) = group.boundary.clone() {
            by_boundary.entry(boundary).or_default().push(group);
        }
    }
    for (boundary, groups) in by_boundary {
        let Ok(Some(fetched)) = fetch(boundary, context).await else { continue };
        let mut copies: Vec<Group> = groups.iter().map(|group| Group::clone(group)).collect();
        let budget = context.budget.clone();
        let dated =
            blocking(move || history::date(&fetched, &mut copies, &budget).map(|()| copies)).await;
        groups.into_iter().zip(dated.unwrap_or_default()).for_each(|(group, dated)| *group = dated);
    }

    if cost(&survey.groups) <= REQUEST_LIMIT {
        ask_api(&mut survey.groups, &|group| !(is_cheap && is_one_file(group))).await;
    }
}

/// What does GitHub's default branch hold of a path? `None` if the checkout is at its tip.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OnDefaultBranch(pub Observe);

impl Question for OnDefaultBranch {
    type Answer = Option<Observation>;

    async fn read(&self, context: &Context) -> Fact<Option<Observation>> {
        let (output, api, checkout) = (&self.0.0, context.api()?, context.checkout()?);
        let branch = &api.repository().await.map_err(needing("contents: read"))?.default_branch;
        if api::tip(api, branch).await.is_ok_and(|tip| Some(tip) == checkout.head) {
            return Ok(None);
        }
        let asked = api::observe(api, &checkout.prefix, output, Some(branch)).await;
        let is_exact = |member: &Member| matches!(member.changed, Changed::At(_));
        match asked {
            Ok(Observation::Found { members, .. }) if !members.iter().all(is_exact) => {}
            Ok(observation) => return Ok(Some(observation)),
            Err(_) => {}
        }
        only(from_remote(std::slice::from_ref(output), branch, context).await?).map(Some)
    }
}
