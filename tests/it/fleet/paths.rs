//! One table of committed files, which every back end and every command must read alike.

#![cfg(unix)]

use serde_json::{Value, json};

use super::Fleet;
use crate::support::*;

/// An output's keys, its job's status, the days since its last change, and whether `fleet` needs
/// REST as well as GraphQL. The job is weekly, so it is stale after ten days.
type Case = (&'static str, &'static str, Option<i64>, bool);

const CASES: &[Case] = &[
    ("path = 'one.json'", "ok", Some(1), false),
    ("path = 'empty.json'", "stale", Some(60), false),
    ("path = 'sp ace \"é\".json'", "stale", Some(60), false),
    ("path = 'one.json', min_bytes = 100", "broken", Some(1), false),
    ("path = 'one.json', timestamp = '$.at', contains = 'absent'", "stale", Some(77), false),
    ("path = 'one.json', author = 'github-actions'", "stale", Some(20), false),
    ("path = 'stamped.txt', ignore_lines = '^generated'", "stale", Some(30), false),
    ("path = 'shrunk.txt', max_shrink = '50%'", "broken", Some(2), false),
    ("path = 'stamped.txt', max_shrink = '50%', ignore_dates = true", "ok", Some(2), false),
    ("path = 'grows'", "ok", Some(2), false),
    ("path = 'grows', each = true", "stale", Some(60), false),
    ("path = 'grows', format = 'json'", "broken", Some(2), false),
    ("path = 'pruned'", "stale", Some(30), false),
    ("path = 'mixed/*.csv'", "stale", Some(60), false),
    ("path = 'mixed', exclude = ['*.md']", "stale", Some(60), false),
    ("path = '**/*.csv'", "stale", Some(60), false),
    ("path = 'feed.json', branch = 'feeds'", "ok", Some(3), false),
    ("path = 'feed.json', branch = 'absent'", "stale", None, true),
    ("path = 'deleted.json'", "stale", None, true),
    ("path = 'never.json'", "stale", None, true),
    ("path = 'long.txt', contains = 'the end'", "stale", Some(60), true),
    ("path = 'binary.bin', min_lines = 1", "stale", Some(60), true),
    ("path = 'mark.txt', tolerance = '90d'", "broken", Some(60), false),
    ("path = 'lfs.bin', tolerance = '90d', min_bytes = 100", "broken", Some(60), false),
    ("path = 'lfs.bin', tolerance = '90d', min_bytes = 50", "ok", Some(60), false),
    ("path = 'to-fresh'", "ok", Some(2), false),
    ("path = 'to-stale'", "stale", Some(60), false),
    ("path = 'to-folder'", "ok", Some(2), false),
    ("path = 'to-folder/a.txt'", "ok", Some(2), true),
    ("path = 'through'", "ok", Some(2), true),
    ("path = 'dangling', tolerance = '90d'", "unverifiable", Some(60), true),
    ("path = 'ping', tolerance = '90d'", "unverifiable", Some(60), false),
    ("path = 'module/a.txt'", "unverifiable", None, true),
    ("path = 'recalled', timestamp = '$.at'", "stale", Some(90), false),
    ("path = 'stamps', timestamp = '$.at'", "ok", Some(3), false),
];

const LINKS: [(&str, &str); 7] = [
    ("to-fresh", "new/a.txt"),
    ("to-stale", "old/a.txt"),
    ("to-folder", "new"),
    ("through", "to-folder/a.txt"),
    ("dangling", "nowhere"),
    ("ping", "pong"),
    ("pong", "ping"),
];

fn dated(days: i64) -> String {
    json!({"at": stamp(days_ago(days))}).to_string()
}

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
    repo.write("shrunk.txt", "row\n".repeat(99));
    repo.write("mark.txt", "\u{feff}").write("old/a.txt", "old").write("stamps/README", "x");
    repo.write(
        "lfs.bin",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 50\n", 0),
    );
    for (link, target) in LINKS {
        std::os::unix::fs::symlink(target, repo.path().join(link)).unwrap();
    }
    std::fs::create_dir(repo.path().join("module")).unwrap();
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{:040},module", 1)]);
    repo.write("stamped.txt", "generated 1\nrows 1\n").commit(days_ago(60));
    repo.write("stamped.txt", "generated 2\nrows 2\n")
        .write("pruned/b", "[3, 4]")
        .commit(days_ago(30));
    repo.write("stamped.txt", "generated 3\nrows 2\n")
        .write("one.json", "[1]")
        .commit(days_ago(20));
    repo.branch("feeds").write("feed.json", "[1, 2]").commit(days_ago(3)).switch("main");
    repo.write("stamped.txt", "generated 4\nrows 2\n").write("grows/2026/08/b.json", "[1");
    repo.write("stamps/new.json", dated(3)).write("recalled/new.json", dated(3));
    repo.write("new/a.txt", "new").write("shrunk.txt", "row\n");
    repo.delete("deleted.json")
        .delete("pruned/a")
        .write("mixed/notes.md", "edited")
        .commit(days_ago(2));
    repo.write("stamps/old.json", dated(90)).write("recalled/old.json", dated(90));
    repo.commit(hours_ago(30)).delete("recalled/new.json");
    repo.write("one.json", dated(77)).commit_by("octocat", days_ago(1));
    repo
}

