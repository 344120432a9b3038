//! Batched queries must date and read a `path` as git does in a clone.

use super::Fleet;
use crate::support::*;

/// Each with whether REST is needed too.
const OUTPUTS: [(&str, bool); 19] = [
    (r#"path = "one.json""#, false),
    (r#"path = "empty.json""#, false),
    (r#"path = "sp ace \"é\".json""#, false),
    (r#"path = "one.json", min_bytes = 100"#, false),
    (r#"path = "one.json", timestamp = "$.at", contains = "absent""#, false),
    (r#"path = "one.json", author = "github-actions""#, false),
    (r#"path = "stamped.txt", ignore_lines = "^generated""#, false),
    (r#"path = "grows""#, false),
    (r#"path = "grows", each = true"#, false),
    (r#"path = "grows", format = "json""#, false),
    (r#"path = "pruned""#, false),
    (r#"path = "mixed/*.csv""#, false),
    (r#"path = "mixed", exclude = ["*.md"]"#, false),
    (r#"path = "**/*.csv""#, false),
    (r#"path = "feed.json", branch = "feeds""#, false),
    (r#"path = "deleted.json""#, true),
    (r#"path = "never.json""#, true),
    (r#"path = "long.txt", contains = "the end""#, true),
    (r#"path = "binary.bin", min_lines = 1"#, true),
];

fn history() -> Repo {
    let repo = Repo::new();
    for file in
        ["deleted.json", "grows/a.json", "pruned/a", "pruned/b", "mixed/a.csv", "mixed/notes.md"]
    {
        repo.write(file, "[1, 2]");
    }
    repo.write("empty.json", "")
        .write("sp ace \"é\".json", "[1, 2]")
        .write("binary.bin", b"a\0b\n");
    repo.write("long.txt", "x".repeat(600_000) + "the end").write("one.json", "{}");
    repo.write("stamped.txt", "generated 1\nrows 1\n").commit(days_ago(60));
    repo.write("stamped.txt", "generated 2\nrows 2\n")
        .write("pruned/b", "[3, 4]")
        .commit(days_ago(30));
    repo.write("stamped.txt", "generated 3\nrows 2\n")
        .write("one.json", "[1]")
        .commit(days_ago(20));
    repo.branch("feeds").write("feed.json", "[1, 2]").commit(days_ago(3)).switch("main");
    repo.write("stamped.txt", "generated 4\nrows 2\n").write("grows/2026/08/b.json", "[1");
    repo.delete("deleted.json")
        .delete("pruned/a")
        .write("mixed/notes.md", "edited")
        .commit(days_ago(2));
    repo.write("one.json", r#"{"at": "2026-06-01T00:00:00Z"}"#).commit_by("octocat", days_ago(1));
    repo
}

#[test]
fn every_kind_of_path_gets_the_verdict_that_git_gives() {
    let repo = history();
    for (output, needs_rest) in OUTPUTS {
        let job =
            format!("[[job]]\nname = \"job\"\ncadence = \"weekly\"\noutputs = [{{ {output} }}]\n");
        let fleet = Fleet::new();
        fleet.github.host("acme/site", repo.manifest(&job).commit(days_ago(0)));
        let verdicts = |outcome: Outcome| {
            let checks = [outcome.checks("output-age"), outcome.checks("output-content")].concat();
            let verdict =
                |check: &Found| ["status", "last_change", "message"].map(|it| check[it].clone());
            (outcome.code, checks.iter().map(verdict).collect::<Vec<_>>())
        };
        let by_git = verdicts(freshdog(&repo, "check --only outputs").json());
        assert!(!by_git.1.is_empty(), "{output}");
        assert_eq!(verdicts(fleet.run("acme --only outputs").json()), by_git, "{output}");
        assert_eq!(fleet.reads() > 0, needs_rest, "{output}");
    }
}
