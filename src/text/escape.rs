//! Escapes text from a repository or a server, so that it is safe to show.

use std::sync::OnceLock;

use regex::Regex;

/// One line with nothing that a terminal or the Actions runner would treat as a command.
pub fn terminal(text: &str) -> String {
    let visible: String = text
        .chars()
        .map(|c| match c {
            '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
            // Direction overrides can make a line read as something else.
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
            c if c.is_control() => char::REPLACEMENT_CHARACTER,
            c => c,
        })
        .collect();
    // The runner obeys `##[` anywhere in a line, and `::` after any indent.
    let line = visible.replace("##[", "## [");
    match line.trim_start().strip_prefix("::") {
        Some(rest) => format!(": :{rest}"),
        None => line,
    }
}

/// Markdown that shows `text` as it is: no mention, reference, link, HTML or marker.
/// Spans in backticks stay code, where GitHub interprets nothing.
pub fn markdown(text: &str) -> String {
    let line = terminal(text);
    let pieces: Vec<&str> = line.split('`').collect();
    let mut out = String::with_capacity(line.len());
    for (index, piece) in pieces.iter().enumerate() {
        let opened = index % 2 == 1;
        // Renderers disagree on a backslash before the closing backtick.
        let is_plain_span = !piece.trim().is_empty() && !piece.ends_with('\\');
        if opened && index + 1 < pieces.len() && is_plain_span {
            out.push_str(&code(piece));
            continue;
        }
        if opened {
            out.push_str("\\`");
        }
        out.push_str(&prose(piece));
        // Two spans side by side would merge their backticks.
        if piece.is_empty() && index > 0 && index + 1 < pieces.len() {
            out.push(WORD_JOINER);
        }
    }
    out
}

/// A Markdown code span.
pub fn code(text: &str) -> String {
    let inner = terminal(text).replace('`', "'").replace("<!--", "<! --");
    format!("`{inner}`")
}

/// Invisible, and enough to keep GitHub from reading a mention, a reference or a link.
const WORD_JOINER: char = '\u{2060}';

fn prose(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '@' | '#' => out.extend([c, WORD_JOINER]),
            '\\' | '*' | '[' | ']' | '~' | '$' => out.extend(['\\', c]),
            // Inside a word an underscore is plain, and secret names stay searchable.
            '_' if !out.ends_with(char::is_alphanumeric) => out.push_str("\\_"),
            c => out.push(c),
        }
    }
    out.replace("::", "\u{2060}:\u{2060}:")
        .replace("://", ":\u{2060}//")
        .replace("www.", "www\u{2060}.")
        .replace("GH-", "GH\u{2060}-")
}

/// The message of a workflow command.
pub fn command_message(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(terminal).collect();
    lines.join("\n").replace('%', "%25").replace('\n', "%0A")
}

/// A property of a workflow command, such as `file` or `title`.
pub fn command_property(text: &str) -> String {
    command_message(text).replace(':', "%3A").replace(',', "%2C")
}

/// Stars out what may be a secret in a quoted source: a URL's credentials and query, a `command`,
/// and anything shaped like a GitHub token. Every byte keeps its offset.
pub fn mask_secrets(text: &str) -> String {
    // Compiling a shape takes longer than a short report, so each waits until its mark is seen.
    const SHAPES: [(&str, &str); 7] = [
        ("://", r#"://([^\s/"']*)@"#),
        ("://", r#"://([^\s/"':]*:[^\s"']*)@"#),
        ("@", r#"(\w+:[^\s/"'@]+)@\w"#),
        ("?", r#"(?:://[^\s"'?]*)\?([^\s"']*)|\w\?(\w+=[^\s"']*)"#),
        (" ", r#"["'](?i:bearer|basic|token) ([^\s"']+)["']"#),
        (
            "command",
            r#"\bcommand["']?\s*=\s*(?:"""(?s:(.*?))"""|'''(?s:(.*?))'''|"((?:[^"\\\n]|\\.)*)|'([^'\n]*))"#,
        ),
        ("_", r"\b(?:gh[pousr]|github_pat)_([A-Za-z0-9_.-]{16,})"),
    ];
    static COMPILED: [OnceLock<Option<Regex>>; 7] = [const { OnceLock::new() }; 7];
    let marked = SHAPES.iter().zip(&COMPILED).filter(|((mark, _), _)| text.contains(mark));
    let shapes = marked.flat_map(|((_, shape), it)| it.get_or_init(|| Regex::new(shape).ok()));
    let mut masked = text.to_owned();
    for found in shapes.flat_map(|shape| shape.captures_iter(text)) {
        for secret in found.iter().skip(1).flatten() {
            let stars = secret.as_str().bytes().map(|byte| if byte == b'\n' { '\n' } else { '*' });
            masked.replace_range(secret.range(), &stars.collect::<String>());
        }
    }
    masked
}
