//! Imports in `src` point one way. See docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;
use walkdir::WalkDir;

/// A module may import only from the rows above its own.
const ROWS: &[&[&str]] = &[
    &["text"],
    &["schedule"],
    &["model", "net"],
    &["git", "github", "manifest", "workflow"],
    &["audit", "evidence", "render"],
    &["judge", "fuzz"],
    &["alert", "draft"],
    &["commands"],
    &["cli"],
    &["lib", "main"],
];

/// What a module may not use although it stands above it.
const FORBIDDEN: &[(&str, &[&str])] = &[
    ("judge", &["crate::git::", "crate::github::", "crate::net::", "crate::render::", "clap"]),
    ("judge", &["std::fs", "std::process", "tokio"]),
    ("alert", &["crate::evidence::", "crate::judge::"]),
    ("cli", &["crate::model::", "crate::judge::"]),
];

type Path = Vec<String>;

/// Each file's module path, and its code without comments.
fn modules() -> BTreeMap<Path, String> {
    let files = WalkDir::new("src").into_iter().map(|entry| entry.unwrap().into_path());
    let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
    let modules = files.filter(|file| file.extension().is_some_and(|it| it == "rs")).map(|file| {
        let parts = file.with_extension("");
        let parts = parts.iter().skip(1).map(|part| part.to_str().unwrap().to_owned());
        let code = fs::read_to_string(&file).unwrap().replace('\r', "");
        let code = code.split("#[cfg(test)]").next().unwrap();
        (parts.filter(|part| part != "mod").collect(), comment.replace_all(code, "").into_owned())
    });
    modules.filter(|(path, _): &(Path, _)| path.last().unwrap() != "tests").collect()
}

/// The paths that a `use` tree names, from the crate's root.
fn paths_in(tree: &str, from: &Path) -> Vec<Path> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), vec![Path::new()], Path::new());
    for token in Regex::new(r"\w+|[{},*]").unwrap().find_iter(&format!("{tree},")) {
        match token.as_str() {
            "{" => prefixes.push(path.clone()),
            end @ ("," | "}") => {
                paths.extend((path != *prefixes.last().unwrap()).then_some(path));
                prefixes.truncate(prefixes.len() - usize::from(end == "}"));
                path = prefixes.last().unwrap().clone();
            }
            word => path.push(word.to_owned()),
        }
    }
    let absolute = paths.into_iter().map(|path| {
        path.into_iter().fold(from.clone(), |mut at, part| {
            match part.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                _ => at.push(part),
            }
            at
        })
    });
    absolute.collect()
}

/// Each file with the files that it uses. A name that a folder passes on leads to its own file.
fn imports() -> BTreeMap<Path, BTreeSet<Path>> {
    let modules = modules();
    let passing_on = Regex::new(r"(?m)^pub(?:\(\w+\))? use ([^;]+);").unwrap();
    let using = Regex::new(r"(?m)^\s*use ([^;]+);|\b(\w+(?:::\w+)+)").unwrap();
    let file_of = |path: &Path| {
        let mut file = path.clone();
        while !file.is_empty() && !modules.contains_key(&file) {
            file.pop();
        }
        file
    };
    let mut passed_on: BTreeMap<Path, Path> = BTreeMap::new();
    for (module, code) in &modules {
        for path in passing_on.captures_iter(code).flat_map(|it| paths_in(&it[1], module)) {
            passed_on.insert([&module[..], &path[path.len() - 1..]].concat(), path);
        }
    }
    let imports = modules.iter().map(|(module, code)| {
        let code = passing_on.replace_all(code, "");
        let trees = using.captures_iter(&code).map(|it| it.get(1).or(it.get(2)).unwrap().as_str());
        let files =
            paths_in(&trees.collect::<Vec<_>>().join(","), module).into_iter().map(|mut path| {
                while let Some(origin) =
                    path.get(..=file_of(&path).len()).and_then(|it| passed_on.get(it))
                {
                    path = origin.clone();
                }
                file_of(&path)
            });
        (module.clone(), files.filter(|file| !file.is_empty() && file != module).collect())
    });
    imports.collect()
}

#[test]
fn modules_import_only_from_the_rows_above() {
    let row = |path: &Path| {
        let row = ROWS.iter().position(|row| row.contains(&path[0].as_str()));
        row.unwrap_or_else(|| panic!("give `{}` a row", path[0]))
    };
    for (file, used) in imports() {
        for other in used.iter().filter(|other| other[0] != file[0]) {
            assert!(row(other) < row(&file), "{} imports {}", file.join("/"), other.join("/"));
        }
    }
}

#[test]
fn each_layer_keeps_to_its_job() {
    for (file, code) in modules() {
        let own = FORBIDDEN.iter().filter(|(module, _)| *module == file[0]);
        let reads_outside = (file[0] != "cli" && file[0] != "main").then_some(&"std::env::");
        for text in own.flat_map(|(_, texts)| *texts).chain(reads_outside) {
            let is_used = Regex::new(&format!(r"\b{text}\b")).unwrap().is_match(&code);
            assert!(!is_used, "{} uses {text}", file.join("/"));
        }
    }
}

#[test]
fn the_files_and_folders_in_a_folder_import_each_other_in_no_circle() {
    let mut edges: BTreeSet<(String, String)> = BTreeSet::new();
    for (file, used) in imports() {
        for other in used {
            let shared = file.iter().zip(&other).take_while(|(one, other)| one == other).count();
            let name = |path: &Path| path[..path.len().min(shared + 1)].join("/");
            edges.insert((name(&file), name(&other)));
        }
    }
    // What is left when every edge with a loose end has been taken away lies on a circle.
    loop {
        let (starts, ends): (BTreeSet<String>, BTreeSet<String>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
        if edges.len() == before {
            break;
        }
    }
    let lines: Vec<String> = edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
    assert!(lines.is_empty(), "these lie on a circle:\n{}", lines.join("\n"));
}
