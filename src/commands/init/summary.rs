//! What `init` tells the person who ran it.

use anstyle::{AnsiColor, Style};

use crate::draft::SourceKind;
use crate::draft::{Job, Output};
use crate::render::Detail;
use crate::text::escape::terminal;
use crate::text::words;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

const NEXT: &str = "\
Read the manifest, then:
  freshdog replay   When would it have raised an alarm?
  freshdog check    Is everything fresh now?
";

pub fn render(jobs: &[Job], written: &[String], notes: &[String], detail: Detail) -> String {
    let notes: String = notes.iter().map(|text| note(text) + "\n").collect();
    if detail == Detail::Quiet {
        return notes;
    }
    let wrote = match written {
        [] => "Nothing to add.\n".to_owned(),
        files => format!("Wrote {}\n", terminal(&files.join(" and "))),
    };
    let next = if jobs.is_empty() { "" } else { NEXT };
    let paragraphs = [jobs.iter().map(job).collect(), wrote + &notes, next.to_owned()];
    paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<String>>().join("\n")
}

pub fn note(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(terminal).collect();
    format!("{YELLOW}note{YELLOW:#}  {}", lines.join("\n      "))
}

fn job(job: &Job) -> String {
    let often =
        job.cadence.as_ref().map_or("no valid cron".to_owned(), |cadence| cadence.describe());
    let by_runs =
        if job.outputs.is_empty() { " · no visible output, so watched by its runs" } else { "" };
    let mut text = format!("{BOLD}{}{BOLD:#} · {often}{by_runs}\n", terminal(&job.name));
    text.extend(job.outputs.iter().map(output));
    text.extend(job.suggested.iter().map(|it| {
        format!(
            "  {DIM}as a comment, until you set it up: {} {}{DIM:#}\n",
            it.kind.key(),
            terminal(&it.target)
        )
    }));
    let stopped = job.what_stopped().map(|files| terminal(&files));
    text.extend(
        stopped.map(|it| format!("  {YELLOW}already stopped{YELLOW:#}, so not watched: {it}\n")),
    );
    let left_out: Vec<String> = job.left_out.iter().map(|(file, _)| file.clone()).collect();
    if !left_out.is_empty() {
        text += &format!("  {DIM}not watched: {}{DIM:#}\n", terminal(&words::some_of(&left_out)));
    }
    text
}

fn output(output: &Output) -> String {
    let kind = if output.kind == SourceKind::Path {
        String::new()
    } else {
        output.kind.key().replace('_', " ") + " "
    };
    let parts = [
        output.branch.as_ref().map(|branch| format!(" on {}", terminal(branch))),
        output.tolerance.map(|length| format!(" {DIM}· tolerance {}{DIM:#}", words::span(length))),
        output.shared_with.as_ref().map(|other_writer| {
            format!(" · {YELLOW}{} writes here too{YELLOW:#}", terminal(other_writer))
        }),
        output
            .failing_since
            .map(|time| format!(" · {RED}failing{RED:#} since {}", words::day(time))),
    ];
    format!(
        "  {kind}{}{}\n",
        terminal(&output.target),
        parts.into_iter().flatten().collect::<String>()
    )
}

pub fn nothing_found(manifest: &str, notes: &[String]) -> String {
    let notes: String = notes.iter().map(|text| note(text) + "\n").collect();
    format!(
        "There is no scheduled workflow to watch in .github/workflows, so nothing was written.\n{notes}\
         For a job that runs elsewhere, start {} like this:\n\n\
         [[job]]\nname = \"backup\"\ncadence = \"daily\"\noutputs = [\"data/latest.json\"]",
        terminal(manifest)
    )
}
