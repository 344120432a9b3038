//! `freshdog audit`: the static rules alone, with no manifest and no network.

mod fix;
mod overview;
mod parallel;
mod run;

pub use run::{Options, run};
