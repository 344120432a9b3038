//! Which of an output's changes are the job's own. Other changes are no sign of life.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::attribution::{landing_delay, opens_pull_requests, overlaps};
use super::list::{self, RunSource};
use crate::evidence::Asked;
use crate::evidence::observation::{Changed, Member, Observation, Stamp};
use crate::evidence::runs::Selection;
use crate::judge::context::JobContext;
use crate::manifest::Output;
use crate::model::{Fact, Part, Run, RunList, Unknown};
use crate::schedule::{Cadence, Time, after};
use crate::text::words;
use crate::workflow::names;

/// How many of an output's last changes show who usually makes them.
const DEPTH: usize = 12;
/// How many lists of older runs are read to place those changes.
const LOOKUPS: usize = 5;

/// If the job's author has been late this often before, a late change proves nothing.
const OFTEN: usize = 3;
/// A list of uploads can hold many of other workflows before the job's own.
const OWN_LIMIT: usize = 100;

/// Reads an output in the place that the members came from.
pub type Read<'a> = &'a dyn Fn(Arc<Output>) -> Asked<Fact<Option<Observation>>>;

/// The members, dated by the job's own last change. `None` where that is their last change, or
/// where history does not show which changes are the job's.
pub fn own_changes(
    cx: &JobContext<'_>,
    output: &Output,
    members: &[Member],
    read: Read<'_>,
) -> Asked<Option<Vec<Member>>> {
    let is_asked =
        cx.input.asks(Part::Runs) && !output.counts_anyone && output.content.timestamp.is_none();
    // A pull request lands whenever a person merges it.
    let Some((source, schedule)) =
        list::of_job(cx).filter(|(source, _)| is_asked && !opens_pull_requests(source.workflow))
    else {
        return Ok(None);
    };
    let Ok(latest) = source.list(Selection::Latest)? else { return Ok(None) };
    let kept_from = after(cx.input.now, -cx.input.retention);
    let mut runs = RunTimes { source, schedule, kept_from, latest, older: Vec::new(), gap: None };
    let mut is_plain = true;
    for stamp in members.iter().filter_map(|member| stamps(member).first()) {
        let may_be_the_job = stamp.run.is_some() || is_actions_bot(&stamp.author);
        is_plain = is_plain && may_be_the_job && runs.place(stamp)? == Place::InRun(stamp.time);
    }
    if is_plain {
        return Ok(None);
    }
    let deeper = match members.iter().all(|member| stamps(member).len() > 1) {
        true => Ok(members.to_vec()),
        false => read(Arc::new(output.with_depth(DEPTH)))?.map(|seen| match seen {
            Some(Observation::Found { members, .. }) => members,
            _ => Vec::new(),
        }),
    };
    let authors = runs.job_authors(deeper.as_deref().unwrap_or_default())?;
    let pasts: HashMap<&str, &Member> =
        deeper.iter().flatten().map(|member| (member.name.as_str(), member)).collect();
    let mut dated = members.to_vec();
    for member in &mut dated {
        let Some(last) = stamps(member).first().cloned() else { continue };
        let past = pasts.get(member.name.as_str());
        let own = runs.last_own(past.map_or(&[], |past| stamps(past)), &authors)?;
        let gap = deeper.as_ref().err().or(past.and_then(|past| past.stamps.as_ref().err()));
        let gap = gap.or(runs.gap.as_ref()).cloned();
        match (own, gap) {
            (Some(time), _) if time < last.time => {
                (member.changed, member.passed_over) =
                    (Changed::At(time), Some(aside(&last, time)));
            }
            (None, Some(gap)) if runs.place(&last)? != Place::InRun(last.time) => {
                let why = format!("its last change may not be the job's, and {}", gap.why);
                member.changed = Changed::no_later_than(last.time, Unknown { why, ..gap });
            }
            _ => {}
        }
    }
    Ok(Some(dated))
}

fn stamps(member: &Member) -> &[Stamp] {
    member.stamps.as_deref().unwrap_or_default()
}

fn is_actions_bot(author: &str) -> bool {
    let author = author.to_lowercase();
    ["github-actions", "<actions@", "<action@github.com>"].iter().any(|sign| author.contains(sign))
}

fn is_named_like_a_job(author: &str) -> bool {
    let words = names::words(author);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    has(&["bot", "ci", "action", "actions", "automated"]) && !has(&["dependabot", "renovate"])
}

