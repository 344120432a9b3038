use super::fixtures::*;
use crate::support::*;

fn fresh(keys: &str, content: impl AsRef<[u8]>) -> Outcome {
    let repo = watching(&format!("path = 'out'\n{keys}"));
    repo.write("out", content).commit(hours_ago(1));
    freshdog(&repo, "").json()
}

#[test]
fn each_fault_is_named_and_its_healthy_twin_passes() {
    let page = "<!DOCTYPE html><html><body>PRIVATE 502</body></html>";
    let cases = [
        ("", "", "is empty", "x"),
        ("", "\u{feff}", "is empty", "\u{feff}x"),
        ("min_bytes = 5", "1234", "has 4 bytes", "12345"),
        ("min_lines = 2", "PRIVATE\n", "has 1 line", "a\nb"),
        ("contains = ['ok', 'end']", "ok PRIVATE", "does not contain `end`", "ok end"),
        ("not_contains = 'error'", "PRIVATE error", "contains `error`", "fine"),
        ("format = 'JSON'", page, "not valid JSON: it is an HTML page", "{}"),
        ("format = 'json'", "{\n\"PRIVATE\": ", "line 2", "[1]"),
        ("format = 'jsonl'", "{}\nPRIVATE", "line 2", "{}\n{}\n"),
        ("format = 'csv'", "a,b\nPRIVATE\n", "line 2", "a;b\n1,5;2\n"),
        ("format = 'csv'", "<!-- x -->\n<html>502", "HTML page", "a\n1\n"),
        ("format = 'csv'", "{\"message\": \"PRIVATE\"}", "it is JSON", "a\n"),
        ("format = 'csv'", page, "HTML page", "a,b\n\"1,\n\",2\n"),
        (
            "format = 'xml'",
            "<a><PRIVATE></a>",
            "not valid XML",
            "<?xml version='1.0'?>\n<a><b/></a>\n",
        ),
        ("format = 'xml'", "<a><b/>", "not valid XML", "<a/>"),
        ("format = 'yaml'", "a: [PRIVATE", "not valid YAML", "a: [1]"),
        ("format = 'toml'", "PRIVATE", "not valid TOML", "a = 1"),
    ];
    for (keys, bad, cause, good) in cases {
        fresh(keys, bad)
            .exits(1)
            .never_says("PRIVATE")
            .rule("output-content")
            .is("broken")
            .says(cause);
        fresh(keys, good).exits(0);
    }
    fresh("min_bytes = 0", "").exits(0);
}

