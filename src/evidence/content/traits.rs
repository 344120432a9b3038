//! What one version's text is like, for comparing it with others.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::format;
use crate::evidence::lineage::Traits;
use crate::manifest::DataFormat;
use crate::text::{dates, decode, gzip};

/// `None` for a file that is not text.
pub fn traits(name: &str, bytes: &[u8]) -> Option<Traits> {
    let text = decode(&gzip::unpack(bytes).ok()?);
    if text.contains('\0') {
        return None;
    }
    let (mut dated, mut rest) = (DefaultHasher::new(), DefaultHasher::new());
    let mut from = 0;
    for date in dates::within(&text) {
        text.get(from..date.start).hash(&mut rest);
        from = date.end;
        text.get(date).hash(&mut dated);
    }
    text.get(from..).map(str::trim_end).hash(&mut rest);
    let parses = DataFormat::of_file(name).is_some_and(|it| format::check(it, &text).is_ok());
    Some(Traits { dates: dated.finish(), rest: rest.finish(), parses })
}
