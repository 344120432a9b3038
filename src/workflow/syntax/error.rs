//! Why a file cannot be read as a workflow.

use crate::text::Place;

#[derive(Debug, Clone)]
pub struct Invalid {
    pub at: Place,
    /// Why, as the end of a sentence.
    pub message: String,
}

#[derive(Debug)]
pub enum LoadError {
    Malformed(Invalid),
    /// The file is too large, or nests too deeply.
    OverLimit(Invalid),
}
