//! A home-made age check that reads a time which the checkout has just reset.

use crate::audit::input::AuditInput;
use crate::model::{Check, Rule, Status};
use crate::workflow::analysis::checkouts::{self, Checkouts};
use crate::workflow::classify::files_written;
use crate::workflow::classify::git::GitCommand;
use crate::workflow::classify::step_role::{self, Role};
use crate::workflow::interpret::paths;
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Value;

const DATE_FORMATS: &[&str] =
    &["%ct", "%cd", "%ci", "%cI", "%cs", "%cr", "%at", "%ad", "%ai", "%aI", "%as", "%ar"];

pub fn check(cx: &AuditInput) -> Vec<Check> {
    let mut checks = Vec::new();
    for job in &cx.trace.jobs {
        // After a step has written or restored files, an mtime may be correct.
        let mut times_are_reset = true;
        checkouts::walk(job, |step, call, checkouts| {
            let Some(call) = call else {
                let action = step.step.action_name().unwrap_or_default();
                let restores = ["mtime", "actions/cache", "download-artifact"]
                    .iter()
                    .any(|word| action.contains(word));
                times_are_reset &= step_role::by_content(step) < Role::Work && !restores;
                return;
            };
            let at = || step.step.spot(call.offset).place();
            if let Some(file) = mtime_of(call, checkouts).filter(|_| times_are_reset) {
                let message = format!(
                    "{} reads the mtime of `{file}`, which is the time of the checkout",
                    at()
                );
                let fix = format!(
                    "`git log -1 --format=%ct -- {file}`, with `fetch-depth: 0` on the checkout"
                );
                checks.push(
                    Check::new(Rule::FalseClock, Status::Warning, file, message).at(&at()).fix(fix),
                );
            } else if let Some(file) = shallow_log_of(call, checkouts) {
                let message = format!(
                    "{} dates `{file}` by `git log` in a clone of one commit, where every file is new",
                    at()
                );
                let check = Check::new(Rule::FalseClock, Status::Warning, file, message).at(&at());
                checks.push(check.fix("give `actions/checkout` `fetch-depth: 0`"));
            }
            times_are_reset = times_are_reset
                && step_role::by_program(call) < Role::Work
                && call.program() != "touch"
                && !call.words.iter().any(|word| word.text.contains("restore-mtime"))
                && files_written::by(call).is_none();
        });
    }
    checks
}

fn mtime_of(call: &Call, checkouts: &Checkouts) -> Option<String> {
    let file = match call.program() {
        "find" if call.has(&["-mtime", "-mmin", "-newermt", "-ctime"]) => {
            call.words.get(1).cloned()
        }
        "stat"
            if call.words.iter().any(|word| {
                word.text.contains("%Y") || word.text.contains("%y") || word.text.ends_with("%m")
            }) =>
        {
            call.words.last().cloned()
        }
        "date" => call.option(&["-r", "--reference"]),
        _ => None,
    }?;
    // A path whose folder is computed could be outside the checkout.
    let is_open = file.pattern().starts_with("*/");
    let path = paths::resolve(&call.directory, &file.pattern());
    checkouts.at(&path).filter(|_| !is_open && !file.text.starts_with('-')).map(|_| file.pattern())
}

fn shallow_log_of(call: &Call, checkouts: &Checkouts) -> Option<String> {
    let log = GitCommand::of(call).filter(|git| git.verb == "log")?;
    checkouts.at(&log.directory).filter(|checkout| checkout.is_shallow)?;
    let asks_date = |word: &Value| {
        word.text.starts_with("--since")
            || DATE_FORMATS.iter().any(|format| word.text.contains(format))
    };
    let is_revision = |word: &&Value| {
        word.text.contains("HEAD") || word.text.starts_with("origin/") || word.text.starts_with('%')
    };
    let after_dashes = log.arguments.iter().skip_while(|word| &*word.text != "--").nth(1);
    let like_a_path = || {
        log.operands().into_iter().find(|word| !is_revision(word) && word.text.contains(['.', '/']))
    };
    let file = after_dashes.or_else(like_a_path)?;
    log.arguments.iter().any(asks_date).then(|| file.pattern())
}
