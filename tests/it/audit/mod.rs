//! `freshdog audit` and `freshdog explain`, through the built binary.

mod command;
mod limits;
mod needs;
mod properties;
mod rig;
mod rules;
