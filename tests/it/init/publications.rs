//! Outputs that land outside the repository's files, and the workflows that carry a result on.

use super::rig::*;
use crate::support::*;

const PAGES: &str = "jobs:\n  deploy:\n    runs-on: ubuntu-latest\n    environment: github-pages\n    \
    steps:\n      - uses: actions/deploy-pages@v4\n";
const SAVE: &str = "./scrape && git add data.json && git commit -m 'Latest data' && git push";

/// `steps` has one on each line.
fn job_with(steps: &str) -> String {
    let steps: String = steps.lines().map(|step| format!("      - {}\n", step.trim())).collect();
    format!("name: Work\n{}", with_steps(DAILY, &steps))
}

/// The outputs of `work.yml`, each on one line. Those that are only suggested start with `#`.
fn draft(repo: &Repo) -> Vec<String> {
    let manifest = freshdog(repo, "init --stdout --repo Acme/site").run().exits(0).stdout.clone();
    let lines = manifest.lines().map(|line| line.trim().trim_start_matches("outputs = ["));
    let lines = lines.filter(|line| line.starts_with("{ ") || line.starts_with("# { "));
    lines.map(|line| line.trim_end_matches([',', ']']).replace('"', "'")).collect()
}

#[track_caller]
fn drafts(steps: &str, expected: &[&str]) {
    assert_eq!(draft(&Past::with(&[("work.yml", &job_with(steps))]).repo()), expected, "{steps}");
}

#[test]
fn an_upload_to_code_scanning_names_its_tool_and_replaces_the_artifact() {
    let analyze = "{uses: github/codeql-action/analyze@v3, with: {category: '/language:go'}}";
    drafts(analyze, &["{ code_scanning = 'CodeQL', category = '/language:go' }"]);
    let scorecard = "uses: ossf/scorecard-action@v2\n{uses: actions/upload-artifact@v4, with: {name: results}}\n\
        uses: github/codeql-action/upload-sarif@v3";
    drafts(scorecard, &["{ code_scanning = 'Scorecard' }"]);
    drafts(
        "run: ./scan\nuses: github/codeql-action/upload-sarif@v3",
        &["{ code_scanning = '*', exclude = ['CodeQL', 'Scorecard'] }"],
    );
    for keys in ["upload: False", "upload: failure-only", "ref: refs/heads/develop"] {
        drafts(&format!("{{uses: github/codeql-action/analyze@v3, with: {{{keys}}}}}"), &[]);
    }
    drafts("{uses: github/codeql-action/analyze@v3, with: {upload: never}}", &[]);
}

#[test]
fn an_image_is_watched_only_where_the_default_token_reads_it() {
    let metadata = "{id: meta, uses: docker/metadata-action@v5, with: {images: 'ghcr.io/${{ github.repository }}'}}";
    let push = "{uses: docker/build-push-action@v6, with: {push: true, tags: '${{ steps.meta.outputs.tags }}'}}";
    drafts(&format!("{metadata}\n{push}"), &["{ image = 'ghcr.io/acme/site:nightly' }"]);
    drafts(&push.replace("true", "false"), &[]);
    drafts("run: docker push acme/app:edge", &["# { image = 'acme/app:edge' }"]);
    drafts(
        "run: docker push ghcr.io/acme/app:$(date +%F)",
        &["# { image = 'ghcr.io/acme/app:TAG' }"],
    );
    let image = ["# { image = 'ghcr.io/acme/app:1' }"];
    drafts("run: docker pull app; docker push ghcr.io/acme/app:1", &image);
    drafts("{run: docker push ghcr.io/acme/app:1, env: {SOURCE_DATE_EPOCH: 0}}", &image);
    let cached = "{uses: docker/build-push-action@v6, with: {push: true, tags: ghcr.io/acme/app, cache-from: type=gha}}";
    drafts(cached, &["# { image = 'ghcr.io/acme/app:latest' }"]);
}

