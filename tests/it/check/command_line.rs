//! The manners of the command line, and the formats.

use std::process::Stdio;

use super::fixtures::*;
use crate::support::*;

fn mixed() -> Repo {
    let repo = Repo::new();
    let job = |name: &str| {
        format!("[[job]]\nname = '{name}'\ncadence = 'daily'\noutputs = ['{name}.txt']\n")
    };
    repo.manifest(&["fresh", "old", "new"].map(job).concat())
        .write("old.txt", "x")
        .commit(days_ago(9));
    repo.write("fresh.txt", "x").write("new.txt", "x").commit(hours_ago(3));
    repo
}

#[test]
fn failures_come_first_and_a_healthy_job_takes_one_line() {
    insta::assert_snapshot!(freshdog(&mixed(), "").run().exits(1).stdout);
}

#[test]
fn json_keeps_its_shape() {
    insta::assert_snapshot!(freshdog(&mixed(), "--job old").json().exits(1).stdout);
}

#[test]
fn check_is_the_default_and_flags_go_anywhere() {
    let repo = mixed();
    let expected = freshdog(&repo, "check --job fresh -C .")
        .run()
        .exits(0)
        .says("left out by --job: old, new")
        .stdout
        .clone();
    for arguments in ["--job fresh", "-C . check --job FRESH", "--format TEXT --job fresh"] {
        assert_eq!(freshdog(&repo, arguments).run().stdout, expected);
    }
    freshdog(&repo, "chekc").run().exits(2).says("'check'");
    freshdog(&repo, "--stricct").run().exits(2).says("--strict");
    freshdog(&repo, "-C nowhere").run().exits(2).says("not a directory");
}

#[test]
fn colour_is_only_for_a_terminal_or_on_request() {
    freshdog(&mixed(), "").run().never_says("\x1b");
    freshdog(&mixed(), "--color always").run().says("\x1b[");
}

#[test]
fn quiet_leaves_out_what_is_well_and_verbose_lists_it() {
    freshdog(&mixed(), "-q").run().says("old.txt").never_says("fresh.txt");
    assert_eq!(freshdog(&mixed(), "-q --job fresh").run().exits(0).stdout, "");
    freshdog(&synced(SYNC, 0).0, "-v").run().says("the token has `contents: write`");
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_verdicts_code() {
    let repo = mixed();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        freshdog(&repo, "").command().stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn the_github_format_annotates_and_writes_a_summary_and_outputs_on_every_run() {
    let repo = mixed();
    let step = |flags: &str| {
        repo.write("summary", "").write("outputs", "");
        let run = freshdog(&repo, &format!("--format github --report report.json {flags}"));
        run.env("GITHUB_STEP_SUMMARY", "summary").env("GITHUB_OUTPUT", "outputs").run()
    };
    step("").exits(1).says("\n::error file=watchdog.toml,line=8,title=old%3A stale (output-age)::old.txt is 9 days old");
    assert!(
        repo.read("summary").contains("## STALE: old")
            && repo.read("summary").contains("| fresh | ok |")
    );
    assert!(repo.read("outputs").starts_with("verdict=failing\nstale=1\n"));
    assert!(repo.read("report.json").contains("\"verdict\": \"failing\""));
    step("--job fresh").exits(0);
    assert!(repo.read("summary").contains("all is well"));
    repo.write("site/watchdog.toml", repo.read("watchdog.toml"));
    step("-C site").says("::error file=site/watchdog.toml,");
    step("--manifest nothing.toml").exits(2);
    assert!(
        repo.read("summary").contains("NOT REVIEWABLE")
            && repo.read("outputs").starts_with("verdict=not-reviewable")
    );
}

#[test]
fn it_describes_itself_to_shells_man_and_editors() {
    let folder = Repo::plain_folder();
    freshdog(&folder, "--help").run().exits(0).says("Examples:").says("Exit codes:");
    for command in ["check", "audit", "prove", "init", "replay", "fleet"] {
        freshdog(&folder, &format!("{command} --help")).run().exits(0).says("Examples:");
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        freshdog(&folder, &format!("completions {shell}")).run().exits(0).says("allow-unchanged");
    }
    freshdog(&folder, "man")
        .run()
        .exits(0)
        .says(".TH freshdog")
        .says("FRESHDOG PROVE")
        .says("strict");
    let schema = freshdog(&folder, "schema").run().json;
    assert_eq!(schema["properties"]["job"]["items"]["required"][0], "name");
}

#[test]
fn infer_checks_a_repository_that_has_no_manifest() {
    let (repo, github) = synced(SYNC, 9);
    repo.delete("watchdog.toml");
    freshdog(&repo, "--infer")
        .github(&github)
        .json()
        .exits(1)
        .check("output-age", "data.json")
        .is("stale");
    assert!(!repo.path().join("watchdog.toml").exists());
    freshdog(&Repo::new(), "--infer").run().exits(3).says("no scheduled workflow");
}
