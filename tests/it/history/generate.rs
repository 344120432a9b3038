//! Random histories: many merges, some of which drop or invent changes, and clocks that disagree.

use std::io::Write;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{Repo, days_ago};

pub const FILES: [&str; 7] =
    ["top.json", "a/1.json", "a/2.txt", "a/deep/3.json", "a/deep/4.txt", "b/5.json", "b/6.json"];

#[derive(Debug, Clone)]
pub struct History(Vec<Commit>);

#[derive(Debug, Clone)]
struct Commit {
    /// Among the last few commits. With none, it starts a history of its own.
    parents: Vec<Index>,
    files: [Edit; FILES.len()],
    /// In hours, where commits are one hour apart.
    skew: i64,
}

#[derive(Debug, Clone)]
enum Edit {
    AsInParent(Index),
    /// There are few contents, so that branches often agree by chance.
    Write(u8),
    Delete,
}

pub fn history() -> impl Strategy<Value = History> {
    let edit = prop_oneof![
        30 => any::<Index>().prop_map(Edit::AsInParent),
        4 => (0..3u8).prop_map(Edit::Write),
        1 => Just(Edit::Delete),
    ];
    let parents = prop_oneof![12 => Just(1), 14 => Just(2), 3 => Just(3), 1 => Just(0usize)]
        .prop_flat_map(|count| prop::collection::vec(any::<Index>(), count));
    let skew = prop_oneof![2 => Just(0), 1 => -60..60i64];
    let commit = (parents, prop::array::uniform(edit), skew)
        .prop_map(|(parents, files, skew)| Commit { parents, files, skew });
    prop::collection::vec(commit, 10..60).prop_map(History)
}

impl History {
    pub fn build(&self) -> Repo {
        let repo = Repo::new();
        let mut import = repo.command();
        import.args(["fast-import", "--quiet", "--force"]).stdin(Stdio::piped());
        let mut import = import.spawn().unwrap();
        import.stdin.take().unwrap().write_all(self.stream().as_bytes()).unwrap();
        assert!(import.wait().unwrap().success());
        repo
    }

    fn stream(&self) -> String {
        let mut trees: Vec<[Option<u8>; FILES.len()]> = Vec::new();
        let mut stream = String::new();
        for (number, commit) in self.0.iter().enumerate() {
            let mut parents: Vec<usize> = Vec::new();
            for index in commit.parents.iter().filter(|_| number > 0) {
                let parent = number - 1 - index.index(number.min(6));
                parents.extend((!parents.contains(&parent)).then_some(parent));
            }
            let tree = std::array::from_fn(|file| match &commit.files[file] {
                Edit::AsInParent(_) if parents.is_empty() => Some(0),
                Edit::AsInParent(which) => trees[*which.get(&parents)][file],
                Edit::Write(content) => Some(*content),
                Edit::Delete => None,
            });
            // The seconds tell any two commits apart.
            let at =
                days_ago(30).timestamp() + (number as i64 + commit.skew) * 3600 + number as i64;
            stream += &format!(
                "reset refs/heads/main\ncommit refs/heads/main\nmark :{}\n\
                 committer bot <bot@example.com> {at} +0000\ndata 0\n",
                number + 1
            );
            for (place, parent) in parents.iter().enumerate() {
                stream +=
                    &format!("{} :{}\n", if place == 0 { "from" } else { "merge" }, parent + 1);
            }
            stream += "deleteall\n";
            for (path, content) in FILES.iter().zip(tree) {
                stream.extend(content.map(|it| format!("M 100644 inline {path}\ndata 1\n{it}\n")));
            }
            trees.push(tree);
        }
        stream
    }
}
