//! Lines that name a trouble without being one: the names of tests, and tries that are repeated.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

fn compile(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).case_insensitive(true).unicode(false).build().ok()
}

/// A test's name or result, or a line of code or of a shell's trace.
pub fn is_quotation(line: &[u8]) -> bool {
    static QUOTATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        compile(concat!(
            r"^\s*(\xE2\x9C[\x93\x94]|\xE2\x88\x9A|\(pass\)|ok \d|pass\b|--- (pass|skip)|=== run|# subtest|test \S+ \.\.\.)|",
            r"\.\.\. ok$|\b(passed|xfail|should)\b|::test_|",
            r"^\++ |^\s*(\d+ \||>\s)|\b(echo|print|console\.\w+)\b\W{1,3}\w|^\s*(if|raise|throw) "
        ))
    });
    QUOTATION.as_ref().is_some_and(|quotation| quotation.is_match(line))
}

/// Whether the program says that it will try again, or in another way.
pub fn is_retry(line: &[u8]) -> bool {
    static RETRY: LazyLock<Option<Regex>> = LazyLock::new(|| {
        compile(
            r"\b(retry|retrying|trying (again|next|another)|refreshing|waiting|sleeping|backing off|falling back|fallback)\b",
        )
    });
    static LAST: LazyLock<Option<Regex>> = LazyLock::new(|| {
        compile(
            r"giving up|gave up|max(imum)? retr|after \d+ (attempts|retries|tries)|retry.after|retry later|please retry",
        )
    });
    static COUNT: LazyLock<Option<Regex>> =
        LazyLock::new(|| compile(r"\b(?:attempt|try) #?(\d+)(?: ?/ ?| of )(\d+)"));
    let says = |regex: &Option<Regex>| regex.as_ref().is_some_and(|regex| regex.is_match(line));
    let count = COUNT.as_ref().and_then(|count| count.captures(line));
    let has_more = count.is_some_and(|count| {
        count.get(1).map(|it| it.as_bytes()) != count.get(2).map(|it| it.as_bytes())
    });
    (has_more || says(&RETRY)) && !says(&LAST)
}

/// Whether the line is about a notice or an extra, or is a line of a diff or of release notes.
pub fn is_aside(line: &[u8]) -> bool {
    static ASIDE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        // An item with a label, as in "- prices: 401", is a result.
        compile(concat!(
            r#"^[-+]["\w]|^[-+*]\s([^:]*$|fix|feat|chore|docs)|"#,
            r"slack|discord|telegram|notif|codecov|sentry|telemetry|optional"
        ))
    });
    ASIDE.as_ref().is_some_and(|aside| aside.is_match(line))
}

/// Whether the line counts things that were done: "199 of 200 sites saved".
pub fn is_result(line: &[u8]) -> bool {
    const DONE: &str =
        "(saved|written|wrote|succeeded|uploaded|published|fetched|updated|synced|sent)";
    static RESULT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        compile(&format!(r"^\D*[1-9]\d*[\w /]{{0,30}}\b{DONE}\b|^\D*\b{DONE}:? [1-9]"))
    });
    RESULT.as_ref().is_some_and(|result| result.is_match(line))
}
