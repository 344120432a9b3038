//! The values that expressions and scripts compute with.

mod origin;
mod partial;
mod pattern;
mod truth;

pub use origin::{Name, Origin, Origins};
pub use partial::{Value, ValueType, Values, join_all};
pub use pattern::{ANY, ONE, SOME, fits, same};
pub use truth::Truth;
