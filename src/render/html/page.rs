//! The frame of a page, and the pieces that its parts share.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::model::Status;
use crate::schedule::Time;
use crate::text::escape::terminal;
use crate::text::words;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("age.js");

pub struct Page<'a> {
    pub status: Status,
    pub title: &'a str,
    pub tally: String,
    pub repo: Option<&'a str>,
    pub now: Time,
    /// Explains the charts, if there are any.
    pub key: Option<Markup>,
}

impl Page<'_> {
    pub fn around(&self, body: Markup) -> String {
        // A browser hashes the script after it has turned CRLF into LF.
        let script = SCRIPT.replace('\r', "");
        let digest = BASE64_STANDARD.encode(Sha256::digest(&script));
        let policy = format!(
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"
        );
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    link rel="icon" href="data:,";
                    title { (self.title) " · freshdog" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    p #old role="alert" hidden {
                        strong { "This page is " span #age {} " old." }
                        " It tells nothing about today. If it is rebuilt on a schedule, the watchdog itself has stopped."
                    }
                    main {
                        header {
                            p.brand { "freshdog" @if let Some(repo) = self.repo { " · " (terminal(repo)) } }
                            h1 { span.sign.(self.status.word()) aria-hidden="true" { (sign(self.status)) } (self.title) }
                            p.tally { (self.tally) }
                            p.made {
                                "Made " time #made datetime=(self.now.to_rfc3339()) { (words::minute(self.now)) }
                                noscript { ". Compare that with today's date before you trust it." }
                            }
                        }
                        (body)
                        @if let Some(key) = &self.key { (key) }
                    }
                    script { (PreEscaped(script)) }
                }
            }
        };
        page.into_string() + "\n"
    }
}

/// Tells statuses apart without colour.
fn sign(status: Status) -> &'static str {
    match status {
        Status::Ok => "✓",
        Status::Waived | Status::Pending => "–",
        Status::Warning => "!",
        Status::Unverifiable => "?",
        Status::Broken | Status::Stale => "✕",
    }
}

pub fn badge(status: Status, word: &str) -> Markup {
    html! { span.badge.(status.word()) { span aria-hidden="true" { (sign(status)) " " } (word) } }
}

/// A sentence in which backticks mark code.
pub fn sentence(text: &str) -> Markup {
    let text = terminal(text);
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @for (index, piece) in text.split(|c| c == '`' && is_paired).enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

pub fn fix(text: Option<&str>) -> Markup {
    let mut lines = text.into_iter().flat_map(str::lines);
    let (first, rest) = (lines.next(), lines.map(terminal).collect::<Vec<String>>());
    html! {
        @if let Some(first) = first {
            div.fix { b { "Fix " } (sentence(first)) @if !rest.is_empty() { pre { (rest.join("\n")) } } }
        }
    }
}

/// Nothing unless `url` is a web address, since a server chose it.
pub fn link(label: &str, url: Option<&str>) -> Markup {
    let url = url.and_then(|url| url::Url::parse(url).ok());
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    html! { @if let Some(url) = url { " " a href=(url.as_str()) rel="noreferrer" { (label) } } }
}
