//! Checkouts that are sparse, partial or another user's.

use super::fixtures::*;
use crate::support::*;

#[test]
fn a_sparse_checkout_without_the_workflows_reads_them_from_git() {
    let (repo, github) = synced(SYNC, 0);
    for flags in [&["--sparse"][..], &["--sparse", "--filter=blob:none", "--depth=1"]] {
        let clone = repo.clone_with(flags);
        assert!(!clone.path().join(".github").exists());
        let outcome = freshdog(&clone, "check").github(&github).json();
        outcome.exits(0).rule("output-age").is("ok").says("daily");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_differ_only_outside_utf8_are_two_files() {
    use std::os::unix::ffi::OsStrExt;
    let repo = watching("path = 'data'\neach = true");
    std::fs::create_dir(repo.path().join("data")).unwrap();
    for (name, at) in [(b"data/\xe8", days_ago(9)), (b"data/\xe9", hours_ago(1))] {
        std::fs::write(repo.path().join(std::ffi::OsStr::from_bytes(name)), "x").unwrap();
        repo.commit(at);
    }
    let outcome = freshdog(&repo, "check").json();
    let age = outcome.exits(1).rule("output-age").has("last_change", stamp(days_ago(9)));
    age.says("alone among 2");
    assert!(age["message"].as_str().unwrap().to_lowercase().contains(r"data/\xe8"), "{outcome}");
}

/// Every file below `folder`, with its content.
fn snapshot(folder: &std::path::Path) -> std::collections::BTreeMap<std::path::PathBuf, Vec<u8>> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| match path.is_dir() {
        true => snapshot(&path),
        false => [(path.clone(), std::fs::read(path).unwrap())].into(),
    });
    files.collect()
}

#[test]
fn forty_missing_blobs_take_one_fetch_and_the_clone_stays_as_it_was() {
    let repo = watching("path = 'data'\neach = true\nformat = 'json'");
    for number in 0..40 {
        repo.write(&format!("data/{number}.json"), format!("[{number}]"));
    }
    let github = GitHub::hosting(repo.commit(hours_ago(1)));
    for (filter, fetches) in [("--filter=blob:none", 1), ("--filter=tree:0", 2)] {
        let (clone, log) = (repo.clone_with(&["--sparse", filter]), Repo::plain_folder());
        let before = snapshot(clone.path());
        let run = freshdog(&clone, "check --only outputs").github(&github);
        let outcome = run.env("GIT_TRACE", log.path().join("trace").display().to_string()).json();
        outcome.exits(0).rule("output-content").is("ok");
        let trace = log.read("trace");
        let count = trace.matches("built-in: git fetch").count();
        assert!((1..=fetches).contains(&count), "{filter}\n{trace}");
        freshdog(&clone, "replay").github(&github).run().exits(0);
        assert!(snapshot(clone.path()) == before, "{filter}: the clone has changed");
    }
}

#[test]
#[cfg(unix)]
fn a_checkout_that_another_user_owns_is_read_like_our_own() {
    let (repo, _) = synced(SYNC, 9);
    repo.write(".gitignore", "ignored.json\n");
    repo.workflow("other.yml", &SYNC.replace("data.json", "ignored.json")).commit(hours_ago(1));
    let foreign = |run: Freshdog| run.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    for command in ["check", "audit --strict"] {
        let own = freshdog(&repo, command).json();
        assert_eq!(foreign(freshdog(&repo, command)).json().exits(1).json, own.json);
    }
    for (script, code) in [("true", 1), ("printf {} > data.json", 1), ("echo 1 > data.json", 0)] {
        foreign(freshdog(&repo, "prove sync -- sh -c").arg(script)).run().exits(code);
    }
}
