//! Reads git, files, URLs and GitHub into plain facts, one file a source.
//!
//! A failed read is a fact too. The judge asks [`Facts`] a [`Question`]; what it has not got yet
//! is read between rounds.

pub mod batch;
pub mod changes;
pub mod content;
mod fact;
mod facts;
pub mod git;
pub mod logbook;
pub mod outputs;
pub mod presence;
pub mod pulls;
pub mod refusals;
pub mod repository;
pub mod runs;
pub mod settings;
mod sources;
pub mod workflows;
pub mod worktree;

pub use fact::{Fact, Unknown};
pub use facts::{Asked, Facts, Question, together};
pub use sources::{Local, Sources, blocking};
