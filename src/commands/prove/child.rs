//! Runs a command as if freshdog were not there: same streams, same signals, same exit code.

use std::io::ErrorKind;
use std::process::ExitStatus;

use tokio::process::Command;

pub use signals::Signals;

/// How a command ended, where that was not with exit 0.
#[derive(Debug)]
pub struct Failed {
    /// As a shell would give it.
    pub code: u8,
    /// Ends a sentence that starts with the command.
    pub how: String,
}

pub async fn run(command: &mut Command, signals: &mut Signals) -> Result<(), Failed> {
    let not_run = |error: std::io::Error| Failed {
        code: if error.kind() == ErrorKind::NotFound { 127 } else { 126 },
        how: format!("could not be started ({error})"),
    };
    let mut child = command.spawn().map_err(not_run)?;
    loop {
        tokio::select! {
            status = child.wait() => return outcome(status.map_err(not_run)?),
            signal = signals.next() => signals::forward(signal, child.id()),
        }
    }
}

/// A line of the manifest, run by the system's shell.
pub fn shell(line: &str) -> Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(program);
    command.args([flag, line]);
    command
}

pub fn code_for_signal(signal: i32) -> u8 {
    u8::try_from(128 + signal).unwrap_or(u8::MAX)
}

fn outcome(status: ExitStatus) -> Result<(), Failed> {
    match (status.code(), signals::that_ended(status)) {
        (Some(0), _) => Ok(()),
        (_, Some(signal)) => Err(Failed {
            code: code_for_signal(signal),
            how: format!("was ended by signal {signal}"),
        }),
        (code, None) => {
            let code = code.unwrap_or(1);
            Err(Failed {
                code: u8::try_from(code).unwrap_or(1),
                how: format!("failed with exit code {code}"),
            })
        }
    }
}

#[cfg(unix)]
mod signals {
    use std::io::IsTerminal;
    use std::os::unix::process::ExitStatusExt;
    use std::task::Poll;

    use rustix::process::{Pid, Signal, kill_process};
    use tokio::signal::unix::{self, SignalKind};

    const PASSED_ON: [Signal; 6] =
        [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::USR1, Signal::USR2];

    pub struct Signals(Vec<(i32, unix::Signal)>);

    impl Signals {
        pub fn listen() -> Signals {
            // Under `nohup`, handling SIGHUP here would stop the command from ignoring it.
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let mask = status.lines().find_map(|line| {
                u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok()
            });
            let is_ignored =
                |signal: &Signal| *signal == Signal::HUP && mask.is_some_and(|mask| mask & 1 == 1);
            let numbers =
                PASSED_ON.into_iter().filter(|signal| !is_ignored(signal)).map(Signal::as_raw);
            Signals(
                numbers
                    .filter_map(|number| {
                        Some((number, unix::signal(SignalKind::from_raw(number)).ok()?))
                    })
                    .collect(),
            )
        }

        pub async fn next(&mut self) -> i32 {
            std::future::poll_fn(|invocation| {
                let arrived = self.0.iter_mut().find_map(|(number, stream)| {
                    stream.poll_recv(invocation).is_ready().then_some(*number)
                });
                arrived.map_or(Poll::Pending, Poll::Ready)
            })
            .await
        }
    }

    pub fn forward(number: i32, child: Option<u32>) {
        let pid = child.and_then(|id| Pid::from_raw(i32::try_from(id).ok()?));
        let Some((pid, signal)) = pid.zip(Signal::from_named_raw(number)) else { return };
        // A terminal has sent Ctrl-C to the command already, and a second one often means "abort".
        if !(matches!(signal, Signal::INT | Signal::QUIT) && std::io::stdin().is_terminal()) {
            kill_process(pid, signal).ok();
        }
    }

    pub fn that_ended(status: std::process::ExitStatus) -> Option<i32> {
        status.signal()
    }
}

/// The console sends Ctrl-C to the command itself, so freshdog only has to outlive it.
#[cfg(not(unix))]
mod signals {
    pub struct Signals;

    impl Signals {
        pub fn listen() -> Signals {
            Signals
        }

        pub async fn next(&mut self) -> i32 {
            match tokio::signal::ctrl_c().await {
                Ok(()) => 2,
                Err(_) => std::future::pending().await,
            }
        }
    }

    pub fn forward(_number: i32, _child: Option<u32>) {}

    pub fn that_ended(_status: std::process::ExitStatus) -> Option<i32> {
        None
    }
}
