//! `--fix`, `--fix=all` and `--diff`.

use super::rig::{CASE, Folder, workflow};

const FAULTY: &str = r#"# Prices, daily.
on:
  schedule:
    - cron: '0 2 * * *' # at night
  workflow_dispatch: { inputs: { days: { default: "7" } } }
permissions:
  issues: read
jobs:
  work:
    if: github.event.schedule == '0 2 * * *' || github.event_name != 'schedule'
    runs-on: macos-13
    steps:
      - uses: actions/checkout@v4
      - name: Fetch
        env:
          KEY: ${{ secrets.KEY }}
          DAYS: '${{ inputs.days }}'
        run: |
          if [ -z "$KEY" ]; then exit 0; fi
          curl "https://example.com/$DAYS" | jq . > data.json
      - run: git commit -am data && git push
"#;

fn safely_fixed() -> String {
    FAULTY.replace("'0 2", "'19 2").replace("inputs.days }}", "inputs.days || ''7'' }}")
}

fn wholly_fixed() -> String {
    safely_fixed()
        .replace("  issues:", "  contents: write\n  issues:")
        .replace("macos-13", "macos-15-intel")
        .replace("        run: |", "        shell: bash\n        run: |")
        .replace("exit 0", "exit 1")
        .replace("curl ", "curl --fail ")
}

fn read(folder: &Folder, path: &str) -> String {
    std::fs::read_to_string(folder.path().join(path)).unwrap()
}

/// The text after the repair, which a second run must leave alone.
fn fixed(text: &str, flag: &str) -> String {
    let folder = Folder::new();
    folder.write(CASE, text);
    folder.run(&["audit", flag]);
    let once = read(&folder, CASE);
    assert!(folder.run(&["audit", flag]).stderr.starts_with("0 repairs made"));
    assert_eq!(read(&folder, CASE), once);
    once
}

#[test]
fn each_level_makes_its_repairs_and_keeps_every_other_byte() {
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for saved in [&str::to_owned as &dyn Fn(&str) -> String, &as_on_windows] {
        assert_eq!(fixed(&saved(FAULTY), "--fix"), saved(&safely_fixed()));
        assert_eq!(fixed(&saved(FAULTY), "--fix=all"), saved(&wholly_fixed()));
    }
}

#[test]
fn the_exit_code_is_for_what_is_left() {
    let folder = Folder::with_case(FAULTY);
    let ran = folder.run(&["audit", "--fix"]);
    assert!(ran.code == 1 && ran.stderr.contains("`--fix=all` makes 4 more"), "{}", ran.stderr);
    assert_eq!(folder.run(&["audit", "--fix=all", "--strict"]).code, 0);
}

#[test]
fn a_diff_changes_nothing_and_git_can_apply_it() {
    let folder = Folder::with_case(FAULTY);
    let patch = folder.run(&["audit", "--fix=all", "--diff"]).stdout;
    assert_eq!(read(&folder, CASE), FAULTY);
    folder.write("fix.patch", patch);
    folder.git(&["apply", "fix.patch"]);
    assert_eq!(read(&folder, CASE), wholly_fixed());
}

#[test]
fn a_cron_stays_where_its_text_is_read_in_a_way_that_cannot_move() {
    for step in [
        "- { if: \"startsWith(github.event.schedule, '0 1')\", run: ./sync.sh }",
        "- run: ./sync.sh '${{ github.event.schedule }}'",
        "- { if: 'github.event.schedule == ''0 1 * * *''', run: ./sync.sh }",
    ] {
        let text = workflow(step).replace("7 1", "0 1");
        assert_eq!(fixed(&text, "--fix"), text);
    }
    let folder = Folder::new();
    let caller = workflow("jobs: { work: { uses: ./.github/workflows/inner.yml } }");
    folder.write(CASE, caller.replace("7 1", "0 1"));
    let inner = "- { if: \"github.event.schedule == '0 1 * * *'\", run: ./sync.sh }";
    folder.write(
        ".github/workflows/inner.yml",
        workflow(inner).replacen("schedule", "workflow_call", 1),
    );
    assert_eq!(folder.run(&["audit", "--diff"]).stdout, "");
}

#[test]
fn a_guard_in_a_condition_gets_a_step_that_fails_first() {
    let step = "- { env: { K: \"${{ secrets.KEY }}\" }, if: env.K != '', run: ./sync.sh }";
    let text = fixed(&workflow(step), "--fix=all");
    assert!(text.contains("    steps:\n      - name: Require KEY\n        if: "), "{text}");
    assert_eq!(Folder::with_case(&text).run(&["audit", "--strict"]).code, 0);
}

