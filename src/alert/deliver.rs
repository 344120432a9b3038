//! Gives a run's alarms to each channel, and adds to the report how that went.

use super::alarm::{Alarm, Alarms, Cleared, News};
use super::fleet;
use super::issues::{IssueChannel, Issues, Owner};
use super::memory::{Posted, Topic};
use super::webhook::{Event, Message, Webhook};
use crate::manifest::AlertSettings;
use crate::model::{Check, Report};
use crate::schedule::Time;

pub struct Channels<'a> {
    pub owner: Owner,
    pub settings: &'a AlertSettings,
    pub now: Time,
    pub issues: Option<IssueChannel>,
    pub webhook: Option<Webhook>,
}

impl Channels<'_> {
    /// `logged` is the logbook's memory of the webhook, which this brings up to date. `has_left`
    /// says whether a job that has an issue but no alarm is gone for good.
    pub async fn deliver(
        &self,
        mut alarms: Alarms,
        has_left: impl AsyncFn(&str) -> bool,
        logged: &mut Posted,
        report: &mut Report,
    ) {
        let mut checks = Vec::new();
        let mut issues = match &self.issues {
            Some(channel) => {
                let (labels, is_narrow) = (&self.settings.labels, alarms.shared.may_only_create);
                let read = channel.read(&self.owner, labels, self.now, is_narrow).await;
                read.map_err(|check| checks.push(*check)).ok()
            }
            None => None,
        };
        if let Some(issues) = &mut issues {
            issues.add_removed_jobs(&mut alarms, has_left).await;
            report.notes.extend(issues.tell(&alarms, self.settings.remind).await);
            let told =
                issues.open().filter_map(|it| Some((it.body.told.as_ref()?, it.url.clone())));
            let unseen = told.filter_map(|(told, url)| fleet::unseen(&alarms.shared, told, url));
            report.checks.extend(unseen);
        }
        if let Some(webhook) = &self.webhook {
            let told = logged.get(&Topic::Fleet).filter(|_| self.issues.is_none());
            report.checks.extend(told.and_then(|told| fleet::unseen(&alarms.shared, told, None)));
            logged.extend(issues.iter().flat_map(Issues::posted));
            checks.extend(self.post(webhook, alarms, issues.as_ref(), logged, report).await);
            if let Some(issues) = &mut issues {
                issues.remember(logged).await;
            }
        }
        if let Some((own, urls)) = issues.map(Issues::finish) {
            checks.extend(own);
            report.issues.extend(urls);
        }
        let repo = report.jobs.first().and_then(|job| job.repo.clone());
        let repo = repo.filter(|_| !report.spans_repositories());
        report.checks.extend(checks.into_iter().map(|check| Check { repo: repo.clone(), ..check }));
    }

    /// `posted` changes only once the message has arrived, so the next run sends a lost one again.
    async fn post(
        &self,
        webhook: &Webhook,
        mut alarms: Alarms,
        issues: Option<&Issues<'_>>,
        posted: &mut Posted,
        report: &Report,
    ) -> Option<Check> {
        let issue_of = |topic: &Topic| issues.and_then(|issues| issues.latest(topic));
        let is_removed = |topic: &&Topic| {
            alarms.has_every_job
                && alarms.iter().all(|alarm| alarm.topic != **topic)
                && issue_of(topic).is_none_or(|issue| issue.closed.is_some())
        };
        let removed: Vec<Topic> = posted.keys().filter(is_removed).cloned().collect();
        alarms.jobs.extend(removed.into_iter().map(Alarm::of_removed_job));

        // Closing the fleet's issue is how a person says that a repository is gone on purpose.
        let is_closed = issue_of(&Topic::Fleet).is_some_and(|issue| issue.closed.is_some());
        if is_closed && alarms.shared.all_clear.is_some() && !alarms.shared.may_only_create {
            alarms.shared.cleared = Cleared::ALL;
        }

        let (mut events, mut after) = (Vec::new(), posted.clone());
        for alarm in alarms.iter() {
            let (before, issue) = (posted.get(&alarm.topic), issue_of(&alarm.topic));
            let is_declined = issue.and_then(|it| it.closed).is_some_and(|it| it.as_not_planned);
            let remind = self.settings.remind.filter(|_| !is_declined);
            let (news, told) = alarm.news(before, self.now, remind);
            match told.filter(|_| alarm.topic != Topic::Test) {
                Some(told) => after.insert(alarm.topic.clone(), told),
                None => after.remove(&alarm.topic),
            };
            let issue = issue.filter(|it| it.closed.is_none() || news == Some(News::Recovered));
            let url = issue.and_then(|issue| issue.url.clone());
            events.extend(news.map(|news| Event::new(alarm, news, before, url, self.now)));
        }
        events.sort_by_key(|event| event.news);
        let check = match events.is_empty() {
            true => None,
            false => webhook.post(&Message { about: &self.owner.name(&[]), report, events }).await,
        };
        if check.is_none() {
            *posted = after;
        }
        check
    }
}
