//! The programs that `.ci/install-tools` installs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Repo, isolated};

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn path_with_tools() -> String {
    let installed = in_project("target/ci-tools/conda/bin");
    assert!(installed.is_dir(), "run .ci/install-tools first");
    format!("{}:{}", installed.display(), env::var("PATH").unwrap())
}

/// A program, in the project's folder, with the installed tools first on its `PATH`.
pub fn tool(program: &str) -> Command {
    let mut command = isolated(program);
    command.env("PATH", path_with_tools()).current_dir(in_project(""));
    command
}

pub fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    Outcome::new(command.get_program().display().to_string(), &output)
}

/// Runs `node/NAME.ts` on a file that holds `input`.
pub fn node_script(name: &str, input: &Value) -> Outcome {
    let folder = Repo::plain_folder();
    folder.write("input.json", input.to_string());
    let script = in_project(&format!("target/ci-tools/node/{name}.js"));
    finish(tool("node").arg(script).arg(folder.path().join("input.json")))
}

/// Copies files and folders of the project to the same places below `folder`.
pub fn copy_from_project(paths: &[&str], folder: &Repo) {
    for entry in paths.iter().flat_map(|path| walkdir::WalkDir::new(in_project(path))) {
        let file = entry.unwrap().into_path();
        if file.is_file() {
            let path = file.strip_prefix(in_project("")).unwrap();
            folder.write(path.to_str().unwrap(), std::fs::read(&file).unwrap());
        }
    }
}
