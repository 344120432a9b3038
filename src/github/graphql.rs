//! Queries to the GraphQL API.
