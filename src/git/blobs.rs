//! The sizes and contents of committed files.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};

use super::{Git, Running, broken_pipe};
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::model::{Fact, Unknown};

/// Objects are named by id, or as `COMMIT:PATH`, which follows symbolic links.
pub struct Blobs<'a> {
    git: &'a Git,
    sizes: Option<Batch>,
    contents: Option<Batch>,
}

impl<'a> Blobs<'a> {
    pub fn new(git: &'a Git) -> Blobs<'a> {
        Blobs { git, sizes: None, contents: None }
    }

    pub fn size(&mut self, object: &str) -> Fact<u64> {
        Batch::with(&mut self.sizes, self.git, "--batch-check", |batch| batch.ask(object))
    }

    pub fn read(&mut self, object: &str) -> Fact<Vec<u8>> {
        if self.size(object)? > SIZE_LIMIT as u64 {
            return Err(too_large());
        }
        Batch::with(&mut self.contents, self.git, "--batch", |batch| {
            let size = usize::try_from(batch.ask(object)?).map_err(broken_pipe)?;
            let mut bytes = vec![0; size + 1];
            batch.answers.read_exact(&mut bytes).map_err(broken_pipe)?;
            bytes.pop();
            Ok(bytes)
        })
    }
}

struct Batch {
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    _process: Running,
}

impl Batch {
    /// After a failure the process is dropped, since its answers may be out of step.
    fn with<T>(
        slot: &mut Option<Batch>,
        git: &Git,
        mode: &str,
        work: impl FnOnce(&mut Batch) -> Fact<T>,
    ) -> Fact<T> {
        let mut batch = slot.take().map_or_else(|| Batch::start(git, mode), Ok)?;
        let answer = work(&mut batch)?;
        *slot = Some(batch);
        Ok(answer)
    }

    fn start(git: &Git, mode: &str) -> Fact<Batch> {
        let mut command = git.command(&["cat-file", mode, "--follow-symlinks"]);
        let mut process = Running::start(command.stdin(Stdio::piped()).stderr(Stdio::null()))?;
        let pipes = process.0.stdin.take().zip(process.0.stdout.take());
        let (questions, answers) = pipes.ok_or_else(|| broken_pipe("no pipe"))?;
        Ok(Batch { questions, answers: BufReader::new(answers), _process: process })
    }

    fn ask(&mut self, object: &str) -> Fact<u64> {
        let question = format!("{}\n", object.replace('\n', ""));
        self.questions.write_all(question.as_bytes()).map_err(broken_pipe)?;
        let mut header = String::new();
        self.answers.read_line(&mut header).map_err(broken_pipe)?;
        match header.split_whitespace().collect::<Vec<&str>>().as_slice() {
            [_, "blob", size] => size.parse().map_err(broken_pipe),
            ["dangling" | "symlink" | "loop" | "notdir", _] | [_, "tree", _] => {
                Err(Unknown::because("it is a link that leads to no file in the repository"))
            }
            _ => {
                Err(Unknown::because("this clone lacks its content").fix("clone without a filter"))
            }
        }
    }
}
