//! Each rule against its cases in `cases/RULE.txt`.
//!
//! A case starts with `=== STATUS: name`, where the status is `broken`, `warning` or `quiet`. It
//! holds a workflow or a part of one, and `+++ PATH` starts a further file of its repository. The
//! rule must report the line marked `# HERE`, and nothing else.

use std::collections::BTreeSet;

use super::rig::{CASE, Folder, checks, workflow};

fn holds(rule: &str, cases: &str) {
    let folder = Folder::new();
    let mut expectations = Vec::new();
    for (index, case) in cases.replace("\r\n", "\n").split("=== ").skip(1).enumerate() {
        let (title, body) = case.split_once('\n').unwrap();
        let status = title.split_once(':').unwrap().0;
        let mut expected = BTreeSet::new();
        for (position, part) in body.split("+++ ").enumerate() {
            let (path, text) = match part.split_once('\n') {
                Some((path, text)) if position > 0 => (path, text.to_owned()),
                _ => (CASE, workflow(part)),
            };
            let marked = text.lines().zip(1..).filter(|(line, _)| line.ends_with("# HERE"));
            expected.extend(marked.map(|(_, line)| format!("{status} {index}/{path}:{line}")));
            folder.write(&format!("{index}/{path}"), text);
        }
        assert_eq!(expected.is_empty(), status == "quiet", "{title} is marked wrongly");
        expectations.push((format!("{index}/{CASE}"), title.to_owned(), expected));
    }

    let report = folder.audit(&[".", "--repo", "acme/site"]);
    let mut wrong = Vec::new();
    for (job, title, expected) in expectations {
        let of_case = |rule| checks(&report, rule).into_iter().filter(|check| check["job"] == job);
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        assert!(of_case(rule).all(|check| check["fix"].is_string()), "{title} has no fix");
        let found = of_case(rule)
            .map(|c| format!("{} {}:{}", text(&c["status"]), text(&c["file"]), c["line"]));
        let found: BTreeSet<String> = found.collect();
        let was_read = report["jobs"].as_array().unwrap().iter().any(|read| read["name"] == job);
        let is_valid = rule == "invalid-workflow" || of_case("invalid-workflow").count() == 0;
        if found != expected || !was_read || !is_valid {
            wrong.push(format!(
                "{title}: expected {expected:?}, found {found:?}, valid: {is_valid}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

macro_rules! rules {
    ($($test:ident: $rule:literal,)*) => {$(
        #[test]
        fn $test() {
            holds($rule, include_str!(concat!("cases/", $rule, ".txt")));
        }
    )*};
}

rules! {
    a_missing_secret_that_ends_the_run_green_is_found: "silent-skip",
    a_condition_that_skips_scheduled_work_is_found: "dead-gate",
    an_input_that_a_schedule_lacks_is_found: "empty-input",
    a_hidden_failure_is_found: "swallowed-error",
    an_output_that_misses_the_commit_is_found: "unstaged-output",
    a_missing_scope_is_found: "permission",
    a_handover_that_never_starts_is_found: "token-handoff",
    an_age_check_on_a_reset_time_is_found: "false-clock",
    a_runner_that_is_gone_is_found: "retired-runner",
    a_file_that_github_rejects_is_found: "invalid-workflow",
    a_cron_at_minute_zero_is_found: "top-of-hour",
}
