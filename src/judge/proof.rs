//! `proof`: did the job that just ran really do its work?

use std::collections::HashSet;

use super::outputs::age::{self, Due};
use super::outputs::{content, follows, shrink};
use crate::evidence::lineage::Lineages;
use crate::evidence::observation::{Member, Observation};
use crate::evidence::worktree::{Compared, Delta};
use crate::manifest::{Declared, Job, Output};
use crate::model::{Check, Fact, Rule, Status, Unknown, Via};
use crate::schedule::Time;
use crate::text::words;

fn check(output: &Output, status: Status, what: &str) -> Check {
    let message = format!("{} {what}", output.describe(&output.subject));
    Check::new(Rule::Proof, status, &output.subject, message).via(Via::Content).at(&output.at)
}

pub fn unknown(output: &Output, why: &Unknown) -> Check {
    why.check(
        Rule::Proof,
        &output.subject,
        &format!("whether {} changed", output.describe(&output.subject)),
    )
    .at(&output.at)
}

fn idle(output: &Output, what: &str) -> Check {
    check(output, Status::Broken, what).fix("make the job fail when it cannot do its work")
}

pub fn missing_credential(declared: &Declared) -> Check {
    let Declared { kind, name, .. } = declared;
    let (rule, noun, context) = (kind.rule(), kind.noun(), kind.context());
    let message =
        format!("{noun} {name} is empty in the environment, so the command was not started");
    let fix = format!(
        "set it; in a workflow, also give the step `{name}: ${{{{ {context}.{name} }}}}` under `env:`"
    );
    Check {
        cause: true,
        ..Check::new(rule, Status::Broken, name, message)
            .via(Via::Environment)
            .at(&declared.at)
            .fix(fix)
    }
}

fn newest(output: &Output, members: &[Member]) -> Option<Time> {
    members.iter().filter_map(|member| age::reading(member, output).changed.earliest()).max()
}

/// How old the output was before the job ran.
pub fn previous(output: &Output, before: &Fact<Observation>, now: Time) -> String {
    let described = output.describe(&output.subject);
    let name = described.trim_start_matches("the ");
    let age = |time: Time| words::span(now - time);
    match before {
        Ok(Observation::Missing(_)) => format!("there is no {name} yet; this is the first"),
        Ok(Observation::Found { members, .. }) => match (
            newest(output, members),
            members.first().and_then(|member| member.changed.latest()),
        ) {
            (Some(time), _) => format!("the previous {name} is {} old", age(time)),
            (None, Some(bound)) => format!("the previous {name} is at least {} old", age(bound)),
            (None, None) => format!("the age of the previous {name} is unknown"),
        },
        Ok(Observation::Misread { why, .. }) | Err(Unknown { why, .. }) => {
            format!("the age of the previous {name} is unknown: {why}")
        }
    }
}

/// Whether enough of an output's members have changed.
fn is_enough(output: &Output, changed: usize, idle: usize) -> bool {
    let needed = output.min_fresh.map(|share| share.of(changed + idle));
    changed > 0 && needed.map_or(!output.each || idle == 0, |needed| changed >= needed)
}

/// The files that are this run's work, or why there are none. `ignored` are those that git would leave out.
pub fn work_on_disk<'a>(
    output: &Output,
    files: &'a [Compared],
    ignored: &HashSet<String>,
    allows_unchanged: bool,
) -> Result<Vec<&'a Compared>, Box<Check>> {
    let least = if allows_unchanged { Delta::SameBytes } else { Delta::Changed };
    let (lost, kept): (Vec<&Compared>, Vec<&Compared>) =
        files.iter().partition(|compared| ignored.contains(&compared.file.name));
    let (work, idle_files): (Vec<&Compared>, Vec<&Compared>) =
        kept.into_iter().partition(|compared| compared.delta >= least);
    let names = |files: &[&Compared]| {
        words::some_of(&files.iter().map(|compared| compared.file.name.clone()).collect::<Vec<_>>())
    };
    let lost: Vec<&Compared> =
        lost.into_iter().filter(|compared| compared.delta >= least).collect();
    let unchanged = |what: &str| {
        check(output, Status::Broken, what).fix("if that can be right, add --allow-unchanged")
    };
    Err(Box::new(match idle_files.iter().map(|compared| compared.delta).max() {
        None if !work.is_empty() => return Ok(work),
        Some(_) if is_enough(output, work.len(), idle_files.len()) => return Ok(work),
        Some(_) if !work.is_empty() => {
            idle(output, &format!("changed only in part, and not in {}", names(&idle_files)))
        }
        _ if !lost.is_empty() => check(
            output,
            Status::Broken,
            &format!("cannot be committed: git ignores {}", names(&lost)),
        )
        .fix("take it out of .gitignore, or use `file` for an output that is not committed"),
        Some(Delta::OnlyIgnored) if output.content.ignore_dates => {
            unchanged(&format!("changed only in {}", output.content.ignored().unwrap_or_default()))
        }
        Some(Delta::OnlyIgnored) => unchanged("changed only in lines that `ignore_lines` matches"),
        Some(Delta::SameBytes) => unchanged("is unchanged: it was rewritten with the same bytes"),
        Some(_) => idle(output, "is unchanged: the job did not write it"),
        None => idle(output, "does not exist: the job did not write it"),
    }))
}

