//! Paths, exit codes and formats.

use serde_json::Value;

use super::rig::{CASE, Folder, checks, workflow};

const HEALTHY: &str = "- run: ./sync.sh";
const GUARDED: &str = "\
- env: { KEY: \"${{ secrets.api_key }}\" }
  run: |
    if [ -z \"$KEY\" ]; then exit 0; fi
    ./sync.sh";

#[test]
fn a_finding_quotes_its_line_and_gives_the_repair() {
    let ran = Folder::with_case(GUARDED).run(&["audit"]);
    assert_eq!(ran.code, 1);
    insta::assert_snapshot!(ran.stdout, @r#"
    broken[silent-skip]: case.yml:9 exits 0 when API_KEY is missing
     --> .github/workflows/case.yml:9:14
      |
    9 |           if [ -z "$KEY" ]; then exit 0; fi
      |              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = fix: fail there instead: `echo "::error::API_KEY is not set"; exit 1`

    note: these programs were not followed: `./sync.sh`

    1 workflow: 1 broken · 0 warnings
    For what a rule means, run `freshdog explain silent-skip`.
    "#);
}

#[test]
fn a_guard_of_several_lines_is_reported_at_its_test() {
    let ran =
        Folder::with_case(&GUARDED.replace(" exit 0;", "\n      exit 0\n   ")).run(&["audit"]);
    assert!(ran.stdout.contains("the guard at case.yml:9 exits 0 when"), "{}", ran.stdout);
}

#[test]
fn what_github_rejects_is_not_said_to_stay_green() {
    let report = Folder::with_case("- { if: secrets.KEY != '', run: ./sync.sh }").audit(&[]);
    assert_eq!(checks(&report, "invalid-workflow").len(), 1);
    assert_eq!(checks(&report, "silent-skip").len(), 0);
}

#[test]
fn a_guard_in_javascript_is_named_as_not_followed() {
    let steps = "\
- uses: actions/github-script@v7
  env: { KEY: \"${{ secrets.KEY }}\" }
  with: { script: \"core.setOutput('ready', !!process.env.KEY)\" }";
    let ran = Folder::with_case(steps).run(&["audit"]);
    assert!(ran.stdout.contains("the JavaScript at case.yml:9 was not"), "{}", ran.stdout);
}

#[test]
fn a_clean_workflow_is_a_job_with_an_ok_check() {
    let folder = Folder::with_case(HEALTHY);
    let report = folder.audit(&[]);
    assert_eq!(
        (&report["verdict"], &report["jobs"][0]["name"]),
        (&"ok".into(), &"case.yml".into())
    );
    assert_eq!(report["checks"][0]["status"], "ok");
    assert_eq!(folder.run(&["audit"]).code, 0);
}

#[test]
fn no_scheduled_workflow_is_not_reviewable() {
    let folder = Folder::new();
    assert_eq!(folder.run(&["audit"]).code, 3);
    folder.write(CASE, "on: push\njobs: {}\n");
    folder.write(".github/workflows/retired.yml", "# on: schedule\n");
    let ran = folder.run(&["audit"]);
    assert_eq!(ran.code, 3);
    assert!(ran.stdout.starts_with("NOT REVIEWABLE"), "{}", ran.stdout);
}

#[test]
fn a_path_that_does_not_exist_is_bad_usage() {
    let ran = Folder::with_case(HEALTHY).run(&["audit", CASE, "typo.yml"]);
    assert_eq!(ran.code, 2);
    assert!(ran.stderr.contains("`typo.yml` does not exist"), "{}", ran.stderr);
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let folder = Folder::with_case(GUARDED);
    folder.write(".github/workflows/bad.yml", "on: [schedule\n");
    let report = folder.audit(&[]);
    assert_eq!(checks(&report, "invalid-workflow")[0]["job"], "bad.yml");
    assert_eq!(checks(&report, "silent-skip")[0]["subject"], "API_KEY");
}

#[test]
fn files_and_folders_of_any_shape_are_read() {
    let folder = Folder::with_case(GUARDED);
    folder.write(".github/workflows/other.yaml", workflow(HEALTHY));
    folder.write("loose/nightly.yml", workflow(GUARDED));
    folder.write("loose/chart.yml", "{{ not: [yaml");
    let jobs = |path: &str| folder.audit(&[path])["jobs"].as_array().unwrap().len();
    let paths =
        [".", ".github", ".github/workflows/", CASE, "loose", "./loose/../loose/nightly.yml"];
    assert_eq!(paths.map(jobs), [2, 2, 2, 1, 1, 1]);
}

#[test]
fn a_subfolder_of_a_repository_audits_the_repository() {
    let folder = Folder::with_case(GUARDED);
    folder.git(&["init", "-q"]);
    folder.write("docs/page.md", "");
    let report = folder.audit(&["-C", "docs"]);
    assert_eq!(checks(&report, "silent-skip")[0]["file"], format!("../{CASE}"));
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let text = workflow(GUARDED);
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [Vec<u8>; 4] = [
        text.clone().into(),
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        utf16(&text),
    ];
    for form in forms {
        let folder = Folder::new();
        folder.write(CASE, form);
        assert_eq!(checks(&folder.audit(&[]), "silent-skip")[0]["line"], 9);
    }
}

#[test]
fn strict_fails_on_warnings_but_not_on_the_minute() {
    let risky = Folder::with_case("- run: ./sync.sh || true");
    assert_eq!((risky.run(&["audit"]).code, risky.run(&["audit", "--strict"]).code), (0, 1));
    let on_the_hour = Folder::new();
    on_the_hour.write(CASE, workflow(HEALTHY).replace("7 1", "0 1"));
    assert_eq!(on_the_hour.run(&["audit", "--strict"]).code, 0);
}

#[test]
fn what_is_not_followed_is_named() {
    let folder = Folder::with_case(
        "jobs:
  remote: { uses: acme/shared/.github/workflows/sync.yml@v1 }
  work:
    runs-on: windows-latest
    steps:
      - run: ./sync.ps1 ${{ secrets[vars.NAME] }}",
    );
    let notes = folder.audit(&[])["notes"].to_string();
    for named in ["acme/shared", "`pwsh` script", "a computed secret name"] {
        assert!(notes.contains(named), "{named} is not in {notes}");
    }
}

#[test]
fn git_says_which_outputs_are_new_or_ignored() {
    let steps = "- run: |\n    ./sync.sh\n    git diff --quiet && exit 0\n    git add out.json\n    git commit -m data\n    git push";
    let folder = Folder::with_case(steps);
    let messages = || {
        checks(&folder.audit(&[]), "unstaged-output")
            .iter()
            .map(|c| c["message"].to_string())
            .collect::<String>()
    };
    assert_eq!(messages(), "", "without git nothing is known");
    folder.git(&["init", "-q"]);
    assert!(messages().contains("the new file `out.json`"));
    folder.write(".gitignore", "*.json\n");
    assert!(messages().contains("which git ignores"));
    folder.write("out.json", "{}");
    folder.git(&["add", "--force", "out.json"]);
    assert_eq!(messages(), "");
}

#[test]
fn a_file_that_is_gone_before_the_diff_is_no_output() {
    let findings = |before: &str, after: &str| {
        let commit = "git diff --quiet || { git add -A; git commit -m data; git push; }";
        let script = format!("./sync.sh | tee run.log\n    {before}\n    {commit}\n    {after}");
        let folder = Folder::with_case(&format!("- run: |\n    {script}"));
        folder.git(&["init", "-q"]);
        checks(&folder.audit(&[]), "unstaged-output").len()
    };
    assert_eq!(findings("rm -f ./run.log", ""), 0);
    assert_eq!(findings("mv run.log /tmp/", ""), 0);
    assert_eq!(findings("[ -s run.log ] || rm run.log", ""), 1);
    assert_eq!(findings("", "rm run.log"), 1);
}

#[test]
fn an_ignored_file_is_reported_at_its_own_add() {
    let folder = Folder::with_case(
        "- run: git add a.csv\n- run: git add b.db\n- run: git commit -m x && git push",
    );
    folder.git(&["init", "-q"]);
    folder.write(".gitignore", "*.db\n");
    assert_eq!(checks(&folder.audit(&[]), "unstaged-output")[0]["line"], 8);
}

#[test]
fn an_ignored_file_is_the_output_only_if_no_program_follows_it() {
    let findings = |after: &str| {
        let steps = format!(
            "- run: |\n    ./make.sh > made.json\n    {after}\n    git add -A\n    git commit -m data\n    git push"
        );
        let folder = Folder::with_case(&steps);
        folder.git(&["init", "-q"]);
        folder.write(".gitignore", "*.json\n");
        checks(&folder.audit(&[]), "unstaged-output").len()
    };
    assert_eq!(findings("echo done"), 1);
    assert_eq!(findings("python sync.py"), 0);
}

#[test]
fn a_fork_guard_is_held_against_the_remote_or_its_parent() {
    let folder =
        Folder::with_case("- { if: \"github.repository == 'acme/site'\", run: ./sync.sh }");
    assert_eq!(folder.run(&["audit"]).code, 0);
    folder.git(&["init", "-q"]);
    folder.git(&["remote", "add", "origin", "git@github.com:someone/site.git"]);
    assert_eq!(folder.run(&["audit"]).code, 1);
    folder.git(&["remote", "add", "upstream", "https://github.com/acme/site"]);
    assert_eq!(folder.run(&["audit"]).code, 0);
}

#[test]
fn sarif_has_the_rule_the_place_and_a_fingerprint_that_survives_a_move() {
    let sarif = |steps: &str| -> Value {
        serde_json::from_str(&Folder::with_case(steps).run(&["audit", "--format", "sarif"]).stdout)
            .unwrap()
    };
    let (first, moved) = (sarif(GUARDED), sarif(&format!("- run: echo first\n{GUARDED}")));
    let result = &first["runs"][0]["results"][0];
    assert_eq!((&result["ruleId"], &result["level"]), (&"silent-skip".into(), &"error".into()));
    assert_eq!(first["runs"][0]["tool"]["driver"]["rules"][0]["id"], "silent-skip");
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&CASE.into(), &9.into())
    );
    assert_eq!(
        result["partialFingerprints"],
        moved["runs"][0]["results"][0]["partialFingerprints"]
    );
}

#[test]
fn a_quoted_line_cannot_give_orders_to_a_terminal_or_the_runner() {
    let folder = Folder::with_case(
        "- name: \"\\e[2J ##[error]\"\n  run: ./sync.sh ##[error]\n  continue-on-error: true # ##[error]",
    );
    let ran = folder.run(&["audit"]);
    assert!(ran.stdout.contains("swallowed-error"), "{}", ran.stdout);
    assert!(!ran.stdout.contains("##[") && !ran.stdout.contains('\u{1b}'), "{}", ran.stdout);
}

#[test]
fn every_rule_is_explained_with_its_repair() {
    let folder = Folder::new();
    let listing = folder.run(&["explain"]).stdout;
    assert!(listing.contains("silent-skip") && listing.contains("watchdog-gap"));
    for line in listing.lines() {
        let (rule, summary) = line.split_once(' ').unwrap();
        assert!(summary.ends_with('.'), "{rule} has no summary");
        assert!(folder.run(&["explain", rule]).stdout.contains("To fix it"), "{rule}");
    }
    let typo = folder.run(&["explain", "silent-skp"]);
    assert_eq!(typo.code, 2);
    assert!(typo.stderr.contains("did you mean `silent-skip`?"));
}

#[test]
fn a_tolerated_add_matters_only_for_a_path_that_may_be_missing() {
    let folder = Folder::with_case("- run: ./sync.sh\n- run: git add data || true; git push");
    folder.git(&["init", "-q"]);
    assert_eq!(checks(&folder.audit(&[]), "swallowed-error").len(), 1);
    folder.write("data/a", "");
    folder.git(&["add", "data"]);
    assert_eq!(checks(&folder.audit(&[]), "swallowed-error").len(), 0);
}

#[test]
fn one_note_names_the_programs_that_were_not_followed() {
    let folder = Folder::with_case("- run: ./sync.sh\n- run: node post.js");
    folder.write("sync.sh", "pip install requests\npython get.py\n");
    let note = "these programs were not followed: `node post.js`, `python get.py`";
    assert_eq!(folder.audit(&[])["notes"], serde_json::json!([note]));
}

#[test]
fn a_runner_that_will_go_is_named_once_and_passes_strict() {
    let folder = Folder::new();
    for name in ["a", "b"] {
        let text = workflow(HEALTHY).replace("latest", "22.04");
        folder.write(&format!(".github/workflows/{name}.yml"), text);
    }
    let ran = folder.run(&["audit", "--strict"]);
    assert_eq!((ran.code, ran.stdout.matches("; 2 workflows ask for it").count()), (0, 1));
    assert!(ran.stdout.contains("1 warning"), "{}", ran.stdout);
}

#[test]
fn a_finding_in_a_shared_script_is_printed_once_and_kept_for_each_workflow() {
    let folder = Folder::new();
    folder.write("sync.sh", "set -e\npython get.py\ngit commit -am data\ngit push || true\n");
    for name in ["a", "b"] {
        folder.write(&format!(".github/workflows/{name}.yml"), workflow("- run: ./sync.sh"));
    }
    let shown = folder.run(&["audit"]).stdout;
    assert_eq!(shown.matches("warning[swallowed-error]").count(), 1, "{shown}");
    assert!(shown.contains("run by a.yml, b.yml") && shown.contains("· 1 warning"), "{shown}");
    assert_eq!(checks(&folder.audit(&[]), "swallowed-error").len(), 2);
}

#[test]
fn a_caller_is_named_even_if_the_called_file_ends_with_its_name() {
    let folder = Folder::new();
    let called = "on: workflow_call\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [{run: ./sync || true}]\n";
    folder.write(".github/workflows/shared-sync.yml", called);
    let caller = workflow("jobs:\n  call:\n    uses: ./.github/workflows/shared-sync.yml\n");
    folder.write(".github/workflows/sync.yml", caller);
    let shown = folder.run(&["audit"]).stdout;
    assert!(shown.contains("run by sync.yml"), "{shown}");
}

#[test]
fn a_write_that_a_setting_decides_is_named_in_a_note() {
    let notes = Folder::with_case("- run: git push").audit(&[])["notes"].to_string();
    assert!(notes.contains("decides whether these may write: case.yml:7"), "{notes}");
}

#[test]
fn a_step_that_looks_optional_is_named_in_a_note() {
    let folder = Folder::with_case(
        "- run: python main.py\n- run: python extra.py | tee log\n  if: always()\n\
         - run: python more.py || true\n- run: python last.py\n- run: git add data && git commit -m x && git push",
    );
    let report = folder.audit(&["--strict"]);
    assert_eq!(report["verdict"], "ok", "{report}");
    let notes = report["notes"].to_string();
    assert!(notes.contains(&format!("look optional: {CASE}:8, {CASE}:10")), "{notes}");
    assert_eq!(folder.run(&["audit", "--fix=all", "--diff"]).stdout, "");
}

#[test]
fn findings_of_one_decision_are_told_once_and_all_repaired() {
    let piped = |name| format!("- run: python {name}.py | tee {name}.log\n");
    let folder = Folder::with_case(&["a", "b", "c"].map(piped).concat());
    let report = folder.audit(&[]);
    let [only] = checks(&report, "swallowed-error")[..] else { panic!("{report}") };
    assert!(
        only["message"].to_string().contains("`python b.py` at line 8, `python c.py` at line 9"),
        "{only}"
    );
    let patch = folder.run(&["audit", "--fix=all", "--diff"]).stdout;
    assert_eq!(patch.matches("shell: bash").count(), 3, "{patch}");
}

#[test]
fn a_finding_names_the_command_and_the_step_as_they_are_written() {
    let folder = Folder::with_case(
        "- run: |\n    TOOL=$(which ots)\n    $TOOL stamp || true\n\
         - { name: Build, uses: ./act, with: { key: \"${{ secrets.KEY }}\" } }",
    );
    folder.write(
        "act/action.yml",
        "inputs: { key: {} }\nruns:\n  using: composite\n  steps:\n    \
         - { name: Fetch, if: inputs.key, shell: bash, run: ./get.py && git push }\n",
    );
    let shown = folder.run(&["audit"]).stdout;
    assert!(
        shown.contains("skips step `Fetch`") && shown.contains("`$TOOL stamp` fails"),
        "{shown}"
    );
}

#[test]
fn advice_on_a_condition_keeps_its_other_tests() {
    let step = "- { if: \"vars.ON == 'y' && github.event_name == 'push'\", run: ./sync.py }";
    let shown = Folder::with_case(step).run(&["audit"]).stdout;
    assert!(shown.contains("`(TEST || github.event_name == 'schedule')`"), "{shown}");
}
