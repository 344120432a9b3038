//! `check` and `fleet` against the fake GitHub, whose every answer takes 50 ms.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::graph::Graph;
use crate::measure::{Cost, Targets, median_of, once};
use crate::sample;
use crate::support::{GitHub, Job, Repo, Token, days_ago, freshdog};

const LATENCY: Duration = Duration::from_millis(50);
const MINUTE: Duration = Duration::from_secs(60);

pub fn check(targets: &mut Targets) {
    let (repo, mut manifest) = (Repo::new(), String::new());
    let names: Vec<String> = (0..10).map(|number| format!("job-{number}")).collect();
    for name in &names {
        let output = format!("data/{name}.json");
        let workflow = sample::workflow(name, Some(&output));
        let workflow = workflow.replace("jobs:", "env:\n  KEY: ${{ secrets.API_KEY }}\njobs:");
        repo.write(&output, "[1]").workflow(&format!("{name}.yml"), &workflow);
        manifest += &format!(
            "[[job]]\nname = \"{name}\"\nworkflow = \"{name}.yml\"\noutputs = [\"{output}\"]\n"
        );
    }
    repo.manifest(&manifest).commit(days_ago(1));
    repo.write("README.md", "A later commit hides the outputs' dates.").commit(days_ago(0));
    let github = GitHub::hosting(&repo);
    names.iter().for_each(|name| sample::run_daily(&mut github.repo(), &format!("{name}.yml")));
    github.set_latency(LATENCY);
    let clone = repo.shallow_clone();
    let run = || freshdog(&clone, "check --issues on").github(&github).in_actions("watchdog.yml");

    run().run().exits(0);
    let requests = github.exchanges().len() + github.downloads().len();
    let (outcome, cost) = median_of(run());
    outcome.exits(0);
    println!("  10 jobs, depth-1 clone, default token, issues on: {cost}");
    targets.at_most("requests", requests as f64, 60.0);
    targets.at_most("seconds", cost.seconds, 1.0);
}

/// A job without outputs, whose last run has `legs` jobs that each print `bytes`.
fn logged(legs: usize, bytes: usize) -> (usize, Cost) {
    let repo = Repo::new();
    repo.manifest("[[job]]\nname = 'sweep'\nworkflow = 'sweep.yml'");
    repo.workflow("sweep.yml", &sample::workflow("sweep", None)).commit(days_ago(1));
    let github = GitHub::hosting(&repo);
    let line = "fetched item 4021 of 9000 from the second page, with no error (200 OK)\n";
    let stamped = line.len() + "2026-03-02T04:17:03.1204311Z ".len();
    let leg = |number: usize| {
        let job = Job::new(&format!("sweep ({number})")).script("Work", "./sweep.py", &[]);
        job.prints(&line.repeat(bytes / stamped))
    };
    github.repo().run("sweep.yml", days_ago(1)).jobs = (0..legs).map(leg).collect();
    let (outcome, cost) = once(&freshdog(&repo, "check -v").github(&github).command());
    outcome.exits(0).says("nor its log");
    (github.downloads().len(), cost)
}

pub fn logs(targets: &mut Targets) {
    let (logs, cost) = logged(100, 70_000);
    println!("  a matrix of 100 legs: {cost}");
    targets.at_most("logs read", logs as f64, 3.0);
    let (_, cost) = logged(1, 200_000_000);
    println!("  a log of 200 MB: {cost}");
    targets.at_most("megabytes", cost.megabytes, 100.0);
}

pub fn fleet(targets: &mut Targets) {
    let small = sweep(100, Some(sample::MANIFEST), targets);
    let large = sweep(1000, Some(sample::MANIFEST), targets);
    sweep(1000, None, targets);
    targets.scales("repositories", small, large);
    let ratio = large.processor_seconds / small.processor_seconds;
    targets.at_most("processor time for ten times the repositories", ratio, 12.0);
}

/// Every wait is real here, so that the pace of requests can be measured.
fn sweep(count: usize, manifest: Option<&str>, targets: &mut Targets) -> Cost {
    let (github, repo) = (GitHub::new(), sample::repository(manifest, 1));
    Graph::serve(&github);
    (0..count).for_each(|number| sample::host(&github, &format!("acme/r{number}"), &repo));
    github.set_latency(LATENCY);
    let arrivals = Arc::new(Mutex::new([Vec::new(), Vec::new()]));
    let log = arrivals.clone();
    github.inject(move |request| {
        log.lock().unwrap()[usize::from(request.is("POST", "/graphql"))].push(Instant::now());
        None
    });

    let run = freshdog(&repo, "fleet acme --format json").github(&github).token(Token::Settings);
    let mut run = run.without_env("FRESHDOG_SKIP_WAITS");
    let (outcome, cost) = once(&run.command());
    assert_eq!(outcome.exits(0).json["jobs"].as_array().unwrap().len(), 3 * count);
    let [rest, queries] = &*arrivals.lock().unwrap();
    let how = if manifest.is_some() { "with manifests" } else { "by inference" };
    println!(
        "  {count} repositories {how}: {cost}, {} REST and {} GraphQL requests",
        rest.len(),
        queries.len()
    );
    if count == 1000 {
        targets.at_most("requests", (rest.len() + queries.len()) as f64, 1500.0);
        targets.at_most("REST requests in the busiest minute", busiest_minute(rest), 900.0);
        targets.at_most("GraphQL requests in the busiest minute", busiest_minute(queries), 2000.0);
        targets.at_most("megabytes", cost.megabytes, 200.0);
    }
    cost
}

fn busiest_minute(times: &[Instant]) -> f64 {
    let from = |(index, start): (usize, &Instant)| {
        times[index..].partition_point(|time| *time - *start <= MINUTE)
    };
    times.iter().enumerate().map(from).max().unwrap_or(0) as f64
}
