//! The README and the manual are true: their examples run or parse, and their links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;
use regex::Regex;
use serde_json::Value;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain(["README.md".into()]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn examples(language: &str) -> Vec<String> {
    let fenced = Regex::new(&format!("(?ms)^ *```{language}\n(.*?)^ *```")).unwrap();
    let pages = pages();
    let found = pages
        .iter()
        .flat_map(|(_, text)| fenced.captures_iter(text).map(|block| block[1].to_owned()));
    let found: Vec<String> = found.collect();
    assert!(!found.is_empty(), "no {language} example");
    found
}

fn page(name: &str) -> String {
    fs::read_to_string(format!("docs/{name}.md")).unwrap()
}

#[test]
fn every_manifest_is_valid() {
    let folder = Repo::plain_folder();
    for manifest in examples("toml") {
        let outcome = freshdog(folder.manifest(&manifest), "--only workflows").run();
        assert!(matches!(outcome.code, 1 | 3), "{manifest}\n{outcome}");
    }
}

#[test]
fn every_workflow_and_step_passes_the_audit() {
    let folder = Repo::plain_folder();
    for example in examples("yaml") {
        let indented: String = example.lines().map(|line| format!("      {line}\n")).collect();
        let start = "on: {schedule: [{cron: '7 7 * * *'}]}\njobs:\n  example:\n    runs-on: ubuntu-latest\n    steps:\n";
        let workflow = match example.as_str() {
            whole if whole.contains("jobs:") => example.clone(),
            steps if steps.starts_with(['-', '#']) => format!("{start}{indented}"),
            triggers if triggers.starts_with("on:") => format!("{example}jobs: {{}}\n"),
            _ => format!("{example}on: push\njobs: {{}}\n"),
        };
        let outcome = freshdog(folder.workflow("example.yml", &workflow), "audit").json();
        assert!(
            matches!(outcome.code, 0 | 3) && outcome.checks("invalid-workflow").is_empty(),
            "{example}\n{outcome}"
        );
    }
}

#[test]
fn every_command_line_is_accepted() {
    let folder = Repo::plain_folder();
    let commands = examples("sh").concat();
    for line in commands.lines().filter_map(|line| line.strip_prefix("freshdog ")) {
        let words =
            line.split_whitespace().take_while(|word| ![">", "|", "#", "--", "\\"].contains(word));
        // Arguments are read in order, so one that is unknown is refused before `--help` is reached.
        freshdog(&folder, &(words.collect::<Vec<&str>>().join(" ") + " --help")).run().exits(0);
    }
}

#[test]
fn the_readmes_first_command_prints_what_it_shows() {
    let sessions = examples("console");
    let runnable = sessions
        .iter()
        .filter_map(|session| session.strip_prefix("$ cargo run -q -- ")?.split_once('\n'));
    let runnable: Vec<(&str, &str)> = runnable.collect();
    assert!(!runnable.is_empty());
    for (arguments, shown) in runnable {
        assert_eq!(freshdog(".", arguments).run().stdout, shown);
    }
}

#[test]
fn json_examples_parse_and_the_report_has_the_real_fields() {
    let examples: Vec<Value> =
        examples("json").iter().map(|text| serde_json::from_str(text).expect(text)).collect();
    let shown = examples.iter().find(|example| example.get("strict").is_some()).unwrap();
    let real = freshdog(".", "-C examples/green-but-stale").json().json;
    let fields =
        |value: &Value| value.as_object().unwrap().keys().cloned().collect::<Vec<String>>();
    for part in ["", "/jobs/0", "/checks/0"] {
        assert_eq!(fields(shown.pointer(part).unwrap()), fields(real.pointer(part).unwrap()));
    }
}

#[test]
fn every_manifest_key_is_described() {
    fn keys(schema: &Value) -> Vec<String> {
        let own =
            schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned());
        let below: Vec<&Value> = match schema {
            Value::Object(fields) => fields.values().collect(),
            Value::Array(items) => items.iter().collect(),
            _ => Vec::new(),
        };
        own.chain(below.into_iter().flat_map(keys)).collect()
    }
    let (manual, keys) = (page("manifest"), keys(&freshdog(".", "schema").run().json));
    assert!(keys.len() > 40);
    for key in keys {
        assert!(
            manual.contains(&format!("`{key}`")) || manual.contains(&format!("[{key}]")),
            "{key}"
        );
    }
}

#[test]
fn every_flag_is_described() {
    let flag = Regex::new(r"(?m)^ +(?:-\w, )?(--[a-z-]+)").unwrap();
    let homes = [
        ("check", "cli"),
        ("audit", "audit"),
        ("prove", "prove"),
        ("init", "init"),
        ("replay", "init"),
        ("fleet", "fleet"),
    ];
    for (command, home) in homes {
        let (help, manual) =
            (freshdog(".", &format!("{command} --help")).run().stdout, page(home) + &page("cli"));
        for found in flag.captures_iter(&help).filter(|found| &found[1] != "--help") {
            assert!(manual.contains(&found[1]), "{command} {}", &found[1]);
        }
    }
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', ',', '\''], "")
    };
    for (path, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() {
                path.clone()
            } else {
                path.parent().unwrap_or(Path::new("")).join(&found[1])
            };
            assert!(target.exists(), "{} in {}", &found[0], path.display());
            if let Some(wanted) = found.get(2) {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|heading| anchor(heading) == wanted.as_str()),
                    "{} in {}",
                    &found[0],
                    path.display()
                );
            }
        }
    }
}
