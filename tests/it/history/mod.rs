//! The one walk of history must date every path as `git log -1` does.

mod generate;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;
use generate::{FILES, History, history};

/// Each file alone, then sets of them, which follow their own parents through a merge.
const SETS: [&str; 4] = ["a", "a/deep", "b", "*/*.json"];

fn members<'a>(output: &str, present: &[&'a str]) -> Vec<&'a str> {
    let is_member = |file: &&str| match output {
        "*/*.json" => file.ends_with(".json") && file.matches('/').count() == 1,
        _ => *file == output || file.starts_with(&format!("{output}/")),
    };
    present.iter().copied().filter(is_member).collect()
}

fn by_git_log(repo: &Repo, files: &[&str]) -> Time {
    time(&repo.git(&[&["log", "-1", "--format=%cI", "--"], files].concat()))
}

fn assert_dated_like_git_log(history: &History) {
    let repo = history.build();
    let outputs = [&FILES[..], &SETS].concat();
    repo.manifest(&format!(
        "[[job]]\nname = \"all\"\ncadence = \"daily\"\noutputs = {outputs:?}\n"
    ));
    let outcome = freshdog(&repo, "check --only outputs").json();
    let listed = repo.git(&["ls-tree", "-r", "--name-only", "HEAD"]);
    let present: Vec<&str> = listed.lines().collect();
    for output in outputs {
        let check = outcome.check("output-age", output);
        match members(output, &present).as_slice() {
            [] => check.is("stale").has("last_change", ()),
            files => check.has("last_change", stamp(by_git_log(&repo, files))),
        };
    }
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(48, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(20_260_817),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    })]

    #[test]
    fn every_path_is_dated_as_git_log_dates_it(history in history()) {
        assert_dated_like_git_log(&history);
    }
}

#[test]
fn a_change_that_a_merge_threw_away_is_no_sign_of_life() {
    let repo = Repo::new();
    repo.manifest("[[job]]\nname = \"feed\"\ncadence = \"weekly\"\noutputs = [\"feed.json\"]\n");
    repo.write("feed.json", "old").commit(days_ago(42));
    repo.branch("side").write("feed.json", "new").commit(days_ago(2)).switch("main");
    repo.git_as("octocat", days_ago(1), &["merge", "-q", "--no-edit", "--strategy=ours", "side"]);

    let outcome = freshdog(&repo, "check --only outputs").json();
    outcome.exits(1).rule("output-age").is("stale").has("last_change", stamp(days_ago(42)));
}
