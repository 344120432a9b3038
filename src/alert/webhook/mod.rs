//! The channel that posts one message a run to a chat, or to any program.

mod message;
mod post;
mod services;

pub use message::{Event, Message};
pub use post::Webhook;
