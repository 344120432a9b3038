//! The request that each service expects.

use serde_json::{Value, json};

use super::message::{Dialect, Message};
use crate::manifest::Service;

const EVENT_LIMIT: usize = 500;

/// Slack asks for at most 4,000 characters, and reads `<…>` as a mention or a link.
const SLACK: Dialect =
    Dialect { limit: 4000, escape: entities, link: |url| format!("<{}>", entities(url)) };
const DISCORD: Dialect =
    Dialect { limit: 2000, escape: backslashes, link: |url| format!("<{url}>") };
/// ntfy turns a message of 4,096 bytes or more into an attachment.
const PLAIN: Dialect = Dialect { limit: 4000, escape: str::to_owned, link: str::to_owned };

pub struct Request {
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: String,
}

pub fn request(service: Service, message: &Message<'_>) -> Request {
    match service {
        Service::Slack => {
            as_json(&json!({"text": message.text(&SLACK), "mrkdwn": false, "unfurl_links": false}))
        }
        Service::Discord => {
            as_json(&json!({"content": message.text(&DISCORD), "allowed_mentions": {"parse": []}}))
        }
        Service::Ntfy => ntfy(message),
        Service::Json => as_json(&json!({
            "version": 1,
            "now": message.report.now,
            "repo": message.repo(),
            "about": message.about,
            "verdict": message.report.verdict(),
            // Chats that copy Slack's format show this field.
            "text": message.text(&SLACK),
            "events": message.events.iter().take(EVENT_LIMIT).collect::<Vec<_>>(),
            "more_events": message.events.len().saturating_sub(EVENT_LIMIT),
        })),
    }
}

fn as_json(body: &Value) -> Request {
    Request { headers: vec![("content-type", "application/json")], body: body.to_string() }
}

/// The headers hold only our own words.
fn ntfy(message: &Message<'_>) -> Request {
    let (title, priority, tag) = match message.is_good_news() {
        true => ("freshdog: resolved", "default", "white_check_mark"),
        false => ("freshdog: needs attention", "high", "warning"),
    };
    let headers = vec![
        ("content-type", "text/plain; charset=utf-8"),
        ("title", title),
        ("priority", priority),
        ("tags", tag),
    ];
    Request { headers, body: message.text(&PLAIN) }
}

fn entities(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn backslashes(text: &str) -> String {
    let escaped = text
        .chars()
        .flat_map(|c| "\\*_~`|[]<>#".contains(c).then_some('\\').into_iter().chain([c]));
    escaped.collect()
}
