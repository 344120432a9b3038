//! `suspect-change`: the commits to the workflow or its scripts after which delivery stopped.

use super::list;
use crate::evidence::Asked;
use crate::evidence::file_changes::{FileChange, FileChanges};
use crate::evidence::repository::RepositoryInfo;
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::model::{Check, Rule, Status, Via};
use crate::text::words;

const COMMIT_LIMIT: usize = 3;

pub fn judge(cx: &JobContext<'_>, states: &[OutputState]) -> Asked<Vec<Check>> {
    let ages = states.iter().filter_map(|state| state.checks.first());
    let stale = ages.filter(|age| age.status == Status::Stale);
    let spans = stale.filter_map(|age| age.last_change.zip(age.deadline));
    let (Some((after, deadline)), Some((source, _))) =
        (spans.min_by_key(|span| span.1), list::of_job(cx))
    else {
        return Ok(Vec::new());
    };
    // Where every run delivers, a commit after the first run that did not is no cause.
    let has_tolerance =
        cx.job.tolerance.is_some() || cx.job.outputs.iter().any(|it| it.tolerance.is_some());
    let history = source.search(after, |history| Ok(history.is_confirmed))?.ok();
    let runs =
        history.iter().filter(|it| it.is_confirmed && !has_tolerance).flat_map(|it| it.scheduled());
    let first_miss = runs.map(|run| run.created_at).filter(|time| *time > after).min();
    let until = first_miss.map_or(deadline, |time| time.min(deadline));

    let is_output = |file: &&String| cx.job.outputs.iter().any(|output| output.has_member(file));
    let files =
        source.workflow.plan.files.iter().filter(|file| !is_output(file)).cloned().collect();
    let changes = cx.facts.ask(FileChanges { files, after, until })?.unwrap_or_default();
    let repository = cx.facts.ask(RepositoryInfo)?.ok();
    let mut commits: Vec<(&FileChange, Vec<String>)> = Vec::new();
    for change in changes.iter() {
        match commits.iter_mut().find(|(first, _)| first.commit == change.commit) {
            Some((_, files)) => files.push(change.file.clone()),
            None => commits.push((change, vec![change.file.clone()])),
        }
    }
    let checks =
        commits.into_iter().take(COMMIT_LIMIT).map(|(FileChange { time, commit, .. }, files)| {
            let short: String = commit.chars().take(7).collect();
            let message = format!(
                "delivery stopped after commit {short} of {}, which changed {}",
                words::day(*time),
                words::some_of(&files)
            );
            let page = repository.as_ref().and_then(|it| it.html_url.as_ref());
            let check =
                Check::new(Rule::SuspectChange, Status::Warning, &short, message).via(Via::Git);
            let check = check
                .fix(format!("git show {short}"))
                .link(page.map(|it| format!("{it}/commit/{commit}")));
            Check { cause: true, ..check }
        });
    Ok(checks.collect())
}
