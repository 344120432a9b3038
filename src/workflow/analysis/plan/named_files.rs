//! The files that say how a run does its work.

use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::run::Trace;
use crate::workflow::interpret::shell::Call;

/// Each costs a request in a shallow clone.
const FILE_LIMIT: usize = 12;

/// Programs that read a file which their command line does not name.
const IMPLIED: [(&str, &[&str]); 3] = [
    ("package.json", &["npm", "npx", "yarn", "pnpm", "bun"]),
    ("pyproject.toml", &["uv", "poetry", "pdm"]),
    ("Makefile", &["make"]),
];

pub fn find(trace: &Trace) -> Vec<String> {
    let of_jobs = trace.jobs.iter().map(|job| job.job.id.source.path.clone());
    let of_actions = trace.steps().map(|(_, run)| run.step.start.source.path.clone());
    let mut calls: Vec<&Call> = trace.steps().flat_map(|(_, run)| run.calls()).collect();
    calls.retain(|call| {
        step_role::of_call(call) != Role::Plumbing && GitCommand::of(call).is_none()
    });
    calls.sort_by_key(|call| step_role::of_call(call) < Role::Work);
    let mut files: Vec<String> = Vec::new();
    for file in of_jobs.chain(of_actions).chain(calls.into_iter().flat_map(named_by)) {
        if files.len() < FILE_LIMIT && !files.contains(&file) {
            files.push(file);
        }
    }
    files
}

fn named_by(call: &Call) -> Vec<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "._-/".contains(c);
    let is_file = |word: &&str| {
        let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
        let has_ending = (1..=5).contains(&ending.len()) && ending.chars().all(char::is_alphabetic);
        (has_ending || word.starts_with("./"))
            && !word.starts_with(['-', '/'])
            && word.chars().all(is_plain)
    };
    let module = call.option(&["-m"]).filter(|_| call.program().starts_with("python"));
    let module = module.as_ref().and_then(|module| module.known());
    let words = call.words.iter().filter_map(|word| word.known());
    let named = words.filter(|word| Some(*word) != module).filter(is_file).map(str::to_owned);
    let module =
        module.filter(|module| *module != "pip").map(|module| module.replace('.', "/") + ".py");
    let implied = IMPLIED.iter().filter(|(_, programs)| programs.contains(&call.program()));
    let all = named.chain(module).chain(implied.map(|(file, _)| (*file).to_owned()));
    let resolved = all.map(|file| paths::resolve(&call.directory, &file));
    resolved.filter(|file| !file.is_empty() && file.chars().all(is_plain)).collect()
}
