//! The store that the judge asks. It remembers what was wanted, so that a driver can read it.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all};

use super::Context;
use crate::model::{Fact, Unknown};

/// A judge's questions build on earlier answers, but never this deep.
const ROUND_LIMIT: usize = 32;
/// Reads watch the deadline themselves. This much later, one that did not is given up.
const OVERTIME: Duration = Duration::from_secs(2);

/// Something that can be read. Equal questions are read once.
pub trait Question: Clone + Eq + Hash + 'static {
    type Answer: 'static;

    async fn read(&self, context: &Context) -> Fact<Self::Answer>;

    /// One answer for each question, in order. Override it where questions can share a read.
    async fn read_all(questions: &[Self], context: &Context) -> Vec<Fact<Self::Answer>> {
        join_all(questions.iter().map(|question| question.read(context))).await
    }
}

/// The fact has not been read yet; the judge will be called again once it has.
#[derive(Debug, Clone, Copy)]
pub struct Waiting;

pub type Asked<T> = Result<T, Waiting>;

#[derive(Default)]
pub struct Facts {
    shelves: RefCell<HashMap<TypeId, Rc<dyn AnyShelf>>>,
}

impl Facts {
    pub fn ask<Q: Question>(&self, question: Q) -> Asked<Fact<Rc<Q::Answer>>> {
        let shelf = self.shelf::<Q>().ok_or(Waiting)?;
        let known = shelf.answers.borrow().get(&question).cloned();
        known.ok_or_else(|| {
            shelf.wanted.borrow_mut().insert(question);
            Waiting
        })
    }

    /// Takes an answer that was read ahead.
    pub fn learn<Q: Question>(&self, question: Q, answer: Fact<Q::Answer>) {
        if let Some(shelf) = self.shelf::<Q>() {
            shelf.answers.borrow_mut().insert(question, answer.map(Rc::new));
        }
    }

    /// Calls `judge` and reads what it asked for, until it has all it needs.
    pub async fn resolve<T>(
        &self,
        context: &Context,
        judge: impl Fn(&Facts) -> Asked<T>,
    ) -> Fact<T> {
        for _ in 0..ROUND_LIMIT {
            match judge(self) {
                Ok(judged) => return Ok(judged),
                Err(Waiting) => self.read_wanted(context).await,
            }
        }
        Err(Unknown::because(format!("the evidence was not complete after {ROUND_LIMIT} rounds")))
    }

    pub async fn read_wanted(&self, context: &Context) {
        let shelves: Vec<Rc<dyn AnyShelf>> = self.shelves.borrow().values().cloned().collect();
        join_all(shelves.iter().map(|shelf| shelf.read_wanted(context))).await;
    }

    fn shelf<Q: Question>(&self) -> Option<Rc<Shelf<Q>>> {
        let empty = || -> Rc<dyn AnyShelf> {
            Rc::new(Shelf::<Q> { answers: RefCell::default(), wanted: RefCell::default() })
        };
        let shelf: Rc<dyn Any> =
            self.shelves.borrow_mut().entry(TypeId::of::<Q>()).or_insert_with(empty).clone();
        shelf.downcast().ok()
    }
}

/// The questions of one type.
struct Shelf<Q: Question> {
    answers: RefCell<HashMap<Q, Fact<Rc<Q::Answer>>>>,
    wanted: RefCell<HashSet<Q>>,
}

trait AnyShelf: Any {
    fn read_wanted<'a>(&'a self, context: &'a Context) -> LocalBoxFuture<'a, ()>;
}

impl<Q: Question> AnyShelf for Shelf<Q> {
    fn read_wanted<'a>(&'a self, context: &'a Context) -> LocalBoxFuture<'a, ()> {
        Box::pin(async move {
            let questions: Vec<Q> = self.wanted.take().into_iter().collect();
            if questions.is_empty() {
                return;
            }
            let allowed = context.budget.remaining() + OVERTIME;
            let read = tokio::time::timeout(allowed, Q::read_all(&questions, context)).await;
            let missed = std::iter::repeat_with(|| Err(Unknown::out_of_time()));
            let answers =
                read.unwrap_or_default().into_iter().chain(missed).map(|fact| fact.map(Rc::new));
            self.answers.borrow_mut().extend(questions.into_iter().zip(answers));
        })
    }
}

/// Like `collect`, but asks every question before it gives up, so that they are read together.
pub fn together<T>(asked: impl IntoIterator<Item = Asked<T>>) -> Asked<Vec<T>> {
    asked.into_iter().collect::<Vec<Asked<T>>>().into_iter().collect()
}
