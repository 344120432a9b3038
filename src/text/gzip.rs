//! Reads through gzip.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::GzDecoder;

/// The most that a file is unpacked to.
const LIMIT: usize = 64 << 20;
const MAGIC: [u8; 3] = [0x1f, 0x8b, 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Damaged,
    TooLarge,
}

/// Bytes that are not gzip come back as they are.
pub fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Fault> {
    if !bytes.starts_with(&MAGIC) {
        return Ok(Cow::Borrowed(bytes));
    }
    let (mut rest, mut unpacked) = (bytes, Vec::new());
    // As in `gunzip`, streams may follow each other, and padding may follow the last.
    while rest.starts_with(&MAGIC) {
        let room = (LIMIT + 1 - unpacked.len()) as u64;
        let read = GzDecoder::new(&mut rest).take(room).read_to_end(&mut unpacked);
        read.map_err(|_| Fault::Damaged)?;
        if unpacked.len() > LIMIT {
            return Err(Fault::TooLarge);
        }
    }
    if rest.iter().all(|byte| *byte == 0) { Ok(Cow::Owned(unpacked)) } else { Err(Fault::Damaged) }
}

pub fn is_named_so(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("gz"))
}
