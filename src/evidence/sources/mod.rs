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
mod unread;
mod url;
mod workflow_run;

pub use registry::{KINDS, Observe};
pub use unread::{close_private_repositories, drop_unreadable_guesses};
