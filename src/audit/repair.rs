//! Makes the edits of findings in a file's text, and leaves every other byte as it is.

use crate::audit::finding::Finding;
use crate::workflow::syntax::Edit;

/// The findings whose edits can be made together. The others need the files to be read again.
pub fn compatible(findings: Vec<Finding>) -> Vec<Finding> {
    let touch = |a: &Edit, b: &Edit| {
        a.source.path == b.source.path
            && a.range.start <= b.range.end
            && b.range.start <= a.range.end
    };
    let mut chosen: Vec<Finding> = Vec::new();
    for mut finding in findings.into_iter().filter(|finding| !finding.edits.is_empty()) {
        // An alias or a matrix leads to one place several times.
        finding.edits.sort_by_key(|edit| edit.range.start);
        finding.edits.dedup_by(|a, b| touch(a, b));
        let mut taken = chosen.iter().flat_map(|other| &other.edits);
        if !taken.any(|old| finding.edits.iter().any(|new| touch(old, new))) {
            chosen.push(finding);
        }
    }
    chosen
}

/// `saved` is the text as it is on disk, with its own line ends and byte order mark. `None` if it is
/// not the text that the edits were made for.
pub fn apply(saved: &str, mut edits: Vec<&Edit>) -> Option<String> {
    let plain = crate::text::decode(saved.as_bytes());
    let mut rest = saved.trim_start_matches('\u{feff}');
    let mut new = saved.strip_suffix(rest)?.to_owned();
    let mut position = 0;
    edits.sort_by_key(|edit| edit.range.start);
    for edit in edits {
        if edit.source.text != plain {
            return None;
        }
        new += take(&mut rest, edit.range.start.checked_sub(position)?)?;
        take(&mut rest, edit.range.len())?;
        position = edit.range.end;
        let line = rest.split_inclusive('\n').next().filter(|line| line.ends_with('\n'));
        let is_crlf = line.map_or(saved.contains("\r\n"), |line| line.ends_with("\r\n"));
        new += &edit.text.replace('\n', if is_crlf { "\r\n" } else { "\n" });
    }
    Some(new + rest)
}

/// Takes `length` bytes from the start of `text`, where `\r\n` counts as one.
fn take<'a>(text: &mut &'a str, length: usize) -> Option<&'a str> {
    let step =
        |at: usize, _| at + if text.as_bytes().get(at..at + 2) == Some(b"\r\n") { 2 } else { 1 };
    let (taken, rest) = text.split_at_checked((0..length).fold(0, step))?;
    *text = rest;
    Some(taken)
}
