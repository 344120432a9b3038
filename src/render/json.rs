//! JSON for programs.

/// Pretty JSON that is also safe to print in an Actions log.
pub fn pretty(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    json.replace("##[", "#\\u0023[") + "\n"
}
