//! What a source of outputs has to provide.

use std::any::Any;
use std::sync::Arc;

use futures_util::future::join_all;

use crate::evidence::context::Context;
use crate::evidence::observation::Observation;
use crate::manifest::{Location, Output, Spec, Subject, Table};
use crate::model::{Fact, Unknown};

/// A value of the type holds the source's own keys for one output.
pub trait Source: Any + Send + Sync + Sized {
    const SPEC: Spec;

    /// Reads its keys. The table collects the mistakes.
    fn parse(table: &Table<'_>) -> Option<(Subject, Self)>;

    /// Where this output is read from. Until a source says, `fleet` refuses it.
    fn location(&self) -> Location {
        Location::Host("it is not read for another repository")
    }

    /// The token permission that it needs, where the watchdog may not have that anyway.
    fn permission(&self) -> Option<&'static str> {
        None
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation>;

    /// Outputs of one group share a read: they go to `observe_all` together.
    fn group(&self, _output: &Output) -> Option<String> {
        None
    }

    /// One observation for each output, in order.
    async fn observe_all(outputs: &[Arc<Output>], context: &Context) -> Vec<Fact<Observation>> {
        let each = outputs.iter().map(async |output| match output.source::<Self>() {
            Some(source) => source.observe(output, context).await,
            None => Err(Unknown::because("it has another source")),
        });
        join_all(each).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::committed::Committed;

    struct Undeclared;

    impl Source for Undeclared {
        const SPEC: Spec = Committed::SPEC;

        fn parse(_: &Table<'_>) -> Option<(Subject, Self)> {
            None
        }

        async fn observe(&self, _: &Arc<Output>, _: &Context) -> Fact<Observation> {
            Err(Unknown::because("it is never read"))
        }
    }

    #[test]
    fn a_source_that_declares_no_location_has_the_one_that_fleet_refuses() {
        assert!(matches!(Undeclared.location(), Location::Host(_)));
    }
}
