//! Asks GitHub for a job's log or its annotations.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Deserialize;

use super::reader::{Expected, Reader};
use super::troubles::Trouble;
use crate::evidence::{Context, Question};
use crate::github::{Route, needing};
use crate::model::Fact;

/// The log is read as it arrives, so this limits time and not memory.
const LOG_LIMIT: usize = 1 << 30;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LogOf {
    pub job: u64,
    pub steps: Vec<Expected>,
}

pub enum JobLog {
    Read(Box<Reader>),
    /// Why asking again would not help.
    Unavailable(&'static str),
}

impl Question for LogOf {
    type Answer = JobLog;

    async fn read(&self, context: &Context) -> Fact<JobLog> {
        let route = Route::new("actions/jobs").segment(self.job).path("logs");
        let reader = Rc::new(RefCell::new(Reader::new(self.steps.clone())));
        match context.api()?.stream(route, LOG_LIMIT, reader.clone()).await {
            Ok(reply) if reply.is_cut => Ok(JobLog::Unavailable("it is over 1 GiB")),
            Ok(_) => {
                let mut reader = reader.take();
                reader.finish();
                Ok(JobLog::Read(Box::new(reader)))
            }
            Err(error) => match error.status() {
                Some(404 | 410) => Ok(JobLog::Unavailable("GitHub does not keep it")),
                Some(403) => Ok(JobLog::Unavailable("that needs a token with `actions: read`")),
                _ => Err(needing("actions: read")(error)),
            },
        }
    }
}

/// The annotations of the run's job with this id. They say why a job was stopped, and can outlast
/// its log.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AnnotationsOf(pub u64);

pub struct Annotations {
    /// The one to tell first comes first.
    pub troubles: Vec<&'static Trouble>,
    /// Some step ended with an exit code other than 0.
    pub has_failed_step: bool,
}

#[derive(Deserialize)]
struct Annotation {
    message: Option<String>,
}

impl Question for AnnotationsOf {
    type Answer = Annotations;

    async fn read(&self, context: &Context) -> Fact<Annotations> {
        let route = Route::new("check-runs").segment(self.0).path("annotations");
        let listed = context.api()?.get(route.with("per_page", 100)).await;
        let listed: Vec<Annotation> = listed.map_err(needing("checks: read"))?;
        let lines = || listed.iter().flat_map(|it| &it.message).flat_map(|message| message.lines());
        let mut troubles: Vec<&Trouble> =
            lines().flat_map(|line| Trouble::all_in(line.as_bytes(), true)).collect();
        troubles.sort_by_key(|trouble| trouble.rank());
        let has_failed_step = lines().any(|line| line.starts_with("Process completed with exit"));
        Ok(Annotations { troubles, has_failed_step })
    }
}
