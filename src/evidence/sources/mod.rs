//! The places where outputs land. A source is one file that implements [`source::Source`], and
//! one entry in `registry`.

mod artifact;
mod file;
mod issue;
mod path;
mod pull_request;
mod registry;
mod release;
mod source;
mod url;

pub use registry::{KINDS, Observe};
