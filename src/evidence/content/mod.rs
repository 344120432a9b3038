//! Looks inside an output. Nothing of what it holds is kept, so no report can quote it.

mod format;
mod inspect;
mod json;
mod limit;
mod timestamp;
mod traits;
mod when;

pub use inspect::{Inspection, count, inspect};
pub use limit::{SIZE_LIMIT, read_file, too_large};
pub use timestamp::NoTimestamp;
pub use traits::traits;
