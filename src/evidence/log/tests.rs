//! Tables of lines, and the reader on any bytes in any pieces.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::net::Sink;

fn read(pieces: &[&[u8]]) -> Reader {
    let mut reader = Reader::new(Vec::new());
    pieces.iter().for_each(|piece| reader.feed(piece));
    reader.finish();
    reader
}

fn told(reader: &Reader) -> Vec<&'static str> {
    reader.outside.seen.iter().map(|seen| seen.trouble.words).collect()
}

#[test]
fn each_line_shows_its_kind_of_trouble_or_none() {
    for (line, words) in [
        ("curl: (22) The requested URL returned error: 401", "401"),
        ("AxiosError: Request failed with status code 403", "403"),
        ("gh: Bad credentials (HTTP 401)", "401"),
        ("openai.RateLimitError: Error code: 429", "rate limit"),
        ("API rate limit exceeded for installation", "rate limit"),
        ("WARNING: OPENAI_API_KEY is not set, skipping", "want of a key"),
        ("No Slack token found. Skipping.", "want of a key"),
        ("Skipping upload: missing credentials", "want of a key"),
        ("    at main (/home/runner/work/x/index.js:10:5)", "traceback"),
        ("\x1b[31mTraceback (most recent call last):\x1b[0m", "traceback"),
        ("attempt 3/3 failed: HTTP 401", "401"),
        ("##[warning]No files were found with the provided path: out", "no file"),
        ("No files were found with the provided path: out", ""),
        ("Error while trying to upload: 401 Unauthorized", "401"),
        ("expected 200, got 401 Unauthorized", "401"),
        ("- prices: 401 Unauthorized", "401"),
        ("No new data for Turkey, skipping", ""),
        ("Downloaded 401 items, 403 skipped", ""),
        ("rate limit: 4999 of 5000 left", ""),
        ("test_login.py::test_401_unauthorized PASSED", ""),
        ("attempt 2/3 failed: HTTP 401", ""),
        ("##[group]Run ./x\necho Bad credentials\n##[endgroup]", ""),
    ] {
        let log: String = line
            .lines()
            .map(|it| format!("\u{feff}2026-03-02T04:17:03.1204311Z {it}\r\n"))
            .collect();
        let told = told(&read(&[log.as_bytes()]));
        assert!(
            told.first().map_or(words.is_empty(), |it| !words.is_empty() && it.contains(words)),
            "{line}: {told:?}"
        );
    }
}

#[test]
fn a_header_that_never_ends_does_not_hide_the_exit_code() {
    let log = b"##[group]Run forged\n##[error]Process completed with exit code 1.\n";
    assert!(read(&[log]).outside.has_failed);
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn where_a_log_is_cut_into_pieces_does_not_matter(
        parts in prop::collection::vec(prop_oneof![
            prop::sample::select(vec![
                "\n", "\r\n", "2026-03-02T04:17:03.1Z ", "##[group]Run x", "##[endgroup]", "##[error]", "env:", "  K: ***",
                "##[group]GITHUB_TOKEN Permissions", "Contents: write", "HTTP 401", "retrying", "\x1b[36;1m", "\u{feff}",
            ]).prop_map(|part| part.as_bytes().to_vec()),
            prop::collection::vec(any::<u8>(), 0..4),
        ], 0..60),
        size in 1..9usize,
    ) {
        let log = parts.concat();
        let (whole, cut) = (read(&[&log]), read(&log.chunks(size).collect::<Vec<_>>()));
        prop_assert_eq!((told(&whole), whole.scopes), (told(&cut), cut.scopes));
    }
}
