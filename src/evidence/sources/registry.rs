//! The list of sources, and the question that reads any of them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::source::Source;
use super::{
    artifact, code_scanning, command, deployment, file, image, issue, pull_request, release, s3,
    url, workflow_run,
};
use crate::evidence::committed::Committed;
use crate::evidence::context::Context;
use crate::evidence::observation::Observation;
use crate::evidence::store::{Question, only};
use crate::github::RepoName;
use crate::manifest::{Kind, Landing, Output, Spec, Table, Target};
use crate::model::Fact;
use crate::text::Mistake;

macro_rules! sources {
    ($($source:ty),* $(,)?) => {
        pub const KINDS: &[Kind] = &[$(Kind { spec: <$source>::SPEC, read: target::<$source> }),*];

        fn group(output: &Output) -> Option<String> {
            None$(.or_else(|| output.source::<$source>()?.group(output)))*
        }

        /// All of `outputs` have one source.
        async fn observe_here(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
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
    workflow_run::WorkflowRun,
    deployment::Deployment,
    code_scanning::CodeScanning,
    image::Image,
    s3::S3,
    command::Command,
];

fn target<S: Source>(table: &Table<'_>) -> Option<Target> {
    let (mut subject, source) = S::parse(table)?;
    let repo = table.parse("repo", repo_name);
    let spec = match &repo {
        None => const { &S::SPEC },
        Some(repo) => {
            subject.suffix =
                Some(format!("{} in {repo}", subject.suffix.unwrap_or_default()).trim().to_owned());
            // Neither this repository's commits nor its runs say when it arrives there.
            const { &Spec { landing: Landing::Deployment, ..S::SPEC } }
        }
    };
    let (location, permission) =
        (source.location(), source.permission().filter(|_| repo.is_none()));
    Some(Target { spec, subject, repo, location, permission, source: Arc::new(source) })
}

fn repo_name(typed: &str) -> Result<String, Mistake> {
    let name = RepoName::parse(typed).map(|name| name.to_string());
    name.ok_or_else(|| Mistake::new("this is no repository", "write it as OWNER/NAME"))
}

/// All of `outputs` have one source, in one repository.
async fn observe(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
    let Some(name) = outputs.first().and_then(|output| output.repo.as_ref()) else {
        return observe_here(outputs, context).await;
    };
    match context.of_repository(name).await {
        Ok(other) => observe_here(outputs, &other).await,
        Err(why) => vec![Err(why); outputs.len()],
    }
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
        Some(format!("{} {:?} {}", self.0.spec.key, self.0.repo, group(&self.0)?))
    }

    async fn read_all(questions: &[Observe], context: &Context) -> Vec<Fact<Observation>> {
        let outputs: Vec<Arc<Output>> =
            questions.iter().map(|question| question.0.clone()).collect();
        observe(&outputs, context).await
    }
}
