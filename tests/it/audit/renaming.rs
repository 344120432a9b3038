//! No name of a workflow, step or secret makes a finding disappear.

use std::collections::{BTreeMap, BTreeSet};

use regex::{Captures, Regex};

use super::rig::{CASE, Folder, workflow};

const WORDS: [&str; 16] = [
    "fetch", "download", "install", "notify", "slack", "optional", "cleanup", "deploy", "manual",
    "build", "summary", "skip", "backup", "mail", "Preise", "precios",
];
const ROUNDS: usize = 4;

/// Gives the workflow, every step and every secret a random name. Every line keeps its number.
fn renamed(text: &str, random: &mut fastrand::Rng) -> String {
    let mut name = |gap: &str| [(); 2].map(|()| WORDS[random.usize(..WORDS.len())]).join(gap);
    let mut secrets = BTreeMap::new();
    let secret = Regex::new(r"secrets\.([A-Z_]+)\b").unwrap();
    let text = secret.replace_all(text, |found: &Captures| match &found[1] {
        "GITHUB_TOKEN" => found[0].to_owned(),
        old => {
            let new = format!("secrets.{}_{}", name("_").to_uppercase(), secrets.len());
            secrets.entry(old.to_owned()).or_insert(new).clone()
        }
    });
    let named = Regex::new(r"(?m)(^|- |\{ )name: [^,\n]*").unwrap();
    named.replace_all(&text, |found: &Captures| format!("{}name: {}", &found[1], name(" "))).into()
}

/// The case with a name on the workflow and on each step.
fn with_names(part: &str) -> String {
    let text = workflow(part);
    let block = Regex::new(r"(?m)^( *)- (run|env|uses|if|id):").unwrap();
    let flow = Regex::new(r"(?m)- \{ (run|env|uses|if|id):").unwrap();
    let text = block.replace_all(&text, "$1- name: x\n$1  $2:");
    let text = flow.replace_all(&text, "- { name: x, $1:");
    let has_name = text.lines().any(|line| line.starts_with("name:"));
    format!("{}{text}", if has_name { "" } else { "name: x\n" })
}

#[test]
fn every_case_has_the_same_findings_under_any_names() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(15));
    let mut titles = Vec::new();
    for file in std::fs::read_dir("tests/it/audit/cases").unwrap() {
        let cases = std::fs::read_to_string(file.unwrap().path()).unwrap().replace("\r\n", "\n");
        // A trigger that names a workflow is code, and has to be renamed with it.
        for case in cases.split("=== ").skip(1).filter(|case| !case.contains("workflow_run")) {
            let (title, body) = case.split_once('\n').unwrap();
            let mut parts = body.split("+++ ");
            let text = with_names(parts.next().unwrap());
            for round in 0..ROUNDS {
                let root = format!("{}/{round}", titles.len());
                folder.write(&format!("{root}/{CASE}"), renamed(&text, &mut random));
                for (path, text) in parts.clone().filter_map(|part| part.split_once('\n')) {
                    folder.write(&format!("{root}/{path}"), text);
                }
            }
            titles.push(title.to_owned());
        }
    }
    let report = folder.audit(&[".", "--repo", "acme/site"]);
    let mut found = vec![[(); ROUNDS].map(|()| BTreeSet::new()); titles.len()];
    for check in report["checks"].as_array().unwrap().iter().filter(|it| it["status"] != "ok") {
        let mut path = check["job"].as_str().unwrap().split('/').map(|part| part.parse::<usize>());
        let (case, round) = (path.next().unwrap().unwrap(), path.next().unwrap().unwrap());
        found[case][round].insert(format!("{} {}", check["rule"], check["line"]));
    }
    for (title, rounds) in titles.iter().zip(&found) {
        assert!(rounds.iter().all(|round| *round == rounds[0]), "{title}: {rounds:?}");
        assert!(title.starts_with("quiet") || !rounds[0].is_empty(), "{title} is not reported");
    }
}
