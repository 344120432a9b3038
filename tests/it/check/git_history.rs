//! The clock of `path` and `file` outputs.

use super::fixtures::*;
use crate::support::*;

/// The answer must be the same in a full clone, and in a shallow one by the API or by a fetch.
fn last_changed(repo: &Repo, at: Time) {
    let github = GitHub::hosting(repo);
    freshdog(repo, "").json().rule("output-age").has("last_change", stamp(at));
    freshdog(&repo.shallow_clone(), "")
        .github(&github)
        .json()
        .rule("output-age")
        .has("last_change", stamp(at));
    github.on("*", "").status(500);
    let clone = repo.shallow_clone();
    freshdog(&clone, "").github(&github).json().rule("output-age").has("last_change", stamp(at));
    assert_eq!(clone.git(&["rev-list", "--all", "--count"]), "1", "the clone is left as it was");
}

fn last_changed_by_the_api_alone(repo: &Repo, at: Time) {
    let clone = repo.shallow_clone();
    clone.git(&["remote", "remove", "origin"]);
    freshdog(&clone, "")
        .github(&GitHub::hosting(repo))
        .json()
        .rule("output-age")
        .via("api")
        .has("last_change", stamp(at));
}

#[test]
fn a_file_is_as_old_as_its_last_commit() {
    let repo = watching("path = 'año/my data #1.csv'");
    repo.write("año/my data #1.csv", "x")
        .commit(days_ago(9))
        .write("other", "x")
        .commit(hours_ago(1));
    last_changed(&repo, days_ago(9));
    last_changed_by_the_api_alone(&repo, days_ago(9));
}

#[test]
fn a_deletion_is_no_sign_of_life_in_a_folder_or_a_glob() {
    for output in ["data", "data/*.csv", "**/*.csv"] {
        let repo = watching(&format!("path = '{output}'"));
        repo.write("data/a.csv", "x")
            .write("data/b.csv", "x")
            .write("data/c.csv", "x")
            .commit(days_ago(9));
        repo.delete("data/b.csv").commit(hours_ago(2)).commit(hours_ago(1));
        last_changed(&repo, days_ago(9));
        last_changed_by_the_api_alone(&repo, days_ago(9));
    }
}

#[test]
fn a_deleted_file_is_stale_even_in_a_new_job() {
    let repo = Repo::new();
    repo.manifest(SYNC_JOB).workflow("sync.yml", SYNC).write("data.json", "x").commit(hours_ago(3));
    repo.delete("data.json").commit(hours_ago(2)).commit(hours_ago(1));
    let github = GitHub::hosting(&repo);
    for clone in [repo.full_clone(), repo.shallow_clone()] {
        freshdog(&clone, "").github(&github).json().exits(1).rule("output-age").says("was deleted");
    }
}

#[test]
fn a_change_that_a_merge_threw_away_does_not_count() {
    let repo = watching("path = 'out'");
    repo.write("out", "kept")
        .commit(days_ago(9))
        .branch("side")
        .write("out", "lost")
        .commit(hours_ago(3));
    repo.switch("main").git_as(
        "octocat",
        hours_ago(1),
        &["merge", "-q", "-s", "ours", "--no-edit", "side"],
    );
    last_changed(&repo, days_ago(9));
}

#[test]
fn excluded_members_and_other_authors_do_not_count() {
    let repo = watching("path = 'data'\nexclude = ['*.md']\nauthor = 'GitHub-Actions'");
    repo.write("data/a.csv", "x").write("data/b.csv", "x").commit(days_ago(9));
    repo.write("data/README.md", "x").commit(days_ago(5));
    repo.write("data/a.csv", "typo").commit_by("octocat", hours_ago(1));
    last_changed(&repo, days_ago(9));
    last_changed_by_the_api_alone(&repo, days_ago(9));
}

#[test]
fn commits_that_change_only_an_ignored_line_are_no_change() {
    let repo = watching("path = 'out'\nignore_lines = '^updated:'");
    repo.write("out", "updated: 1\nprice: 1\n").commit(days_ago(9));
    repo.write("out", "updated: 2\r\nprice: 1\r\n").commit(days_ago(1));
    repo.write("out", "updated: 3\nprice: 1\n").commit(hours_ago(2));
    last_changed(&repo, days_ago(9));
    freshdog(&repo, "").run().exits(1).says("ignore_lines");
    repo.write("out", "updated: 4\nprice: 2\n").commit(hours_ago(1));
    freshdog(&repo, "").run().exits(0);
}

#[test]
fn with_each_one_stale_member_fails() {
    let repo = watching("path = 'data/*.csv'\neach = true");
    repo.write("data/dead.csv", "x")
        .commit(days_ago(9))
        .write("data/live.csv", "x")
        .commit(hours_ago(1));
    last_changed(&repo, days_ago(9));
    freshdog(&repo, "").run().exits(1).says("data/dead.csv is 9 days old");
    repo.write("data/dead.csv", "y").commit(hours_ago(1));
    freshdog(&repo, "").run().exits(0);
}

