//! The report as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::json;
use crate::model::{Check, Report, Rule, Status, Verdict, explain};

const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(report: &Report) -> String {
    let findings = || report.checks.iter().filter(|check| check.status >= Status::Warning);
    let rules: BTreeSet<Rule> = findings().map(|check| check.rule).collect();
    let notes = report.notes.iter().map(|note| json!({"level": "note", "message": message(note)}));
    let warning = "NOT REVIEWABLE: nothing was verified, so this is no all-clear";
    let warning = json!({"level": "warning", "message": message(warning)});
    // An empty list of results must not look like success.
    let notes = notes.chain((report.verdict() == Verdict::NotReviewable).then_some(warning));
    json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "freshdog",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(rule).collect::<Vec<Value>>(),
            }},
            "invocations": [{
                // Code scanning rejects the upload when this is false.
                "executionSuccessful": !findings().any(|check| check.rule == Rule::Usage),
                "toolExecutionNotifications": notes.collect::<Vec<Value>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": findings().map(result).collect::<Vec<Value>>(),
        }],
    }))
}

fn rule(rule: Rule) -> Value {
    let section = explain::section(rule);
    json!({
        "id": rule.id(),
        "shortDescription": {"text": explain::summary(rule)},
        "fullDescription": {"text": explain::summary(rule)},
        "help": {"text": section, "markdown": section},
    })
}

/// In SARIF, square brackets make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn result(check: &Check) -> Value {
    let fix = check.fix.as_ref().map(|fix| format!(". Fix: {fix}")).unwrap_or_default();
    let path =
        utf8_percent_encode(check.file.as_deref().unwrap_or_default(), NOT_IN_URI).to_string();
    let (line, column) = (check.line.unwrap_or(1), check.column.unwrap_or(1));
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let identity = format!("{:?}", (&check.repo, &check.job, check.rule.id(), &check.subject));
    let fingerprint: String =
        Sha256::digest(identity).iter().take(16).map(|byte| format!("{byte:02x}")).collect();
    json!({
        "ruleId": check.rule.id(),
        "level": match check.status {
            status if status.is_red() => "error",
            _ if check.advisory => "note",
            _ => "warning",
        },
        "message": message(&format!("{}{fix}", check.message)),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": format!("{scheme}{path}")},
            "region": {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1},
        }}],
        "partialFingerprints": {"freshdog/v1": fingerprint, "primaryLocationLineHash": fingerprint},
    })
}
