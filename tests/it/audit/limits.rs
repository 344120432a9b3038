//! Input past a limit is refused, or left unfollowed, with a reason.

use super::rig::{CASE, Folder, checks};

fn refusal(content: String) -> String {
    let folder = Folder::new();
    folder.write(CASE, content);
    let report = folder.audit(&[]);
    assert_eq!(report["verdict"], "failing");
    checks(&report, "invalid-workflow")[0]["message"].to_string()
}

fn notes(part: &str) -> String {
    Folder::with_case(part).audit(&[])["notes"].to_string()
}

#[test]
fn an_alias_bomb_is_refused() {
    let level =
        |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, vec![format!("*a{n}"); 9].join(", "));
    let bomb = "a0: &a0 [x]\n".to_owned() + &(0..30).map(level).collect::<String>();
    assert!(refusal(bomb).contains("aliases expand past the limit"));
}

#[test]
fn deep_nesting_is_refused_in_every_style() {
    let by_alias = (0..100).map(|n| format!("a{}: &a{} [*a{n}]\n", n + 1, n + 1));
    let forms = [
        format!("on: {}{}", "[".repeat(20_000), "]".repeat(20_000)),
        format!("on: {}1{}", "{a: ".repeat(20_000), "}".repeat(20_000)),
        format!("on:\n{}x", "- ".repeat(20_000)),
        "a0: &a0 x\n".to_owned() + &by_alias.collect::<String>(),
    ];
    for form in forms {
        assert!(refusal(form).contains("deeper than the limit of 64 levels"));
    }
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    assert!(refusal("# padding\n".repeat(110_000)).contains("larger than the limit of 1 MiB"));
}

#[test]
fn a_deeply_nested_script_is_not_followed() {
    for (open, close) in [("$(", ")"), ("if a; then ", "; fi"), ("${a:-", "}"), ("( ", " )")] {
        let script = format!("- run: |\n    {}x{}", open.repeat(10_000), close.repeat(10_000));
        assert!(notes(&script).contains("was not followed"), "{open}");
    }
}

#[test]
fn a_long_or_deep_expression_is_unknown() {
    for condition in ["(".repeat(20_000), vec!["a"; 6000].join("=="), vec!["a"; 6000].join("||")] {
        let report =
            Folder::with_case(&format!("- {{ if: \"{condition}\", run: ./sync.sh }}")).audit(&[]);
        assert_eq!(report["verdict"], "ok");
    }
}

#[test]
fn a_script_that_multiplies_itself_is_cut_short() {
    let loops = "for i in 1 2 3 4 5 6 7 8 9; do ".repeat(12);
    let script = format!("- run: |\n    {loops}a=$a$a$i{}", "; done".repeat(12));
    assert!(notes(&script).contains("too large or too deeply nested"));
    assert_eq!(Folder::with_case(&script).run(&["audit"]).code, 3);
}

#[test]
fn a_workflow_that_calls_itself_ends() {
    let notes =
        notes("jobs: { a: { uses: ./.github/workflows/case.yml }, b: { uses: ./../case.yml } }");
    assert_eq!(notes.matches("was not followed").count(), 2, "{notes}");
}

#[test]
fn a_file_past_a_limit_gets_other_advice_than_a_malformed_one() {
    let fix = |content: &str| {
        let folder = Folder::new();
        folder.write(CASE, content);
        checks(&folder.audit(&[]), "invalid-workflow")[0]["fix"].to_string()
    };
    assert!(fix(&format!("on: {}", "[".repeat(300))).contains("split or simplify"));
    assert!(fix("the limit of: 1\nthe limit of: 2\n").contains("fix the file"));
}

#[test]
fn a_script_file_that_is_too_much_leaves_the_workflow_reviewable() {
    let loops = "for i in 1 2 3 4 5 6 7 8 9; do ".repeat(12) + "work" + &"; done".repeat(12);
    for script in [loops.as_str(), "./sync.sh; ./sync.sh; . ./sync.sh"] {
        let folder = Folder::with_case("- run: ./sync.sh");
        folder.write("sync.sh", script);
        let report = folder.audit(&[]);
        assert_eq!(report["verdict"], "ok");
        assert!(report["notes"].to_string().contains("too large to follow"), "{report}");
    }
}
