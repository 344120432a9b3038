//! How much of an output is read.

use std::io::Read;
use std::path::Path;

use crate::model::{Fact, Unknown};

/// The most that is read of one output. Size and age need no read, and have no limit.
pub const SIZE_LIMIT: usize = 64 << 20;

pub fn read_file(path: &Path) -> Fact<Vec<u8>> {
    let unreadable =
        |error: std::io::Error| Unknown::because(format!("it cannot be read ({error})"));
    let file = std::fs::File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > SIZE_LIMIT as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > SIZE_LIMIT { Err(too_large()) } else { Ok(bytes) }
}

pub fn too_large() -> Unknown {
    Unknown::because(format!("it is over the {} MiB that content checks read", SIZE_LIMIT >> 20))
        .fix("check its size with `min_bytes` alone, or watch a smaller file that the job writes beside it")
}
