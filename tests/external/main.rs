//! Checks against tools that were written elsewhere. `.ci/run` installs those and runs these tests.

#[path = "../support/mod.rs"]
mod support;
