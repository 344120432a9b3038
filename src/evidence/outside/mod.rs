//! Clients for stores outside GitHub, and what the user has allowed them to use.

mod bucket;
mod commands;
mod image_name;
mod logins;
mod registry;
mod signature;

use std::collections::HashMap;

pub use bucket::{Bucket, Object};
pub use commands::Commands;
pub use image_name::ImageName;
pub use logins::Logins;
pub use registry::Registry;

/// All of it comes from flags and the environment. By default nothing is allowed.
#[derive(Default)]
pub struct Outside {
    /// The `AWS_` variables.
    pub aws: HashMap<String, String>,
    pub logins: Logins,
    /// `None` where commands are not allowed.
    pub commands: Option<Commands>,
}
