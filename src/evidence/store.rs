//! The store that the judge asks. It remembers what was wanted, and reads that.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;

use super::context::Context;
use crate::model::{Fact, Unknown};

/// Reads watch the deadline themselves. This much later, one that did not is given up.
const OVERTIME: Duration = Duration::from_secs(2);
/// A task that has only some of its answers is run again this often. Running it after every
/// answer would take quadratic time, and waiting for all would let one slow read stop the others.
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// Something that can be read. Equal questions are read once.
pub trait Question: Clone + Eq + Hash + 'static {
    type Answer: 'static;

    async fn read(&self, context: &Context) -> Fact<Self::Answer>;

    /// Questions of one group share a read: they go to `read_all` together.
    fn group(&self) -> Option<String> {
        None
    }

    /// One answer for each question, in order.
    async fn read_all(questions: &[Self], context: &Context) -> Vec<Fact<Self::Answer>> {
        join_all(questions.iter().map(|question| question.read(context))).await
    }
}

/// For a `read` that is a `read_all` of one question.
pub fn only<T>(mut answers: Vec<Fact<T>>) -> Fact<T> {
    answers.pop().unwrap_or_else(|| Err(Unknown::because("it was not read")))
}

/// The fact has not been read yet; the judge will be called again once it has.
#[derive(Debug, Clone, Copy)]
pub struct Waiting;

pub type Asked<T> = Result<T, Waiting>;

#[derive(Default)]
pub struct Facts {
    shelves: RefCell<HashMap<TypeId, Rc<dyn AnyShelf>>>,
    /// The task that is running, and how many answers it waits for.
    asker: Cell<usize>,
    awaited: Cell<usize>,
}

impl Facts {
    pub fn ask<Q: Question>(&self, question: Q) -> Asked<Fact<Rc<Q::Answer>>> {
        let shelf = self.shelf::<Q>().ok_or(Waiting)?;
        if let Some(known) = shelf.answers.borrow().get(&question) {
            return Ok(known.clone());
        }
        let is_new = shelf.want(question, self.asker.get());
        self.awaited.set(self.awaited.get() + usize::from(is_new));
        Err(Waiting)
    }

    /// Takes an answer that was read ahead.
    pub fn learn<Q: Question>(&self, question: Q, answer: Fact<Q::Answer>) {
        if let Some(shelf) = self.shelf::<Q>() {
            shelf.answers.borrow_mut().insert(question, answer.map(Rc::new));
        }
    }

    /// Runs `task` and reads what it asks for, until it has all that it needs.
    pub async fn resolve<T>(&self, context: &Context, task: impl Fn() -> Asked<T>) -> Fact<T> {
        only(self.resolve_all(context, &[task]).await?.into_iter().map(Ok).collect())
    }

    /// Like `resolve`, for many tasks at once. Each waits only for its own answers.
    pub async fn resolve_all<T>(
        &self,
        context: &Context,
        tasks: &[impl Fn() -> Asked<T>],
    ) -> Fact<Vec<T>> {
        let mut states: Vec<(Option<T>, usize)> = tasks.iter().map(|_| (None, 0)).collect();
        let (mut due, mut partly): (BTreeSet<usize>, _) =
            ((0..tasks.len()).collect(), BTreeSet::new());
        let (mut reads, mut unfinished) = (FuturesUnordered::new(), tasks.len());
        let mut retry = tokio::time::interval(RETRY_PAUSE);
        loop {
            for asker in std::mem::take(&mut due) {
                if let (Some(task), Some((result @ None, awaited))) =
                    (tasks.get(asker), states.get_mut(asker))
                {
                    self.asker.set(asker);
                    *result = task().ok();
                    *awaited += self.awaited.take();
                    unfinished -= usize::from(result.is_some());
                }
            }
            if unfinished == 0 {
                break;
            }
            if partly.is_empty() {
                retry.reset();
            }
            for shelf in self.shelves.borrow().values() {
                reads.extend(shelf.clone().start_reads(context));
            }
            tokio::select! {
                biased;
                askers = reads.next() => {
                    let Some(askers) = askers else { break };
                    for asker in askers {
                        let Some((_, awaited)) = states.get_mut(asker) else { continue };
                        *awaited = awaited.saturating_sub(1);
                        if *awaited == 0 {
                            partly.remove(&asker);
                            due.insert(asker);
                        } else {
                            partly.insert(asker);
                        }
                    }
                }
                _ = retry.tick(), if !partly.is_empty() => due = std::mem::take(&mut partly),
            }
        }
        self.shelves.borrow().values().for_each(|shelf| shelf.forget_questions());
        let results: Option<Vec<T>> = states.into_iter().map(|(result, _)| result).collect();
        results.ok_or_else(|| Unknown::because("a question was left without an answer"))
    }

