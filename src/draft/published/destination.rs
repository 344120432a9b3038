//! Where a publication goes.

use crate::workflow::interpret::run::StepRun;
use crate::workflow::interpret::value::Value;

/// In every name, `*` stands for a part that only the run knows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Destination {
    Analysis {
        tool: String,
        category: Option<String>,
    },
    Environment(String),
    /// `may_keep_its_date` where it may come wholly from a cache, with nothing else to date it.
    Image {
        name: String,
        may_keep_its_date: bool,
    },
    /// `BUCKET/KEY`.
    Objects(String),
    Issue {
        label: Option<String>,
        title: Option<String>,
    },
    /// A workflow that it starts, by file name or by name.
    Workflow(String),
    /// The type of a `repository_dispatch` event that it sends.
    Event(String),
    Release(String),
    /// Only of another repository.
    Branch(Option<String>),
    PullRequest(String),
}

/// Every text that a value can be, as with the legs of a matrix.
pub fn patterns(value: &Value) -> Vec<String> {
    value.options().iter().map(|text| Value::text(text).pattern().trim().to_owned()).collect()
}

/// The items of an input that lists them on lines or between commas.
pub fn items(value: &Value) -> Vec<String> {
    let all = patterns(value);
    let items = all.iter().flat_map(|list| list.split(['\n', ','])).map(str::trim);
    items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

pub fn input<'s>(step: &'s StepRun, names: &[&str]) -> Option<&'s Value> {
    names.iter().find_map(|name| step.input(name))
}

/// `None` for a pattern that says nothing.
pub fn telling(pattern: String) -> Option<String> {
    pattern.contains(char::is_alphanumeric).then_some(pattern)
}
