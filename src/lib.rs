//! A watchdog for scheduled jobs that stay green while their output goes stale.
//!
//! The supported interface is the command line and its JSON. The library offers only [`run`].

// No input may cause a panic.
#![warn(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::unreachable,
    clippy::indexing_slicing,
    clippy::string_slice,
    clippy::print_stdout,
    clippy::print_stderr
)]

mod alert;
mod audit;
mod cli;
mod commands;
mod draft;
mod evidence;
#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub mod fuzz;
mod git;
mod github;
mod judge;
mod manifest;
mod model;
mod net;
mod render;
mod schedule;
mod text;
mod workflow;

pub use cli::run;