fn aside(last: &Stamp, own: Time) -> String {
    let name = last.author.split(" <").next().unwrap_or_default();
    let what = match last.run {
        _ if last.authored == own => "a rebase".to_owned(),
        Some(_) => "another workflow's upload".to_owned(),
        None if is_actions_bot(&last.author) => "a change outside the job's runs".to_owned(),
        None => format!("a change by `{name}`"),
    };
    let day = words::day(last.time);
    format!("{what} on {day} does not count, unless you set `changed_by = \"anyone\"`")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// A run of the job made it, or was under way, at this time.
    InRun(Time),
    Outside,
    /// The runs of that time are gone, or were not read.
    NotKnown,
}

/// When the job's runs were under way, read as far as the changes need.
struct RunTimes<'a> {
    source: RunSource<'a>,
    schedule: &'a Cadence,
    kept_from: Time,
    latest: Rc<RunList>,
    /// Each with the time up to which it was asked for.
    older: Vec<(Time, Rc<RunList>)>,
    /// Why a list could not be read.
    gap: Option<Unknown>,
}

impl RunTimes<'_> {
    /// A list that holds the runs under way at `time`.
    fn around(&mut self, time: Time) -> Asked<Option<Rc<RunList>>> {
        let has_earlier = |list: &RunList| list.runs.last().is_some_and(|it| it.created_at <= time);
        if has_earlier(&self.latest) {
            return Ok(Some(self.latest.clone()));
        }
        let known = self.older.iter().find(|(end, list)| time <= *end && has_earlier(list));
        if let Some((_, list)) = known.or(self.older.iter().find(|(end, _)| time == *end)) {
            return Ok(Some(list.clone()));
        }
        // Before the first run that is kept, a missing run proves nothing.
        if self.latest.is_whole || time < self.kept_from || self.older.len() == LOOKUPS {
            return Ok(None);
        }
        let list = self.source.list(Selection::Before(time))?;
        let list = list.map_err(|why| self.gap = Some(why)).ok();
        self.older.extend(list.clone().map(|list| (time, list)));
        Ok(list)
    }

    fn place(&mut self, stamp: &Stamp) -> Asked<Place> {
        let (delay, mut place) = (landing_delay(self.schedule), Place::Outside);
        for time in [stamp.time, stamp.authored] {
            let made_it = |run: &Run| match stamp.run {
                Some(id) => run.id == id,
                None => overlaps(run, (time, time), delay) && !run.event.is_pull_request(),
            };
            match self.around(time)? {
                Some(list) if list.runs.iter().any(made_it) => return Ok(Place::InRun(time)),
                Some(_) => {}
                None => place = Place::NotKnown,
            }
        }
        Ok(place)
    }

    /// Those whose changes mostly fall in the job's runs. One such change could be chance.
    fn job_authors(&mut self, members: &[Member]) -> Asked<HashSet<String>> {
        let (mut counts, mut seen) = (HashMap::<&str, (usize, usize)>::new(), HashSet::new());
        let mut authors = HashSet::new();
        for stamp in members.iter().flat_map(|member| stamps(member).iter().take(DEPTH)) {
            if seen.insert((stamp.authored, &stamp.author)) {
                let (inside, outside) = counts.entry(&stamp.author).or_default();
                match self.place(stamp)? {
                    Place::InRun(_) => *inside += 1,
                    Place::Outside => *outside += 1,
                    Place::NotKnown => {}
                }
            }
        }
        // A job that stopped long ago has no runs left to compare with, so its name must do.
        let delivers = !self.source.workflow.summary.deliveries.is_empty();
        for (author, (inside, outside)) in counts {
            // A job that has just changed its name has only one change to show for it.
            let is_new_bot = inside == 1 && outside == 0 && is_named_like_a_job(author);
            if (inside >= 2 && inside > outside)
                || is_new_bot
                || (is_actions_bot(author) && delivers && outside == 0)
            {
                authors.insert(author.to_owned());
            }
        }
        Ok(authors)
    }

    fn last_own(&mut self, stamps: &[Stamp], authors: &HashSet<String>) -> Asked<Option<Time>> {
        let (mut newest, mut newest_in_run, mut late_before) = (None, None, 0);
        for stamp in stamps
            .iter()
            .filter(|it| it.run.is_some() || authors.contains(&it.author))
            .take(OWN_LIMIT)
        {
            match (self.place(stamp)?, stamp.run) {
                (Place::InRun(time), Some(_)) => return Ok(Some(time)),
                (_, Some(_)) => continue,
                (Place::InRun(time), None) => newest_in_run = newest_in_run.or(Some(time)),
                (Place::NotKnown, None) => newest_in_run = newest_in_run.or(Some(stamp.authored)),
                (Place::Outside, None) => late_before += usize::from(newest_in_run.is_some()),
            }
            newest = newest.or(newest_in_run).or(Some(stamp.time));
        }
        Ok(if late_before >= OFTEN { newest } else { newest_in_run })
    }
}
