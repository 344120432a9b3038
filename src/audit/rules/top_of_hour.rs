//! A cron at minute 0, where GitHub drops and delays the most runs.

use crate::audit::finding::Finding;
use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::text::file_name;
use crate::workflow::analysis::crons;
use crate::workflow::interpret::value::{Origin, Origins};
use crate::workflow::syntax::{Edit, File, Text};

/// The formats of `date` that show the minute.
const MINUTE: [&str; 6] = ["%M", "%-M", "%_M", "%0M", "%R", "%T"];

pub fn check(cx: &AuditInput) -> Vec<Finding> {
    let file = &cx.workflow.file;
    let is_of_the_clock = |it: &Origins| it.has(&Origin::Hour) || it.has(&Origin::Date);
    let tests_the_minute = cx.trace.tests.iter().any(|test| is_of_the_clock(&test.origins))
        && file.sources().any(|source| MINUTE.iter().any(|it| source.text.contains(it)));
    let found = crons::entries(file).iter().filter_map(|entry| {
        let text = entry.get("cron").filled()?;
        let (minute, rest) = text.value.trim().split_once(char::is_whitespace)?;
        minute.parse::<u8>().ok().filter(|minute| *minute == 0)?;
        crons::parse(entry).ok()?;
        let (at, cron) = (text.place(), text.value.trim());
        let message =
            format!("{at} starts at minute 0, where GitHub delays and drops the most runs");
        let moved = format!("{} {rest}", off_hour_minute(&cx.workflow.path));
        let check = Check::new(Rule::TopOfHour, Status::Warning, cron, message).at(&at);
        let check = check.fix(format!("`- cron: \"{moved}\"`")).advisory();
        let edits = edits(file, &text, &moved).filter(|_| !tests_the_minute);
        Some(Finding::repaired(check, edits.unwrap_or_default()).safe())
    });
    found.collect()
}

/// Moves the cron, and each comparison with its text. `None` if the text is read in another way.
fn edits(file: &File, cron: &Text, moved: &str) -> Option<Vec<Edit>> {
    let (source, old) = (&cron.source, &cron.value);
    let reads_it = |text: &str| {
        let text = text.to_ascii_lowercase();
        [
            "event.schedule",
            "payload.schedule",
            "['schedule']",
            "[\"schedule\"]",
            "github_event_path",
            "tojson(github",
        ]
        .iter()
        .map(|mark| text.matches(mark).count())
        .sum::<usize>()
    };
    let compared = comparisons(&source.text);
    if file.sources().map(|it| reads_it(&it.text)).sum::<usize>() != compared.len()
        || source.text.contains(moved)
    {
        return None;
    }
    let same = compared.into_iter().filter(|(_, literal)| literal == old);
    let others = same.map(|(start, _)| Edit {
        source: source.clone(),
        range: start..start + old.len(),
        text: moved.to_owned(),
    });
    // Entries for several zones may share one text.
    let entries = crons::entries(file).iter().filter_map(|entry| entry.get("cron").filled());
    let own = entries.filter(|it| it.value == *old).map(|it| Edit::replace(it.spot(0), old, moved));
    own.chain(others.map(Some)).collect()
}

/// Each literal that `github.event.schedule` is compared with, and its offset.
fn comparisons(text: &str) -> Vec<(usize, &str)> {
    let found = text.match_indices("github.event.schedule").filter_map(|(at, context)| {
        let (before, after) =
            (text.get(..at)?.trim_end(), text.get(at + context.len()..)?.trim_start());
        let on_right = || {
            let rest = after.strip_prefix("==").or(after.strip_prefix("!="))?.trim_start();
            let rest = rest.strip_prefix('\'')?;
            Some((text.len() - rest.len(), rest.split_once('\'')?.0))
        };
        let on_left = || {
            let rest = before.strip_suffix("==").or(before.strip_suffix("!="))?.trim_end();
            let (start, literal) = rest.strip_suffix('\'')?.rsplit_once('\'')?;
            Some((start.len() + 1, literal))
        };
        // An empty literal may be the start of a doubled quote in a quoted scalar.
        on_right().or_else(on_left).filter(|(_, literal)| !literal.is_empty())
    });
    found.collect()
}

/// Differs between workflows, so that they do not all move to the same minute.
fn off_hour_minute(path: &str) -> usize {
    const MINUTES: [usize; 12] = [7, 11, 13, 17, 19, 23, 37, 41, 43, 47, 49, 53];
    let name = file_name(path);
    let sum: usize = name.bytes().map(usize::from).sum();
    MINUTES.get(sum % MINUTES.len()).copied().unwrap_or(17)
}
