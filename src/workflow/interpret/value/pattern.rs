//! Text with unknown parts. Private-use Unicode characters mark those parts.

use super::truth::Truth;

/// In a value's text: any text, or none.
pub const ANY: char = '\u{E000}';
/// In a value's text: at least one character.
pub const SOME: char = '\u{E001}';
/// In a pattern: exactly one character.
pub const ONE: char = '\u{E002}';

pub fn emptiness(text: &str) -> Truth {
    match text {
        "" => Truth::Yes,
        _ if text.chars().all(|c| c == ANY) => Truth::Maybe,
        _ => Truth::No,
    }
}

/// Whether two texts, which may have unknown parts, are the same.
pub fn same(a: &str, b: &str) -> Truth {
    let possible = match (a.contains([ANY, SOME]), b.contains([ANY, SOME])) {
        (false, false) => return (a == b).into(),
        (true, false) => fits(a, b),
        (false, true) => fits(b, a),
        (true, true) => true,
    };
    Truth::Maybe.min(possible.into())
}

/// Whether `text` is one of the texts that `pattern` stands for.
pub fn fits(pattern: &str, text: &str) -> bool {
    let pattern = pattern.replace(SOME, &String::from_iter([ONE, ANY]));
    let (mut wanted, mut left) = (pattern.chars(), text.chars());
    let mut last_gap = None;
    loop {
        match wanted.next() {
            Some(ANY) => {
                last_gap = Some((wanted.clone(), left.clone()));
                continue;
            }
            Some(c) if left.next().is_some_and(|found| c == found || c == ONE) => continue,
            None if left.as_str().is_empty() => return true,
            _ => {}
        }
        let Some((after_gap, swallowed)) = &mut last_gap else { return false };
        if swallowed.next().is_none() {
            return false;
        }
        (wanted, left) = (after_gap.clone(), swallowed.clone());
    }
}
