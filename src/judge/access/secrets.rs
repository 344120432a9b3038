//! `secret` and `variable`: is each one set that a scheduled run needs?

use super::logs::{self, Delivered, Logged};
use super::past_runs::{as_of, worked_as_of};
use crate::evidence::presence::Presence;
use crate::evidence::settings::{Names, Store};
use crate::evidence::{Asked, together};
use crate::judge::context::JobContext;
use crate::judge::output_state::OutputState;
use crate::judge::runs::attribution::delivering_runs;
use crate::judge::runs::list;
use crate::model::{Check, CredentialKind, Fact, Status, Unknown, Via};
use crate::text::words;
use crate::workflow::{Credential, Environment};

pub fn judge(cx: &JobContext<'_>, outputs: Asked<&[OutputState]>) -> Asked<Vec<Check>> {
    let checks = needed(cx).into_iter().map(|credential| one(cx, &credential, outputs));
    let mut checks: Vec<Check> = together(checks)?.into_iter().flatten().collect();
    // A secret needed in two environments gets one check, with the worse status.
    checks
        .sort_by_key(|check| (check.rule, check.subject.clone(), std::cmp::Reverse(check.status)));
    checks.dedup_by_key(|check| (check.rule, check.subject.clone()));
    Ok(checks)
}

/// Those that the workflow shows and those that the manifest names. The manifest says which are optional.
pub fn needed(cx: &JobContext<'_>) -> Vec<Credential> {
    let mut needed =
        cx.workflow.map(|workflow| workflow.summary.credentials.clone()).unwrap_or_default();
    for declared in &cx.job.credentials {
        let (kind, name, required) =
            (declared.kind, declared.name.to_uppercase(), declared.required);
        let mut shown =
            needed.iter_mut().filter(|known| known.kind == kind && known.name == name).peekable();
        let is_new = shown.peek().is_none() && name != "GITHUB_TOKEN";
        shown.for_each(|known| known.required = required);
        if is_new {
            let at = declared.at.clone();
            needed.push(Credential {
                kind,
                name,
                at,
                environment: None,
                required,
                alternatives: Vec::new(),
            });
        }
    }
    needed
}

/// Whether it is set, by presence lines or else the API.
pub fn is_set(
    cx: &JobContext<'_>,
    kind: CredentialKind,
    name: &str,
    environment: Option<&Environment>,
) -> Asked<Fact<(bool, Via)>> {
    // The watchdog's job does not see another job's environment.
    if let Some(is_set) =
        cx.input.presence.says(kind, name).filter(|is_set| *is_set || environment.is_none())
    {
        return Ok(Ok((is_set, Via::Presence)));
    }
    let holds =
        |store: Store| Ok(cx.facts.ask(Names(kind, store))?.map(|names| names.contains(name)));
    match holds(Store::Repository)? {
        Ok(false) => {}
        answer => return Ok(answer.map(|is_set| (is_set, Via::Api))),
    }
    let in_environment = environment.map(|environment| match environment {
        Environment::Named(environment) => holds(Store::Environment(environment.clone())),
        Environment::Computed => {
            Ok(Err(Unknown::because("its job's environment is known only at run time")))
        }
    });
    let answers = together([holds(Store::Organisation)].into_iter().chain(in_environment))?;
    if answers.contains(&Ok(true)) {
        return Ok(Ok((true, Via::Api)));
    }
    Ok(answers.into_iter().collect::<Fact<Vec<bool>>>().map(|_| (false, Via::Api)))
}

