//! Reads the issues, plans and applies changes, and keeps the webhook's memory in them.

use chrono::TimeDelta;

use super::apply::{Writer, check, describe};
use super::body::Body;
use super::owner::Owner;
use super::plan::{Action, Planner, TrackedIssue};
use super::tracker::Tracker;
use crate::alert::alarm::{Alarm, Alarms};
use crate::alert::memory::{Posted, Told, Topic};
use crate::github::{ApiError, RepoApi, needing};
use crate::model::{Check, Fact, Status, Unknown};
use crate::schedule::Time;

pub struct IssueChannel {
    pub api: Fact<RepoApi>,
    pub is_dry_run: bool,
    /// Names the workflow step that runs the Action, whatever its inputs are.
    pub step: Option<String>,
    /// A usage error kept the run from checking anything.
    pub is_stuck: bool,
}

/// The owner's issues, once they have been read.
pub struct Issues<'a> {
    channel: &'a IssueChannel,
    owner: String,
    writer: Writer<'a>,
    /// Open issues of other owners, which say that this step could not start.
    outdated: Vec<u64>,
}

impl IssueChannel {
    pub async fn read<'a>(
        &'a self,
        owner: &Owner,
        labels: &'a [String],
        now: Time,
        may_only_create: bool,
    ) -> Result<Issues<'a>, Box<Check>> {
        let refusal = |why: Unknown| Box::new(undelivered("an alarm cannot be delivered", &why));
        let tracker = Tracker::new(self.usable_api().await.map_err(refusal)?);
        let mut issues = tracker.open().await.map_err(unknown).map_err(refusal)?;
        let name = owner.name(&issues);
        let is_own = |issue: &TrackedIssue| issue.body.owner == name || owner.adopts(&issue.body);
        let is_of_this_step = |issue: &&TrackedIssue| {
            !self.is_stuck && self.step.is_some() && issue.body.step == self.step
        };
        let outdated = issues.iter().filter(is_of_this_step).map(|issue| issue.number).collect();
        self.leave_other_steps(&mut issues, may_only_create);
        // If closed issues cannot be read, a new issue is opened. That is better than no alarm.
        issues.extend(tracker.closed().await.unwrap_or_default());
        issues.retain(is_own);
        issues.sort_by_key(|issue| issue.number);
        issues.dedup_by_key(|issue| issue.number);
        let writer = Writer { tracker, labels, now, issues, checks: Vec::new() };
        Ok(Issues { channel: self, owner: name, writer, outdated })
    }

    /// An issue that says that a step could not start is that step's, and no other may close it.
    /// Steps that are stuck together share one.
    fn leave_other_steps(&self, open: &mut Vec<TrackedIssue>, may_only_create: bool) {
        let has_own = open.iter().any(|issue| issue.body.step == self.step);
        open.retain(|issue| match (&self.step, &issue.body.step) {
            _ if issue.body.topic != Topic::Shared || issue.body.step == self.step => true,
            (None, _) => true,
            (Some(_), Some(_)) => self.is_stuck && !has_own,
            // A run that may not edit this issue must still be able to tell of its mistake.
            (Some(_), None) => !(self.is_stuck && (has_own || may_only_create)),
        });
    }

    async fn usable_api(&self) -> Fact<&RepoApi> {
        let api = self.api.as_ref().map_err(Unknown::clone)?;
        match api.repository().await {
            Ok(repository) if repository.has_issues == Some(false) => Err(issues_are_off()),
            Ok(repository) if repository.archived == Some(true) => {
                Err(Unknown::because("the repository is archived").fix("use `--issues off`"))
            }
            _ if !api.client.has_token() && !self.is_dry_run => {
                Err(Unknown::because("there is no token").fix("set GITHUB_TOKEN"))
            }
            _ => Ok(api),
        }
    }
}

