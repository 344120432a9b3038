//! `audit` beside actionlint and zizmor, on the same files.

use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use crate::measure::{Targets, median, median_of};
use crate::support::freshdog;

const PEERS: [(&str, &[&str], f64); 2] =
    [("actionlint", &["-shellcheck=", "-pyflakes="], 1.0), ("zizmor", &["--offline"], 5.0)];

pub fn run(corpus: Option<&Path>, targets: &mut Targets) {
    let Some(corpus) = corpus else {
        return targets.skip("give --corpus a folder that holds repositories with workflows");
    };
    let is_workflow = |file: &PathBuf| {
        file.parent().is_some_and(|folder| folder.ends_with(".github/workflows"))
            && file.extension().is_some_and(|ending| ending == "yml" || ending == "yaml")
    };
    let found =
        WalkDir::new(corpus).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
    let files: Vec<PathBuf> = found.filter(is_workflow).collect();
    assert!(!files.is_empty(), "{} holds no .github/workflows", corpus.display());
    let bytes: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
    let files = files.iter().map(|file| file.strip_prefix(corpus).unwrap().display().to_string());
    let files: Vec<String> = files.collect();

    let audit = files.iter().fold(freshdog(corpus, "audit"), |run, file| run.arg(file));
    let (outcome, own) = median_of(audit);
    assert!([0, 1].contains(&outcome.code), "{outcome}");
    println!("  freshdog, {} files of {} kB: {own}", files.len(), bytes / 1000);
    for (name, flags, factor) in PEERS {
        let installed =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("target/ci-tools/conda/bin").join(name);
        let program = if installed.exists() { installed } else { name.into() };
        let Ok(version) = Command::new(&program).arg("--version").output() else {
            targets.skip(&format!("{name} is not installed; run .ci/install-tools"));
            continue;
        };
        let (outcome, peer) =
            median(Command::new(program).args(flags).args(&files).current_dir(corpus));
        // A peer that gave up early has printed no finding, and its time would mean nothing.
        assert!(outcome.code == 0 || !outcome.stdout.is_empty(), "{outcome}");
        let version = String::from_utf8_lossy(&version.stdout);
        let version = version.lines().next().unwrap_or_default().trim_start_matches(name).trim();
        println!("  {name} {version}: {peer}");
        targets.at_least(&format!("times faster than {name}"), peer.seconds / own.seconds, factor);
    }
}
