//! An issue's body: hidden lines that say whose it is and what was told, and then its text.

use std::fmt;

use crate::alert::memory::{Posted, Told, Topic, decode, encode};
use crate::text::words;

/// GitHub refuses a body over 65,536 characters.
const SIZE_LIMIT: usize = 65_000;
/// Past this, the webhook's lines would crowd out the text.
const HEAD_LIMIT: usize = 45_000;
const MARKER: &str = "<!-- freshdog v1 manifest=";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    /// What a person typed above the marker.
    pub preface: String,
    pub owner: String,
    pub topic: Topic,
    /// `None` where the Action opened the issue without the binary, or the line was edited away.
    pub told: Option<Told>,
    /// The workflow step that could not start, and that closes the issue once it can.
    pub step: Option<String>,
    pub posted: Posted,
    pub text: String,
}

impl Body {
    pub fn parse(body: &str) -> Option<Body> {
        let body = body.replace("\r\n", "\n");
        let (preface, rest) = body.split_once(MARKER)?;
        let (marker, rest) = rest.split_once(" -->")?;
        let (owner, topic) = marker.split_once(' ')?;
        // Below other text it may be a quotation, unless more of our lines follow it.
        let fences = preface.lines().filter(|line| line.trim_start().starts_with("```"));
        let is_quoted = fences.count() % 2 == 1
            || preface.rsplit('\n').next().is_some_and(|line| line.starts_with('>'))
            || !rest.contains("\n<!-- freshdog");
        if is_quoted && !preface.trim().is_empty() {
            return None;
        }
        let mut body = Body {
            preface: preface.trim().to_owned(),
            owner: decode(owner),
            topic: Topic::parse(topic)?,
            told: None,
            step: None,
            posted: Posted::new(),
            text: String::new(),
        };
        let text: Vec<&str> =
            rest.lines().filter(|line| body.read_hidden(line).is_none()).collect();
        body.text = text.join("\n").trim().to_owned();
        Some(body)
    }

    fn read_hidden(&mut self, line: &str) -> Option<()> {
        let line = line.trim().strip_prefix("<!-- freshdog-")?.strip_suffix(" -->")?;
        match line.split_once(' ')? {
            ("state", fields) => self.told = Told::parse(fields),
            ("step", step) => self.step = Some(decode(step)),
            ("webhook", rest) => {
                let (topic, fields) = rest.split_once(' ')?;
                self.posted.insert(Topic::parse(topic)?, Told::parse(fields)?);
            }
            _ => return None,
        }
        Some(())
    }
}

impl fmt::Display for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.preface.is_empty() { "" } else { "\n\n" };
        let mut head =
            format!("{}{gap}{MARKER}{} {} -->\n", self.preface, encode(&self.owner), self.topic);
        head.extend(self.told.iter().map(|told| format!("<!-- freshdog-state {told} -->\n")));
        head.extend(self.step.iter().map(|it| format!("<!-- freshdog-step {} -->\n", encode(it))));
        for (topic, told) in &self.posted {
            let line = format!("<!-- freshdog-webhook {topic} {told} -->\n");
            if head.len() + line.len() <= HEAD_LIMIT {
                head += &line;
            }
        }
        let room = SIZE_LIMIT.saturating_sub(head.len());
        writeln!(f, "{head}\n{}", words::cut(&self.text, room).trim())
    }
}
