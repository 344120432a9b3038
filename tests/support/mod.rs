//! The test rig: real git repositories, the real binary, and a fake GitHub on loopback.
//!
//! ```ignore
//! use crate::support::*;
//!
//! let repo = Repo::new();
//! repo.write("watchdog.toml", MANIFEST).workflow("scout.yml", WORKFLOW);
//! repo.write("data.json", "{}").commit(days_ago(42));
//!
//! let github = GitHub::hosting(&repo);
//! github.repo().run("scout.yml", days_ago(7)).conclusion("failure");
//! github.on("POST", "/issues").times(3).status(503);
//!
//! let clone = repo.shallow_clone();
//! let outcome = freshdog(&clone, "check --issues on").github(&github).json();
//! outcome.exits(1).check("output-age", "data.json").is("stale");
//! assert_eq!(github.open_issues().len(), 1);
//! ```

// Each test crate uses a different part of the rig.
#![allow(dead_code, unused_imports)]

pub mod chaos;
pub mod github;
mod message;
mod outcome;
mod repo;
mod runner;
mod server;
mod time;
mod web;

pub use github::{Author, Exchange, Fault, GitHub, Job, Token};
pub use message::{Reply, Request};
pub use outcome::{Found, Outcome};
pub use repo::{Repo, isolated};
pub use runner::{BINARY, Freshdog, freshdog};
pub use time::{IntoTime, NOW, Time, days_ago, hours_ago, stamp, time};
pub use web::Web;
