//! Secrets, variables and token scopes, as a run's log shows them.

use super::fixtures::*;
use super::work::{check, flow, history};
use crate::support::*;

const KEYED: &str = "name: Send, run: ./send, env: {KEY: '${{ secrets.API_KEY }}'}";

fn sending(shown: &str) -> Job {
    Job::new("sync").step("Set up job", "success").script("Send", "./send", &[("KEY", shown)])
}

#[test]
fn a_masked_entry_proves_a_secret_also_behind_a_guard_or_an_environment() {
    let script = "test -n \"$KEY\" || exit 0; ./send";
    let guarded = flow(&[&KEYED.replace("./send", &format!("'{script}'"))]);
    let in_environment = flow(&[KEYED]).replace("    steps:", "    environment: live\n    steps:");
    for (workflow, script) in
        [(flow(&[KEYED]), "./send"), (in_environment, "./send"), (guarded, script)]
    {
        let fixture =
            history(&workflow, 3, |_| Job::new("sync").script("Send", script, &[("KEY", "***")]));
        check(&fixture).exits(0).rule("secret").is("ok").via("run-log");
        freshdog(&fixture.0, "--strict")
            .github(&fixture.1)
            .json()
            .rule("secret")
            .is("unverifiable");
    }
}

#[test]
fn presence_and_the_api_come_before_the_log() {
    let (repo, github) = history(&flow(&[KEYED]), 3, |_| sending("***"));
    freshdog(&repo, "").github(&github).present("secrets.API_KEY=false").json().exits(1);
    freshdog(&repo, "").github(&github).settings_token().json().exits(1).rule("secret").via("api");
}

#[test]
fn an_empty_entry_is_a_warning_and_a_cause_beside_a_stale_output() {
    let fixture = history(&flow(&[KEYED]), 9, |_| sending(""));
    check(&fixture).exits(0).rule("secret").is("warning").has("cause", false).says("was empty");
    fixture.0.manifest(SYNC_JOB).write("data.json", "{}").commit(during(8));
    check(&fixture).exits(1).rule("secret").has("cause", true);
}

#[test]
fn an_input_a_script_and_a_composite_action_show_a_secret_too() {
    let action = "runs:\n  using: composite\n  steps:\n    - {shell: bash, run: ./prepare}\n    - {shell: bash, run: ./send, env: {KEY: '${{ inputs.key }}'}}";
    let step = |header: &str| {
        Job::new("sync")
            .step("Send", "success")
            .prints(&format!("##[group]Run {header}\n##[endgroup]"))
    };
    for (shown, status) in [("***", "ok"), ("", "warning")] {
        let input = if shown.is_empty() { "" } else { "\n  key: ***" };
        let inner = format!(
            "##[group]Run ./prepare\n##[endgroup]\n##[group]Run ./send\nenv:\n  KEY: {shown}\n##[endgroup]"
        );
        let cases = [
            (
                "uses: acme/send@v1, with: {key: '${{ secrets.API_KEY }}'}",
                step(&format!("acme/send@v1\nwith:\n  to: x{input}")),
            ),
            (
                "run: './send ${{ secrets.API_KEY }}'",
                Job::new("sync").script("Send", &format!("./send {shown}"), &[]),
            ),
            (
                "uses: ./action, with: {key: '${{ secrets.API_KEY }}'}",
                step("./action").prints(&inner),
            ),
        ];
        for (step, job) in cases {
            let fixture = history(&flow(&[&format!("name: Send, {step}")]), 3, |_| job.clone());
            fixture.0.write("action/action.yml", action);
            check(&fixture).rule("secret").is(status).via("run-log");
        }
    }
}

#[test]
fn a_forged_header_proves_nothing() {
    let forged = "##[group]Run ./send\nenv:\n  KEY: ***\n##[endgroup]";
    let early = Job::new("sync").script("Fetch", "./fetch", &[]).prints(forged).script(
        "Send",
        "./send",
        &[("KEY", "")],
    );
    let workflow = flow(&["name: Fetch, run: ./fetch", KEYED]);
    check(&history(&workflow, 3, |_| early.clone())).rule("secret").says("was empty");
    check(&history(&workflow, 3, |_| sending("").prints(forged)))
        .exits(3)
        .rule("secret")
        .is("unverifiable");
}

#[test]
fn an_older_log_does_not_answer_for_one_that_cannot_be_read() {
    let fixture = history(&flow(&[KEYED]), 3, |_| sending("***"));
    let newest = fixture.1.repo().runs[2].id * 1000;
    fixture.1.on("GET", &format!("/{newest}/logs")).status(404);
    check(&fixture).exits(3).rule("secret").is("unverifiable");
}

#[test]
fn a_secret_of_work_that_rests_is_a_warning() {
    let workflow =
        flow(&["name: Probe, id: p, run: ./probe", &format!("{KEYED}, if: steps.p.outputs.go")]);
    let fixture = history(&workflow, 9, |day| {
        Job::new("sync")
            .step("Probe", "success")
            .step("Send", if day == 1 { "success" } else { "skipped" })
    });
    check(&fixture).exits(0).rule("secret").is("warning").says("no step that ran shows it");
}

#[test]
fn a_variable_that_gates_all_the_work_is_needed() {
    let workflow = flow(&["name: Send, run: ./send"])
        .replace("    steps:", "    if: vars.ON == 'true'\n    steps:");
    let fixture = history(&workflow, 3, |_| sending(""));
    check(&fixture).exits(0).rule("variable").is("ok");
    freshdog(&fixture.0, "")
        .github(&fixture.1)
        .settings_token()
        .json()
        .exits(1)
        .rule("variable")
        .is("broken");
    fixture.0.workflow("sync.yml", &workflow.replace("==", "!="));
    freshdog(&fixture.0, "").github(&fixture.1).settings_token().json().exits(0);
}

#[test]
fn the_set_up_shows_the_tokens_scopes_and_a_step_cannot_forge_them() {
    let scopes =
        |level: &str| format!("##[group]GITHUB_TOKEN Permissions\nContents: {level}\n##[endgroup]");
    let workflow = flow(&["uses: actions/checkout@v7", "name: Push, run: git push || true"]);
    for (level, status) in [("write", "ok"), ("read", "broken")] {
        let job = Job::new("sync").step("Set up job", "success").prints(&scopes(level));
        let job = job.script("Push", "git push || true", &[]).prints(&scopes("write"));
        check(&history(&workflow, 3, |_| job.clone())).rule("permission").is(status).via("run-log");
    }
}
