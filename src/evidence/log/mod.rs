//! What a job's log and annotations show. None of their text is kept: only kinds of things seen.

mod noise;
mod question;
mod reader;
mod troubles;

pub use question::{AnnotationsOf, JobLog, LogOf};
#[cfg(any(test, feature = "fuzz"))]
pub use reader::Reader;
pub use reader::{Arrival, Expected, Seen, StepLog};
pub use troubles::{Refusal, Speaker, Trouble};

#[cfg(test)]
mod tests;