#[test]
fn another_branch_is_read_from_a_single_branch_clone() {
    let repo = watching("path = '*.txt'\nbranch = 'lists'");
    repo.branch("lists")
        .write("a.txt", "x")
        .commit(days_ago(9))
        .commit(hours_ago(1))
        .switch("main");
    last_changed(&repo, days_ago(9));
    last_changed_by_the_api_alone(&repo, days_ago(9));
    freshdog(&repo.shallow_clone(), "").run().exits(3).says("lacks the branch");
    repo.git(&["branch", "-D", "lists"]);
    freshdog(&repo.shallow_clone(), "")
        .github(&GitHub::hosting(&repo))
        .run()
        .exits(1)
        .says("no such branch");
}

#[test]
fn offline_a_shallow_clone_proves_only_staleness() {
    let repo = watching("path = 'out'");
    repo.write("out", "x").commit(days_ago(9)).commit(hours_ago(1));
    freshdog(&repo.shallow_clone(), "").run().exits(3).says("NOT REVIEWABLE").says("shallow");
    freshdog(&repo.shallow_clone(), "")
        .now(days_ago(-3))
        .run()
        .exits(1)
        .says("at least 3 days old");
}

#[test]
fn a_checkout_that_is_behind_is_a_warning() {
    let repo = watching("path = 'out'");
    repo.write("out", "old").commit(days_ago(9));
    let (clone, github) = (repo.full_clone(), GitHub::hosting(&repo));
    repo.write("out", "new").commit(hours_ago(2));
    freshdog(&clone, "")
        .github(&github)
        .json()
        .exits(0)
        .rule("output-age")
        .is("warning")
        .says("behind");
    freshdog(&clone, "").run().exits(1).says("HEAD is 9 days old");
    repo.delete("out").commit(hours_ago(1));
    freshdog(&clone, "").github(&github).run().exits(1);
}

#[test]
fn paths_start_at_the_directory_checked() {
    let repo = Repo::new();
    repo.write(
        "site/watchdog.toml",
        "[[job]]\nname = 'a'\ncadence = 'daily'\noutputs = ['out', '../top']",
    );
    repo.write("site/out", "x")
        .commit(days_ago(9))
        .write("out", "x")
        .write("top", "x")
        .commit(hours_ago(2))
        .commit(hours_ago(1));
    let outcome = freshdog(&repo.shallow_clone(), "-C site").github(&GitHub::hosting(&repo)).json();
    outcome.check("output-age", "out").is("stale");
    outcome.check("output-age", "../top").is("ok");
}

#[test]
fn a_file_on_disk_is_dated_by_mtime_unless_git_tracks_it() {
    let repo = watching("file = 'dumps/db-*.sql'");
    freshdog(&repo, "").run().exits(1).says("does not exist");
    repo.write("dumps/db-1.sql", "x").set_mtime("dumps/db-1.sql", days_ago(9));
    freshdog(&repo, "").json().exits(1).rule("output-age").via("mtime");
    repo.write("dumps/db-2.sql", "x").set_mtime("dumps/db-2.sql", hours_ago(1));
    freshdog(&repo, "").run().exits(0);
    repo.commit(hours_ago(1));
    freshdog(&repo, "").run().exits(3).says("write `path` in place of `file`");
}

#[test]
fn a_huge_dump_is_checked_for_size_and_age_without_being_read() {
    let folder = Repo::plain_folder();
    let dump = folder.path().join("db.sql");
    std::fs::File::create(&dump).unwrap().set_len(2 << 30).unwrap();
    let keys = format!("file = '{}'\nmin_bytes = 2_000_000_000", dump.display());
    folder.set_mtime("db.sql", hours_ago(1)).manifest(&daily(&keys));
    freshdog(&folder, "").run().exits(0);
    folder.manifest(&daily(&format!("{keys}\ncontains = 'x'")));
    freshdog(&folder, "").run().exits(3).says("64 MiB");
}

#[test]
fn what_the_checkout_itself_broke_is_not_excused_by_the_default_branch() {
    let repo = watching("path = 'out'\nformat = 'json'\ntimestamp = '$.at'");
    repo.write("out", r#"{"at": "2026-08-17"}"#).commit(hours_ago(5));
    let (clone, github) = (repo.full_clone(), GitHub::hosting(&repo));
    for broken in ["<html>", r#"{"at": "2020-01-01"}"#] {
        freshdog(clone.write("out", broken).commit(hours_ago(2)), "")
            .github(&github)
            .run()
            .exits(1);
    }
    freshdog(clone.delete("out").commit(hours_ago(1)), "").github(&github).run().exits(1);
}

#[test]
fn a_placeholder_is_no_member() {
    let repo = watching("path = 'data'");
    repo.write("data/a", "x").commit(days_ago(9)).write("data/.gitkeep", "").commit(hours_ago(1));
    last_changed(&repo, days_ago(9));
}

#[test]
fn the_newest_timestamp_counts_whichever_member_was_committed_last() {
    let repo = watching("path = 'data'\ntimestamp = '$.at'");
    repo.write("data/new.json", r#"{"at": "2026-08-17"}"#)
        .write("data/README", "x")
        .commit(hours_ago(5));
    repo.write("data/old.json", r#"{"at": "2020-01-01"}"#)
        .commit(hours_ago(2))
        .commit(hours_ago(1));
    last_changed(&repo, time("2026-08-17"));
    freshdog(&repo, "").run().exits(0);
    freshdog(&repo, "").now(days_ago(-5)).run().exits(1);
}
