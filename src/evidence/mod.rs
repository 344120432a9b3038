//! Reads git, files, URLs and GitHub into plain facts, one file a source.

pub mod workflows;