/// The checks of an output whose `members` are this run's work.
pub fn of_work(due: Due<'_>, members: &[Member]) -> Vec<Check> {
    let output = due.output;
    let what = match members {
        [only] if only.name != output.subject => format!("was written: {}", only.name),
        [_] => "was written".to_owned(),
        _ => format!("was written: {}", words::count(members.len(), "file")),
    };
    // A changed file with an old timestamp inside is not new data.
    let age = output.content.timestamp.is_some().then(|| due.of_members(members, Via::Content));
    let content = content::judge(output, members);
    [Some(check(output, Status::Ok, &what)), age.filter(|age| age.status != Status::Ok), content]
        .into_iter()
        .flatten()
        .collect()
}

/// The check of an output that need not change, because the one that it follows has not.
pub fn not_due(output: &Output, own: &Observation, upstream: &Observation) -> Option<Check> {
    let (Observation::Found { members, .. }, Observation::Found { members: others, .. }) =
        (own, upstream)
    else {
        return None;
    };
    let each = members.chunks(if output.each { 1 } else { members.len().max(1) });
    let last = each.map(|members| follows::newest_of(output, members).ok()).min()??;
    let followed = output.follows.as_ref()?;
    let what = format!("is not due: {} has not changed", followed.describe(&followed.subject));
    (follows::newest_of(followed, others).ok()? <= last).then(|| check(output, Status::Ok, &what))
}

/// Adds the verdict of `max_shrink` on this run's `members` to their other checks.
pub fn add_size(due: Due<'_>, past: &Fact<Lineages>, members: &[Member], checks: &mut Vec<Check>) {
    let past = past.as_ref().map(|past| shrink::continued(due, past, members));
    let content = checks.extract_if(.., |check| check.rule == Rule::OutputContent).next();
    checks.extend(shrink::worse(content, shrink::judge(due, &past.map_err(Unknown::clone))));
}

/// For an output that is not on this disk: its clock must have moved past `before`, which is `None`
/// where it did not exist.
pub fn of_remote(
    due: Due<'_>,
    before: &Fact<Option<Time>>,
    after: &Fact<Observation>,
) -> Vec<Check> {
    let output = due.output;
    let verdict = match (before, after) {
        (_, Ok(Observation::Missing(missing))) => idle(output, &missing.how),
        (_, Ok(Observation::Misread { why, fix })) => {
            unknown(output, &Unknown::because(why).fix(fix))
        }
        (Err(why), _) | (_, Err(why)) => unknown(output, why),
        (Ok(before), Ok(Observation::Found { members, .. })) => {
            let moved = members.iter().map(|member| Ok(Some(clock(output, member)?) > *before));
            match moved.collect::<Fact<Vec<bool>>>() {
                Ok(moved)
                    if is_enough(
                        output,
                        moved.iter().filter(|it| **it).count(),
                        moved.iter().filter(|it| !**it).count(),
                    ) =>
                {
                    return of_work(due, members);
                }
                Ok(_) => idle(output, "is unchanged: it is no newer than before the job"),
                Err(why) => unknown(output, &why),
            }
        }
    };
    vec![verdict]
}

/// A plain date counts as the end of its day.
fn clock(output: &Output, member: &Member) -> Fact<Time> {
    let reading = age::reading(member, output);
    Ok(crate::schedule::after(reading.changed.exact()?, reading.blur))
}

/// The clock of an output before the job ran, for [`of_remote`].
pub fn clock_before(output: &Output, before: &Fact<Observation>) -> Fact<Option<Time>> {
    match before.as_ref().map_err(Unknown::clone)? {
        Observation::Missing(_) => Ok(None),
        Observation::Misread { why, fix } => Err(Unknown::because(why).fix(fix)),
        Observation::Found { members, .. } => {
            let times = members.iter().map(|member| clock(output, member));
            Ok(times.collect::<Fact<Vec<Time>>>()?.into_iter().max())
        }
    }
}

fn of_command(status: Status, subject: &str, message: String) -> Check {
    Check::new(Rule::Proof, status, subject, message).via(Via::Command)
}

/// `how` ends a sentence that starts with the command.
pub fn failed_command(how: &str) -> Check {
    of_command(Status::Broken, "command", format!("the command {how}"))
}

/// `failure` says how `verify` failed, if it did.
pub fn of_verify(failure: Option<&str>) -> Check {
    match failure {
        None => of_command(Status::Ok, "verify", "`verify` passed".to_owned()),
        Some(how) => of_command(
            Status::Broken,
            "verify",
            format!("`verify` {how}; what it printed is above"),
        ),
    }
}

pub fn altered_by_verify(output: &Output, file: &str) -> Check {
    let message = format!("`verify` altered {file}, and the verifier may not fix the work");
    of_command(Status::Broken, &output.subject, message)
        .fix("move that change into the job's command")
}

pub fn nothing_to_prove(job: &Job) -> Check {
    let why = Unknown::because("the job has no output and no `verify`");
    let why = why.fix("give it one in the manifest");
    why.check(Rule::Proof, &job.name, "whether the work was done").at(&job.at)
}
