//! Weighs a command: how much its job's result depends on it.

use crate::audit::input::AuditInput;
use crate::workflow::Delivery;
use crate::workflow::analysis::committed_paths;
use crate::workflow::classify::files_written;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::classify::vocabulary::{
    BUILDS, PACKAGE_MANAGERS, TEST_PROGRAMS, UPLOADS, has_word, listed,
};
use crate::workflow::classify::work::WorkItem;
use crate::workflow::interpret::run::StepRun;
use crate::workflow::interpret::shell::Call;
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
    /// Some maker fails the run when it fails.
    has_strict: bool,
    has_judged_request: bool,
    /// The `order` of the first maker that is more than a build or a test.
    source: Option<usize>,
    /// From the source on, more makers may fail unseen than not.
    is_mostly_tolerated: bool,
    /// The commands that deliver.
    senders: Vec<&'t Call>,
    deliveries: &'t [Delivery],
}

impl<'t, 'a> JobWork<'t, 'a> {
    /// `items` are the main work of one job.
    pub fn of(cx: &'t AuditInput, items: &[WorkItem<'t, 'a>]) -> Self {
        let mut makers: Vec<WorkItem> = items.iter().copied().filter(WorkItem::is_major).collect();
        if makers.is_empty() {
            let is_gh = |item: &WorkItem| item.call.is_some_and(|call| call.program() == "gh");
            makers.extend(items.iter().filter(|item| item.produces() && !is_gh(item)));
        }
        // A script file counts through its commands.
        let counted = makers.iter().filter(|item| !item.is_followed() || is_tolerated(item));
        // A request whose answer is kept is no maker, but its step may fail on that answer.
        let is_judged = |item: &WorkItem| {
            item.call.is_some_and(|call| call.captured && step_role::is_request(call))
                && item
                    .step
                    .is_some_and(|run| run.continues_on_error.is_none() && cx.trace.may_fail(run))
        };
        let has_strict = counted.clone().any(|item| !is_tolerated(item));
        let prepares = |item: &&WorkItem| {
            !is_tolerated(item) && has_word(&item.what(), &[BUILDS, TEST_PROGRAMS])
        };
        let rest: Vec<&WorkItem> = counted.skip_while(prepares).collect();
        let senders = items.iter().filter(|item| item.delivers());
        JobWork {
            last_delivery: senders.clone().next_back().map(|item| item.order),
            has_strict,
            has_judged_request: items.iter().any(is_judged),
            source: rest.first().map(|item| item.order),
            is_mostly_tolerated: 2 * rest.iter().filter(|it| is_tolerated(it)).count() > rest.len(),
            senders: senders.filter_map(|item| item.call).collect(),
            deliveries: &cx.workflow.summary.deliveries,
            makers,
        }
    }

    pub fn committed_file(&self, call: &Call) -> Option<String> {
        let file = files_written::by(call)?.pattern();
        committed_paths::is_committed(self.deliveries, &file).then_some(file)
    }

    /// It is seen to write a file that is committed or uploaded.
    pub fn writes_result(&self, call: &Call) -> bool {
        let mut sent = self.senders.iter().flat_map(|sender| &sender.words);
        self.committed_file(call).is_some()
            || files_written::by(call).is_some_and(|file| sent.any(|word| word.text == file.text))
    }

    pub fn delivers_nothing(&self) -> bool {
        self.last_delivery.is_none() && !self.makers.iter().any(says_upload)
    }

    pub fn delivers_one_result(&self) -> bool {
        self.last_delivery.is_some()
            && self.makers.iter().filter(|it| !it.is_followed()).count() == 1
    }

