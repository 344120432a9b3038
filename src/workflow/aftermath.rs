//! Whether what is left of a run may fail for want of the work that was skipped.

use super::role::Role;
use super::shell::{Call, Handling};
use super::value::{Truth, Value};
use super::work::{self, Piece};
use super::written;

/// Programs that do not mind a file that is not there.
const TOLERANT: &[&str] = &["echo", "printf", "rm", "mkdir", "touch", "tee", "git"];

pub fn may_fail(before: &[Piece], after: &[Piece]) -> bool {
    let files = |pieces: &[Piece]| -> Vec<Value> {
        pieces.iter().filter_map(|piece| written::target(piece.call?)).collect()
    };
    let (lost, _) = work::compare(before, after);
    let (mut gone, still_written) = (files(&lost), files(after));
    // A file in the workspace may have come with the checkout.
    gone.retain(|file| {
        file.known().is_some_and(|path| path.starts_with("/tmp/"))
            && still_written.iter().all(|other| other.text != file.text)
    });
    after.iter().any(|piece| {
        let Some(call) = unavoidable(piece) else { return false };
        let reads = |file: &Value| call.words.iter().any(|word| word.text.contains(&*file.text));
        let is_reader = !TOLERANT.contains(&call.program()) && gone.iter().any(reads);
        // A program that is told of the skip decides for itself what becomes of the run.
        let is_told = piece.role == Role::Work && call.has(&["skipped"]);
        is_reader || is_told
    })
}

/// The piece's command, if every run comes to it and turns red when it fails.
fn unavoidable<'t>(piece: &Piece<'t, '_>) -> Option<&'t Call> {
    let step = piece.step?;
    let can_fail = step.continues_on_error.is_none() && !piece.job.continues_on_error;
    let is_reached = can_fail && step.gate.truth == Truth::Yes;
    piece.call.filter(|call| is_reached && call.certain && call.handling == Handling::Stops)
}
