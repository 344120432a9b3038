//! Without `--fail`, curl takes an error page for success.

use super::job_work::{JobWork, is_same_step};
use super::warning::warning;
use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::model::Check;
use crate::workflow::classify::vocabulary::listed;
use crate::workflow::classify::work::{self, WorkItem};
use crate::workflow::classify::{files_written, step_role};
use crate::workflow::interpret::shell::{Call, Handling};
use crate::workflow::syntax::Edit;

pub fn check(cx: &AuditInput, job: &JobWork, item: &WorkItem) -> Option<Finding> {
    let fails = |call: &Call| call.has(&["--fail", "--fail-with-body"]) || call.has_short('f');
    let call = item.call.filter(|call| call.program() == "curl" && !fails(call))?;
    let shows_status = call.has(&["--write-out"]) || call.has_short('w');
    let saved = job.committed_file(call).filter(|file| {
        let is_parsed = |later: &Call| {
            later.words.iter().any(|word| word.text.trim_start_matches("./") == file)
                && later.handling == Handling::Stops
                && (listed("bash sh tar unzip gunzip", later.program())
                    || (later.program() == "jq" && later.has_short('e')))
        };
        let calls = item.job.steps.iter().flat_map(|run| run.calls());
        !shows_status && !calls.skip_while(|it| !std::ptr::eq(*it, call)).any(is_parsed)
    });
    // The script may look at an answer that it keeps, and then fail or tell a later step.
    let is_kept = call.captured || call.piped_to.is_some() || files_written::target(call).is_some();
    let spot = item.spot();
    let is_judged = is_kept
        && (call.is_before_assertion
            || spot.text.value.contains("GITHUB_OUTPUT")
            || (shows_status && spot.text.value.contains("GITHUB_ENV"))
            || call.reader().is_some_and(|reader| reader != "jq" || call.captured)
            || item.job.steps.iter().any(|run| cx.trace.may_fail(run)));
    let only_requests = job.makers.iter().all(|it| it.call.is_some_and(step_role::is_request));
    // An answer that an earlier step keeps is there for a later one, which may fail on it.
    let is_last_step = job.makers.last().is_some_and(|last| is_same_step(last, item));
    let is_work = is_last_step || (!is_kept && item.is_major());
    let is_the_work = only_requests && is_work && job.last_delivery.is_none();
    let acts = item.delivers() || (!is_kept && is_hook_or_upload(call));
    let how = match &saved {
        Some(file) => format!("it saves an error page to `{file}`"),
        None if (is_the_work || acts) && !is_judged && call.handling == Handling::Stops => {
            "it exits 0 on an HTTP error".to_owned()
        }
        None => return None,
    };
    // After other jobs' work, a message most often tells of that work.
    let minor = saved.is_none() && !acts && (only_visits(call) || follows_other_work(cx, item));
    // `echo "$(curl …)"` succeeds whatever curl does.
    let line =
        spot.text.value.get(..spot.offset)?.rsplit('\n').next().unwrap_or_default().trim_start();
    let (fix, edit) = match call.captured && line.starts_with("echo ") {
        true => ("run `curl --fail …` on a line of its own, outside `echo`", None),
        false => ("`curl --fail …`", Edit::replace(spot, "curl", "curl --fail")),
    };
    let check = warning(item, "curl", &how, fix).group(fix);
    Some(Finding::repaired(Check { minor, ..check }, edit))
}

/// A `POST` with nothing to say starts something, such as a deployment. A form may hold a file.
fn is_hook_or_upload(call: &Call) -> bool {
    let is_body = |word: &str| {
        ["-d", "--data", "--json", "-F", "--form"].iter().any(|flag| word.starts_with(flag))
            || word
                .split(['?', '&'])
                .filter_map(|it| it.split_once('='))
                .any(|(field, _)| listed("text message msg", field))
    };
    let has_body = call.has_short('d') || call.words.iter().any(|word| is_body(&word.text));
    step_role::has_form_file(call) || (call.has(&["POST", "-XPOST"]) && !has_body)
}

/// It asks for a site's front page, sends nothing and keeps nothing. Most often that only keeps a
/// server awake, which any answer does.
fn only_visits(call: &Call) -> bool {
    let is_plain = |word: &str| match (word.strip_prefix('-'), word.split_once("://")) {
        _ if listed("GET /dev/null --silent --location --max-time --connect-timeout", word) => true,
        _ if word.starts_with("--retry") => true,
        (Some(flags), _) => flags.chars().all(|flag| "sSLIXom".contains(flag)),
        (_, Some((_, rest))) => !rest.trim_end_matches('/').contains(['/', '?', '@']),
        _ => word.parse::<u32>().is_ok(),
    };
    call.words.iter().skip(1).all(|word| word.known().is_some_and(is_plain))
        && !(call.captured || call.writes.is_some() || call.piped_to.is_some())
}

fn follows_other_work(cx: &AuditInput, item: &WorkItem) -> bool {
    let is_other_work = |other: &WorkItem| {
        item.job.job.needs.iter().any(|need| need.value == other.job.job.id.value)
            && (other.delivers() || other.is_major())
            && !other.call.is_some_and(step_role::is_request)
    };
    !item.job.job.needs.is_empty() && work::by_structure(cx.trace).iter().any(is_other_work)
}