#[test]
fn flow_style_is_repaired_in_flow_style() {
    let text =
        format!("permissions: {{}}\n{}", workflow("- { run: ./a | tee log }\n- run: git push"));
    let wanted = text.replace("{}", "{ contents: write }").replace("{ run", "{ shell: bash, run");
    assert_eq!(fixed(&text, "--fix=all"), wanted);
}

#[cfg(unix)]
#[test]
fn a_script_keeps_its_mode_and_a_link_out_of_the_repository_is_not_written() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let script = "#!/bin/bash\n[ -n \"$K\" ] || exit 0\nwork\n";
    let step = "- { env: { K: \"${{ secrets.KEY }}\" }, run: ./sync.sh }";
    let (folder, linked) = (Folder::with_case(step), Folder::with_case(step));
    let path = folder.path().join("sync.sh");
    folder.write("sync.sh", script);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o750)).unwrap();
    symlink(&path, linked.path().join("sync.sh")).unwrap();

    assert!(linked.run(&["audit", "--fix=all"]).stderr.contains("outside the repository"));
    assert_eq!(read(&folder, "sync.sh"), script);
    assert_eq!(folder.run(&["audit", "--fix=all"]).code, 0);
    assert_eq!(read(&folder, "sync.sh"), script.replace("exit 0", "exit 1"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn an_exit_that_other_runs_take_too_stays() {
    let guarded = |script: &str| {
        workflow(&format!("- env: {{ K: \"${{{{ secrets.KEY }}}}\" }}\n  run: |\n    {script}"))
    };
    for text in [
        guarded("end() { exit 0; }; [ -n \"$K\" ] || end; ./sync.py; end"),
        guarded("if [ -z \"$K\" ] || [ $(date +%u) = 7 ]; then exit 0; fi; ./sync.py"),
        guarded("if [ -z \"$K\" ] || [ -n \"${{ inputs.off }}\" ]; then exit 0; fi; ./sync.py"),
    ] {
        let text = fixed(&text, "--fix=all");
        assert!(text.contains("exit 0") && text.contains("name: Require KEY"), "{text}");
    }
}

#[test]
fn a_repair_that_would_change_more_than_it_says_is_not_made() {
    let by_the_minute = workflow("- run: if [ $(date +%M) -lt 9 ]; then ./sync.py; fi");
    let anchored = "permissions: { contents: &r read, actions: *r }\n";
    let with_default = |name: &str, default: &str| {
        let step = format!("./sync.py ${{{{ inputs.{name} }}}}");
        format!(
            "on:\n  schedule: [{{cron: 7 1 * * *}}]\n  workflow_dispatch:\n    \
             inputs: {{{name}: {{default: {default}}}}}\n\
             jobs: {{a: {{runs-on: ubuntu-latest, steps: [{{run: \"{step}\"}}]}}}}\n"
        )
    };
    for text in [
        by_the_minute.replace("7 1", "0 1"),
        by_the_minute.replace("7 1", "0 1").replace("%M", "%-M"),
        anchored.to_owned() + &workflow("- run: git push"),
        "permissions: &all { contents: read }\n".to_owned() + &workflow("- run: git push"),
        with_default("debug", "true"),
        with_default("mode", "all (slow)"),
    ] {
        assert_eq!(fixed(&text, "--fix=all"), text);
    }
    assert!(fixed(&with_default("mode", "all"), "--fix").contains("|| 'all'"));
}

#[test]
fn pipefail_is_added_only_to_a_script_that_would_then_stop() {
    for (start, is_repaired) in [("set -e\n", true), ("", false)] {
        let folder = Folder::with_case("- run: ./sync.sh");
        folder.write("sync.sh", format!("#!/bin/bash\n{start}./get.py | tee a.json\necho done\n"));
        let ran = folder.run(&["audit", "--fix=all"]);
        assert_eq!(read(&folder, "sync.sh").contains("set -o pipefail"), is_repaired);
        assert_eq!(ran.stdout.contains("`set -eo pipefail`"), !is_repaired, "{}", ran.stdout);
    }
}

#[test]
fn curl_inside_echo_gets_advice_and_no_edit() {
    let folder = Folder::with_case("- run: |\n    echo \"got $(curl https://example.com/run)\"");
    let ran = folder.run(&["audit", "--fix=all"]);
    assert!(ran.stdout.contains("outside `echo`"), "{}", ran.stdout);
    assert!(!read(&folder, CASE).contains("--fail"));
}