    pub fn weight(&self, item: &WorkItem) -> Weight {
        let Ok(position) = self.makers.binary_search_by_key(&item.order, |it| it.order) else {
            return if item.role == Role::Publish { Weight::Main } else { Weight::None };
        };
        let strict: Vec<&WorkItem> =
            self.makers.iter().skip(position + 1).filter(|it| !is_tolerated(it)).collect();
        if strict.iter().any(|later| is_same_command(item, later)) {
            return Weight::None;
        }
        let is_main = match self.last_delivery > Some(item.order) {
            _ if self.is_input(item, &strict) => false,
            _ if position == 0 && starts_tool(item, &strict) => true,
            true => self.feeds_delivery(item),
            false => self.is_the_result(item),
        };
        if is_main { Weight::Main } else { Weight::Minor }
    }

    /// A fresh runner seldom has an old copy of a download, so what needs it fails or copes.
    fn is_input(&self, item: &WorkItem, later: &[&WorkItem]) -> bool {
        item.call.is_some_and(|call| {
            step_role::is_request(call)
                && files_written::by(call).is_some()
                && !self.writes_result(call)
                && later.iter().filter_map(|it| it.call).any(|it| !step_role::is_request(it))
        })
    }

    fn feeds_delivery(&self, item: &WorkItem) -> bool {
        self.is_mostly_tolerated
            || self.source == Some(item.order)
            || item.call.is_some_and(|call| self.writes_result(call))
    }

    /// With no delivery after it, work counts if it uploads, or if nothing else would show a fault.
    fn is_the_result(&self, item: &WorkItem) -> bool {
        let shows_elsewhere = self.has_strict
            || (self.has_judged_request && item.call.is_some_and(step_role::is_request))
            // The step hands on what it found, so a later one may act on a failure.
            || item.step.is_some_and(|run| is_read(run, &["outputs"]));
        !self.is_afterthought(item) && (says_upload(item) || !shows_elsewhere)
    }

    /// It runs whether or not earlier work failed, as a step that collects logs does.
    pub fn is_afterthought(&self, item: &WorkItem) -> bool {
        let is_later_step = item.step.is_some_and(|run| is_always(&run.outer.condition))
            && self.makers.first().is_some_and(|first| !is_same_step(first, item));
        is_later_step || self.only_follows_up()
    }

    /// The whole job runs after others, whatever became of them, and delivers nothing.
    pub fn only_follows_up(&self) -> bool {
        let job = self.makers.first().map(|item| item.job.job);
        job.is_some_and(|job| is_always(&job.condition) && !job.needs.is_empty())
            && self.delivers_nothing()
    }
}

pub fn is_always(condition: &Option<Scalar>) -> bool {
    let text = condition.as_ref().map_or("", |it| &it.value);
    text.contains("always()") && !text.contains("== 'success'") && !text.contains(".outputs.")
}

fn is_same_command<'t>(a: &WorkItem<'t, '_>, b: &WorkItem<'t, '_>) -> bool {
    let words =
        |call: Option<&'t Call>| call.into_iter().flat_map(|it| &it.words).map(|it| &it.text);
    words(a.call).eq(words(b.call)) && a.what() == b.what()
}

/// A tool's first command makes what its later commands fetch. An interpreter is no one tool.
fn starts_tool(item: &WorkItem, later: &[&WorkItem]) -> bool {
    item.call.is_some_and(|first| {
        !listed(PACKAGE_MANAGERS, first.program())
            && !listed("bash sh node ruby perl php Rscript", first.program())
            && later.iter().filter_map(|it| it.call).any(|call| call.word(0) == first.word(0))
    })
}

/// It uploads something other than logs or the results of tests.
fn says_upload(item: &WorkItem) -> bool {
    let mut subcommands = item.call.iter().flat_map(|call| &call.words).take(4);
    let what = item.what();
    (has_word(&what, &[UPLOADS]) || subcommands.any(|word| listed(UPLOADS, &word.text)))
        && !has_word(&what, &[TEST_PROGRAMS, "log logs analytics"])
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

pub fn may_fail_unread(run: &StepRun) -> bool {
    run.continues_on_error.is_some() && !is_read(run, &["outcome", "conclusion"])
}

fn is_tolerated(item: &WorkItem) -> bool {
    item.call.is_some_and(|call| call.swallowed) || item.step.is_some_and(may_fail_unread)
}
