//! `freshdog audit` and `freshdog explain`, through the built binary.

mod command;
mod limits;
mod properties;
mod required_secrets;
mod rig;
mod rules;
