//! The part of a shell's grammar that decides what runs.

use std::collections::HashSet;

#[derive(Debug)]
pub struct Script {
    pub body: Vec<Statement>,
    /// The variables that it sets anywhere. Each is assumed to be empty until it is set.
    pub assigned: HashSet<String>,
}

#[derive(Debug)]
pub enum Statement {
    Command(Command),
    Assign(Vec<Assignment>),
    /// `[ … ]`, or with `double` set `[[ … ]]`, as a flat list of words.
    Test {
        words: Vec<Word>,
        double: bool,
        offset: usize,
    },
    /// `(( … ))`
    Arithmetic(Word, usize),
    Not(Box<Statement>),
    /// The first statement, then each further one with the operator before it.
    Chain(Box<Statement>, Vec<(Link, Statement)>),
    Pipeline(Vec<Statement>),
    Group(Vec<Statement>),
    Subshell(Vec<Statement>),
    Redirected(Box<Statement>, Redirects),
    If {
        arms: Vec<(Vec<Statement>, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, Vec<Statement>)>,
        offset: usize,
    },
    For {
        variable: String,
        items: Vec<Word>,
        body: Vec<Statement>,
    },
    While {
        condition: Vec<Statement>,
        until: bool,
        body: Vec<Statement>,
    },
    Function(String, Box<Statement>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
}

#[derive(Debug)]
pub struct Command {
    pub prefix: Vec<Assignment>,
    pub words: Vec<Word>,
    pub offset: usize,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub append: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub enum Assigned {
    Word(Word),
    Array(Vec<Word>),
    Unknown,
}

#[derive(Debug, Default)]
pub struct Redirects {
    pub output: Option<Word>,
    /// A here-document or here-string.
    pub input: Option<Word>,
}

pub type Word = Vec<Piece>;

#[derive(Debug)]
pub struct Piece {
    pub part: Part,
    pub quoted: bool,
}

#[derive(Debug)]
pub enum Part {
    Literal(String),
    /// The script's nth `${{ }}`.
    Hole(usize),
    Parameter(Parameter),
    Substitution(Vec<Statement>),
    Arithmetic(Word),
    Unknown,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    /// `${!name}`
    pub indirect: bool,
    pub operator: Operator,
    pub offset: usize,
}

#[derive(Debug)]
pub enum Operator {
    Plain,
    Length,
    /// `${name[@]}`
    Items,
    Count,
    /// `${name:-word}`; without the colon, only an unset name takes the word.
    Default {
        word: Word,
        colon: bool,
        assign: bool,
    },
    /// `${name:+word}`
    Alternative {
        word: Word,
        colon: bool,
    },
    /// `${name:?}`
    Required {
        colon: bool,
    },
    /// `${name#*:}` and `${name%:*}`: what stands after or before the first or last `at`.
    Cut {
        at: char,
        keep_after: bool,
        last: bool,
    },
    /// Trims, replaces or changes case. An empty value stays empty.
    Edited,
}

impl Statement {
    /// It may end the loop around it with success.
    pub fn can_leave(&self) -> bool {
        match self {
            Statement::Group(all) => all.iter().any(Self::can_leave),
            Statement::Chain(_, rest) => rest.iter().any(|(_, next)| next.can_leave()),
            Statement::If { arms, .. } => {
                arms.iter().flat_map(|(_, body)| body).any(Self::can_leave)
            }
            Statement::Command(command) => match command.literal(0) {
                Some("exit") => command.literal(1) == Some("0"),
                name => name == Some("break"),
            },
            _ => false,
        }
    }

    /// It only prints, waits or exits with success, so after `||` it hides a failure.
    pub fn is_harmless(&self) -> bool {
        match self {
            Statement::Group(all) | Statement::Subshell(all) => all.iter().all(Self::is_harmless),
            Statement::Chain(first, rest) => {
                first.is_harmless() && rest.iter().all(|(_, next)| next.is_harmless())
            }
            Statement::Redirected(inner, _) => inner.is_harmless(),
            Statement::Command(command) => match command.literal(0) {
                Some("exit" | "return") => command.literal(1) == Some("0"),
                Some(name) => matches!(name, "true" | ":" | "echo" | "printf" | "sleep"),
                None => false,
            },
            _ => false,
        }
    }
}

impl Command {
    pub fn literal(&self, index: usize) -> Option<&str> {
        match self.words.get(index)?.as_slice() {
            [Piece { part: Part::Literal(text), .. }] => Some(text),
            _ => None,
        }
    }
}
