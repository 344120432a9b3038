//! Text as it arrives from people and servers, and as it is safely shown again.

mod author;
pub mod dates;
mod decode;
pub mod escape;
pub mod gzip;
mod mistake;
mod path;
mod place;
pub mod words;

pub use author::is_bot;
pub use decode::{BYTE_ORDER_MARKS, decode, decode_name};
pub use mistake::Mistake;
pub use path::file_name;
pub use place::Place;