#[test]
fn a_fresh_commit_with_an_old_time_inside_is_stale() {
    let keys = "timestamp = '$.generatedAt'";
    let outcome = fresh(keys, r#"{"generatedAt": "2026-06-29T10:00:00Z"}"#);
    outcome
        .exits(1)
        .rule("output-age")
        .via("content")
        .says("49 days old by its timestamp")
        .says("saved on 2026-08-17");
    fresh(keys, r#"{"generatedAt": "2026-08-17T10:00:00Z"}"#).exits(0);
    fresh(keys, "{}").exits(3).says("no timestamp");
    fresh(keys, "<html>").exits(1).says("HTML page");
}

#[test]
fn timestamps_are_read_in_every_common_form() {
    let forms = [
        "\"2026-08-17T12:00:00+02:00\"",
        "\"2026-08-17T10:00:00.000Z\"",
        "\"2026-08-17 10:00:00\"",
        "\"2026-08-17T10:00Z\"",
        "\"2026-08-17 10:00 UTC\"",
        "\"2026-08-17T11:00:00+0100\"",
        "\"Mon, 17 Aug 2026 10:00:00 GMT\"",
        "\"20260817T100000Z\"",
        "1786960800",
        "1786960800.25",
        "1786960800000",
        "\"1786960800\"",
    ];
    for form in forms {
        let outcome = fresh(
            "timestamp = 'items[*].at'",
            format!(r#"{{"items": [{{"at": "2020-01-01"}}, {{"at": {form}}}, {{"at": null}}]}}"#),
        );
        outcome.exits(0).rule("output-age").has("last_change", "2026-08-17T10:00:00Z");
    }
    for date in
        ["2026-08-17", "2026/08/17", "20260817", "17 August 2026", "17-Aug-2026", "Aug 17, 2026"]
    {
        fresh("timestamp_regex = '^on (.*)$'", format!("x\non {date}\n"))
            .rule("output-age")
            .has("last_change", "2026-08-17T00:00:00Z");
    }
}

#[test]
fn an_ambiguous_date_is_refused_unless_its_format_is_given() {
    for date in ["03/04/2026", "03.04.26", "17-08-2026 10:00"] {
        fresh("timestamp_regex = '.+'", date)
            .exits(3)
            .rule("output-age")
            .says("ambiguous")
            .says("timestamp_format");
    }
    let outcome = fresh("timestamp_regex = '.+'\ntimestamp_format = '%d/%m/%Y'", "03/04/2026");
    outcome.rule("output-age").has("last_change", "2026-04-03T00:00:00Z");
}

#[test]
fn a_time_without_a_zone_is_in_the_jobs() {
    let repo = Repo::new();
    repo.manifest(
        &daily("path = 'out'\ntimestamp_regex = '.+'")
            .replace("cadence", "timezone = 'Asia/Tokyo'\ncadence"),
    );
    repo.write("out", "2026-08-17 19:00").commit(NOW);
    freshdog(&repo, "").json().rule("output-age").has("last_change", "2026-08-17T10:00:00Z");
}

#[test]
fn a_plain_date_answers_for_that_days_tick() {
    let repo = Repo::new();
    repo.manifest(
        &daily("path = 'out'\ntimestamp_regex = '.+'").replace("'daily'", "'17 6 * * *'"),
    );
    repo.write("out", "2026-08-16").commit(days_ago(1));
    freshdog(&repo, "").json().exits(0).rule("output-age").has("deadline", "2026-08-18T06:17:00Z");
}

#[test]
fn data_reads_the_same_however_it_was_saved() {
    let keys = "format = 'json'\ntimestamp = '$.at'\nmin_lines = 3\ncontains = \"é\\\",\\n\"";
    let text = "{\"a\": \"é\",\n\"at\": \"2026-08-17\"\n}";
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for saved in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
    ] {
        fresh(keys, saved).exits(0);
    }
}

#[test]
fn deep_nesting_in_an_output_causes_no_crash() {
    for (format, open) in [("json", "["), ("yaml", "["), ("xml", "<a>"), ("toml", "a={")] {
        fresh(&format!("format = '{format}'"), open.repeat(100_000)).exits(1);
    }
}

#[test]
fn an_lfs_pointer_stands_for_its_file() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5000\n";
    fresh("min_bytes = 5000", pointer).exits(0);
    fresh("min_bytes = 5001", pointer).exits(1);
    fresh("format = 'json'", pointer).exits(3).says("Git LFS");
}

#[test]
fn one_empty_file_beside_full_ones_is_only_a_warning() {
    let repo = watching("path = 'data'");
    repo.write("data/.gitkeep", "").write("data/a", "x").commit(hours_ago(2));
    freshdog(&repo, "").json().exits(0).rule("output-content").is("ok");
    repo.write("data/a", "y").write("data/b", "").commit(hours_ago(1));
    freshdog(&repo, "")
        .json()
        .exits(0)
        .rule("output-content")
        .is("warning")
        .says("data/b is empty");
}

#[test]
fn a_plain_date_does_not_age_within_its_day() {
    let repo = Repo::new();
    repo.manifest(&daily("path = 'out'\ntimestamp_regex = '.+'").replace("daily", "hourly"));
    repo.write("out", "2026-08-17").commit(NOW);
    freshdog(&repo, "").now("2026-08-17T23:00:00Z").run().exits(0);
    freshdog(&repo, "").now("2026-08-18T19:00:00Z").run().exits(1);
}
