//! What the steps alone say.

use super::rig::*;
use crate::support::*;

fn of_steps(steps: &str) -> Vec<String> {
    drafted(&Past::with(&[("job.yml", &with_steps(DAILY, steps))]).repo(), "job")
}

#[test]
fn a_job_that_never_delivered_is_known_by_the_path_that_it_stages() {
    let script = "./scout && git add content/feed.json && git commit -m 'Refresh feed' && git push";
    let mut past = Past::with(&[("scout.yml", &scheduled("7 14 * * 1", script))]);
    let repo = past
        .by("Ada", "Add a feed", tick(90), &["content/feed.json"])
        .by("Ada", "Fix a typo", tick(42), &["content/feed.json"])
        .repo();
    freshdog(&repo, "init").run().exits(0);
    assert_eq!(outputs_in(&repo.read("watchdog.toml"), "scout"), ["content/feed.json"]);
    freshdog(&repo, "check").json().exits(1).check("output-age", "content/feed.json").is("stale");
}

#[test]
fn a_job_with_no_visible_output_is_watched_by_its_runs() {
    let repo = Past::with(&[("ping.yml", &scheduled(DAILY, "./ping"))]).repo();
    freshdog(&repo, "init").run().exits(0).says("watched by its runs");
    assert!(
        repo.read("watchdog.toml").contains("# No output is visible, so it is watched by its runs")
    );
    assert!(outputs_in(&repo.read("watchdog.toml"), "ping").is_empty());
}

#[test]
fn pull_requests_and_releases_are_outputs() {
    let propose = "      - run: ./bump\n      - uses: peter-evans/create-pull-request@v7\n        with:\n          branch: bump\n";
    assert_eq!(of_steps(propose), ["pull_request=bump"]);
    assert_eq!(
        of_steps("      - run: gh release create \"data-$(date +%F)\" out.zip\n"),
        ["release=data-*"]
    );
    assert_eq!(
        of_steps("      - run: gh release upload nightly out.zip --clobber\n"),
        ["release=nightly asset=*"]
    );
}

#[test]
fn an_artifact_is_an_output_unless_it_is_a_by_product_or_expires_too_soon() {
    let upload = |with: &str| {
        of_steps(&format!(
            "      - run: ./dump\n      - uses: actions/upload-artifact@v4\n        with: {{ path: out, {with} }}\n"
        ))
    };
    assert_eq!(upload("name: backup"), ["artifact=backup"]);
    assert!(upload("name: test-logs").is_empty());
    assert!(upload("name: backup, retention-days: 1").is_empty());
}

#[test]
fn a_push_to_the_default_branch_by_name_needs_no_branch_key() {
    assert_eq!(
        of_steps("      - run: git add a.csv && git commit -m Refresh && git push origin main\n"),
        ["a.csv"]
    );
}

#[test]
fn without_a_scheduled_workflow_nothing_is_written_and_nothing_is_claimed() {
    let repo = Past::with(&[("ci.yml", "on: push\njobs: {}\n"), ("bad.yml", "on: [")]).repo();
    freshdog(&repo, "init")
        .run()
        .exits(3)
        .says("no scheduled workflow")
        .says("bad.yml cannot be read");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_folder_that_is_no_repository_gets_what_the_steps_name() {
    let folder = Repo::plain_folder();
    folder.workflow(
        "job.yml",
        &scheduled(DAILY, "git add a.csv && git commit -m Refresh && git push"),
    );
    freshdog(&folder, "init").run().exits(0).says("no git repository");
    assert_eq!(outputs_in(&folder.read("watchdog.toml"), "job"), ["a.csv"]);
}

#[test]
fn a_shallow_clone_says_what_it_lacks_and_online_fetches_it() {
    let origin = Past::daily().job((0..20).map(|week| week * 7), &["a.csv"]).repo();
    let clone = origin.shallow_clone();
    freshdog(&clone, "init --stdout").run().exits(0).says("git fetch --unshallow");
    let online = freshdog(&clone, "init --stdout").online().run();
    assert_eq!(outputs_in(&online.never_says("shallow").stdout, "scrape"), ["a.csv tolerance=11d"]);
    assert_eq!(clone.git(&["rev-list", "--count", "HEAD"]), "1");
}

#[test]
fn check_infers_the_same_manifest_and_writes_nothing() {
    let repo = Past::daily().job((0..20).map(|week| week * 7 + 5), &["a.csv"]).repo();
    let checked = freshdog(&repo, "check --infer --only outputs").json();
    checked.exits(0).check("output-age", "a.csv").says("tolerance 11 days");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn what_can_never_exist_or_is_not_due_from_every_run_is_not_drafted() {
    let steps = [
        "uses: softprops/action-gh-release@v2, with: { tag_name: nightly, draft: true }",
        "run: gh release create nightly --draft",
        "uses: devops-infra/action-commit-push@v1, with: { target_branch: up, add_timestamp: true }",
        "if: steps.new.outputs.is == 'true', uses: peter-evans/create-pull-request@v7",
        "if: steps.new.outputs.is == 'true', run: gh release create nightly",
    ];
    for step in steps {
        let drafted =
            of_steps(&format!("      - {{ id: new, run: ./look }}\n      - {{ {step} }}\n"));
        assert!(drafted.is_empty(), "{step}: {drafted:?}");
    }
}

#[test]
fn names_are_those_that_the_run_will_use() {
    let cases = [
        (
            "uses: actions/upload-artifact@v7, with: { name: r, path: out/a.pdf, archive: false }",
            "artifact=a.pdf",
        ),
        ("uses: svenstaro/upload-release-action@v2, with: { tag: '${{ env.TAG }}' }", "release=*"),
        ("run: git add a.csv && git commit -qm 'New data' && git push", "a.csv"),
    ];
    for (step, output) in cases {
        assert_eq!(of_steps(&format!("      - run: make\n      - {{ {step} }}\n")), [output]);
    }
}

#[test]
fn a_pull_request_lands_on_its_base() {
    let steps = "      - uses: peter-evans/create-pull-request@v7\n        with: { base: index, add-paths: a.yml }\n";
    assert_eq!(of_steps(steps), ["a.yml branch=index"]);
}
