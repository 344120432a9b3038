//! Reads repositories through the `git` program, and never alters the user's.

mod blobs;
mod checkout;
mod prefix;
mod remote;
mod runner;
mod tree;
mod walk;

pub use blobs::Blobs;
pub use checkout::{Checkout, root_of};
pub use prefix::Prefix;
pub use remote::Remote;
pub use runner::Git;
pub use tree::{Entry, Mode, is_empty_blob, list, pathspecs};
pub use walk::{Commit, Flow, Visit, walk};
