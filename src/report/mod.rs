//! One report model, and one thin renderer a format.

mod model;

pub use model::*;
