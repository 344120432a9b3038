//! Decides whether the work that a run loses is what the workflow is there for.

use super::role::{self, Role};
use super::syntax::File;
use super::value::Name;
use super::work::{self, Piece};

/// The first piece of main work that `after` lacks, unless what is lost is only an extra.
pub fn lost<'t, 'a>(
    _file: &File,
    before: &[Piece<'t, 'a>],
    after: &[Piece],
    missing: &[Name],
) -> Option<Piece<'t, 'a>> {
    let (lost, kept) = work::compare(&work::main(before), after);
    let (gained, _) = work::compare(after, before);
    if gained.iter().any(|piece| piece.role >= Role::Work && !piece.is_dry_run()) {
        return None;
    }
    if missing.iter().all(|(_, name)| role::is_side_name(name)) && !kept.is_empty() {
        return None;
    }
    lost.into_iter()
        .find(|piece| !kept.iter().any(|other| other.job.key == piece.job.key && other.produces()))
}
