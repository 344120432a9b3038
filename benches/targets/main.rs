//! Measures freshdog against its targets. See docs/performance.md.
//!
//! `cargo bench -- [history] [init] [audit] [requests] [logs] [jobs] [growth] [fleet] [--corpus DIR]`

#[path = "../../tests/it/fleet/graph/mod.rs"]
#[allow(dead_code, reason = "the benchmark injects no fault")]
mod graph;
#[path = "../../tests/it/fleet/sample.rs"]
mod sample;
#[path = "../../tests/support/mod.rs"]
mod support;

mod audit;
mod growth;
mod history;
mod measure;
mod network;

use std::path::PathBuf;
use std::process::ExitCode;

use measure::Targets;

const PARTS: [&str; 8] =
    ["history", "init", "jobs", "growth", "audit", "requests", "logs", "fleet"];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == measure::LAUNCH) {
        return measure::launch(&arguments[1..]);
    }
    // `cargo test --all-targets` starts this too, without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let (mut chosen, mut corpus) = (Vec::new(), None);
    let mut arguments = arguments.iter().filter(|argument| *argument != "--bench");
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--corpus" => corpus = arguments.next().map(PathBuf::from),
            part if PARTS.contains(&part) => chosen.push(part),
            other => {
                eprintln!("`{other}` is none of {} and --corpus DIR", PARTS.join(", "));
                return ExitCode::from(2);
            }
        }
    }
    let mut targets = Targets::default();
    for part in PARTS.into_iter().filter(|part| chosen.is_empty() || chosen.contains(part)) {
        println!("\n{part}");
        match part {
            "history" => history::commits(&mut targets),
            "init" => history::init(&mut targets),
            "jobs" => history::jobs(&mut targets),
            "growth" => growth::run(&mut targets),
            "audit" => audit::run(corpus.as_deref(), &mut targets),
            "requests" => network::check(&mut targets),
            "logs" => network::logs(&mut targets),
            _ => network::fleet(&mut targets),
        }
    }
    targets.finish()
}
