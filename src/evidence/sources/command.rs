//! `command`: the time that a shell command prints.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Child;

use super::source::Source;
use crate::evidence::content::{SIZE_LIMIT, too_large};
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation};
use crate::manifest::{Landing, Location, Output, Shape, Spec, Subject, Table, key};
use crate::model::{Fact, Unknown, Via};
use crate::schedule::parse_duration;

const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
const DRAIN: Duration = Duration::from_millis(500);

pub struct Command {
    line: String,
    timeout: Duration,
}

impl Source for Command {
    const SPEC: Spec = Spec {
        key: "command",
        about: "A shell command that prints a time; it needs --allow-commands",
        noun: "",
        landing: Landing::Deployment,
        keys: &[
            key("label", Shape::Text, "What reports call the command; its program by default"),
            key("timeout", Shape::Text, "How long the command may take; 60s by default"),
        ],
        shared_keys: &[],
        text_with: Some("command"),
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, Command)> {
        let line = table.text("command")?;
        let timeout = table.parse("timeout", parse_duration).and_then(|it| it.to_std().ok());
        let label =
            table.text("label").unwrap_or_else(|| format!("the output of {}", program(&line)));
        Some((Subject::named(label), Command { line, timeout: timeout.unwrap_or(USUAL_TIMEOUT) }))
    }

    fn location(&self) -> Location {
        Location::Host("a `command` is never run")
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        let printed = self.run(context).await?;
        if printed.trim_ascii().is_empty() {
            return Err(Unknown::because("the command printed nothing")
                .fix("run it yourself; it must print a time"));
        }
        let undated = Changed::unknown(Unknown::because("only what it prints has a time"));
        let member = Member::new(&output.subject, undated);
        let member = member.with_content(output, Ok(printed.len() as u64), || Ok(printed));
        Ok(Observation::Found { via: Via::Command, members: vec![member] })
    }
}

/// The rest of a command line may hold a password, so reports show no more than this.
fn program(line: &str) -> &str {
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    line.split_whitespace().next().filter(is_plain).unwrap_or("a command")
}

impl Command {
    async fn run(&self, context: &Context) -> Fact<Vec<u8>> {
        let allowed = context.outside.commands.as_ref().ok_or_else(|| {
            Unknown::because("commands are not allowed")
                .fix("only `check` runs them, with --allow-commands or `allow-commands: true` in the Action")
        })?;
        let _slot = allowed.slots.acquire().await;
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut command = tokio::process::Command::new(shell);
        command.args([flag, &self.line]).current_dir(&context.local()?.directory);
        // What it says on stderr may quote a secret or the data.
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.kill_on_drop(true);
        for name in &allowed.withheld {
            command.env_remove(name);
        }
        #[cfg(unix)]
        command.process_group(0);
        let child = command.spawn().map_err(|error| {
            Unknown::because(format!("`{shell}` could not be started ({error})"))
        })?;

        let remaining = context.budget.remaining();
        match tokio::time::timeout(self.timeout.min(remaining), Running(child).finish()).await {
            Ok(printed) => printed,
            Err(_) if remaining < self.timeout => Err(Unknown::out_of_time()),
            Err(_) => {
                let allowed = humantime::format_duration(self.timeout);
                Err(Unknown::because(format!("the command did not end within {allowed}"))
                    .fix("give it a longer `timeout`"))
            }
        }
    }
}

/// If it is given up, whatever the shell has started ends with it.
struct Running(Child);

impl Running {
    async fn finish(mut self) -> Fact<Vec<u8>> {
        let broken = |error| Unknown::because(format!("the command could not be read ({error})"));
        let mut printed = Vec::new();
        if let Some(stdout) = self.0.stdout.take() {
            let mut stdout = stdout.take(SIZE_LIMIT as u64 + 1);
            // A helper that the shell leaves running, such as a tunnel, may keep the pipe open.
            let ended = async {
                self.0.wait().await.ok();
                tokio::time::sleep(DRAIN).await;
            };
            tokio::select! {
                biased;
                read = stdout.read_to_end(&mut printed) => drop(read.map_err(broken)?),
                () = ended => {}
            }
        }
        if printed.len() > SIZE_LIMIT {
            return Err(too_large().fix("make the command print less"));
        }
        let how = match self.0.wait().await.map_err(broken)?.code() {
            Some(0) => return Ok(printed),
            Some(127) => "needs a program that is not installed (exit code 127)".to_owned(),
            Some(code) => format!("failed with exit code {code}"),
            None => "was ended by a signal".to_owned(),
        };
        Err(Unknown::because(format!("the command {how}")).fix("run it yourself to see why"))
    }
}

#[cfg(unix)]
impl Drop for Running {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(i32::try_from(id).ok()?)) {
            kill_process_group(group, Signal::KILL).ok();
        }
    }
}
