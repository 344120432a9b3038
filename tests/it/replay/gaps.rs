//! History that is not there is never an all-clear.

use super::{stretches, watch};
use crate::init::rig::*;
use crate::support::*;

#[test]
fn a_shallow_clone_exits_3_unless_it_reaches_far_enough() {
    let repo = Past::daily().job(0..20, &["a.csv"]).repo();
    let (one, ten) = (repo.shallow_clone(), repo.clone_with(&["--depth=10"]));
    watch(&one, "path = 'a.csv'");
    watch(&ten, "path = 'a.csv'");
    freshdog(&one, "replay").run().exits(3).says("NOT REVIEWABLE").says("git fetch --unshallow");
    freshdog(&ten, "replay").run().exits(3).says("no history before 2026-08-09");
    assert_eq!(freshdog(&ten, "replay").json().json["complete"], false);
    assert!(stretches(&ten, "--since 2026-08-12").is_empty());
    assert_eq!(freshdog(&one, "replay").online().json().exits(0).json["outputs"][0]["changes"], 20);
}

#[test]
fn outputs_without_history_are_named() {
    let repo = Past::daily().job(0..3, &["a.csv"]).repo();
    let others = "[[job]]\nname = 'site'\ncadence = 'daily'\noutputs = [{ release = 'v*' }, 'typo.csv']\n\
                  [[job]]\nname = 'ping'\nworkflow = 'scrape.yml'\n";
    repo.manifest(others);
    let nothing = freshdog(&repo, "replay").run();
    nothing.exits(3).says("NOT REVIEWABLE").says("git keeps none of this `release` output");
    nothing.says("no commit has changed it").says("ping · watched by its runs");

    repo.manifest(&format!(
        "{others}[[job]]\nname = 'a'\ncadence = 'daily'\noutputs = ['a.csv']\n"
    ));
    freshdog(&repo, "replay").run().exits(0).says("2 outputs not replayed");
    freshdog(&repo, "replay --job site").run().exits(3);
}

#[test]
fn versions_that_cannot_be_judged_are_counted() {
    let repo = Past::daily().job(0..3, &["a.csv"]).repo();
    watch(&repo, "path = 'a.csv', timestamp_regex = 'at (.*)'");
    freshdog(&repo, "replay").run().exits(3).says("3 versions not judged").says("no timestamp");
    repo.manifest("[[job]]\nname = 'a'\nworkflow = 'gone.yml'\noutputs = ['a.csv']\n");
    freshdog(&repo, "replay").run().exits(3).says("gives no schedule");
}

#[test]
fn a_missing_branch_or_repository_exits_3() {
    let (repo, folder) = (Past::daily().repo(), Repo::plain_folder());
    watch(&repo, "path = 'a.csv', branch = 'data'");
    watch(&folder, "path = 'a.csv'");
    freshdog(&repo, "replay").run().exits(3).says("git fetch origin data");
    freshdog(&folder, "replay").run().exits(3).says("no git repository");
}

#[test]
fn bad_usage_exits_2() {
    let repo = Past::daily().repo();
    freshdog(&repo, "replay").run().exits(2).says("freshdog init");
    watch(&repo, "path = 'a.csv'");
    for flags in ["--since soon", "--since 2030-01-01", "--job other", "--format sarif"] {
        freshdog(&repo, &format!("replay {flags}")).run().exits(2);
    }
}
