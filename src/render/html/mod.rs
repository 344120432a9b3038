//! One self-contained page. It loads nothing, and every text in it is escaped by `maud`.

mod chart;
mod check;
mod page;
mod replay;

pub use check::of_report;
pub use replay::of_replay;
