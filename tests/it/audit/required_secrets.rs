//! Which secrets a workflow cannot do without, as `check` reports them when they are not set.

use super::rig::{Folder, checks};

fn status_without_key(steps: &str) -> String {
    let folder = Folder::with_case(steps);
    folder.write("watchdog.toml", "[[job]]\nname = \"case\"\nworkflow = \"case.yml\"\n");
    let variables = [
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_REPOSITORY", "acme/site"),
        ("FRESHDOG_PRESENT", "secrets.KEY=false\nvars.KEY_TOO=false"),
    ];
    let arguments = ["check", "--only", "secrets", "--issues", "off", "--format", "json"];
    let ran = folder.run_with(&arguments, &variables);
    let report = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr));
    checks(&report, "secret")[0]["status"].as_str().unwrap().to_owned()
}

#[test]
fn a_guarded_secret_is_required_though_it_seems_to_have_a_fallback() {
    for value in ["secrets.KEY || ''", "secrets.KEY || vars.KEY_TOO"] {
        let step = format!("- env: {{ K: \"${{{{ {value} }}}}\" }}\n  run: ");
        let guarded = format!("{step}if [ -z \"$K\" ]; then exit 0; fi; ./sync.sh");
        assert_eq!(status_without_key(&guarded), "broken", "{value}");
        assert_eq!(status_without_key(&format!("{step}./sync.sh")), "warning", "{value}");
    }
}

#[test]
fn a_step_that_may_fail_needs_its_secret_when_it_is_the_only_work() {
    let lenient =
        "- { env: { K: \"${{ secrets.KEY }}\" }, run: ./sync.sh, continue-on-error: true }";
    assert_eq!(status_without_key(lenient), "broken");
    assert_eq!(status_without_key(&format!("- run: ./scrape.sh\n{lenient}")), "warning");
}
