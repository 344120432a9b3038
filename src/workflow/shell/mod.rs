//! Follows a shell script without running it: which commands it may reach, and how it may end.

mod builtin;
mod expand;
mod flow;
mod parse;
mod parse_word;
mod regroup;
mod state;
mod test;
mod tree;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::role::Role;
use super::syntax::Text;
use super::value::{Origins, Truth, Value, Values};

#[derive(Debug)]
pub struct Script {
    body: Vec<tree::Statement>,
    /// The variables that it sets somewhere, which are taken to be empty until it does.
    assigned: HashSet<String>,
}

impl Script {
    /// `None` for a script that does not parse, or is past the limits on size and nesting.
    pub fn parse(text: &Text) -> Option<Script> {
        parse::parse(text)
    }

    pub fn follow(&self, start: &Start, fuel: &mut usize) -> Outcome {
        state::Shell::new(self, start, fuel).run()
    }
}

#[derive(Clone)]
pub struct Start<'a> {
    pub env: Rc<Values>,
    /// Gives a variable that `env` lacks, if anything is known of it.
    pub ambient: &'a dyn Fn(&str) -> Option<Value>,
    /// The value of each `${{ }}`.
    pub holes: &'a [Value],
    pub errexit: bool,
    pub pipefail: bool,
    pub directory: Rc<str>,
    /// Suppose that the command at this offset fails, and follow only the paths through it.
    pub failing: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub calls: Vec<Call>,
    pub tests: Vec<Test>,
    /// Where the script may end in failure by its own logic.
    pub failures: Vec<usize>,
    pub early_exits: Vec<usize>,
    pub can_succeed: bool,
    /// By lower-case name.
    pub outputs: Rc<Values>,
    pub exports: Rc<Values>,
    /// Something else may have written outputs.
    pub opaque: bool,
    /// The supposed failure leaves no trace in how the script ends.
    pub hides_failure: bool,
}

#[derive(Debug)]
pub struct Test {
    pub offset: usize,
    pub origins: Origins,
    pub truth: Truth,
}

/// What becomes of a command's failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Handling {
    Stops,
    /// `set +e`
    Unchecked,
    /// `|| true` and its like.
    Ignored,
    /// Left of `&&`.
    Chained,
    /// In a condition, or left of a `||` that does something.
    Tested,
    /// In a pipeline without `pipefail`, and not last.
    Piped,
}

/// One command that the script may run.
#[derive(Debug, Clone)]
pub struct Call {
    pub offset: usize,
    /// Without wrappers such as `sudo` and `timeout`.
    pub words: Vec<Value>,
    /// Every successful run of the script runs it.
    pub certain: bool,
    pub handling: Handling,
    /// It stands in a loop that is left early, as one of retries is.
    pub is_retried: bool,
    /// Its output goes into a variable.
    pub captured: bool,
    /// The file that its output goes to.
    pub writes: Option<Value>,
    /// The program that its output goes to.
    pub piped_to: Option<String>,
    pub directory: Rc<str>,
    /// For `gh`, the variables as it sees them; for others, the step's own.
    pub env: Rc<Values>,
    /// Set where it was tried: the step stays green, and tells nobody, when this fails.
    pub swallowed: bool,
    /// Kept by `role::of_call`, which is asked many times.
    pub role: OnceCell<Role>,
}

impl Call {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.word(0).rsplit('/').next().unwrap_or_default()
    }

    pub fn word(&self, index: usize) -> &str {
        self.words.get(index).map_or("", |word| &word.text)
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.words.iter().skip(1).any(|word| wanted.contains(&&*word.text))
    }

    /// Whether a cluster of short options, such as `-fsSL`, has `letter`.
    pub fn has_short(&self, letter: char) -> bool {
        let mut clusters = self.words.iter().filter_map(|word| word.text.strip_prefix('-'));
        clusters.any(|all| all.contains(letter) && all.chars().all(|c| c.is_ascii_alphanumeric()))
    }

    /// The value of the first of these options, as `--name value` or `--name=value`.
    pub fn option(&self, names: &[&str]) -> Option<Value> {
        self.words.iter().enumerate().find_map(|(index, word)| match word.text.split_once('=') {
            Some((name, value)) if names.contains(&name) => {
                Some(Value::text(value).with(&word.origins))
            }
            _ if names.contains(&&*word.text) => self.words.get(index + 1).cloned(),
            _ => None,
        })
    }

    /// An interpreter that is given its program on the command line or on standard input.
    pub fn is_inline_code(&self) -> bool {
        let is_interpreter =
            ["node", "python", "python3", "ruby", "perl"].contains(&self.program());
        is_interpreter
            && matches!(self.word(1), "" | "-" | "-e" | "-c" | "-p" | "--input-type=module")
    }

    /// The start of the command, for a sentence.
    pub fn short(&self) -> String {
        let shown = |word: &&Value| word.known().is_some_and(|text| !text.contains(['\n', ' ']));
        let first = self.words.first().map(Value::pattern).unwrap_or_default();
        let rest = self.words.iter().skip(1).take_while(shown);
        let rest = rest.take_while(|word| !word.text.starts_with('-') && !word.text.contains(':'));
        let count = if self.program() == "git" { 1 } else { 2 };
        rest.take(count).fold(first, |all, word| format!("{all} {}", word.text))
    }
}
