//! The one reader of committed files, for `check`, `replay`, `init` and `fleet`.
//!
//! A [`backend::Backend`] only lists files, lists commits and reads bytes: git, REST and GraphQL
//! each do that in their own way. What counts as a member, as a change and as content is decided
//! once, in `files`, `history` and `content`.

mod api;
mod backend;
mod content;
mod current;
mod files;
mod git;
mod graphql;
mod history;
mod measures;
mod nearest;
mod reader;
mod rest;
mod track;
mod tree;
mod versions;

pub use measures::{COLLAPSE, Purpose, TEXT_SAMPLE, read as measures};
pub use reader::{fetch, observe, on_default_branch};
pub use rest::tip as branch_tip;
pub use track::Committed;
pub use versions::{History, Series, Version, read as versions, tip_of};
