//! The part of `swallowed-error` that weighs a command: how much its job's result depends on it.

use crate::workflow::classify::step_role::Role;
use crate::workflow::classify::vocabulary::{PACKAGE_MANAGERS, listed};
use crate::workflow::classify::work::WorkItem;
use crate::workflow::interpret::run::StepRun;
use crate::workflow::syntax::yaml::Scalar;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// The job does its work without it.
    None,
    /// It adds to a result that is mostly made by work whose failure does show.
    Minor,
    Main,
}

pub struct JobWork<'t, 'a> {
    /// What makes its result, in order.
    pub makers: Vec<WorkItem<'t, 'a>>,
    /// The `order` of its last delivery.
    pub last_delivery: Option<usize>,
    /// How many of the makers fail the run when they fail.
    strict: usize,
    /// More makers may fail unseen than not, or as many and the first among them.
    is_mostly_tolerated: bool,
}

impl<'t, 'a> JobWork<'t, 'a> {
    /// `items` are the main work of one job.
    pub fn of(items: &[WorkItem<'t, 'a>]) -> Self {
        let mut makers: Vec<WorkItem> = items.iter().copied().filter(WorkItem::is_major).collect();
        if makers.is_empty() {
            let is_gh = |item: &WorkItem| item.call.is_some_and(|call| call.program() == "gh");
            makers.extend(items.iter().filter(|item| item.produces() && !is_gh(item)));
        }
        let last_delivery = items.iter().rfind(|item| item.delivers()).map(|item| item.order);
        // A script file counts through its commands.
        let counted = makers.iter().filter(|item| !item.is_followed() || is_tolerated(item));
        let tolerance: Vec<bool> = counted.map(is_tolerated).collect();
        let strict = tolerance.iter().filter(|it| !**it).count();
        let lead = usize::from(tolerance.first() == Some(&true));
        let is_mostly_tolerated = tolerance.len() - strict + lead > strict;
        JobWork { makers, last_delivery, strict, is_mostly_tolerated }
    }

    pub fn delivers_one_result(&self) -> bool {
        self.last_delivery.is_some()
            && self.makers.iter().filter(|it| !it.is_followed()).count() == 1
    }

    pub fn weight(&self, item: &WorkItem) -> Weight {
        let Ok(position) = self.makers.binary_search_by_key(&item.order, |it| it.order) else {
            return if item.role == Role::Publish { Weight::Main } else { Weight::None };
        };
        let later = || self.makers.iter().skip(position + 1).filter(|it| !is_tolerated(it));
        let words = |it: &WorkItem| {
            it.call.map(|call| call.words.iter().map(|it| it.text.clone()).collect::<Vec<_>>())
        };
        if later().any(|it| words(it) == words(item) && it.what() == item.what()) {
            return Weight::None;
        }
        // A tool's first command makes what its later commands fetch. An interpreter is no one tool.
        let starts_tool = item.call.is_some_and(|first| {
            let is_same = |it: &WorkItem| it.call.is_some_and(|call| call.word(0) == first.word(0));
            position == 0
                && !listed(PACKAGE_MANAGERS, first.program())
                && !listed("bash sh node ruby perl php Rscript", first.program())
                && later().any(is_same)
        });
        match self.last_delivery > Some(item.order) {
            _ if starts_tool => Weight::Main,
            false if self.strict == 0 && self.is_afterthought(item) => Weight::Minor,
            true if self.is_mostly_tolerated => Weight::Main,
            true => Weight::Minor,
            false if self.strict > 0 => Weight::None,
            // The step hands on what it found, so a later one may act on a failure.
            false if item.step.is_some_and(|run| is_read(run, &["outputs"])) => Weight::Minor,
            false => Weight::Main,
        }
    }

    /// It runs whether or not earlier work failed, as a step that collects logs does.
    pub fn is_afterthought(&self, item: &WorkItem) -> bool {
        let is_always =
            |it: &Option<Scalar>| it.as_ref().is_some_and(|it| it.value.contains("always()"));
        let is_later_step = item.step.is_some_and(|run| is_always(&run.outer.condition))
            && self.makers.first().is_some_and(|first| !is_same_step(first, item));
        let job = item.job.job;
        let is_later_job =
            is_always(&job.condition) && !job.needs.is_empty() && self.last_delivery.is_none();
        is_later_step || is_later_job
    }
}

pub fn is_same_step(a: &WorkItem, b: &WorkItem) -> bool {
    a.step.map(|run| &run.key) == b.step.map(|run| &run.key)
}

/// Whether the step's file reads one of these parts of its result, such as `outcome`.
pub fn is_read(run: &StepRun, parts: &[&str]) -> bool {
    [run.step, run.outer].into_iter().filter_map(|step| step.id.as_ref()).any(|id| {
        parts.iter().any(|part| id.source.text.contains(&format!("steps.{}.{part}", id.value)))
    })
}

fn is_tolerated(item: &WorkItem) -> bool {
    let is_unread = |run: &StepRun| !is_read(run, &["outcome", "conclusion"]);
    item.call.is_some_and(|call| call.swallowed)
        || item.step.is_some_and(|run| run.continues_on_error.is_some() && is_unread(run))
}
