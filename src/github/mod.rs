//! The one API client: auth, retries, paging, limits and small typed replies.

mod client;
mod error;
pub mod graphql;
mod name;
pub mod replies;
mod repo;

pub use client::{Call, Client, Token};
pub use error::{ApiError, needing};
pub use name::RepoName;
pub use repo::{Listing, RepoApi, Route};
