//! The work does not happen on a schedule.

mod conditions;
mod idle_work;

pub use conditions::check;
