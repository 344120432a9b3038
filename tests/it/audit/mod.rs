//! `freshdog audit` and `freshdog explain`, through the built binary.

mod command;
mod fix;
mod ignores;
mod limits;
mod properties;
mod renaming;
mod required_secrets;
mod rig;
mod rules;
