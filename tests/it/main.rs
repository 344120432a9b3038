//! The tests that need only Rust and git. They are one binary, because each binary is linked apart.

#[path = "../support/mod.rs"]
mod support;

mod alerts;
mod audit;
mod check;
mod docs;
mod fleet;
mod history;
mod init;
mod layout;
mod replay;
mod sources;
