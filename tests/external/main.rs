//! Checks by tools that were written elsewhere, and so share none of our assumptions.
//!
//! They are ignored by default. To run them:
//!
//! ```sh
//! .ci/install-tools && cargo test --test external -- --ignored
//! ```
//!
//! A new check is a module here, with its program in `.ci/install-tools` or its script in `node/`.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod action;
mod alerts;
mod graphql;
mod openapi;
mod stores;
mod tools;
mod workflows;
