//! The list of sources, and the question that reads any of them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::source::Source;
use super::{artifact, file, issue, pull_request, release, url};
use crate::evidence::committed::Committed;
use crate::evidence::context::Context;
use crate::evidence::observation::Observation;
use crate::evidence::store::{Question, only};
use crate::manifest::{Kind, Output, Table, Target};
use crate::model::Fact;

macro_rules! sources {
    ($($source:ty),* $(,)?) => {
        pub const KINDS: &[Kind] = &[$(Kind { spec: <$source>::SPEC, read: target::<$source> }),*];

        fn group(output: &Output) -> Option<String> {
            None$(.or_else(|| output.source::<$source>()?.group(output)))*
        }

        /// All of `outputs` have one source.
        async fn observe(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
            $(if outputs.iter().all(|output| output.source::<$source>().is_some()) {
                return Box::pin(<$source>::observe_all(outputs, context)).await;
            })*
            Vec::new()
        }
    };
}

sources![
    Committed,
    file::File,
    url::Page,
    release::Release,
    artifact::Artifact,
    pull_request::PullRequest,
    issue::Issue,
];

fn target<S: Source>(table: &Table<'_>) -> Option<Target> {
    let (subject, source) = S::parse(table)?;
    Some(Target { subject, location: source.location(), source: Arc::new(source) })
}

/// What is there of an output now?
#[derive(Debug, Clone)]
pub struct Observe(pub Arc<Output>);

impl PartialEq for Observe {
    fn eq(&self, other: &Observe) -> bool {
        self.0.identity == other.0.identity
    }
}

impl Eq for Observe {}

impl Hash for Observe {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.identity.hash(state);
    }
}

impl Question for Observe {
    type Answer = Observation;

    async fn read(&self, context: &Context) -> Fact<Observation> {
        only(observe(std::slice::from_ref(&self.0), context).await)
    }

    fn group(&self) -> Option<String> {
        Some(format!("{} {}", self.0.spec.key, group(&self.0)?))
    }

    async fn read_all(questions: &[Observe], context: &Context) -> Vec<Fact<Observation>> {
        let outputs: Vec<Arc<Output>> =
            questions.iter().map(|question| question.0.clone()).collect();
        observe(&outputs, context).await
    }
}
