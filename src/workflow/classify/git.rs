//! A `git` command, split into its parts.

use crate::workflow::interpret::paths;
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Value;

/// Options whose value is the next word.
const WITH_VALUE: &[&str] = &[
    "-m",
    "--message",
    "-F",
    "--author",
    "--date",
    "-o",
    "--push-option",
    "--depth",
    "--filter",
    "--branch",
    "-b",
    "-B",
    "-c",
    "-C",
    "--orphan",
    "-n",
    "--since",
];

pub struct GitCommand<'c> {
    pub call: &'c Call,
    pub verb: &'c str,
    pub arguments: &'c [Value],
    pub directory: String,
    /// It was given settings with `-c`, which may hold another token.
    pub has_secret_setting: bool,
}

impl<'c> GitCommand<'c> {
    pub fn of(call: &'c Call) -> Option<GitCommand<'c>> {
        let mut rest = call.words.get(1..).filter(|_| call.program() == "git")?;
        let (mut directory, mut has_secret_setting) = (call.directory.to_string(), false);
        loop {
            rest = match rest {
                [option, value, after @ ..] if matches!(&*option.text, "-C" | "-c") => {
                    if &*option.text == "-C" {
                        directory = paths::resolve(&directory, &value.text);
                    }
                    has_secret_setting |=
                        value.text.contains("http.") || value.text.contains("credential");
                    after
                }
                [option, after @ ..] if option.text.starts_with('-') => after,
                [verb, arguments @ ..] => {
                    return Some(GitCommand {
                        call,
                        verb: &verb.text,
                        arguments,
                        directory,
                        has_secret_setting,
                    });
                }
                [] => return None,
            };
        }
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.arguments.iter().any(|word| options.contains(&&*word.text))
    }

    pub fn option(&self, options: &[&str]) -> Option<&'c Value> {
        let mut from_option =
            self.arguments.iter().skip_while(|word| !options.contains(&&*word.text));
        from_option.nth(1)
    }

    /// The arguments that are neither options nor their values.
    pub fn operands(&self) -> Vec<&'c Value> {
        let mut is_value = false;
        let operands = self.arguments.iter().filter(|word| {
            let is_operand = !is_value && !word.text.starts_with('-');
            is_value = !is_value
                && (WITH_VALUE.contains(&&*word.text) || self.cluster(word).ends_with(['m', 'F']));
            is_operand
        });
        operands.collect()
    }

    /// The short options of a commit that are written as one word: `qm` for `-qm`.
    fn cluster<'w>(&self, word: &'w Value) -> &'w str {
        let letters = word.text.strip_prefix('-').filter(|_| self.verb == "commit");
        let is_cluster =
            |all: &&str| all.trim_end_matches(['m', 'F']).chars().all(|c| "aqsnvoS".contains(c));
        letters.filter(is_cluster).unwrap_or_default()
    }

    pub fn message(&self) -> Option<Value> {
        let after_option =
            self.arguments.iter().skip_while(|word| !self.cluster(word).ends_with('m')).nth(1);
        after_option.cloned().or_else(|| self.call.option(&["--message"]))
    }

    /// A push that only removes a branch or a tag.
    pub fn deletes(&self) -> bool {
        let removes = |refspec: &&Value| refspec.text.starts_with(':');
        self.verb == "push"
            && (self.has(&["--delete", "-d"]) || self.operands().iter().any(removes))
    }

    pub fn stages_tracked(&self) -> bool {
        (self.verb == "commit" && self.has(&["--all"]))
            || self.arguments.iter().any(|word| self.cluster(word).contains('a'))
    }
}