    fn shelf<Q: Question>(&self) -> Option<Rc<Shelf<Q>>> {
        let empty = || -> Rc<dyn AnyShelf> {
            Rc::new(Shelf::<Q> {
                answers: RefCell::default(),
                askers: RefCell::default(),
                unread: RefCell::default(),
                busy: RefCell::default(),
            })
        };
        let shelf: Rc<dyn Any> =
            self.shelves.borrow_mut().entry(TypeId::of::<Q>()).or_insert_with(empty).clone();
        shelf.downcast().ok()
    }
}

/// The questions of one type.
struct Shelf<Q: Question> {
    answers: RefCell<HashMap<Q, Fact<Rc<Q::Answer>>>>,
    /// The tasks that wait for each open question.
    askers: RefCell<HashMap<Q, HashSet<usize>>>,
    /// Open questions whose read has not started, by group.
    unread: RefCell<HashMap<Option<String>, Vec<Q>>>,
    /// Groups that are being read. Their later questions wait, so that they share a read too.
    busy: RefCell<HashSet<Option<String>>>,
}

/// It ends with the askers, once for each answer that they got.
type Read<'a> = LocalBoxFuture<'a, Vec<usize>>;

trait AnyShelf: Any {
    fn start_reads(self: Rc<Self>, context: &Context) -> Vec<Read<'_>>;
    fn forget_questions(&self);
}

impl<Q: Question> Shelf<Q> {
    /// False if this asker waits for it already.
    fn want(&self, question: Q, asker: usize) -> bool {
        let mut askers = self.askers.borrow_mut();
        let askers = askers.entry(question).or_insert_with_key(|question| {
            self.unread.borrow_mut().entry(question.group()).or_default().push(question.clone());
            HashSet::new()
        });
        askers.insert(asker)
    }

    async fn read(self: Rc<Self>, questions: Vec<Q>, context: &Context) -> Vec<usize> {
        let allowed = context.budget.remaining() + OVERTIME;
        let read = tokio::time::timeout(allowed, Q::read_all(&questions, context)).await;
        let missed = std::iter::repeat_with(|| Err(Unknown::out_of_time()));
        self.busy.borrow_mut().remove(&questions.first().and_then(Q::group));
        let mut askers = Vec::new();
        for (question, answer) in
            questions.into_iter().zip(read.unwrap_or_default().into_iter().chain(missed))
        {
            askers.extend(self.askers.borrow_mut().remove(&question).unwrap_or_default());
            self.answers.borrow_mut().insert(question, answer.map(Rc::new));
        }
        askers
    }
}

impl<Q: Question> AnyShelf for Shelf<Q> {
    fn start_reads(self: Rc<Self>, context: &Context) -> Vec<Read<'_>> {
        let (mut unread, mut busy) = (self.unread.borrow_mut(), self.busy.borrow_mut());
        let ready = unread.extract_if(|group, _| group.is_none() || busy.insert(group.clone()));
        let batches = ready.flat_map(|(group, questions)| match group {
            Some(_) => vec![questions],
            None => questions.into_iter().map(|question| vec![question]).collect(),
        });
        batches
            .map(|questions| -> Read<'_> { Box::pin(self.clone().read(questions, context)) })
            .collect()
    }

    fn forget_questions(&self) {
        self.askers.take();
        self.unread.take();
        self.busy.take();
    }
}

/// Like `collect`, but asks every question before it gives up, so that they are read together.
pub fn together<T>(asked: impl IntoIterator<Item = Asked<T>>) -> Asked<Vec<T>> {
    asked.into_iter().collect::<Vec<Asked<T>>>().into_iter().collect()
}
