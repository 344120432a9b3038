//! One command that a script may run.

use std::rc::Rc;

use crate::text::file_name;
use crate::workflow::interpret::paths::WORKSPACE;
use crate::workflow::interpret::value::{Value, Values};
use crate::workflow::syntax::Memo;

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
    /// It is inside a loop that looks like a retry loop.
    pub is_retried: bool,
    /// It is the test of an `if` whose branches only print.
    pub is_only_reported: bool,
    /// A later test such as `[ "$code" = 200 ]` may fail the script. The test need not be about
    /// this command.
    pub is_before_assertion: bool,
    /// It runs a script file, whose commands come next.
    pub is_followed: bool,
    /// Its output goes into a variable.
    pub captured: bool,
    /// The file that its output goes to.
    pub writes: Option<Value>,
    /// The last command of the pipeline that its output goes into.
    pub piped_to: Option<Rc<Call>>,
    pub directory: Rc<str>,
    /// For `gh`, the variables as it sees them; for others, the step's own.
    pub env: Rc<Values>,
    /// The step stays green and tells nobody when this fails. Set only with
    /// `Scenario::try_failures`.
    pub swallowed: bool,
    /// Cache of `step_role::by_program`.
    pub role: Memo,
}

impl Call {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        file_name(self.word(0))
    }

    /// The program that its output is piped to.
    pub fn reader(&self) -> Option<&str> {
        self.piped_to.as_deref().map(Call::program)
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

    /// The program and its subcommands, such as `gh pr create`.
    pub fn short(&self) -> String {
        let shown = |word: &&Value| word.known().is_some_and(|text| !text.contains(['\n', ' ']));
        let first = self.words.first().map(Value::pattern).unwrap_or_default();
        let rest = self.words.iter().skip(1).take_while(shown);
        let rest = rest.take_while(|word| !word.text.starts_with('-') && !word.text.contains(':'));
        let count = if self.program() == "git" { 1 } else { 2 };
        let all = rest.take(count).fold(first, |all, word| all + " " + &word.text);
        if all.contains(WORKSPACE) { all.replace(&format!("{WORKSPACE}/"), "./") } else { all }
    }
}
