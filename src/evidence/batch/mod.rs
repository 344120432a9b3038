//! Reads of one repository that share GraphQL queries with those of many others.
//!
//! Where a read gives `None`, the batch could not say for certain, and REST is asked instead.

pub mod contents;
mod lists;
pub mod objects;
pub mod owner;
mod runs;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::github::graphql::{Batcher, Kind, quoted};
use crate::github::{ApiError, RepoName};
use crate::net::Fault;

/// No one repository's manifest may use up the points of all.
const FIELD_LIMIT: usize = 3000;

pub struct Batch {
    batcher: Rc<Batcher>,
    name: RepoName,
    asked: Rc<Cell<usize>>,
    /// Node ids, by a workflow's path and by a run's number.
    workflows: RefCell<HashMap<String, String>>,
    runs: RefCell<HashMap<u64, String>>,
}

impl Batch {
    pub fn new(batcher: Rc<Batcher>, name: RepoName) -> Batch {
        Batch {
            batcher,
            name,
            asked: Rc::default(),
            workflows: RefCell::default(),
            runs: RefCell::default(),
        }
    }

    /// For another repository, out of the same share of questions.
    pub fn beside(&self, name: RepoName) -> Batch {
        Batch { asked: self.asked.clone(), ..Batch::new(self.batcher.clone(), name) }
    }

    async fn ask<T: DeserializeOwned>(&self, kind: Kind, field: String) -> Result<T, ApiError> {
        self.asked.set(self.asked.get() + 1);
        if self.asked.get() > FIELD_LIMIT {
            return Err(Fault::Unusable(format!("it takes over {FIELD_LIMIT} questions")).into());
        }
        self.batcher.ask(kind, field).await
    }

    async fn of_repository<T: DeserializeOwned>(
        &self,
        kind: Kind,
        fields: &str,
    ) -> Result<T, ApiError> {
        let (owner, name) = (quoted(self.name.owner()), quoted(self.name.short()));
        let field = format!("repository(owner: {owner}, name: {name}) {{ {fields} }}");
        let found: Option<T> = self.ask(kind, field).await?;
        found.ok_or(ApiError::Status { status: 404, message: String::new() })
    }

    async fn of_node<T: DeserializeOwned>(&self, kind: Kind, id: &str, fields: &str) -> Option<T> {
        self.ask(kind, format!("node(id: {}) {{ {fields} }}", quoted(id))).await.ok()
    }
}
