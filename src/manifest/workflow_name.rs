//! How a manifest names a workflow.

use crate::text::file_name;

/// A workflow as a manifest names it: by file name or path, in any letter case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkflowName(String);

impl WorkflowName {
    pub fn new(typed: &str) -> WorkflowName {
        WorkflowName(typed.trim().rsplit(['/', '\\']).next().unwrap_or_default().to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn names(&self, path: &str) -> bool {
        WorkflowName::keys_of(path).contains(&self.key())
    }

    /// For a lookup table: it names the workflows that have this among their [`Self::keys_of`].
    pub fn key(&self) -> String {
        self.0.to_lowercase()
    }

    /// The file's name in lower case, with and without its extension.
    pub fn keys_of(path: &str) -> [String; 2] {
        let file = file_name(path).to_lowercase();
        let stem = file.strip_suffix(".yml").or(file.strip_suffix(".yaml")).unwrap_or(&file);
        [stem.to_owned(), file]
    }
}
