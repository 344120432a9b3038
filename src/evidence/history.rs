//! Questions about a committed output beyond how it stands in this checkout.

use std::sync::Arc;

use super::committed::{self, Committed, History, Purpose};
use super::context::Context;
use super::lineage::Lineages;
use super::observation::Observation;
use super::sources::Observe;
use super::store::{Question, only};
use crate::manifest::Output;
use crate::model::Fact;
use crate::schedule::Time;

/// The versions of an output, back to the last change before `since`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Versions {
    pub output: Observe,
    pub since: Option<Time>,
}

impl Question for Versions {
    type Answer = History;

    async fn read(&self, context: &Context) -> Fact<History> {
        only(Versions::read_all(std::slice::from_ref(self), context).await)
    }

    fn group(&self) -> Option<String> {
        Some(Committed::of(&self.output.0).branch.clone().unwrap_or_default())
    }

    async fn read_all(questions: &[Versions], context: &Context) -> Vec<Fact<History>> {
        let wanted = questions.iter().map(|question| (question.output.0.clone(), question.since));
        let read = committed::versions(wanted.collect(), context).await;
        read.unwrap_or_else(|why| vec![Err(why); questions.len()])
    }
}

/// How large were the versions of an output's members?
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Measures {
    pub output: Observe,
    pub purpose: Purpose,
}

impl Question for Measures {
    type Answer = Lineages;

    async fn read(&self, context: &Context) -> Fact<Lineages> {
        only(Measures::read_all(std::slice::from_ref(self), context).await)
    }

    fn group(&self) -> Option<String> {
        Some(format!("{:?} {}", self.purpose, self.output.group()?))
    }

    async fn read_all(questions: &[Measures], context: &Context) -> Vec<Fact<Lineages>> {
        let Some(Measures { purpose, .. }) = questions.first() else { return Vec::new() };
        let outputs: Vec<Arc<Output>> = questions.iter().map(|it| it.output.0.clone()).collect();
        let read = async {
            let other = match outputs.first().and_then(|output| output.repo.as_ref()) {
                Some(name) => Some(context.of_repository(name).await?),
                None => None,
            };
            committed::measures(&outputs, *purpose, other.as_ref().unwrap_or(context)).await
        };
        let read = read.await;
        read.unwrap_or_else(|why| vec![Err(why); questions.len()])
    }
}

/// What does GitHub's default branch hold of a path? `None` if the checkout is at its tip.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OnDefaultBranch(pub Observe);

impl Question for OnDefaultBranch {
    type Answer = Option<Observation>;

    async fn read(&self, context: &Context) -> Fact<Option<Observation>> {
        only(OnDefaultBranch::read_all(std::slice::from_ref(self), context).await)
    }

    fn group(&self) -> Option<String> {
        Some(String::new())
    }

    async fn read_all(questions: &[Self], context: &Context) -> Vec<Fact<Option<Observation>>> {
        let outputs: Vec<Arc<Output>> =
            questions.iter().map(|question| question.0.0.clone()).collect();
        match committed::on_default_branch(&outputs, context).await {
            Ok(Some(observed)) => observed.into_iter().map(|seen| seen.map(Some)).collect(),
            other => vec![other.map(|_| None); questions.len()],
        }
    }
}
