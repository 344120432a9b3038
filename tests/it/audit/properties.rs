//! Seeded property tests. Each writes many files and audits them in one run.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::rig::{CASE, Folder, checks, workflow};

fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

fn step(script: &str) -> String {
    let lines: String = script.lines().map(|line| format!("    {line}\n")).collect();
    workflow(&format!(
        "- env: {{ KEY: \"${{{{ secrets.KEY }}}}\" }}\n  run: |\n    set -e\n{lines}"
    ))
}

#[test]
fn damaged_yaml_gives_a_report_with_places_inside_the_file() {
    let whole = step("[ -n \"$KEY\" ] || exit 0\n./sync.sh é ${{ inputs.days || '7' }}");
    let edit = (0..whole.len(), 0..12_usize, "[-:&*{}\\[\\]|>'\"#$é\n\t ]{0,3}");
    let folder = Folder::new();
    for (index, edits) in samples(prop::collection::vec(edit, 1..4), 400).into_iter().enumerate() {
        let mut bytes = whole.clone().into_bytes();
        for (at, length, put) in edits {
            bytes.splice(at.min(bytes.len())..(at + length).min(bytes.len()), put.bytes());
        }
        folder.write(&format!("{index}/{CASE}"), bytes);
    }
    let report = folder.audit(&["."]);
    assert!(
        !checks(&report, "invalid-workflow").is_empty()
            && !checks(&report, "silent-skip").is_empty()
    );
    for check in report["checks"].as_array().unwrap() {
        assert!((1..=25).contains(&check["line"].as_u64().unwrap()), "{check}");
    }
}

#[test]
fn any_jumble_of_shell_is_read_as_a_valid_workflow() {
    let words = "if then fi else for in do done case esac ;; ; && || | ! [ ] [[ ]] (( )) ( ) { } $( ` ' \" \
                 $KEY ${KEY:-x} ${!a} ${#a[@]} ${{x}} ${{ <<E E >> > -z -n = a=1 a+=(1) exit 0 f() f é \\";
    let word = prop_oneof![9 => prop::sample::select(words.split(' ').collect::<Vec<_>>()), 1 => Just("\n")];
    let folder = Folder::new();
    for (index, script) in samples(prop::collection::vec(word, 1..14), 600).iter().enumerate() {
        folder.write(&format!("{index}/{CASE}"), step(&script.join(" ")));
    }
    let report = folder.audit(&["."]);
    assert_eq!(report["jobs"].as_array().unwrap().len(), 600);
    assert_eq!(checks(&report, "invalid-workflow"), Vec::<&serde_json::Value>::new());
}

/// Scripts whose course depends on the secret alone.
#[cfg(unix)]
fn decided_script() -> impl Strategy<Value = String> {
    let test = prop::sample::select(vec![
        "[ -z \"$KEY\" ]",
        "[[ -n ${KEY:-} ]]",
        "test \"$KEY\"",
        "[ \"$flag\" = 1 ]",
        "! [ -z $KEY ]",
        "[ \"${KEY:+x}\" != x ]",
        "(( flag > 0 ))",
        "[ -n \"$KEY\" -a \"$flag\" = 0 ]",
        "true",
        "false",
    ]);
    let simple = prop::sample::select(vec![
        "exit 0",
        "exit 1",
        "exit",
        "flag=1",
        "echo note",
        "true",
        "set +e",
    ]);
    let statement = simple.prop_map(str::to_owned).prop_recursive(3, 12, 2, move |inner| {
        (test.clone(), inner.clone(), inner, 0..7).prop_map(|(test, a, b, shape)| match shape {
            0 => format!("if {test}; then {a}; else {b}; fi"),
            1 => format!("{test} && {{ {a}; }} || {{ {b}; }}"),
            2 => format!("{test} || {{ {a}; {b}; }}"),
            3 => format!("{test} && {{ {a}; }}"),
            4 => format!("( {test} || {{ {a}; }} ) || {{ {b}; }}"),
            5 => format!("for i in 1 2; do {test} && break; {a}; done"),
            _ => format!("if {test}; then {a}; fi"),
        })
    });
    prop::collection::vec(statement, 1..3)
        .prop_map(|all| format!("flag=0\n{}\nwork", all.join("\n")))
}

#[cfg(unix)]
#[test]
fn a_silent_skip_is_reported_exactly_when_bash_makes_one() {
    let (folder, scripts) = (Folder::new(), samples(decided_script(), 300));
    for (index, script) in scripts.iter().enumerate() {
        folder.write(&format!("{index}/{CASE}"), step(script));
    }
    let report = folder.audit(&["."]);
    let mut skips = 0;
    for (index, script) in scripts.iter().enumerate() {
        let bash = |key: &str| {
            let whole = format!("work() {{ echo WORKED; }}\n{script}");
            let output = std::process::Command::new("bash")
                .args(["-ec", &whole])
                .env("KEY", key)
                .output()
                .unwrap();
            (output.status.success(), String::from_utf8_lossy(&output.stdout).contains("WORKED"))
        };
        let is_skip = bash("value") == (true, true) && bash("") == (true, false);
        let is_reported =
            checks(&report, "silent-skip").iter().any(|c| c["job"] == format!("{index}/{CASE}"));
        assert_eq!(is_reported, is_skip, "{script}");
        skips += usize::from(is_skip);
    }
    assert!(skips >= 5, "only {skips} of the scripts skip");
}
