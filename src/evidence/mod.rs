//! Reads git, files, web pages and GitHub into plain facts.
//!
//! A failed read is a fact too. The judge asks [`Facts`] a [`Question`], and is called again once
//! the answer has been read.

pub mod batch;
pub mod commit_log;
pub mod committed;
pub mod content;
mod context;
pub mod disk;
pub mod file_changes;
pub mod guesses;
pub mod history;
pub mod lineage;
pub mod log;
pub mod observation;
pub mod outside;
mod path_index;
pub mod presence;
pub mod private_repositories;
pub mod pulls;
pub mod repository;
pub mod runs;
pub mod settings;
pub mod sources;
mod store;
pub mod workflows;
pub mod worktree;

pub use context::{Context, Local, blocking};
pub use store::{Asked, Facts, Question, together};
