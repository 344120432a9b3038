//! Observes outputs where they land. A source is one file, and one line in `sources!`.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, join_all};

use super::observation::Observation;
use super::{Context, Question};
use crate::manifest::{Kind, Output};
use crate::model::{Fact, Unknown};

/// Each module has a `KIND`, and an `observe` that answers for its outputs in order.
macro_rules! sources {
    ($($source:ident),* $(,)?) => {
        pub const KINDS: &[Kind] = &[$($source::KIND),*];

        fn observers<'a>(outputs: &'a [Arc<Output>], context: &'a Context) -> Vec<Observer<'a>> {
            vec![$(Box::pin(of_kind($source::KIND.key, outputs, async |own| $source::observe(own, context).await))),*]
        }
    };
}

// Declared outside the macro, where rustfmt finds them.
mod artifact;
mod file;
mod issue;
mod path;
mod pull_request;
mod release;
mod url;

sources!(path, file, url, release, artifact, pull_request, issue);

pub use file::{OnDisk, members_on_disk, to_time};
pub use path::{OnDefaultBranch, branch_tip, real_changes};

type Observer<'a> = LocalBoxFuture<'a, Vec<(usize, Fact<Observation>)>>;

async fn of_kind(
    key: &str,
    outputs: &[Arc<Output>],
    observe: impl AsyncFnOnce(&[Arc<Output>]) -> Vec<Fact<Observation>>,
) -> Vec<(usize, Fact<Observation>)> {
    let own = outputs.iter().cloned().enumerate().filter(|(_, output)| output.kind.key == key);
    let (places, own): (Vec<usize>, Vec<Arc<Output>>) = own.unzip();
    if own.is_empty() {
        return Vec::new();
    }
    places.into_iter().zip(observe(&own).await).collect()
}

/// For a source whose outputs share no read.
async fn one_by_one(
    outputs: &[Arc<Output>],
    observe: impl AsyncFn(&Arc<Output>) -> Fact<Observation>,
) -> Vec<Fact<Observation>> {
    join_all(outputs.iter().map(|output| observe(output))).await
}

fn in_order(mut numbered: Vec<(usize, Fact<Observation>)>) -> Vec<Fact<Observation>> {
    numbered.sort_by_key(|(place, _)| *place);
    numbered.into_iter().map(|(_, observation)| observation).collect()
}

fn only(mut answers: Vec<Fact<Observation>>) -> Fact<Observation> {
    answers.pop().unwrap_or_else(|| Err(Unknown::because("it was not read")))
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
        only(Observe::read_all(std::slice::from_ref(self), context).await)
    }

    async fn read_all(questions: &[Observe], context: &Context) -> Vec<Fact<Observation>> {
        let outputs: Vec<Arc<Output>> =
            questions.iter().map(|question| question.0.clone()).collect();
        in_order(join_all(observers(&outputs, context)).await.into_iter().flatten().collect())
    }
}
