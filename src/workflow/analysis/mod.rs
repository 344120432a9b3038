//! Stage 4: what a scheduled run needs, what it changes on GitHub, and what it delivers.

pub mod api_writes;
pub mod checkouts;
pub mod committed_paths;
pub mod credentials;
pub mod crons;
pub mod deliveries;
pub mod deployment;
pub mod later_failure;
pub mod missing_secret;
pub mod plan;
mod registry;
pub mod summary;
