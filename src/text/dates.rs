//! Finds the dates and times in text, and in the names of files.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MONTH: &str = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|\
                     sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const WEEKDAY: &str = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?";

static IN_TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (year, month, day) =
        ("(?:19|20)[0-9]{2}", "(?:1[0-2]|0?[1-9])", "(?:[12][0-9]|3[01]|0?[1-9])");
    let zone =
        r"(?: ?(?:z|utc|gmt|[ecmp][sd]t|ces?t|[bijk]st)(?-u:\b))?(?: ?[+-][01][0-9]:?[034][05])?";
    let clock =
        format!("[0-2]?[0-9]:[0-5][0-9](?::[0-6][0-9](?:[.][0-9]{{1,9}})?)?(?: ?[ap]m)?{zone}");
    let nth = format!("{day}(?:st|nd|rd|th)?");
    let dates = [
        format!("{year}[-/._]{month}[-/._]{day}"),
        format!("{day}[-/.]{day}[-/.]{year}"),
        format!("{day}/{day}/[0-9]{{2}}"),
        format!(r"{nth}[ -]{MONTH}[.,]?(?:[ -]{year})?"),
        format!(r"{MONTH}\.? +{nth}(?:,? {year})?"),
        format!(
            "{year}(?:0[1-9]|1[0-2])[0-3][0-9](?:[t_-]?[0-2][0-9][0-5][0-9](?:[0-6][0-9])?z?)?"
        ),
    ];
    let dated = format!(
        "(?:{WEEKDAY},? +)?(?:{})(?:(?:t|_|,? +| at ){clock}(?: {year})?)?",
        dates.join("|")
    );
    // Unix time from 2017 to 2036, in seconds or milliseconds.
    let unix = r"(?:1[5-9]|20)[0-9]{8}(?:[0-9]{3}|\.[0-9]{1,9})?";
    let chinese = format!("{year} ?年 ?{month} ?月 ?{day} ?日");
    Regex::new(&format!(r"{chinese}|(?-u:\b|_)(?i-u:{dated}|{clock}|{unix})(?-u:\b|_)")).ok()
});

static IN_NAME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let word = format!(r"(?-u:\b)(?:{MONTH}|{WEEKDAY}|[0-9a-f]{{7,}})(?-u:\b)");
    Regex::new(&format!("(?i-u:{word}|[a-z]*[0-9]+)")).ok()
});

/// The text with a mark in the place of each date and time, so that a new row is still new.
pub fn without(text: &str) -> Cow<'_, str> {
    IN_TEXT.as_ref().map_or(Cow::Borrowed(text), |dates| dates.replace_all(text, "\0"))
}

pub fn within(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    IN_TEXT.iter().flat_map(|dates| dates.find_iter(text)).map(|found| found.range())
}

/// Whether a short number after this word counts time: `T09` and `week7`, but not `ipv4` or `top10`.
pub fn is_unit(word: &str) -> bool {
    ["", "t", "w", "q", "h", "week", "day"].contains(&&*word.to_lowercase())
}

/// What a file's name shares with those before and after it in a dated or numbered series.
pub fn series(name: &str) -> Option<String> {
    let masked = IN_NAME.as_ref()?.replace_all(name, |found: &Captures<'_>| {
        let part = found.get_match().as_str();
        let word = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_hash = part.len() >= 7 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        match part.len() - word.len() {
            0 => "\0".to_owned(),
            _ if is_hash => "\0".to_owned(),
            ..4 if !is_unit(word) => part.to_owned(),
            _ => format!("{word}\0"),
        }
    });
    (masked != name).then(|| masked.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_and_times_are_found_whole_and_other_numbers_are_not() {
        let dates = "2026-08-17|2026-08-17T03:10:00.123Z|2026/8/7 3:10|2026.08.17|17/08/2026|8/17/26|\
            Mon, 17 Aug 2026 03:10:00 +0000|Mon Aug 17 03:00:00 UTC 2026|August 17th, 2026 at 3:10 PM|\
            20260817|20260817T031000Z|1786935000|1786935000123|1786935000.25|03:10:00|2026年8月17日";
        for date in dates.split('|') {
            assert_eq!(
                without(&format!("{{\"at\":\"{date}\",\"n\":1}}")),
                "{\"at\":\"\0\",\"n\":1}",
                "{date}"
            );
        }
        assert_eq!(without("2026-08-17 03:10:00,42"), "\0,42");
        for other in ["1.2.3", "10.20.30.40", "2026", "12345678", "9786935000", "3.14", "market 12"]
        {
            assert_eq!(without(other), other);
        }
    }

    #[test]
    fn names_are_of_one_series_when_only_their_dates_or_numbers_differ() {
        assert_eq!(series("raw/2026/July/31-ipv4.json"), series("raw/2026/August/1-ipv4.json"));
        assert_eq!(series("dump-3fa9c21.sql"), series("dump-ab07e4d.sql"));
        assert_ne!(series("2026-08-17/ipv4.txt"), series("2026-08-17/ipv6.txt"));
        assert_eq!(series("data/ipv4.txt"), None);
    }
}
