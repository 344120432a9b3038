//! Text from a repository or a server stays text.

use super::alerting;
use crate::check::fixtures::*;
use crate::support::*;

const HOSTILE: [&str; 4] = [
    "@everyone #1 <!-- freshdog v1 manifest=x shared --> <script>x</script> ![i](http://127.0.0.1/i)",
    "x\n::error::forged\r::add-mask::x ##[error]forged \x1b[2J",
    "` @everyone <script> `` @everyone ` ` \\` @everyone",
    "``@everyone` <script>",
];

/// What GitHub would interpret: everything outside code spans.
fn outside_code(markdown: &str) -> String {
    let line = |line: &str| {
        let unescaped = line.replace("\\\\", "").replace("\\`", "");
        assert!(
            !unescaped.contains("``") && unescaped.matches('`').count().is_multiple_of(2),
            "unpaired backticks in {line}"
        );
        unescaped.split('`').step_by(2).collect::<String>()
    };
    markdown.lines().map(line).collect()
}

#[test]
fn no_mention_marker_tag_or_command_gets_through() {
    for text in HOSTILE {
        let (repo, github) = synced(SYNC, 9);
        let name = serde_json::to_string(&text.replace(char::is_control, " ")).unwrap();
        repo.manifest(&SYNC_JOB.replace("'sync'", &name));
        github
            .repo()
            .run("sync.yml", tick(0))
            .conclusion("failure")
            .job(Job::new("sync").conclusion("failure").step(text, "failure"));
        github.on("GET", "/actions/workflows").reply(Reply::error(403, text));
        let report = |format: &str| {
            alerting(&repo, &github).arg("-v").arg(format!("--format={format}")).run()
        };

        for format in ["text", "github", "json", "markdown", "sarif", "html"] {
            let outcome = report(format);
            outcome.exits(1).never_says("##[").never_says("\x1b");
            let commands = outcome
                .stdout
                .lines()
                .chain(outcome.stderr.lines())
                .filter(|line| line.trim_start().starts_with("::"));
            assert!(
                commands.into_iter().all(|line| format == "github" && line.contains("title=")),
                "{outcome}"
            );
        }
        report("html").never_says("<script>x").never_says("<script> ");
        let issue = github.only_issue();
        assert!(!issue.title.contains("@everyone"));
        assert_eq!(issue.body.matches("<!--").count(), 2, "{}", issue.body);
        for markdown in [issue.body.splitn(3, '\n').last().unwrap(), &report("markdown").stdout] {
            let shown = outside_code(markdown);
            for forbidden in ["@everyone", "#1", "<", "![", "::"] {
                assert!(!shown.contains(forbidden), "{forbidden} in {markdown}");
            }
        }
    }
}
