//! Secret names, Actions settings and branch rules. The default token can read only the rules.

use std::collections::HashSet;

use serde::Deserialize;

use super::{Context, Question};
use crate::github::{ApiError, Route};
use crate::model::{CredentialKind, Fact, Unknown};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Store {
    Repository,
    Organisation,
    Environment(String),
}

/// The names of the secrets or variables in one store, in upper case.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Names(pub CredentialKind, pub Store);

#[derive(Deserialize)]
struct Named {
    name: String,
}

fn unknown(what: &'static str) -> impl Fn(ApiError) -> Unknown {
    move |error| match error.status() {
        Some(403) => Unknown::because(format!("this token may not read {what}")),
        _ => Unknown::because(error.to_string()),
    }
}

impl Question for Names {
    type Answer = HashSet<String>;

    async fn read(&self, context: &Context) -> Fact<HashSet<String>> {
        let (field, page_size) = match self.0 {
            CredentialKind::Secret => ("secrets", 100),
            CredentialKind::Variable => ("variables", 30),
        };
        let route = match &self.1 {
            Store::Repository => Route::new("actions").segment(field),
            Store::Organisation => Route::new("actions").segment(format!("organization-{field}")),
            Store::Environment(name) => Route::new("environments").segment(name).segment(field),
        };
        match context
            .settings_api()?
            .list_all::<Named>(route.with("per_page", page_size), Some(field))
            .await
        {
            Ok(listed) => Ok(listed.into_iter().map(|named| named.name.to_uppercase()).collect()),
            // These are asked only once the repository's own list was readable: there is no such store.
            Err(error)
                if self.1 != Store::Repository && matches!(error.status(), Some(404 | 422)) =>
            {
                Ok(HashSet::new())
            }
            Err(error) => Err(unknown(field)(error)),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ActionsSettings;

#[derive(Debug, Clone, Deserialize)]
pub struct TokenDefaults {
    pub default_workflow_permissions: String,
    /// Governs opening pull requests too.
    pub can_approve_pull_request_reviews: bool,
}

impl Question for ActionsSettings {
    type Answer = TokenDefaults;

    async fn read(&self, context: &Context) -> Fact<TokenDefaults> {
        let route = Route::new("actions/permissions/workflow");
        context.settings_api()?.get(route).await.map_err(unknown("settings"))
    }
}

/// The types of the rules that are in force on a branch.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct BranchRules(pub String);

#[derive(Deserialize)]
struct BranchRule {
    #[serde(rename = "type")]
    kind: String,
}

impl Question for BranchRules {
    type Answer = Vec<String>;

    async fn read(&self, context: &Context) -> Fact<Vec<String>> {
        let route = Route::new("rules/branches").segment(&self.0).with("per_page", 100);
        match context.api()?.list_all::<BranchRule>(route, None).await {
            Ok(rules) => Ok(rules.into_iter().map(|rule| rule.kind).collect()),
            // A plan or a server that has no rules answers so.
            Err(error) if matches!(error.status(), Some(403 | 404)) => Ok(Vec::new()),
            Err(error) => Err(unknown("branch rules")(error)),
        }
    }
}
