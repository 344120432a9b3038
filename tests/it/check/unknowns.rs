//! "Could not find out" never exits 0.

use super::fixtures::*;
use crate::support::*;

#[test]
fn a_healthy_repository_is_green_with_the_default_token_and_a_shallow_clone() {
    let without_block = sync_with_secret().replace("permissions:\n  contents: write\n", "");
    for workflow in [SYNC, &without_block] {
        let (repo, github) = synced(workflow, 0);
        let outcome = freshdog(&repo.shallow_clone(), "--issues on").github(&github).run();
        outcome.exits(0);
        assert_eq!(
            outcome.stdout,
            "OK    sync · data.json is 8 hours old (daily, next due 2026-08-19)\n\n1 job: 1 ok\n"
        );
        assert!(github.writes().is_empty());
    }
}

#[test]
fn no_fault_on_any_read_that_matters_ends_in_exit_0() {
    let (repo, github) = synced(SYNC, 0);
    let clone = repo.shallow_clone();
    clone.git(&["remote", "remove", "origin"]);
    let nonsense = [
        Reply::ok("<html>"),
        Reply::ok("{}"),
        Reply::dropped(),
        Reply::rate_limited(403, "2100-01-01"),
    ];
    let faults = [401, 403, 404, 500, 502]
        .map(Fault::status)
        .into_iter()
        .chain(nonsense.map(Fault::Instead));
    for fault in faults.chain([Fault::CutOff]) {
        for endpoint in ["/acme/site", "/commits", "/actions/workflows", "/runs", "/issues"] {
            github.heal();
            github.on("GET", endpoint).fault(fault.clone());
            let outcome = freshdog(&clone, "--issues dry-run").github(&github).json();
            assert_eq!(outcome.code, 3, "{fault:?} on {endpoint}\n{outcome}");
        }
    }
}

#[test]
fn a_server_that_hangs_is_given_up_on() {
    let (repo, github) = synced(SYNC, 0);
    github.on("GET", "/runs").hang();
    freshdog(&repo, "")
        .github(&github)
        .impatient()
        .json()
        .exits(3)
        .rule("workflow-runs")
        .says("no answer came in time");
}

#[test]
fn offline_what_needs_the_network_is_unverifiable() {
    let (repo, _) = synced(SYNC, 0);
    freshdog(&repo, "")
        .json()
        .exits(3)
        .verdict("unverifiable")
        .rule("workflow-runs")
        .says("offline");
    freshdog(&repo, "--only outputs")
        .run()
        .exits(0)
        .says("left out by --only: workflows, runs, secrets, permissions");
}

#[test]
fn nothing_to_verify_is_not_reviewable() {
    let repo = watching("path = 'out'");
    let narrowed = freshdog(&repo, "--only secrets").run();
    repo.manifest("# nothing yet\n");
    for outcome in [narrowed, freshdog(&repo, "").run()] {
        assert!(outcome.exits(3).stdout.starts_with("NOT REVIEWABLE"), "{outcome}");
    }
}

#[test]
fn a_mistyped_name_fails_and_suggests_the_right_one() {
    let (repo, github) = synced(SYNC, 0);
    for (right, typed) in
        [("data.json", "data.jsno"), ("data.json", "Data.JSON"), ("sync.yml", "synk.yml")]
    {
        repo.manifest(&SYNC_JOB.replace(right, typed));
        freshdog(&repo, "")
            .github(&github)
            .run()
            .exits(1)
            .says(&format!("did you mean `{right}`?"));
    }
    freshdog(&repo, "--job synk").run().exits(2).says("did you mean `sync`?");
}

#[test]
fn a_path_outside_git_is_unverifiable() {
    let folder = Repo::plain_folder();
    folder.manifest(&daily("path = 'out'")).write("out", "x");
    freshdog(&folder, "").run().exits(3).says("no git repository");
}

#[test]
fn a_public_repository_needs_no_token() {
    let (repo, github) = synced(SYNC, 0);
    freshdog(&repo.shallow_clone(), "").github(&github).token(Token::Anonymous).run().exits(0);
}

#[test]
fn being_new_or_waived_does_not_excuse_a_watchdog_that_sees_nothing() {
    let waiver = |keys: &str| {
        format!("[[waive]]\njob = 'sync'\nuntil = 2027-01-01\nreason = 'closed'\n{keys}\n")
    };
    let by_rule = waiver("rule = 'workflow-state'") + &waiver("rule = 'workflow-runs'");
    for (keys, healthy, blind) in
        [("since = 2026-08-17".to_owned(), 0, 3), (waiver(""), 0, 3), (waiver("") + &by_rule, 0, 0)]
    {
        let (repo, github) = synced(SYNC, 9);
        repo.manifest(&format!("{SYNC_JOB}{keys}"));
        freshdog(&repo, "").github(&github).json().exits(healthy);
        github.on("GET", "").status(401);
        freshdog(&repo, "").github(&github).json().exits(blind);
    }
}

#[test]
fn a_waived_job_exits_0_only_if_it_was_read() {
    let repo = watching("path = 'out'");
    repo.write("out", "x").commit(days_ago(9));
    let waiver = "[[waive]]\njob = 'job'\nuntil = 2027-01-01\nreason = 'closed'";
    freshdog(repo.manifest(&(daily("path = 'out'") + waiver)), "").run().exits(0);
    freshdog(repo.manifest(&(daily("url = 'http://127.0.0.1:1/'") + waiver)), "").run().exits(3);
}

#[test]
fn a_later_log_or_branch_rules_that_cannot_be_read_are_not_taken_for_health() {
    let (repo, github) = synced(&SYNC.replace("permissions:\n  contents: write\n", ""), 1);
    let failed = Job::new("sync").conclusion("failure").step("Push", "failure");
    github.repo().run("sync.yml", tick(0)).conclusion("failure").job(failed);
    github.on("GET", "/logs").status(500);
    github.on("GET", "/rules/branches/main").status(500);
    let outcome = freshdog(&repo, "").github(&github).json();
    outcome.exits(3).check("permission", "contents").is("unverifiable");
    outcome.check("permission", "branch main").is("warning").says("cannot tell");
}
