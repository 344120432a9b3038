//! Reads `watchdog.toml` into checked types that remember where they were written.

mod content;
mod document;
mod job;
mod json_path;
mod keys;
mod output;
mod pattern;
mod problem;
mod reader;
mod schema;
mod settings;
mod source;
mod table;
mod workflow_name;

pub use content::{Content, DataFormat, Share, Timestamp};
pub use document::{Manifest, SIZE_LIMIT};
pub use job::{Declared, Job};
pub use json_path::{JsonPath, Segment};
pub use keys::{Shape, key};
pub use output::Output;
pub use pattern::{Pattern, composed};
pub use problem::Invalid;
pub use schema::schema;
pub use settings::{AlertSettings, Service, Waiver};
pub use source::{Kind, Landing, Location, Spec, Subject, Target};
pub use table::Table;
pub use workflow_name::WorkflowName;
