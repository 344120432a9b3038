//! Comments that set a finding aside.

use super::rig::{Folder, checks};

const GUARD: &str = "[ -n \"${{ secrets.KEY }}\" ] || exit 0";

fn with(above: &str, beside: &str) -> Folder {
    Folder::with_case(&format!("- run: |\n    {above}\n    {GUARD} {beside}\n    ./sync.sh"))
}

#[test]
fn an_ignore_on_or_above_the_line_waives_its_finding() {
    let comment = "# freshdog: ignore[dead-gate, silent-skip] forks have no key";
    for folder in
        [with(comment, ""), with("", comment), with(&format!("{comment}\n    # more"), "")]
    {
        let report = folder.audit(&["--strict"]);
        let skip = checks(&report, "silent-skip")[0];
        assert_eq!((&report["verdict"], &skip["status"]), (&"ok".into(), &"waived".into()));
        assert!(skip["message"].to_string().contains("forks have no key"));
        assert_eq!(folder.run(&["audit", "--fix=all", "--diff"]).stdout, "");
    }
}

#[test]
fn an_ignore_that_does_nothing_says_why() {
    for (comment, problem) in [
        ("# freshdog: ignore[silent-skip]", "gives no reason"),
        ("# freshdog: ignore[silent-skp] forks", "names no rule"),
        ("# freshdog: ignore forks", "names no rule"),
        ("# freshdog: ignore[dead-gate] forks", "matches no finding"),
        ("true # freshdog: ignore[silent-skip] forks", "matches no finding"),
    ] {
        let ran = with(comment, "").run(&["audit"]);
        assert!(ran.code == 1 && ran.stdout.contains(problem), "{comment}: {}", ran.stdout);
    }
}

#[test]
fn an_ignore_in_a_script_file_holds_in_check_too() {
    let folder = Folder::with_case("- { env: { K: \"${{ secrets.KEY }}\" }, run: ./sync.sh }");
    folder
        .write("sync.sh", "[ -n \"$K\" ] || exit 0 # freshdog: ignore[silent-skip] forks\nwork\n");
    folder.write("watchdog.toml", "[[job]]\nname = \"case\"\nworkflow = \"case.yml\"\n");
    let ran = folder.run(&["check", "--only", "workflows", "--issues", "off", "--format", "json"]);
    let report = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(checks(&report, "silent-skip")[0]["status"], "waived");
}

#[test]
fn an_ignore_covers_a_whole_step_or_command_and_no_more() {
    let comment = "# freshdog: ignore[swallowed-error] often down";
    let next = "- run: ./other.py || true";
    for step in [
        format!("{comment}\n- name: Fetch\n  run: ./sync.py || true"),
        format!("- run: |\n    ./sync.py \\\n      --all || true {comment}"),
    ] {
        let report =
            Folder::with_case(&format!("- uses: actions/checkout@v4\n{step}\n{next}")).audit(&[]);
        let found = checks(&report, "swallowed-error");
        let mut statuses: Vec<_> = found.iter().map(|it| it["status"].as_str().unwrap()).collect();
        statuses.sort();
        assert_eq!(statuses, ["waived", "warning"], "{step}");
    }
}

#[test]
fn an_ignore_hides_none_of_the_findings_that_are_told_together() {
    let comment = "# freshdog: ignore[swallowed-error] often down";
    for ignored in ["a", "c"] {
        let step = |name| {
            format!("- run: ./{name}.py || true {}\n", if name == ignored { comment } else { "" })
        };
        let report = Folder::with_case(&["a", "b", "c", "d"].map(step).concat()).audit(&[]);
        let found = checks(&report, "swallowed-error");
        let mut statuses: Vec<_> = found.iter().map(|it| it["status"].as_str().unwrap()).collect();
        statuses.sort();
        assert_eq!(statuses, ["waived", "warning"], "{ignored}");
        assert!(checks(&report, "waiver").is_empty());
    }
}

#[test]
fn an_ignored_line_is_not_repaired_with_its_neighbours() {
    let folder = Folder::with_case(
        "- run: |\n    curl -s https://example.com/a -o a.json\n    \
         curl -s https://example.com/b -o b.json # freshdog: ignore[swallowed-error] it may be gone\n\
         - run: git add a.json b.json && git commit -m data && git push",
    );
    let patch = folder.run(&["audit", "--fix=all", "--diff"]).stdout;
    assert_eq!(patch.matches("curl --fail").count(), 1, "{patch}");
}

#[test]
fn a_repair_that_would_reach_an_ignored_line_is_not_made() {
    let folder = Folder::with_case(
        "- run: |\n    ./a.py | tee a.log\n    \
         ./b.py | tee b.log # freshdog: ignore[swallowed-error] often down",
    );
    assert_eq!(folder.run(&["audit", "--fix=all", "--diff"]).stdout, "");
    assert_eq!(checks(&folder.audit(&[]), "swallowed-error").len(), 2);
}
