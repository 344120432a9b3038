use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fixtures::*;
use crate::support::*;

fn with(manifest: impl AsRef<[u8]>) -> Outcome {
    let folder = Repo::plain_folder();
    folder.write("watchdog.toml", manifest);
    freshdog(&folder, "").run()
}

#[test]
fn errors_point_at_their_place_as_a_compilers_do() {
    let outcome =
        with("[[job]]\nname = \"a\"\ncadense = \"daily\"\noutputs = [\"x\"]\ntolerance = \"1m\"\n");
    insta::assert_snapshot!(outcome.exits(2).stderr);
}

#[test]
fn each_mistake_names_its_cause_and_its_fix() {
    let job = |keys: &str| format!("[[job]]\nname = 'a'\noutputs = ['x']\n{keys}");
    let cases = [
        (job("cadence = 'dayly'"), "did you mean `daily`?"),
        (job("cadence = '0 25 * * *'"), "`25` is no hour"),
        (job("cadence = '0 0 30 2 *'"), "never comes"),
        (job("tolerance = 30"), "has no unit"),
        (job("tolerance = '1M'"), "ambiguous"),
        (job("cadence = 'daily'\ntimezone = 'Europe/Madird'"), "`Europe/Madrid`"),
        (job("cadence = 'daily'\nsince = '01/02/2026'"), "YYYY-MM-DD"),
        (job("cadence = 'daily'\npermissions = { content = 'write' }"), "did you mean `contents`?"),
        (job("cadence = 'daily'\nowners = ['acme/team']"), "a team cannot be assigned"),
        (job("cadence = 'daily'\nmin_bytes = 1"), "belongs to an output"),
        (job(""), "does not say how often"),
        (job("cadence = 'daily'\n") + &job("cadence = 'daily'"), "two jobs are named"),
        (job("cadence = “daily”"), "straight quotes"),
        (job("workflow = \"a\\sync.yml\""), "backslashes"),
        ("[[jobs]]\nname = 'a'".to_owned(), "did you mean `job`?"),
        ("[[job]]\nname = 'a'\n[[job.output]]\npath = 'x'".to_owned(), "did you mean `outputs`?"),
        ("[[job]]\nname = 'a'".to_owned(), "nothing to watch"),
        ("[[job]]\nworkflow = 'a.yml'".to_owned(), "has no `name`"),
        (daily("path = 'x'\nurl = 'http://127.0.0.1/'"), "has both"),
        (daily("path = '/var/x'"), "use `file"),
        (daily("path = 'a['"), "no valid glob"),
        (daily("path = 'x'\nbranch = '--upload-pack=x'"), "no branch name"),
        (daily("path = 'x'\nignore_lines = '('"), "no valid regex"),
        (daily("path = 'x'\ntimestamp = '$.['"), "no JSONPath"),
        (daily("path = 'x'\nowners = ['a']"), "above any `[[job.outputs]]`"),
        (daily("artifact = 'x'\ncontains = 'x'"), "does not apply"),
        (daily("release = 'x'\nmin_bytes = 1"), "add `asset`"),
        (
            daily("url = 'http://127.0.0.1/'\nheaders_env = { X = 'GITHUB_TOKEN' }"),
            "FRESHDOG_HEADER_",
        ),
    ];
    for (manifest, words) in cases {
        with(manifest).exits(2).says("watchdog.toml:").says(words).says("help:");
    }
    freshdog(&Repo::plain_folder(), "").run().exits(2).says("freshdog init");
}

#[test]
fn input_past_a_limit_is_refused() {
    with(" ".repeat(5 << 20)).exits(2).says("over 4 MiB");
    with(format!("a = {}", "[".repeat(20_000))).exits(2).says("80 deep");
    with(daily(&format!("path = '{}'", "{a,".repeat(5000)))).exits(2).says("1024 bytes");
    with(daily(&format!("path = 'x'\ntimestamp = '${}'", "[?@".repeat(5000))))
        .exits(2)
        .says("brackets");
}

#[test]
fn a_manifest_reads_the_same_however_people_save_it() {
    let repo = Repo::new();
    repo.workflow("sync.yml", SYNC).write("my data/café.json", "{}").commit(days_ago(9));
    let clean = "[[job]]\nname = 'sync'\nworkflow = 'sync.yml'\nsince = 2026-01-01\noutputs = ['my data/café.json']\n";
    let checked = |bytes: &[u8]| {
        repo.write("watchdog.toml", bytes);
        freshdog(&repo, "").run().stdout
    };
    let expected = checked(clean.as_bytes());
    assert!(expected.contains("café.json is 9 days old"), "{expected}");
    let retyped = [
        ("\n", "\r\n"),
        ("[[job]]", "\u{feff}[[Job]]"),
        ("[[job]]", "[job]"),
        ("name", "Name"),
        ("'sync.yml'", "'.github\\workflows\\Sync.YML'"),
        ("'sync.yml'", "'./.github/workflows/sync.yml'"),
        ("'sync.yml'", "'sync'"),
        ("2026-01-01", "'2026-01-01'"),
        ("'my data/", "'.\\my data\\"),
        ("'my data/", "' ./my data//"),
        ("é", "e\u{301}"),
        ("['my data/café.json']", "'my data/café.json'"),
        ("['my data/café.json']", "[{ path = 'my data/café.json' }]"),
    ];
    for (from, to) in retyped {
        assert_eq!(checked(clean.replace(from, to).as_bytes()), expected, "with {to:?}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(checked(&utf16), expected);
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_damaged_manifest_crashes_or_passes(edits in prop::collection::vec((any::<prop::sample::Index>(), "[\\PC\n\t\"'\\[\\]{}=*9é]{0,3}", 0..3usize), 1..4)) {
        let whole = daily("file = 'é/*.csv'\ntimestamp = '$.a'\ntolerance = '3d'\ncontains = ['x']") + "[[waive]]\njob = 'job'\nuntil = 2026-01-01\nreason = 'x'\n";
        let mut letters: Vec<char> = whole.replace("'daily'", "'1 2 * * 1-5'").chars().collect();
        for (place, inserted, removed) in edits {
            let start = place.index(letters.len());
            letters.splice(start..(start + removed).min(letters.len()), inserted.chars());
        }
        let outcome = with(letters.into_iter().collect::<String>());
        prop_assert!(matches!(outcome.code, 1..=3), "{}", outcome);
    }
}

#[test]
fn no_error_quotes_a_secret_that_was_typed_by_mistake() {
    let slips = [
        daily("path = 'http://me:hunter2@127.0.0.1/x?key=hunter2'"),
        daily("url = 'me:hunter2@127.0.0.1/x?key=hunter2'"),
        daily("url = 'http://127.0.0.1/'\nheaders_env = { X-Key = 'hunter2', Y = 1 }"),
        daily("url = 'http://127.0.0.1/'\nheaders = { Authorization = 'Bearer hunter2' }"),
        format!("{SYNC_JOB}secrets = ['sk-hunter2']"),
    ];
    for manifest in slips {
        with(manifest).exits(2).never_says("hunter2");
    }
}