#[test]
fn an_upload_to_a_bucket_is_a_comment_that_says_what_to_set() {
    drafts(
        "run: aws s3 cp db.gz s3://backups/db/$(date +%F).gz",
        &["# { s3 = 'backups/db/*.gz' }"],
    );
    drafts("run: aws s3 sync out s3://${{ secrets.BUCKET }}/site/", &["# { s3 = 'BUCKET/site' }"]);
    drafts("run: aws s3 cp s3://backups/db.gz .", &[]);
    let repo = Past::with(&[("work.yml", &job_with("run: rclone copy out r2:feeds"))]).repo();
    freshdog(&repo, "init").run().exits(0).says("s3 feeds");
    assert!(repo.read("watchdog.toml").contains("AWS_SECRET_ACCESS_KEY"));
}

#[test]
fn what_not_every_run_delivers_or_a_script_hides_is_a_comment() {
    let scan = |test: &str| {
        format!(
            "{{id: plan, run: ./plan}}\n{{uses: github/codeql-action/analyze@v3, if: \"{test}\"}}"
        )
    };
    drafts(&scan("github.ref == 'refs/heads/main'"), &["{ code_scanning = 'CodeQL' }"]);
    drafts(&scan("steps.plan.outputs.go"), &["# { code_scanning = 'CodeQL' }"]);
    drafts(
        "{id: plan, run: ./plan}\n{run: gh release create v$(date +%F), if: steps.plan.outputs.go}",
        &["# { release = 'v*' }"],
    );
    drafts(
        "{uses: ncipollo/release-action@v1, with: {skipIfReleaseExists: true}}",
        &["# { release = '*' }"],
    );
    drafts("{run: ./upload.py, env: {S3_KEY: '${{ secrets.KEY }}'}}", &["# { s3 = 'BUCKET/**' }"]);
}

#[test]
fn a_release_in_another_repository_names_it() {
    let upload = "{run: gh release upload nightly a.zip --repo acme/builds, env: {GH_TOKEN: '${{ secrets.PAT }}'}}";
    drafts(upload, &["{ release = 'nightly', asset = '*', repo = 'acme/builds' }"]);
    let action = "{uses: svenstaro/upload-release-action@v2, with: {tag: 'v${{ github.run_id }}', repo_name: a/b}}";
    drafts(action, &["{ release = 'v*', repo = 'a/b' }"]);
}

#[test]
fn an_issue_is_an_output_only_if_every_run_opens_one() {
    drafts("run: gh issue create --title Digest --label digest", &["{ issue = 'digest' }"]);
    let script =
        |code: &str| format!("{{uses: actions/github-script@v7, with: {{script: \"{code}\"}}}}");
    let create = "await github.rest.issues.create({title: `[News] ${today}`})";
    drafts(&script(create), &["{ issue = '*', title = '[[]News[]] *' }"]);
    drafts(&script(&format!("if (broken) {{ {create} }}")), &[]);
    for start in [
        "if (ok) { return }\\n",
        "if (ok) return core.info(1)\\n",
        "if (!ok) ",
        "if (ok) {\\nreturn null;\\n}",
    ] {
        drafts(&script(&format!("{start}{create}")), &[]);
    }
    drafts("run: ./test\n{run: gh issue create --label ci, if: failure()}", &[]);
}

#[test]
fn an_artifact_that_only_passes_between_jobs_is_no_output() {
    let build = job_with("run: make\n{uses: actions/upload-artifact@v4, with: {name: wheel}}");
    let test = "  test:\n    needs: work\n    runs-on: ubuntu-latest\n    steps:\n      \
        - uses: actions/download-artifact@v4\n      - run: make test\n";
    assert_eq!(draft(&Past::with(&[("work.yml", &build)]).repo()), ["{ artifact = 'wheel' }"]);
    let tells = build.clone() + &test.replace("uses: actions/download-artifact@v4", "run: ./ping");
    assert_eq!(draft(&Past::with(&[("work.yml", &tells)]).repo()), ["{ artifact = 'wheel' }"]);
    assert!(draft(&Past::with(&[("work.yml", &(build + test))]).repo()).is_empty());
}

fn chain(first: &str, next: &str) -> Repo {
    Past::with(&[("work.yml", first), ("next.yml", next)]).job(0..20, &["data.json"]).repo()
}

