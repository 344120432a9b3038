//! The places where outputs land. A source is one file that implements [`source::Source`], and
//! one entry in `registry`.

mod artifact;
mod attempts;
mod code_scanning;
mod command;
mod deployment;
mod file;
mod image;
mod issue;
mod path;
mod pull_request;
mod registry;
mod release;
mod s3;
mod source;
mod url;
mod workflow_run;

pub use registry::{KINDS, Observe};
