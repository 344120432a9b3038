//! A job to watch.

use std::sync::Arc;

use chrono::{NaiveDate, TimeDelta};
use chrono_tz::Tz;

use super::settings::{login, moment, runbook};
use super::table::Table;
use super::{Kind, Output, WorkflowName};
use crate::model::{CredentialKind, Level};
use crate::schedule::{Cadence, Cron, Named, Rest, Time, parse_duration, parse_zone};
use crate::text::{Mistake, Place, words};

/// A name must fit an issue's title.
const NAME_LIMIT: usize = 200;

#[derive(Debug, Clone)]
pub struct Job {
    pub name: String,
    pub at: Place,
    pub workflow: Option<WorkflowName>,
    pub outputs: Vec<Arc<Output>>,
    pub cadence: Option<Cadence>,
    pub tolerance: Option<TimeDelta>,
    pub grace: Option<TimeDelta>,
    pub since: Option<Time>,
    /// The first and last day of each rest.
    skip: Vec<(NaiveDate, NaiveDate)>,
    zone: Option<Tz>,
    pub owners: Vec<String>,
    pub runbook: Option<String>,
    pub credentials: Vec<Declared>,
    pub permissions: Vec<(String, Level)>,
    pub verify: Option<String>,
}

/// A secret or variable that the manifest names.
#[derive(Debug, Clone)]
pub struct Declared {
    pub kind: CredentialKind,
    /// As typed: GitHub ignores its case, an environment does not.
    pub name: String,
    pub required: bool,
    pub at: Place,
}

impl Job {
    pub(super) fn read(table: &Table<'_>, kinds: &'static [Kind]) -> Option<Job> {
        let own_zone = table.parse("timezone", parse_zone);
        let (zone, skip) = (own_zone.unwrap_or(Tz::UTC), table.list("skip", days));
        let rest = Rest::new(&skip, zone);
        let listed = table.items("outputs");
        let outputs =
            listed.iter().filter_map(|item| Output::read(table.reader, item, zone, kinds));
        let job = Job {
            at: table.place("name"),
            workflow: table.text("workflow").as_deref().map(WorkflowName::new),
            outputs: outputs.map(Arc::new).collect(),
            cadence: table.parse("cadence", |typed| Ok(cadence(typed, zone)?.resting(&rest))),
            skip,
            zone: own_zone,
            tolerance: table.parse("tolerance", parse_duration),
            grace: table.parse("grace", parse_duration),
            since: table.parse("since", |typed| moment(typed, zone).map(|(start, _)| start)),
            owners: table.list("owners", login),
            runbook: table.parse("runbook", runbook),
            credentials: credentials(table),
            permissions: table.map("permissions", permission),
            verify: table.text("verify"),
            name: table.required_text("name", "job")?,
        };
        if job.name.chars().count() > NAME_LIMIT || job.name.contains(char::is_control) {
            let problem = format!("a job's name is one line of at most {NAME_LIMIT} characters");
            table.refuse("name", problem, "shorten it");
        }
        if !table.has("workflow") {
            job.refuse_what_needs_a_workflow(table, listed.is_empty());
        }
        for (output, item) in job.outputs.iter().zip(&listed) {
            let blind = output.follows.as_ref().filter(|it| it.shows_only_its_last_change());
            if let Some(upstream) = blind.filter(|_| job.tolerance_of(output).is_none()) {
                let key = upstream.spec.key;
                table.reader.refuse(
                    item.span(),
                    format!("a `{key}` shows only its last change, which could put off this deadline for ever"),
                    "add a `tolerance`, as the longest that this output may fall behind",
                );
            }
        }
        Some(job)
    }

    fn refuse_what_needs_a_workflow(&self, table: &Table<'_>, has_no_outputs: bool) {
        let has_deadline = table.has("cadence")
            || table.has("tolerance")
            || self
                .outputs
                .iter()
                .all(|output| output.tolerance.or(output.content.ahead).is_some());
        if has_no_outputs {
            table.refuse_incomplete(
                format!("job `{}` has nothing to watch", self.name),
                "add `outputs = [\"…\"]`, or `workflow = \"….yml\"` to watch its runs",
            );
        } else if !has_deadline {
            table.refuse_incomplete(
                format!("job `{}` does not say how often it runs", self.name),
                "add `cadence = \"daily\"`, a `tolerance`, or the `workflow` that has its schedule",
            );
        }
    }

    /// When `output`, last changed at `last`, turns stale. `None` when nothing says how often.
    pub fn deadline(&self, output: &Output, cadence: Option<&Cadence>, last: Time) -> Option<Time> {
        let tolerated = self.tolerance_of(output).map(|it| self.rest(cadence).after(last, it));
        let scheduled = || Some(cadence?.deadline(last, output.grace.or(self.grace)));
        match output.follows {
            // Here a tolerance is only a ceiling.
            Some(_) => tolerated.into_iter().chain(scheduled()).min(),
            None => tolerated.or_else(scheduled),
        }
    }

