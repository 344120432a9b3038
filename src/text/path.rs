//! Paths as git and URLs write them, with `/` between the parts.

pub fn file_name(path: &str) -> &str {
    // Quicker than `rsplit`, and the audit calls this for every command.
    let start = path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1);
    path.get(start..).unwrap_or(path)
}