fn one(
    cx: &JobContext<'_>,
    credential: &Credential,
    outputs: Asked<&[OutputState]>,
) -> Asked<Option<Check>> {
    let Credential { kind, name, environment, .. } = credential;
    let (rule, noun) = (kind.rule(), kind.noun());
    let check = |status: Status, what: &str| {
        Check::new(rule, status, name, format!("{noun} {name} {what}")).at(&credential.at)
    };
    let names = std::iter::once((kind, name))
        .chain(credential.alternatives.iter().map(|(kind, name)| (kind, name)));
    let answers =
        together(names.map(|(kind, name)| is_set(cx, *kind, name, environment.as_ref())))?;
    if let Some((index, via)) =
        answers.iter().enumerate().find_map(|(index, answer)| match answer {
            Ok((true, via)) => Some((index, *via)),
            _ => None,
        })
    {
        let stand_in = index.checked_sub(1).and_then(|index| credential.alternatives.get(index));
        let what = stand_in.map_or("is set".to_owned(), |(_, other)| {
            format!("is not needed, since {other} is set")
        });
        return Ok(Some(check(Status::Ok, &what).via(via)));
    }
    let (place, flag) = match environment {
        Some(Environment::Named(environment)) => (
            format!(" for the environment {environment}"),
            format!(" --env '{}'", environment.replace('\'', "")),
        ),
        _ => (String::new(), String::new()),
    };
    let why = match answers.into_iter().collect::<Fact<Vec<(bool, Via)>>>() {
        Ok(answers) => {
            let missing = match credential.required {
                true => check(Status::Broken, &format!("is not set{place}")),
                false => {
                    check(Status::Warning, &format!("is not set{place}; the job can do without it"))
                        .advisory()
                }
            };
            let via = answers.first().map(|(_, via)| *via);
            return Ok(Some(Check { via, ..missing.fix(format!("gh {noun} set {name}{flag}")) }));
        }
        Err(why) => why,
    };
    let has_stopped = outputs?.iter().any(OutputState::has_failed);
    let logged = match credential.required || has_stopped {
        true => logs::credential(cx, *kind, name, environment.as_ref())?,
        false => None,
    };
    if let Some(Logged { shown: Delivered::Empty, run, link }) = logged {
        // Many are optional in ways that only the program knows.
        let empty = check(
            Status::Warning,
            &format!("was empty in the run of {}", words::day(run.created_at)),
        );
        let fix = format!(
            "gh {noun} set {name}{flag}; if it is not needed, list it in `optional_{noun}s`"
        );
        let is_declared_optional =
            cx.job.credentials.iter().any(|it| !it.required && it.name.eq_ignore_ascii_case(name));
        return Ok((!is_declared_optional)
            .then(|| Check { cause: true, ..empty.via(Via::RunLog).link(link).fix(fix) }));
    }
    if !credential.required {
        return Ok(None);
    }

    let fix = match environment {
        None => format!("add this line to the watchdog's `present` input (FRESHDOG_PRESENT):\n{}", Presence::line(*kind, name)),
        Some(_) => "set FRESHDOG_SETTINGS_TOKEN to a token that may read Secrets, Variables and Environments".to_owned(),
    };
    let unknown =
        why.fix(fix).check(rule, name, &format!("whether {noun} {name} is set")).at(&credential.at);
    if let Some(Logged { shown: Delivered::Set, run, link }) = &logged {
        let message = format!("{noun} {name} was set in the run of {}", words::day(run.created_at));
        return Ok(Some(as_of(cx, unknown, message, Via::RunLog, link)));
    }
    let Some((source, _)) = list::of_job(cx) else { return Ok(Some(unknown)) };
    let is_in_workflow = source.workflow.summary.credentials.iter().any(|it| it.name == *name);
    Ok(Some(match delivering_runs(cx, source, outputs?)?.first() {
        Some((run, _)) => worked_as_of(cx, unknown, &format!("{noun} {name}"), run),
        // The run got by without it so far. If that ends, the run or its work fails.
        None if logged.is_some() && is_in_workflow && !cx.input.strict => {
            let message =
                format!("cannot tell whether {noun} {name} is set: no step that ran shows it");
            Check { status: Status::Warning, message, ..unknown }
        }
        None => unknown,
    }))
}
