//! Issues that a run opens as its result. One that it opens only on trouble is an alarm instead.

use super::destination::{Destination, input, items, telling};
use crate::workflow::analysis::api_writes::ApiWrite;
use crate::workflow::interpret::value::Value;

pub fn of_write(write: &ApiWrite) -> Option<Destination> {
    let step = write.step;
    let (label, title) = match (write.call, step.input("script")) {
        (Some(call), _) => {
            let field = |name: &str| {
                let mut words = call.words.iter();
                words.find_map(|word| Some(Value::text(word.text.strip_prefix(name)?)))
            };
            let label = call.option(&["--label", "-l"]).or_else(|| field("labels[]="));
            (label, call.option(&["--title", "-t"]).or_else(|| field("title=")))
        }
        (None, Some(script)) => return of_script(&script.pattern()),
        // These edit an issue that is there already.
        _ if input(step, &["issue-number", "update_existing"])
            .is_some_and(|it| &*it.text != "false") =>
        {
            return None;
        }
        _ => (step.input("labels").cloned(), step.input("title").cloned()),
    };
    let label = label.and_then(|labels| items(&labels).into_iter().find(|it| !it.contains('*')));
    Some(Destination::Issue { label, title: title.and_then(|title| telling(title.pattern())) })
}

/// The script of `actions/github-script`, if it gets to its `issues.create` whatever happens.
fn of_script(script: &str) -> Option<Destination> {
    let (before, arguments) = script.split_once("issues.create(")?;
    let depth = before.matches('{').count().saturating_sub(before.matches('}').count());
    let is_in_try = depth == 1 && before.contains("try {") && !before.contains("catch");
    let statement = before.rsplit([';', '}']).next().unwrap_or(before);
    let last_lines = statement.lines().rev().take(2).map(str::trim_start);
    let is_conditional = |line: &str| line.starts_with("if") || line.starts_with("else");
    let leaves = |line: &str| line.contains("return") || line.contains("throw ");
    let may_leave = last_lines.into_iter().any(is_conditional)
        || before.contains("return;")
        || before
            .lines()
            .map(str::trim)
            .any(|line| line.starts_with("return") || (is_conditional(line) && leaves(line)));
    if may_leave || (depth > 0 && !is_in_try) {
        return None;
    }
    let title = literal(arguments, "title:").or_else(|| literal(before, "title ="));
    let label = literal(arguments, "labels:").filter(|label| !label.contains('*'));
    Some(Destination::Issue { label, title: title.and_then(telling) })
}

/// The string that follows `name`, with `*` for what is computed.
fn literal(code: &str, name: &str) -> Option<String> {
    let mut rest = code.split_once(name)?.1.trim_start_matches([' ', '[', '\n']).chars();
    let quote = rest.next().filter(|c| "'\"`".contains(*c))?;
    let (text, after) = rest.as_str().split_once(quote)?;
    let start = text.split("${").next().unwrap_or(text);
    let goes_on = start.len() < text.len() || after.trim_start().starts_with('+');
    Some(format!("{start}{}", if goes_on { "*" } else { "" }))
}
