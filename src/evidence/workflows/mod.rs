//! Reads workflow files from disk.

mod checkout;
mod files;
pub mod git;
pub mod search;

pub use checkout::{read_checkout, set_of};
pub use files::{FOLDER, OnDisk, is_yaml, read_file, read_limited};
