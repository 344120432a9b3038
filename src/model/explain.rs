//! What each rule means, from the manual, so that it is written once.

use super::Rule;

const MANUAL: &str = include_str!("../../docs/rules.md");

/// The Markdown under the rule's heading.
pub fn section(rule: Rule) -> String {
    let heading = format!("### {rule}");
    let lines = MANUAL.lines().skip_while(|line| *line != heading).skip(1);
    let lines: Vec<&str> = lines.take_while(|line| !line.starts_with("##")).collect();
    lines.join("\n").trim().to_owned()
}

/// The section's first line.
pub fn summary(rule: Rule) -> String {
    section(rule).lines().next().unwrap_or_default().to_owned()
}
