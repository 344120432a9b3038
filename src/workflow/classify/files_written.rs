//! The files in the workspace that commands are seen to write.

use crate::workflow::interpret::paths;
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Value;

/// The file that the command writes, as the command names it.
pub fn target(call: &Call) -> Option<Value> {
    let is_cluster = |word: &Value, last: char| {
        word.text.starts_with('-') && !word.text.starts_with("--") && word.text.ends_with(last)
    };
    let after =
        |last: char| call.words.iter().skip_while(|word| !is_cluster(word, last)).nth(1).cloned();
    let remote_name = || {
        let url =
            call.words.iter().find(|word| word.text.contains("://") && call.has_short('O'))?;
        Some(Value::text(url.text.rsplit('/').next()?).with(&url.origins))
    };
    let named = match call.program() {
        "curl" => call.option(&["--output"]).or_else(|| after('o')).or_else(remote_name),
        "wget" => call.option(&["--output-document"]).or_else(|| after('O')),
        "cp" | "mv" => call.words.last().cloned(),
        _ => call.option(&["--output", "--out", "-o"]),
    };
    named.filter(|file| &*file.text != "-").or(call.writes.clone())
}

/// The file that the command writes, as a path from the workspace's root.
pub fn by(call: &Call) -> Option<Value> {
    let file = target(call)?;
    let path = paths::resolve(&call.directory, &file.text);
    let is_computed =
        Value::text(&path).pattern().starts_with("*/") || Value::text(&path).pattern() == "*";
    paths::inside("", &path)
        .filter(|_| !is_computed)
        .map(|path| Value::text(path).with(&file.origins))
}