    /// The days of `skip`: in the job's zone, or else in that of its cron.
    pub fn rest(&self, cadence: Option<&Cadence>) -> Rest {
        let of_cron = || Some(cadence?.crons().first()?.zone());
        Rest::new(&self.skip, self.zone.or_else(of_cron).unwrap_or(Tz::UTC))
    }

    /// Its workflow's schedule, without the days of `skip`.
    pub fn schedule(&self, of_workflow: Cadence) -> Cadence {
        let rest = self.rest(Some(&of_workflow));
        of_workflow.resting(&rest)
    }

    pub fn tolerance_of(&self, output: &Output) -> Option<TimeDelta> {
        output.tolerance.or(self.tolerance)
    }
}

fn cadence(typed: &str, zone: Tz) -> Result<Cadence, Mistake> {
    let word = typed.trim().trim_start_matches('@');
    if let Some(named) = Named::ALL.iter().find(|named| named.name.eq_ignore_ascii_case(word)) {
        return Ok(Cadence::Named(*named));
    }
    if word.starts_with(char::is_alphabetic) || !word.contains(' ') {
        let names = Named::ALL.map(|named| named.name);
        let help = match words::nearest(word, names) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("use {}, a cron, or a `tolerance`", names.join(", ")),
        };
        return Err(Mistake::new(format!("unknown cadence `{typed}`"), help));
    }
    let invalid = |why: &str| {
        Mistake::new(
            format!("`{typed}` is no valid cron: {why}"),
            "write one such as `17 6 * * 1-5`",
        )
    };
    let cron = Cron::parse(word, zone).map_err(|why| invalid(&why))?;
    Cadence::of_crons(vec![cron]).ok_or_else(|| invalid("it never fires"))
}

/// One day, or `FIRST..LAST`.
fn days(typed: &str) -> Result<(NaiveDate, NaiveDate), Mistake> {
    const FORM: &str = "write a day as 2026-12-25, and several as \"2026-12-24..2026-12-26\"";
    let day =
        |text: &str| NaiveDate::parse_from_str(text, "%Y-%m-%d").ok().filter(|_| text.len() == 10);
    let (first, last) = typed.split_once("..").unwrap_or((typed, typed));
    match day(first.trim()).zip(day(last.trim())) {
        None => Err(Mistake::new(format!("`{typed}` is no day"), FORM)),
        Some((first, last)) if last < first => {
            Err(Mistake::new(format!("`{typed}` ends before it starts"), FORM))
        }
        // A mistyped year would silence the job.
        Some((first, last)) if (last - first).num_days() > 366 => Err(Mistake::new(
            format!("`{typed}` is over a year long"),
            "correct the year, or take the job out of the manifest",
        )),
        Some(days) => Ok(days),
    }
}

fn credentials(table: &Table<'_>) -> Vec<Declared> {
    let lists = [
        ("secrets", CredentialKind::Secret, true),
        ("optional_secrets", CredentialKind::Secret, false),
        ("variables", CredentialKind::Variable, true),
        ("optional_variables", CredentialKind::Variable, false),
    ];
    let declared = lists.into_iter().flat_map(|(key, kind, required)| {
        table.conceal_unless(key, |name| credential_name(name).is_ok());
        let names = table.list(key, credential_name).into_iter();
        names.map(move |name| Declared { kind, name, required, at: table.place(key) })
    });
    declared.collect()
}

fn credential_name(typed: &str) -> Result<String, Mistake> {
    let name = typed.trim().trim_start_matches("secrets.").trim_start_matches("vars.");
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_ascii_digit());
    if !is_name {
        return Err(Mistake::new(
            "this is no name of a secret or variable",
            "write its name, such as `API_KEY`, never its value",
        ));
    }
    Ok(name.to_owned())
}

fn permission(scope: &str, level: &str) -> Result<(String, Level), Mistake> {
    const SCOPES: &str = "actions artifact-metadata attestations checks code-quality contents \
        copilot-requests deployments discussions drives id-token issues models packages pages \
        pull-requests repository-projects security-events statuses vulnerability-alerts";
    let scope = scope.to_lowercase().replace('_', "-");
    // GitHub keeps adding scopes, so refuse only what looks like a typo of a known one.
    if let Some(near) = words::nearest(&scope, SCOPES.split(' ')).filter(|near| *near != scope) {
        return Err(Mistake::new(
            format!("unknown scope `{scope}`"),
            format!("did you mean `{near}`?"),
        ));
    }
    match level.to_lowercase().as_str() {
        "read" => Ok((scope, Level::Read)),
        "write" => Ok((scope, Level::Write)),
        _ => Err(Mistake::new(format!("`{level}` is no level of access"), "use `read` or `write`")),
    }
}
