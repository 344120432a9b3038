//! Turns a fleet's report into one alarm for all of its repositories.

use std::collections::BTreeSet;

use super::alarm::{Alarm, Alarms, State, Trouble, WriteScope};
use super::marker::{Key, Topic};
use crate::model::{Check, Report, Rule, Status, Verdict};
use crate::render::markdown;
use crate::text::escape::markdown as plain;
use crate::text::words;

impl Alarms {
    /// A repository that fails `may_name` is only counted.
    pub fn of_fleet(
        report: &Report,
        assignees: &[String],
        write_scope: WriteScope,
        may_name: impl Fn(&str) -> bool,
    ) -> Alarms {
        let alarm = |topic: Topic, state: State| Alarm {
            topic,
            state,
            assignees: assignees.to_vec(),
            may_only_create: write_scope != WriteScope::Everything,
        };
        let may_name = |repo: &Option<String>| repo.as_deref().is_none_or(&may_name);
        Alarms {
            jobs: Vec::new(),
            shared: alarm(Topic::Fleet, state(report, &may_name)),
            test: alarm(Topic::Test, State::Unknown),
        }
    }
}

type MayName<'a> = &'a dyn Fn(&Option<String>) -> bool;

fn state(report: &Report, may_name: MayName<'_>) -> State {
    if report.verdict() != Verdict::NotReviewable
        && !report.checks.iter().any(|check| check.status.is_red())
    {
        return State::Healthy("Every job of the fleet is verified healthy again.");
    }
    let (named, unnamed): (Vec<&Check>, Vec<&Check>) =
        report.checks.iter().partition(|check| may_name(&check.repo));
    let count = |test: fn(Status) -> bool| {
        let matching = unnamed.iter().filter(|check| test(check.status));
        matching.map(|check| &check.repo).collect::<BTreeSet<_>>().len()
    };
    let (failing, troubled) = (count(Status::is_failure), count(Status::is_red));

    // The constant key keeps the set the same when a failure turns into an unknown. A digest could
    // confirm a guessed name, so those that are not named are numbered.
    let numbered = (0..=failing).map(|number| Key::new(Rule::Coverage, &[&number.to_string()]));
    let keys = |test: fn(Status) -> bool| {
        named.iter().filter(move |check| test(check.status)).map(|check| key(check))
    };
    let cleared = keys(|status| !status.is_red() && status != Status::Pending);
    let mut text = format!("{}\n", plain(&report.tally()));
    if report.verdict() == Verdict::NotReviewable {
        text += "\n**NOT REVIEWABLE**: nothing was verified, so this is no all-clear.\n";
    }
    if troubled > 0 {
        text += &format!(
            "\nNot named here, because they are not known to be public: {failing} failing and {} \
             unverifiable repositories. Run the fleet from a private repository to see them.\n",
            troubled - failing
        );
    }
    State::Failing(Trouble {
        failures: keys(Status::is_failure).chain(numbered).collect(),
        cleared_amid_unknowns: (report.count(Status::Unverifiable) > 0).then(|| cleared.collect()),
        began: None,
        text: text + &findings(report, may_name),
    })
}

/// Always uses the same rule: if a repository cannot be read, its static findings are unknown too.
fn key(check: &Check) -> Key {
    let [repo, job] = [&check.repo, &check.job].map(|part| part.as_deref().unwrap_or_default());
    Key::new(Rule::Coverage, &[repo, job, check.rule.id(), &check.subject])
}

fn findings(report: &Report, may_name: MayName<'_>) -> String {
    let mut text = String::new();
    let general = report.general(false).into_iter().filter(|check| check.status.is_red());
    // Problems of the fleet, such as a missing shard, go first because a long list gets cut.
    let (of_fleet, of_repositories): (Vec<&Check>, Vec<&Check>) =
        general.filter(|check| may_name(&check.repo)).partition(|check| check.repo.is_none());
    let list = |heading: String, checks: &[&Check]| match checks {
        [] => String::new(),
        _ => checks.iter().fold(format!("\n### {heading}\n\n"), |list, check| {
            list + &markdown::item(check, true)
        }),
    };
    text += &list("The fleet".to_owned(), &of_fleet);
    for block in report.blocks() {
        if block.worst.is_red() && may_name(&block.job.repo) {
            let repo = block.job.repo.as_deref().unwrap_or_default();
            let title = plain(&format!("{repo} · {}", block.job.name));
            let status = block.status().word().to_uppercase();
            text += &format!("\n### {status}: {title}\n\n{}", markdown::diagnosis(&block));
        }
    }
    text + &list(words::count(of_repositories.len(), "other problem"), &of_repositories)
}
