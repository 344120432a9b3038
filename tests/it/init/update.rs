//! Nothing that a person wrote is lost.

use super::rig::*;
use super::workflow::{WATCHDOG, needing};
use crate::support::*;

const OWN: &str =
    "# mine\n[[job]]\nname = \"second\" # renamed\nworkflow = \"first.yml\"\ntolerance = \"3d\"";

fn two_jobs() -> Repo {
    Past::with(&[("first.yml", &needing("OLD")), ("second.yml", &needing("NEW"))]).repo()
}

fn watchdog(step: &str) -> String {
    with_steps("41 7 * * *", step)
}

#[test]
fn an_existing_manifest_is_replaced_only_with_force() {
    let repo = two_jobs();
    repo.manifest(OWN).commit(NOW);
    freshdog(&repo, "init").run().exits(2).says("--force");
    freshdog(&repo, "init --stdout").run().exits(0).says("[[job]]");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    freshdog(&repo, "init --force").run().exits(0);
    assert!(!repo.read("watchdog.toml").contains("# mine"));
}

#[test]
fn an_existing_watchdog_is_not_touched_without_a_flag() {
    let (repo, own) = (two_jobs(), watchdog("      - uses: acme/freshdog@v1\n"));
    repo.workflow("guard.yml", &own);
    freshdog(&repo, "init").run().exits(0).says("guard.yml was left as it is").says("secrets.NEW=");
    assert_eq!(repo.read(".github/workflows/guard.yml"), own);
    assert!(!repo.path().join(WATCHDOG).exists());
}

#[test]
fn update_appends_new_jobs_and_is_then_at_rest() {
    let repo = two_jobs();
    repo.manifest(OWN);
    freshdog(&repo, "init --update").run().exits(0);
    let manifest = repo.read("watchdog.toml");
    assert!(manifest.starts_with(OWN) && manifest.contains("name = \"second-2\""), "{manifest}");
    repo.commit(NOW);
    freshdog(&repo, "init --update").run().exits(0).says("Nothing to add");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn update_leaves_out_an_ignored_workflow_and_its_secrets() {
    let repo = two_jobs();
    repo.manifest(&format!("{OWN}\n[[ignore]]\nworkflow = \"second.yml\"\nreason = \"retired\"\n"));
    freshdog(&repo, "init --update").run().exits(0);
    assert_eq!(repo.read("watchdog.toml").matches("[[job]]").count(), 1);
    assert!(!repo.read(WATCHDOG).contains("NEW"));
}

#[test]
fn update_keeps_the_encoding_and_line_ends() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let repo = two_jobs();
    let before = utf16(&format!("\u{feff}{}", OWN.replace('\n', "\r\n")));
    repo.write("watchdog.toml", &before);
    freshdog(&repo, "init --update").run().exits(0);
    let after = std::fs::read(repo.path().join("watchdog.toml")).unwrap();
    assert!(after.starts_with(&before) && after.ends_with(&utf16(".\r\n")));
    freshdog(&repo, "check").json().job("second-2");
}

#[test]
fn update_refuses_what_it_cannot_extend_and_changes_nothing() {
    for manifest in ["job = [{ name = \"a\", workflow = \"first.yml\" }]\n", "[[job]\n"] {
        let repo = two_jobs();
        repo.manifest(manifest).commit(NOW);
        freshdog(&repo, "init --update").run().exits(2);
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn update_adds_presence_lines_to_every_usual_layout() {
    let line = |name: &str| format!("            secrets.{name}=${{{{ secrets.{name} != '' }}}}\n");
    let (uses, with, present) =
        ("      - uses: acme/freshdog@v1 # pinned\n", "        with:\n", "          present: |\n");
    let (old, new, strict) = (&line("OLD"), &line("NEW"), "          strict: true\n");
    let cases = [
        (
            [uses, with, present, old, strict].concat(),
            [uses, with, present, old, new, strict].concat(),
        ),
        ([uses, with, strict].concat(), [uses, with, strict, present, new, old].concat()),
        (uses.to_owned(), [uses, with, present, new, old].concat()),
    ];
    for ((before, after), ending) in cases.into_iter().zip(["\r\n", "\n", "\n"]) {
        let repo = two_jobs();
        repo.manifest(OWN).write(WATCHDOG, watchdog(&before).replace('\n', ending));
        freshdog(&repo, "init --update").run().exits(0);
        assert_eq!(repo.read(WATCHDOG), watchdog(&after).replace('\n', ending));
    }
}

#[test]
fn update_prints_the_lines_that_it_cannot_place() {
    let (repo, own) =
        (two_jobs(), watchdog("      - uses: acme/freshdog@v1\n        with: { strict: true }\n"));
    repo.manifest(OWN).write(WATCHDOG, &own);
    freshdog(&repo, "init --update").run().exits(0).says("secrets.NEW=${{ secrets.NEW != '' }}");
    assert_eq!(repo.read(WATCHDOG), own);
}

#[test]
fn a_watchdog_of_something_else_is_kept_and_this_manifest_gets_its_own() {
    let steps = [
        "      - run: freshdog fleet acme\n",
        "      - run: freshdog check --manifest=other.toml\n",
        "      - uses: acme/freshdog@v1\n        with:\n          working-directory: site\n",
    ];
    for step in steps {
        let (repo, own) = (two_jobs(), watchdog(step));
        repo.write(WATCHDOG, &own);
        freshdog(&repo, "init --force").run().exits(0).says(".github/workflows/freshdog.yml");
        assert_eq!(repo.read(WATCHDOG), own);
    }
}

#[test]
fn force_keeps_a_workflow_that_has_other_jobs() {
    let release = "  release:\n    if: github.event_name == 'push'\n    runs-on: ubuntu-latest\n    steps:\n      - run: make\n";
    let (repo, own) = (two_jobs(), watchdog("      - run: freshdog check\n") + release);
    repo.write(WATCHDOG, &own);
    freshdog(&repo, "init --force").run().exits(0).says("was not replaced");
    assert_eq!(repo.read(WATCHDOG), own);
}

#[test]
fn update_neither_overrides_presence_lines_nor_guesses_between_steps() {
    let uses = "      - uses: acme/freshdog@v1\n";
    let cases = [
        format!("{uses}        env:\n          FRESHDOG_PRESENT: secrets.OLD=true\n"),
        format!("{uses}        with:\n          manifest: other.toml\n{uses}"),
    ];
    for steps in cases {
        let (repo, own) = (two_jobs(), watchdog(&steps));
        repo.manifest(OWN).write(WATCHDOG, &own);
        freshdog(&repo, "init --update").run().exits(0).says("secrets.NEW=");
        assert_eq!(repo.read(WATCHDOG), own);
    }
}