#[test]
fn what_a_run_or_a_commit_starts_follows_the_commit() {
    let handed = |first: &str, next: &str| -> Vec<String> {
        draft(&chain(first, next)).into_iter().filter(|line| !line.starts_with("{ path")).collect()
    };
    let saves = job_with(&format!("run: {SAVE}"));
    let after = "on: {workflow_run: {workflows: [Work], types: [completed]}}\n";
    let send = |test: &str| {
        format!("jobs: {{send: {{if: \"{test}\", runs-on: x, steps: [{{run: ./send}}]}}}}\n")
    };
    let ended = |how: &str| send(&format!("github.event.workflow_run.conclusion == '{how}'"));
    let (run, site) = (
        ["{ workflow_run = 'next.yml', follows = 'data.json' }"],
        ["{ deployment = 'github-pages', follows = 'data.json' }"],
    );
    assert_eq!(handed(&saves, &(after.to_owned() + &ended("success"))), run);
    assert!(handed(&saves, &(after.to_owned() + &ended("failure"))).is_empty());
    for test in [
        "RUN.conclusion == 'failure' && RUN.event == 'schedule'",
        "RUN.event != 'schedule'",
        "RUN.head_branch != 'main'",
        "RUN.pull_requests[0] != null",
        "startsWith(RUN.head_branch, 'v')",
        "contains(fromJSON('[\\\"failure\\\"]'), RUN.conclusion)",
    ] {
        let next = after.to_owned() + &send(&test.replace("RUN", "github.event.workflow_run"));
        assert!(handed(&saves, &next).is_empty(), "{test}");
    }
    for filter in ["branches: [next]", "branches: ['**', '!main']"] {
        assert!(handed(&saves, &(after.replace("types: [completed]", filter) + PAGES)).is_empty());
    }
    assert_eq!(handed(&saves, &(after.to_owned() + PAGES)), site);
    let dispatches = job_with(&format!("run: {SAVE}\nrun: gh workflow run next.yml"));
    assert_eq!(handed(&dispatches, &format!("on: workflow_dispatch\n{}", send("true"))), run);

    // Only a push with another token starts a workflow.
    let loud =
        saves.replace("checkout@v4", "checkout@v4\n        with: {token: '${{ secrets.PAT }}'}");
    assert!(handed(&saves, &format!("on: push\n{PAGES}")).is_empty());
    assert_eq!(handed(&loud, &format!("on: push\n{PAGES}")), site);
    assert!(handed(&loud, &format!("on: {{push: {{paths: ['src/**']}}}}\n{PAGES}")).is_empty());
}

fn site() -> (Repo, GitHub) {
    let next = format!("on: {{workflow_run: {{workflows: [Work]}}}}\n{PAGES}");
    let repo = chain(&job_with(&format!("run: {SAVE}")), &next);
    let github = GitHub::hosting(&repo);
    (0..20).for_each(|day| {
        _ = github.repo().run("work.yml", tick(day) - chrono::TimeDelta::minutes(5))
    });
    (repo, github)
}

#[test]
fn the_draft_grants_what_it_needs_and_sees_that_fresh_data_is_not_deployed() {
    let (repo, github) = site();
    freshdog(&repo, "init").run().exits(0);
    let watchdog = repo.read(".github/workflows/watchdog.yml");
    assert!(watchdog.contains("deployments: read"), "{watchdog}");
    assert!(
        !["security-events", "packages", "pull-requests"].iter().any(|it| watchdog.contains(it))
    );
    github.repo().deployment("github-pages", days_ago(9), &["success"]);
    freshdog(&repo, "").github(&github).run().exits(1).says("data.json").says("not deployed");
    github.repo().deployment("github-pages", hours_ago(1), &["success"]);
    freshdog(&repo, "").github(&github).run().exits(0);
}

#[test]
fn an_inferred_output_that_cannot_be_read_is_a_note() {
    let (repo, github) = site();
    github.repo().deny("deployments");
    let check = || freshdog(&repo, "check --infer").github(&github).run();
    check().exits(0).says("left out of work: deployment to github-pages").says("deployments: read");
}

#[test]
fn a_pull_request_that_was_never_merged_is_watched_as_a_pull_request() {
    let propose = "./scrape; git checkout -b up; git add data; git commit -m Up; git push origin up; gh pr create --fill";
    drafts(&format!("run: {propose}"), &["{ pull_request = 'up' }"]);
}
