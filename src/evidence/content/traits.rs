//! What one version's text is like, for comparing it with others.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::format;
use crate::evidence::lineage::Traits;
use crate::manifest::DataFormat;
use crate::text::{dates, decode, gzip};

/// More numbers than this that look like Unix times are probably amounts.
const STAMPS: usize = 5;

/// `None` for a file that is not text.
pub fn traits(name: &str, bytes: &[u8]) -> Option<Traits> {
    let text = decode(&gzip::unpack(bytes).ok()?);
    if text.contains('\0') {
        return None;
    }
    let [mut dated, mut unix, mut rest]: [DefaultHasher; 3] = Default::default();
    let (mut from, mut numbers) = (0, 0);
    for date in dates::within(&text) {
        text.get(from..date.start).hash(&mut rest);
        from = date.end;
        let date = text.get(date).unwrap_or_default();
        let is_number = date.parse::<f64>().is_ok();
        numbers += usize::from(is_number);
        if !is_number {
            date.hash(&mut dated);
        } else {
            date.hash(&mut unix);
        }
    }
    text.get(from..).map(str::trim_end).hash(&mut rest);
    (numbers <= STAMPS).then(|| unix.finish()).hash(&mut dated);
    let parses = DataFormat::of_file(name).is_some_and(|it| format::check(it, &text).is_ok());
    Some(Traits { dates: dated.finish(), rest: rest.finish(), parses })
}
