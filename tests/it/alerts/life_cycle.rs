use super::{alerting, manifest_of, stale_jobs, titles};
use crate::support::*;

#[test]
fn an_issue_is_opened_edited_reminded_of_closed_and_reopened() {
    let (repo, github) = stale_jobs(
        &["a"],
        "owners = ['@octocat']\n[alert]\nlabels = ['watchdog']\nassignees = ['hubot']\nremind = '7d'",
    );
    let on_day = |day: i64, code: i32| {
        alerting(&repo, &github).now(days_ago(-day)).run().exits(code);
        github.only_issue()
    };
    let issue = on_day(0, 1);
    assert_eq!(
        (issue.labels, issue.assignees),
        (vec!["watchdog".to_owned()], vec!["octocat".to_owned()])
    );
    insta::assert_snapshot!(issue.body.replace(&github.url(), "URL"));
    let issue = on_day(6, 1);
    assert!(issue.body.contains("15 days old") && issue.comments.is_empty());
    assert_eq!([7, 8, 14].map(|day| on_day(day, 1).comments.len()), [1, 1, 2]);

    repo.write("a.txt", "new").commit(days_ago(-15));
    assert!(!on_day(15, 0).is_open());
    assert!(on_day(20, 1).is_open());
    repo.write("a.txt", "newer").commit(days_ago(-21));
    on_day(21, 0);
    alerting(&repo, &github).now(days_ago(-36)).run().exits(1);
    assert_eq!((github.issues().len(), github.open_issues().len()), (2, 1));
}

#[test]
fn an_issue_in_the_first_format_is_still_found() {
    let (repo, github) = stale_jobs(&["a--b c"], "");
    let body = "<!-- freshdog v1 manifest=watchdog.toml job=a-%2Db%20c -->\r\n\
        <!-- freshdog-state began=2026-08-01T00:00:00Z told=2026-08-01T00:00:00Z failures=output-age:00000000 -->\r\n";
    github.repo().open_issue("Renamed by a person", days_ago(16)).body(body);
    alerting(&repo, &github).run().exits(1);
    assert!(github.only_issue().body.contains("began on 2026-08-01"));
}

#[test]
fn an_issue_is_found_on_any_page_and_only_from_a_trusted_author() {
    let (repo, github) = stale_jobs(&["a"], "");
    let marker = "<!-- freshdog v1 manifest=watchdog.toml job=a -->";
    github.repo().open_issue("Forged", days_ago(3)).body(marker).by(Author::stranger());
    github.repo().open_pull("x", &[], days_ago(3)).body(marker);
    github.repo().open_issue("Quoted", days_ago(3)).body(&format!("See:\n{marker}"));
    alerting(&repo, &github).run().exits(1);
    for _ in 0..250 {
        github.repo().open_issue("Noise", NOW);
    }
    alerting(&repo, &github).run().exits(1);
    assert_eq!(github.writes().len(), 1);
}

#[test]
fn not_planned_stays_closed_until_the_failures_change() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run();
    github.repo().issue(1).close("not_planned", NOW);
    alerting(&repo, &github).now(days_ago(-40)).run().exits(1);
    assert!(github.open_issues().is_empty());
    repo.manifest(&manifest_of(&["a"]).replace("'a.txt'", "'a.txt', 'b.txt'"));
    alerting(&repo, &github).now(days_ago(-41)).run().exits(1);
    assert_eq!(github.open_issues().len(), 1);
}

#[test]
fn twins_from_racing_runs_are_folded_into_the_first() {
    let (repo, github) = stale_jobs(&["a"], "");
    github.repo().issue_list_lag = 5;
    alerting(&repo, &github).run();
    alerting(&repo, &github).run();
    assert_eq!(github.open_issues().len(), 2);
    github.heal();
    alerting(&repo, &github).run().exits(1);
    let states: Vec<_> = github.issues().into_iter().map(|issue| issue.state_reason).collect();
    assert_eq!(states, [None, Some("duplicate".to_owned())]);
}

#[test]
fn past_five_new_issues_the_rest_are_listed_in_the_shared_one() {
    let (repo, github) = stale_jobs(&["a", "b", "c", "d", "e", "sixth", "seventh"], "");
    alerting(&repo, &github).run().exits(1);
    let shared = github.open_issues().pop().unwrap();
    assert!(
        shared.number == 6 && shared.body.contains("sixth") && shared.body.contains("seventh"),
        "{shared:#?}"
    );
    alerting(&repo, &github).run().exits(1);
    assert_eq!(
        titles(&github).iter().map(|title| title.ends_with("is failing")).collect::<Vec<_>>(),
        [true; 7]
    );
}

