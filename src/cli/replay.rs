//! `freshdog replay`.

use super::Failure;
use super::shared::Context;

#[derive(Debug, clap::Args)]
pub struct Flags {}

pub async fn run(_flags: Flags, _context: &Context) -> Result<u8, Failure> {
    Err(Failure::usage("`replay` is not in this build", "use `freshdog check`"))
}