impl Issues<'_> {
    pub fn open(&self) -> impl Iterator<Item = &TrackedIssue> {
        self.writer.issues.iter().filter(|issue| issue.closed.is_none())
    }

    /// The topic's open issue, or else the one that was closed last.
    pub fn latest(&self, topic: &Topic) -> Option<&TrackedIssue> {
        let of_topic = || self.writer.issues.iter().filter(|issue| issue.body.topic == *topic);
        let closed_last = || of_topic().max_by_key(|it| (it.closed.map(|it| it.at), it.number));
        of_topic().find(|issue| issue.closed.is_none()).or_else(closed_last)
    }

    /// `has_left` says whether a job that has an issue but no alarm is gone for good.
    pub async fn add_removed_jobs(
        &self,
        alarms: &mut Alarms,
        has_left: impl AsyncFn(&str) -> bool,
    ) {
        for topic in self.open().map(|issue| &issue.body.topic) {
            if let Topic::Job(name) = topic
                && !alarms.jobs.iter().any(|alarm| alarm.topic == *topic)
                && has_left(name).await
            {
                alarms.jobs.push(Alarm::of_removed_job(topic.clone()));
            }
        }
    }

    /// Gives the notes of a dry run.
    pub async fn tell(&mut self, alarms: &Alarms, remind: Option<TimeDelta>) -> Vec<String> {
        let stuck_step = self.channel.step.as_deref().filter(|_| self.channel.is_stuck);
        let (owner, now, issues) = (self.owner.as_str(), self.writer.now, &self.writer.issues);
        let mut actions = Planner { owner, now, remind, stuck_step, issues }.plan(alarms);
        let is_planned_for = |number: u64| {
            let is_it = |issue: &TrackedIssue| issue.number == number;
            issues.iter().any(is_it)
                && (!alarms.shared.may_only_create || alarms.shared.is_failing())
        };
        actions.extend(self.outdated.iter().filter(|number| !is_planned_for(**number)).map(
            |&number| Action::Close { number, comment: "freshdog can start again.".to_owned() },
        ));
        let mut notes = Vec::new();
        for action in &actions {
            let what = describe(action);
            if self.channel.is_dry_run {
                notes.push(format!("dry run: would {what}"));
                continue;
            }
            tracing::info!("going to {}", crate::text::escape::terminal(&what));
            if let Err(error) = self.writer.apply(action).await {
                // On an existing issue, 410 means that it was deleted.
                let why = if action.opens() { unknown(error) } else { needing(WRITE)(error) };
                self.writer.checks.push(undelivered(&format!("could not {what}"), &why));
            }
        }
        notes
    }

    /// A job that waits for an issue of its own is remembered in the shared one.
    fn home_of(&self, topic: &Topic) -> Option<u64> {
        Some(self.latest(topic).or_else(|| self.latest(&Topic::Shared))?.number)
    }

    /// Where two issues disagree, the topic's own is right.
    pub fn posted(&self) -> Posted {
        let issues = self.writer.issues.iter();
        let mut lines: Vec<(bool, &Topic, &Told)> = Vec::new();
        for issue in issues {
            let is_home = |topic: &Topic| self.home_of(topic) == Some(issue.number);
            lines.extend(
                issue.body.posted.iter().map(|(topic, told)| (is_home(topic), topic, told)),
            );
        }
        lines.sort_by_key(|(is_home, _, told)| (*is_home, told.at));
        lines.into_iter().map(|(_, topic, told)| (topic.clone(), told.clone())).collect()
    }

    pub async fn remember(&mut self, posted: &Posted) {
        let homes: Vec<Option<u64>> = posted.keys().map(|topic| self.home_of(topic)).collect();
        for issue in self.writer.issues.clone().into_iter().filter(|_| !self.channel.is_dry_run) {
            let own = posted.iter().zip(&homes).filter(|(_, home)| **home == Some(issue.number));
            let own = own.map(|((topic, told), _)| (topic.clone(), told.clone())).collect();
            let body = Body { posted: own, ..issue.body.clone() };
            if body.to_string() != issue.body.to_string()
                && let Err(error) = self.writer.rewrite(issue.number, body).await
            {
                let why = needing(WRITE)(error);
                let message = format!(
                    "the webhook may repeat itself, because issue {} could not be updated: {}",
                    issue.number, why.why
                );
                let check = Check { fix: why.fix, ..check(Status::Warning, message) };
                self.writer.checks.push(check.advisory());
            }
        }
    }

    /// The `alert` checks, and the URLs of the open issues.
    pub fn finish(mut self) -> (Vec<Check>, Vec<String>) {
        if self.writer.checks.is_empty() {
            let message = "the repository's issues can be read, and are turned on";
            self.writer.checks.push(check(Status::Ok, message));
        }
        let urls = self.open().filter_map(|issue| issue.url.clone()).collect();
        (self.writer.checks, urls)
    }
}

const WRITE: &str = "issues: write";

fn undelivered(what: &str, why: &Unknown) -> Check {
    Check { fix: why.fix.clone(), ..check(Status::Unverifiable, format!("{what}: {}", why.why)) }
}

fn unknown(error: ApiError) -> Unknown {
    match error.status() {
        Some(410) => issues_are_off(),
        _ => needing(WRITE)(error),
    }
}

fn issues_are_off() -> Unknown {
    Unknown::because("the repository has Issues disabled")
        .fix("turn them on in Settings → General → Features, or use `--issues off`")
}