#[test]
fn one_outage_is_one_issue_and_closes_no_other() {
    let (repo, github) = stale_jobs(&["a", "b", "c"], "");
    repo.write("b.txt", "new").write("c.txt", "new").commit(hours_ago(2)).commit(hours_ago(1));
    let clone = repo.shallow_clone();
    clone.git(&["remote", "remove", "origin"]);
    alerting(&clone, &github).run().exits(1);
    github.on("GET", "/commits").status(500);
    alerting(&clone, &github).run().exits(3);
    assert_eq!(
        titles(&github),
        ["freshdog: a is failing", "freshdog: the watchdog needs attention"]
    );
    github.heal();
    alerting(&clone, &github).run().exits(1);
    assert_eq!(titles(&github), ["freshdog: a is failing"]);
    assert!(github.issues()[0].comments.is_empty());
}

#[test]
fn an_invalid_or_empty_manifest_opens_an_issue_and_closes_none() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run().exits(1);
    repo.manifest("[[job]]\nnmae = 'a'").commit(hours_ago(1));
    alerting(&repo, &github).run().exits(2);
    assert!(github.open_issues()[1].body.contains("did you mean `name`?"));
    repo.manifest("").commit(hours_ago(1));
    alerting(&repo, &github).run().exits(3);
    assert!(github.open_issues().last().unwrap().body.contains("NOT REVIEWABLE"));
}

#[test]
fn a_waiver_closes_the_issue() {
    let (repo, github) = stale_jobs(&["a"], "");
    alerting(&repo, &github).run();
    repo.manifest(
        &(manifest_of(&["a"]) + "[[waive]]\njob = 'a'\nuntil = 2027-01-01\nreason = 'frozen'"),
    );
    alerting(&repo, &github).run();
    assert!(!github.only_issue().is_open());
}

#[test]
fn a_job_is_gone_only_once_it_is_gone_at_the_branchs_tip() {
    let (repo, github) = stale_jobs(&["a", "b"], "");
    alerting(&repo, &github).run();
    repo.manifest(&manifest_of(&["b"]));
    alerting(&repo, &github).run();
    assert_eq!(titles(&github).len(), 2);
    repo.commit(hours_ago(1));
    alerting(&repo, &github).run();
    assert_eq!(titles(&github), ["freshdog: b is failing"]);
}

#[test]
fn two_manifests_leave_each_others_issues_alone() {
    let (repo, github) = stale_jobs(&["a"], "");
    repo.write("site/watchdog.toml", manifest_of(&["a"])).commit(hours_ago(2));
    let other =
        |flags: &str| freshdog(&repo, &format!("--issues on {flags}")).github(&github).run();
    alerting(&repo, &github).run().exits(1);
    other("-C site").exits(1);
    other("-C ./site/ --manifest ../site/watchdog.toml").exits(1);
    assert_eq!(
        titles(&github),
        ["freshdog: a is failing", "freshdog: a is failing (site/watchdog.toml)"]
    );
    repo.write("site/a.txt", "new").commit(hours_ago(1));
    other("-C site").exits(0);
    assert_eq!(titles(&github), ["freshdog: a is failing"]);
}

#[test]
fn a_body_stays_under_githubs_size_limit() {
    let (repo, github) = stale_jobs(&["a"], "");
    let outputs: Vec<String> =
        (0..900).map(|number| format!("{}-{number}", "é".repeat(40))).collect();
    repo.manifest(&manifest_of(&["a"]).replace("['a.txt']", &format!("{outputs:?}")));
    alerting(&repo, &github).run().exits(1);
    alerting(&repo, &github).run().exits(1);
    let issue = github.only_issue();
    assert!(
        issue.body.len() < 65_536
            && issue.body.contains("did not fit")
            && issue.comments.is_empty()
    );
}

#[test]
fn a_dry_run_says_what_it_would_do_and_writes_nothing() {
    let (repo, github) = stale_jobs(&["a"], "");
    freshdog(&repo, "--issues dry-run")
        .github(&github)
        .run()
        .exits(1)
        .says("would open the issue \"freshdog: a is failing\"");
    assert!(github.writes().is_empty());
}

#[test]
fn a_test_alarm_arrives_and_the_next_run_closes_it() {
    let (repo, github) = stale_jobs(&["a"], "owners = ['octocat']");
    repo.write("a.txt", "new").commit(hours_ago(1));
    freshdog(&repo, "--test-alarm").github(&github).run().exits(0).says("/issues/1");
    assert_eq!(github.only_issue().assignees, ["octocat"]);
    alerting(&repo, &github).run().exits(0);
    assert!(!github.only_issue().is_open());
}

#[test]
fn declining_one_mistake_in_the_manifest_does_not_silence_the_next() {
    let (repo, github) = stale_jobs(&["a"], "[oops]");
    alerting(&repo, &github).run().exits(2);
    github.repo().issue(1).close("not_planned", NOW);
    alerting(&repo, &github).run().exits(2);
    assert!(github.open_issues().is_empty());
    alerting(repo.manifest("[other]"), &github).run().exits(2);
    assert_eq!(github.open_issues().len(), 1);
}
