//! Gathers the fields that many readers ask for into few queries.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{Answer, Graph, Problem};
use crate::github::ApiError;
use crate::net::{Fault, Repeat};

/// GitHub allows 60 seconds of GraphQL response time a minute, which one at a time cannot exceed.
const CONCURRENT_QUERIES: usize = 1;
/// How long a field waits for others while there is other reading to do.
const LINGER: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// After this many single-field queries fail in a row, query size is not the problem.
const HOPELESS: usize = 8;
/// A token that is refused this many fields of a kind, and most of them, lacks the permission.
const REFUSALS: usize = 20;

/// Fields of about the same weight, which share queries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub name: &'static str,
    pub per_query: usize,
}

pub struct Batcher {
    pub graph: Graph,
    queues: RefCell<BTreeMap<Kind, Queue>>,
}

struct Queue {
    fields: VecDeque<Field>,
    /// Halves when a query fails, and grows back slowly.
    per_query: usize,
    lone_failures: usize,
    answered: usize,
    refused: usize,
}

struct Field {
    text: String,
    asked: Instant,
    reader: oneshot::Sender<Result<Value, ApiError>>,
}

impl Batcher {
    pub fn new(graph: Graph) -> Batcher {
        Batcher { graph, queues: RefCell::default() }
    }

    /// One top-level field, whole and free of errors. Only work inside [`Batcher::serve`] may ask.
    pub async fn ask<T: DeserializeOwned>(&self, kind: Kind, text: String) -> Result<T, ApiError> {
        let (reader, answer) = oneshot::channel();
        self.queue(kind, |queue| {
            queue.fields.push_back(Field { text, asked: Instant::now(), reader })
        });
        let answer = answer.await.map_err(|_| Fault::Deadline)?;
        self.queue(kind, |queue| {
            queue.answered += usize::from(answer.is_ok());
            queue.refused += usize::from(answer.as_ref().is_err_and(|it| it.status() == Some(403)));
        });
        serde_json::from_value(answer?)
            .map_err(|_| ApiError::Unreadable("its JSON has another shape".to_owned()))
    }

    /// Whether asking for this kind is a waste, for a reader that has another way.
    pub fn is_refused(&self, kind: Kind) -> bool {
        self.queue(kind, |queue| queue.refused >= REFUSALS.max(queue.answered))
    }

    /// Runs `work` and answers what it asks. While it `is_busy` with other reads, which may lead
    /// to more questions, a query that is not full waits.
    pub async fn serve<T>(&self, work: impl Future<Output = T>, is_busy: impl Fn() -> bool) -> T {
        let mut work = pin!(work);
        let mut sending = FuturesUnordered::new();
        loop {
            let is_calm = tokio::select! {
                biased;
                done = &mut work => return done,
                Some(()) = sending.next() => false,
                () = tokio::time::sleep(POLL_INTERVAL) => true,
            };
            while sending.len() < CONCURRENT_QUERIES
                && let Some((kind, fields)) =
                    self.take_due(is_calm && sending.is_empty() && !is_busy())
            {
                sending.push(self.send(kind, fields));
            }
        }
    }

    fn queue<T>(&self, kind: Kind, change: impl FnOnce(&mut Queue) -> T) -> T {
        let new = || Queue {
            fields: VecDeque::new(),
            per_query: kind.per_query,
            lone_failures: 0,
            answered: 0,
            refused: 0,
        };
        change(self.queues.borrow_mut().entry(kind).or_insert_with(new))
    }

    fn take_due(&self, nothing_else_moves: bool) -> Option<(Kind, Vec<Field>)> {
        let linger = LINGER.min(self.graph.client.budget().remaining() / 20);
        let mut queues = self.queues.borrow_mut();
        let due = queues.iter_mut().filter_map(|(kind, queue)| {
            let asked = queue.fields.front()?.asked;
            let is_full = queue.fields.len() >= queue.per_query;
            (is_full || nothing_else_moves || asked.elapsed() >= linger)
                .then_some((asked, kind, queue))
        });
        let (_, kind, queue) = due.min_by_key(|(asked, ..)| *asked)?;
        let count = queue.fields.len().min(queue.per_query);
        Some((*kind, queue.fields.drain(..count).collect()))
    }

    /// Unanswered fields are retried in halves, so that one bad field does not fail the others.
    async fn send(&self, kind: Kind, fields: Vec<Field>) {
        let mut batches = vec![fields];
        while let Some(fields) = batches.pop() {
            let (count, is_hopeless) =
                (fields.len(), self.queue(kind, |queue| queue.lone_failures >= HOPELESS));
            let aliased = fields.iter().enumerate();
            let query: String =
                aliased.map(|(index, field)| format!("f{index}: {}\n", field.text)).collect();
            let repeat = if count == 1 && !is_hopeless { Repeat::Safe } else { Repeat::Unsafe };
            tracing::debug!("asking for {count} {}", kind.name);
            let (mut left, error) = match self.graph.query(&query, repeat).await {
                Ok(answer) => hand_out(answer, fields),
                Err(error) if error.is_inconclusive() => (fields, error),
                Err(error) => {
                    return fail(fields.into_iter().chain(batches.into_iter().flatten()), &error);
                }
            };
            self.queue(kind, |queue| queue.learn(kind, count, left.len()));
            if left.is_empty() || count == 1 || (is_hopeless && left.len() == count) {
                // The message is about one field, and may name its repository.
                let error = match error {
                    ApiError::Status { status, .. } if count > 1 => {
                        ApiError::Status { status, message: String::new() }
                    }
                    error => error,
                };
                fail(left, &error);
            } else {
                let second_half = left.split_off(left.len() / 2);
                batches.extend([second_half, left].into_iter().filter(|half| !half.is_empty()));
            }
        }
    }
}

impl Queue {
    fn learn(&mut self, kind: Kind, asked: usize, unanswered: usize) {
        if unanswered < asked {
            self.lone_failures = 0;
            self.per_query = (self.per_query + self.per_query.div_ceil(32)).min(kind.per_query);
        } else if asked == 1 {
            self.lone_failures += 1;
        } else {
            self.per_query = self.per_query.min(asked / 2).max(kind.per_query.div_ceil(4));
        }
    }
}

/// Delivers answers and final errors. Returns the remaining fields, and why they have no answer.
fn hand_out(Answer { mut data, problems }: Answer, fields: Vec<Field>) -> (Vec<Field>, ApiError) {
    // An error that names no field may be the reason for any null.
    let general = problems.iter().find(|problem| problem.alias().is_none());
    let mut why = general.map(|problem| problem.error());
    let (mut left, is_alone) = (Vec::new(), fields.len() == 1);
    // That error could be about any field, so it is final only if the query had just one.
    let is_final =
        |problem: &Problem| problem.status().is_some() && (is_alone || problem.alias().is_some());
    for (index, field) in fields.into_iter().enumerate() {
        let alias = format!("f{index}");
        let own = problems.iter().find(|problem| problem.alias() == Some(&alias)).or(general);
        match (own, data.get_mut(&alias).map(Value::take)) {
            (None, Some(value)) => _ = field.reader.send(Ok(value)),
            (Some(problem), _) if is_final(problem) => fail([field], &problem.error()),
            (problem, _) => {
                why = problem.map(|problem| problem.error()).or(why);
                left.push(field);
            }
        }
    }
    (left, why.unwrap_or_else(|| ApiError::Unreadable("it holds no data".to_owned())))
}

fn fail(fields: impl IntoIterator<Item = Field>, error: &ApiError) {
    fields.into_iter().for_each(|field| _ = field.reader.send(Err(error.clone())));
}
