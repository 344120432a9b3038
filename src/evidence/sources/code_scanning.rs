//! `code_scanning`: the last analysis of the default branch that has no error.

use std::sync::Arc;

use serde::Deserialize;

use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::observation::{Changed, Member, Observation, Stamp, list_too_long};
use crate::github::{ApiError, Route, needing};
use crate::manifest::{Landing, Location, Output, Pattern, Shape, Spec, Subject, Table, key};
use crate::model::{Fact, Unknown, Via};
use crate::schedule::Time;

const PERMISSION: &str = "security-events: read";

pub struct CodeScanning {
    category: Option<Pattern>,
}

impl Source for CodeScanning {
    const SPEC: Spec = Spec {
        key: "code_scanning",
        about: "A glob for the tool of a code-scanning analysis, such as CodeQL",
        noun: "analysis by",
        landing: Landing::Deployment,
        keys: &[key("category", Shape::Text, "A glob for the analysis's category")],
        shared_keys: &["repo", "exclude"],
        text_with: None,
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, CodeScanning)> {
        let tool = table.parse("code_scanning", Pattern::name)?;
        let category = table.parse("category", Pattern::name);
        let suffix = category.as_ref().map(|category| format!("of {}", category.as_str()));
        Some((Subject { suffix, ..tool.into() }, CodeScanning { category }))
    }

    fn location(&self) -> Location {
        Location::GitHub
    }

    fn permission(&self) -> Option<&'static str> {
        Some(PERMISSION)
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        let api = context.api()?;
        let branch = &api.repository().await.map_err(refused)?.default_branch;
        let reference = format!("refs/heads/{branch}");
        let is_wanted = |analysis: &&Analysis| {
            analysis.reference == reference
                && output.is_named(analysis.tool_name())
                && self.category.as_ref().is_none_or(|wanted| analysis.is_in(wanted))
        };
        let mut route = Route::new("code-scanning/analyses").with("ref", &reference).paged();
        if !output.is_glob() {
            route = route.with("tool_name", &output.subject);
        }
        let has_one = |all: &[Analysis]| all.iter().filter(is_wanted).any(Analysis::is_sound);
        let never = format!("was never uploaded for {branch}");
        let listing = match api.list(route, None, 10, has_one).await {
            Err(ApiError::Status { status: 404, message }) if message.contains("no analysis") => {
                return Ok(Observation::missing(Via::Api, never));
            }
            listing => listing.map_err(refused)?,
        };

        let (sound, faulty): (Vec<&Analysis>, Vec<&Analysis>) =
            listing.items.iter().filter(is_wanted).partition(|analysis| analysis.is_sound());
        let stamps: Vec<Stamp> = sound.iter().map(|it| Stamp::new(it.created_at, None)).collect();
        let newest = sound.into_iter().max_by_key(|analysis| analysis.created_at);
        let member = match (newest, listing.items.last().filter(|_| !listing.is_whole)) {
            (Some(newest), _) => {
                Member::new(newest.tool_name(), Changed::At(newest.created_at)).with_stamps(stamps)
            }
            (None, Some(oldest)) => Member::new(
                &output.subject,
                Changed::no_later_than(oldest.created_at, list_too_long()),
            ),
            (None, None) if faulty.is_empty() => return Ok(Observation::missing(Via::Api, never)),
            (None, None) => return Ok(Observation::missing(Via::Api, "always ended in an error")),
        };
        let has_failed = faulty.iter().any(|it| Some(it.created_at) > member.changed.earliest());
        let passed_over = has_failed.then(|| "a newer one ended in an error".to_owned());
        Ok(Observation::Found { via: Via::Api, members: vec![Member { passed_over, ..member }] })
    }
}

#[derive(Deserialize)]
struct Analysis {
    #[serde(rename = "ref")]
    reference: String,
    created_at: Time,
    error: Option<String>,
    category: Option<String>,
    tool: Tool,
}

#[derive(Deserialize)]
struct Tool {
    name: Option<String>,
}

impl Analysis {
    fn tool_name(&self) -> &str {
        self.tool.name.as_deref().unwrap_or_default()
    }

    fn is_sound(&self) -> bool {
        self.error.as_deref().is_none_or(str::is_empty)
    }

    /// An upload's category may be stored with a slash at its end.
    fn is_in(&self, wanted: &Pattern) -> bool {
        let category = self.category.as_deref().unwrap_or_default();
        let bare = category.trim_end_matches('/');
        wanted.matches(bare) || wanted.matches(&format!("{bare}/"))
    }
}

/// GitHub also answers 403 where code scanning is switched off.
fn refused(error: ApiError) -> Unknown {
    let is_forbidden = error.status() == Some(403);
    let unknown = needing(PERMISSION)(error);
    match is_forbidden {
        true => unknown.fix(format!("grant the token `{PERMISSION}`, and turn on code scanning")),
        false => unknown,
    }
}
