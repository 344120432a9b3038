//! Parses a shell script into a tree of statements.

mod parse;
mod parse_word;
mod regroup;
mod tree;

pub use parse::{parse_file, parse_script};
pub use tree::{
    Assigned, Assignment, Command, Link, Operator, Parameter, Part, Piece, Redirects, Script,
    Statement, Word,
};
