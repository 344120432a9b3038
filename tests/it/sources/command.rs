//! `command`.

use super::watching;
use crate::support::*;

fn run(keys: &str) -> Outcome {
    let repo = watching(keys);
    freshdog(&repo, "--allow-commands").json()
}

#[test]
fn it_runs_only_when_allowed_and_in_the_directory_checked() {
    let repo = watching("command = 'touch ran; echo 2026-08-17'");
    freshdog(&repo, "").run().exits(3).says("--allow-commands");
    assert!(!repo.path().join("ran").exists());
    let elsewhere = Repo::plain_folder();
    freshdog(&elsewhere, "--allow-commands -C").arg(repo.path().to_str().unwrap()).run().exits(0);
    assert!(repo.path().join("ran").exists());
}

#[test]
fn its_clock_is_the_time_that_it_prints() {
    run("command = 'echo 2026-08-01 10:00:00; echo 2026-08-17 09:00:00+00'").exits(0);
    run("command = 'echo 2026-08-01T10:00:00Z'\nlabel = 'orders'")
        .exits(1)
        .says("orders is 16 days");
    run("command = 'echo 17.08.2026'\ntimestamp_format = '%d.%m.%Y'").exits(0);
    run("command = 'echo 2026-08-20'\nahead = '7d'").exits(1);
    let json = r#"command = '''echo '{"at": "2026-08-17", "rows": 0}' '''"#;
    run(&format!("{json}\ntimestamp = '$.at'")).exits(0);
    run(&format!("{json}\ntimestamp = '$.at'\nnot_contains = '\"rows\": 0'")).exits(1);
}

#[test]
fn a_failure_is_unverifiable_and_quotes_neither_the_command_nor_its_output() {
    for (command, why) in [
        ("echo 2026-08-17; echo hunter2 >&2; exit 4", "exit code 4"),
        ("PASSWORD=hunter2 no-such-program", "not installed"),
        ("echo hunter2", "no known form"),
        ("true hunter2", "printed nothing"),
        ("yes hunter2", "over the 64 MiB"),
    ] {
        run(&format!("command = '{command}'")).exits(3).says(why).never_says("hunter2");
    }
}

#[test]
fn a_command_that_does_not_end_is_given_up() {
    let keys = "command = 'echo 2026-08-17; mkfifo silent; cat silent'\ntimeout = '1s'";
    run(keys).exits(3).says("did not end within 1s");
}

#[test]
fn it_gets_none_of_freshdogs_secrets_under_any_name() {
    let repo = watching("command = 'env > seen; echo 2026-08-17'");
    let run = freshdog(&repo, "--allow-commands").github(&GitHub::hosting(&repo)).settings_token();
    let run = run.env("INPUT_TOKEN", Token::Default.value()).env("GH_TOKEN", "gho_other");
    run.env("FRESHDOG_HEADER_KEY", "header-value").env("PGHOST", "db").run().exits(0);
    let seen = repo.read("seen");
    for secret in [Token::Default.value(), Token::Settings.value(), "gho_other", "header-value"] {
        assert!(!seen.contains(secret), "{secret} in {seen}");
    }
    assert!(seen.contains("PGHOST=db"));
}

#[test]
fn a_helper_that_it_leaves_running_does_not_hold_it_up() {
    let repo = watching("command = 'mkfifo open; (read x < open) & echo 2026-08-17'");
    freshdog(&repo, "--allow-commands").run().exits(0);
    repo.write("open", "done\n");
}

#[test]
fn a_mistake_beside_it_does_not_quote_it() {
    for command in ["'mysql -phunter2'", r#""a \" hunter2""#, "'''a\nhunter2'''"] {
        let repo = watching("path = 'x'");
        let output = format!("{{ command = {command}, timeout = '5' }}");
        repo.manifest(&format!("[[job]]\nname = 'a'\ncadence = 'daily'\noutputs = [{output}]"));
        freshdog(&repo, "").run().exits(2).never_says("hunter2");
    }
}
