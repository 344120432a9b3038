//! A temporary folder of workflows, and the binary run on it.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const CASE: &str = ".github/workflows/case.yml";
const SCHEDULE: &str = "on: { schedule: [{ cron: \"7 1 * * *\" }] }\n";
const JOB: &str =
    "jobs:\n  work:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n";

/// A list of steps gets a job with a checkout, and a workflow with no `on` gets a schedule.
pub fn workflow(part: &str) -> String {
    if part.starts_with("- ") {
        let steps: String = part.lines().map(|line| format!("      {line}\n")).collect();
        return format!("{SCHEDULE}{JOB}{steps}");
    }
    let has_trigger =
        part.lines().any(|line| line.starts_with("on:") || line.starts_with("\"on\":"));
    format!("{}{part}", if has_trigger { "" } else { SCHEDULE })
}

pub struct Folder(TempDir);

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    pub fn with_case(part: &str) -> Folder {
        let folder = Folder::new();
        folder.write(CASE, workflow(part));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env_clear().env("HOME", self.path());
        command
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command
    }

    pub fn git(&self, arguments: &[&str]) {
        assert!(self.command("git").args(arguments).output().unwrap().status.success());
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.run_with(arguments, &[])
    }

    pub fn run_with(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Ran {
        let mut command = self.command(env!("CARGO_BIN_EXE_freshdog"));
        command.envs(variables.iter().copied());
        let output = command.arg("--offline").args(arguments).output().unwrap();
        Ran {
            code: output.status.code().expect("ended by a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn audit(&self, arguments: &[&str]) -> Value {
        let ran = self.run(&[&["audit", "--format", "json"], arguments].concat());
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("no report: {}", ran.stderr))
    }
}

pub fn checks<'a>(report: &'a Value, rule: &str) -> Vec<&'a Value> {
    report["checks"].as_array().unwrap().iter().filter(|check| check["rule"] == rule).collect()
}