/// Commits a manifest with a job for each case, named by its place in the table.
fn host(repo: &Repo, cases: &[Case]) -> Fleet {
    let job = |case: &Case| {
        format!(
            "[[job]]\nname = '{}'\ncadence = 'weekly'\noutputs = [{{ {} }}]\n",
            name(case),
            case.0
        )
    };
    repo.manifest(&cases.iter().map(job).collect::<String>()).commit(days_ago(0));
    let fleet = Fleet::new();
    fleet.github.host("acme/site", repo);
    fleet
}

fn name(case: &Case) -> String {
    format!("job-{}", CASES.iter().position(|it| it == case).unwrap())
}

fn check(clone: &Repo, fleet: &Fleet) -> Outcome {
    let run = freshdog(clone, "check --only outputs").github(&fleet.github);
    run.env("GITHUB_REPOSITORY", "acme/site").token(Token::Settings).json()
}

/// Each case is as the table says, and in the words that git's back end gives.
#[track_caller]
fn agree(way: &str, outcome: &Outcome, by_git: &Outcome, cases: &[Case]) {
    let wrong = cases.iter().filter_map(|case @ (keys, status, days, _)| {
        let job = name(case);
        let checks = |outcome: &Outcome| -> Vec<[Value; 3]> {
            let all = [outcome.checks("output-age"), outcome.checks("output-content")].concat();
            let own = all.iter().filter(|check| check["job"] == job);
            own.map(|check| ["status", "last_change", "message"].map(|it| check[it].clone()))
                .collect()
        };
        let (found, expected) = (checks(outcome), checks(by_git));
        let is_right = outcome.job(&job)["status"] == *status
            && outcome.job_check(&job, "output-age")["last_change"]
                == json!(days.map(days_ago).map(stamp))
            && found == expected;
        (!is_right).then(|| format!("{keys}\n  {}\n  {} by git\n", json!(found), json!(expected)))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{way}:\n{wrong}");
    let in_doubt = if cases.iter().any(|case| case.1 == "unverifiable") { 3 } else { 0 };
    outcome.exits(if cases.iter().any(|case| fails(case.1)) { 1 } else { in_doubt });
}

fn fails(status: &str) -> bool {
    matches!(status, "stale" | "broken")
}

/// The repository, its host, and what `check` says in a full clone.
fn whole_table() -> (Repo, Fleet, Outcome) {
    let repo = history();
    let fleet = host(&repo, CASES);
    let by_git = check(&repo.full_clone(), &fleet);
    (repo, fleet, by_git)
}

#[test]
fn every_kind_of_clone_reads_the_table() {
    let (repo, fleet, by_git) = whole_table();
    agree("a full clone", &by_git, &by_git, CASES);
    for flags in [
        "--depth=1",
        "--sparse",
        "--sparse --filter=blob:none",
        "--sparse --filter=tree:0",
        "--sparse --filter=blob:none --depth=1",
    ] {
        let clone = repo.clone_with(&flags.split(' ').collect::<Vec<_>>());
        agree(flags, &check(&clone, &fleet), &by_git, CASES);
    }
}

#[test]
fn rest_reads_the_table_in_a_shallow_clone_with_no_remote() {
    let (repo, fleet, by_git) = whole_table();
    let clone = repo.shallow_clone();
    clone.git(&["remote", "remove", "origin"]);
    agree("REST", &check(&clone, &fleet), &by_git, CASES);
}

#[test]
fn rest_alone_reads_the_table_even_if_the_tree_is_too_large_for_one_listing() {
    let (repo, fleet, _) = whole_table();
    // A branch that the clone lacks and cannot fetch is read through REST alone.
    let clone = repo.shallow_clone();
    clone.git(&["remote", "remove", "origin"]);
    clone.git(&["branch", "-m", "other"]);
    let on_main = |line: &str| match line.contains("branch") {
        true => format!("{line}\n"),
        false => line.replace("{ path", "{ branch = 'main', path") + "\n",
    };
    clone.manifest(&repo.read("watchdog.toml").lines().map(on_main).collect::<String>());
    for is_truncated in [false, true] {
        fleet.github.route(move |_, request| {
            let is_whole = request.path.ends_with("/git/trees/main")
                && request.query.contains_key("recursive");
            let cut = json!({"sha": "0", "tree": [], "truncated": true});
            (is_truncated && is_whole).then(|| Reply::json(200, cut))
        });
        let outcome = check(&clone, &fleet);
        for case @ &(keys, status, days, _) in CASES {
            let age = outcome.job_check(&name(case), "output-age");
            if is_truncated && keys.contains("**") {
                age.is("unverifiable").says("more files than GitHub lists");
                continue;
            }
            outcome.job(&name(case)).is(status);
            age.has("last_change", days.map(days_ago).map(stamp));
            if keys.contains("module") {
                age.says("inside the submodule");
            }
        }
    }
}

#[test]
fn graphql_reads_the_table() {
    let (_repo, fleet, by_git) = whole_table();
    agree("GraphQL", &fleet.run("acme --only outputs").json(), &by_git, CASES);
}

#[test]
fn fleet_needs_rest_only_where_the_table_says() {
    let (repo, _, by_git) = whole_table();
    let (alone, together): (Vec<Case>, Vec<Case>) = CASES.iter().partition(|case| case.3);
    for cases in alone.chunks(1).chain([together.as_slice()]) {
        let fleet = host(&repo, cases);
        agree("GraphQL", &fleet.run("acme --only outputs").json(), &by_git, cases);
        let reads = fleet.github.requests("GET", "").into_iter().map(|it| it.path);
        assert_eq!(
            fleet.reads() > 0,
            cases[0].3,
            "{}: {:?}",
            cases[0].0,
            reads.collect::<Vec<_>>()
        );
    }
}

#[test]
fn replay_has_an_open_episode_exactly_where_check_fails() {
    let (repo, fleet, _) = whole_table();
    for clone in [repo.full_clone(), repo.clone_with(&["--sparse", "--filter=blob:none"])] {
        let run = freshdog(&clone, "replay").github(&fleet.github);
        let outcome = run.env("GITHUB_REPOSITORY", "acme/site").json();
        let episodes = outcome.json["episodes"].as_array().unwrap();
        let is_open = |case: &Case| {
            episodes.iter().any(|it| it["job"] == name(case) && it["recovered_at"].is_null())
        };
        // What never existed has no history, and so no day on which an episode could start.
        let has_history = |case: &Case| case.2.is_some() || case.0.contains("deleted");
        let is_wrong = |case: &&Case| is_open(case) != (fails(case.1) && has_history(case));
        let wrong: Vec<&Case> = CASES.iter().filter(is_wrong).collect();
        assert!(wrong.is_empty(), "{wrong:?}\n{outcome}");
    }
}

#[test]
fn the_api_is_not_misled_by_a_merge_or_a_deletion() {
    let repo = Repo::new();
    let text = |rows: u8, at: u8| format!("rows {rows}\n\n\n\n\ngenerated {at}\n");
    repo.write("merged", text(1, 1)).write("restored", "one").commit(days_ago(60));
    repo.branch("side").write("merged", text(1, 2)).commit(days_ago(2)).switch("main");
    repo.write("merged", text(2, 1)).commit(days_ago(30)).merge("side", days_ago(1));
    repo.delete("restored").commit(hours_ago(5));
    repo.write("restored", "two").commit_by("octocat", hours_ago(4));
    let outputs =
        "{ path = 'merged', ignore_lines = '^gen' }, { path = 'restored', author = 'actions' }";
    repo.manifest(&format!("[[job]]\nname = 'a'\ncadence = 'weekly'\noutputs = [{outputs}]"));
    let fleet = Fleet::new();
    fleet.github.host("acme/site", repo.commit(days_ago(0)));
    let clone = repo.shallow_clone();
    clone.git(&["remote", "remove", "origin"]);
    let by_graphql = fleet.run("acme --only outputs").json();
    for outcome in [check(&repo, &fleet), check(&clone, &fleet), by_graphql] {
        outcome.check("output-age", "merged").has("last_change", stamp(days_ago(30)));
        outcome.check("output-age", "restored").has("last_change", stamp(days_ago(60)));
    }
}

#[test]
fn links_cannot_use_up_the_requests() {
    let repo = Repo::new();
    repo.write("data", "x").write("links/a", "x");
    for number in 0..200 {
        std::os::unix::fs::symlink("../data", repo.path().join(format!("links/{number}"))).unwrap();
    }
    repo.manifest("[[job]]\nname = 'a'\ncadence = 'weekly'\noutputs = ['links']");
    let fleet = Fleet::new();
    fleet.github.host("acme/site", repo.commit(days_ago(0)));
    fleet.run("acme --only outputs").json().exits(3).says("over 50 files");
    assert!(fleet.github.requests("*", "").len() < 60);
}

#[test]
fn replay_invents_no_outage_before_a_link_was_pointed_elsewhere() {
    let repo = Repo::new();
    let point = |target: &str| {
        std::fs::remove_file(repo.path().join("latest")).ok();
        std::os::unix::fs::symlink(target, repo.path().join("latest")).unwrap();
    };
    repo.manifest("[[job]]\nname = 'a'\ncadence = 'daily'\noutputs = ['latest']");
    for day in (0..12).rev() {
        let target = if day > 3 { "old" } else { "new" };
        point(target);
        repo.write(target, day.to_string()).commit(days_ago(day));
    }
    let outcome = freshdog(&repo, "replay").json();
    assert_eq!(outcome.exits(3).says("led to another file").json["episodes"], json!([]));
}
