//! Reads the issues, plans and applies changes, and reports the result as `alert` checks.

use super::apply::{apply, check, describe};
use super::tracker::Tracker;
use crate::alert::alarm::{Alarm, Alarms, State};
use crate::alert::marker::Topic;
use crate::alert::plan::{Action, Planner, TrackedIssue};
use crate::github::{ApiError, RepoApi, needing};
use crate::manifest::AlertSettings;
use crate::model::{Check, Fact, Report, Status, Unknown};

pub struct IssueChannel<'a> {
    pub api: Fact<RepoApi>,
    /// The manifest's path from the repository's root. It tells this watchdog's issues from another's.
    pub manifest: &'a str,
    pub settings: &'a AlertSettings,
    pub is_dry_run: bool,
}

/// `has_left` says whether a job that has an issue but no alarm is gone for good.
pub async fn deliver(
    channel: &IssueChannel<'_>,
    alarms: Alarms,
    has_left: impl AsyncFn(&str) -> bool,
    report: &mut Report,
) {
    let checks = match try_to_deliver(channel, alarms, has_left, report).await {
        Ok(checks) if checks.is_empty() => {
            vec![check(Status::Ok, "the repository's issues can be read, and are turned on")]
        }
        Ok(checks) => checks,
        Err(why) => vec![undelivered("an alarm cannot be delivered", &why)],
    };
    let repo = report
        .jobs
        .first()
        .and_then(|job| job.repo.clone())
        .filter(|_| !report.spans_repositories());
    report.checks.extend(checks.into_iter().map(|check| Check { repo: repo.clone(), ..check }));
}

fn undelivered(what: &str, why: &Unknown) -> Check {
    Check { fix: why.fix.clone(), ..check(Status::Unverifiable, format!("{what}: {}", why.why)) }
}

fn unknown(error: ApiError) -> Unknown {
    match error.status() {
        Some(410) => issues_are_off(),
        _ => needing("issues: write")(error),
    }
}

fn issues_are_off() -> Unknown {
    Unknown::because("the repository has Issues disabled")
        .fix("turn them on in Settings → General → Features, or use `--issues off`")
}

async fn try_to_deliver(
    channel: &IssueChannel<'_>,
    mut alarms: Alarms,
    has_left: impl AsyncFn(&str) -> bool,
    report: &mut Report,
) -> Fact<Vec<Check>> {
    let api = channel.api.as_ref().map_err(Unknown::clone)?;
    match api.repository().await {
        Ok(repository) if repository.has_issues == Some(false) => return Err(issues_are_off()),
        Ok(repository) if repository.archived == Some(true) => {
            return Err(Unknown::because("the repository is archived").fix("use `--issues off`"));
        }
        _ if !api.client.has_token() && !channel.is_dry_run => {
            return Err(Unknown::because("there is no token").fix("set GITHUB_TOKEN"));
        }
        _ => {}
    }
    let tracker = Tracker { api, manifest: channel.manifest };
    let mut issues = tracker.open().await.map_err(unknown)?;
    for issue in &issues {
        if let (Topic::Job(name), false) =
            (&issue.topic, alarms.jobs.iter().any(|alarm| alarm.topic == issue.topic))
            && has_left(name).await
        {
            let state = State::Healthy("This job is no longer in the manifest.");
            alarms.jobs.push(Alarm {
                topic: issue.topic.clone(),
                state,
                assignees: Vec::new(),
                may_only_create: false,
            });
        }
    }
    let plan = |issues: &[TrackedIssue]| {
        Planner {
            manifest: channel.manifest,
            now: report.now,
            remind: channel.settings.remind,
            issues,
        }
        .plan(&alarms)
    };
    let mut actions = plan(&issues);
    let new_topics = actions.iter().filter_map(|action| match action {
        Action::Create(draft) => Some(&draft.topic),
        _ => None,
    });
    let new_topics: Vec<&Topic> = new_topics.collect();
    // If closed issues cannot be read, a new issue is opened instead. That is better than no alarm.
    if !new_topics.is_empty()
        && let Ok(closed) = tracker.closed(&new_topics).await
    {
        issues.extend(closed);
        actions = plan(&issues);
    }

    let mut open: Vec<(u64, Option<String>)> = issues
        .iter()
        .filter(|issue| issue.closed.is_none())
        .map(|issue| (issue.number, issue.url.clone()))
        .collect();
    let mut checks = Vec::new();
    for action in &actions {
        let what = describe(action);
        if channel.is_dry_run {
            report.notes.push(format!("dry run: would {what}"));
            continue;
        }
        tracing::info!("going to {}", crate::text::escape::terminal(&what));
        match (apply(&tracker, channel.settings, action, &mut checks).await, action) {
            (Ok(Some(url)), _) => report.issues.push(url),
            (Ok(_), Action::Reopen { number, .. }) => open.extend(
                issues
                    .iter()
                    .find(|issue| issue.number == *number)
                    .map(|issue| (*number, issue.url.clone())),
            ),
            (Ok(_), Action::Close { number, .. } | Action::Fold { number, .. }) => {
                open.retain(|(other, _)| other != number)
            }
            (Ok(_), Action::Create(_) | Action::Edit { .. }) => {}
            (Err(error), _) => {
                // On an existing issue, 410 means that it was deleted.
                let is_create = matches!(action, Action::Create(_) | Action::Reopen { .. });
                let why = if is_create { unknown(error) } else { needing("issues: write")(error) };
                checks.push(undelivered(&format!("could not {what}"), &why));
            }
        }
    }
    report.issues.extend(open.into_iter().filter_map(|(_, url)| url));
    Ok(checks)
}
