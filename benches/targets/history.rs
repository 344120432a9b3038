//! `check` and `init` on a long history, and `check` with many jobs.

use std::io::{BufWriter, Write};
use std::process::Stdio;
use std::time::Instant;

use crate::measure::{Targets, median_of};
use crate::sample;
use crate::support::{Repo, days_ago, freshdog, stamp};

const PATHS: usize = 500;
const CHECK: &str = "check --only outputs --format json";

fn path(number: usize) -> String {
    format!("data/{:02}/feed-{number}.json", number % 25)
}

pub fn commits(targets: &mut Targets) {
    let (_, small) = median_of(freshdog(&history(5_000), CHECK));
    let repo = history(50_000);
    let (outcome, large) = median_of(freshdog(&repo, CHECK));
    println!("  {PATHS} paths, 5,000 commits: {small}\n  {PATHS} paths, 50,000 commits: {large}");

    let started = Instant::now();
    let last_change = |path: &String| repo.git(&["log", "-1", "--format=%cI", "--", path]);
    let paths: Vec<String> = (0..PATHS).map(path).collect();
    let by_git: Vec<String> = paths.iter().map(last_change).collect();
    let looped = started.elapsed().as_secs_f64();
    println!("  a loop of `git log -1`: {looped:.1} s");

    let differs = |(path, date): &(&String, &String)| {
        outcome.check("output-age", path)["last_change"] != stamp(*date)
    };
    let wrong = paths.iter().zip(&by_git).filter(differs).count();
    targets.at_most("answers that differ from git's", wrong as f64, 0.0);
    targets.at_least("times faster than the loop", looped / large.seconds, 50.0);
    targets.at_most("megabytes", large.megabytes, 100.0);
    targets.scales("commits", small, large);
}

/// The paths stop changing one after another, at even steps from the first commit to the last. Half
/// of the commits change a source file instead, and every fiftieth merges a side branch.
fn history(commits: usize) -> Repo {
    let repo = Repo::new();
    let mut random = fastrand::Rng::with_seed(7);
    let mut side_change = String::new();
    let commit = |number: usize| {
        let write = |path: String| format!("M 100644 inline {path}\ndata 8\n{number:08}\n");
        let change = match number {
            1 => (0..PATHS).map(path).map(write).collect(),
            _ if random.bool() => write(format!("src/{}/{}.rs", random.u8(..20), random.u8(..20))),
            _ => write(path(random.usize((number - 1) * PATHS / commits..PATHS))),
        };
        let (branch, parents, change) = match number % 50 {
            48 => {
                side_change.clone_from(&change);
                ("side", format!("from :{}\n", number - 1), change)
            }
            0 => ("main", format!("merge :{}\n", number - 2), side_change.clone()),
            _ => ("main", String::new(), change),
        };
        let at = days_ago(1).timestamp() - (commits - number) as i64 * 600;
        let committer = format!("committer bot <bot@example.com> {at} +0000");
        format!(
            "commit refs/heads/{branch}\nmark :{number}\n{committer}\ndata 0\n{parents}{change}"
        )
    };
    import(&repo, (1..=commits).map(commit));
    let job = |number| {
        format!(
            "[[job]]\nname = \"{number}\"\ncadence = \"daily\"\noutputs = [\"{}\"]\n",
            path(number)
        )
    };
    repo.manifest(&(0..PATHS).map(job).collect::<String>());
    repo
}

/// A job that rewrites two of its five files in each commit, with a new date in each.
pub fn init(targets: &mut Targets) {
    const COMMITS: usize = 100_000;
    let repo = Repo::new();
    import(
        &repo,
        (1..=COMMITS).map(|number| {
            let at = days_ago(0).timestamp() - (COMMITS - number) as i64 * 600;
            let write = |file: usize| {
                let text = format!("{{\"at\":{at},\"rows\":{:?}}}\n", [number; 60]);
                format!("M 100644 inline data/{file}.json\ndata {}\n{text}", text.len())
            };
            let committer = format!("committer github-actions[bot] <bot@example.com> {at} +0000");
            let changes = write(0) + &write(1 + number % 4);
            format!("commit refs/heads/main\n{committer}\ndata 7\nUpdate\n{changes}")
        }),
    );
    let workflow = sample::workflow("feed", Some("data")).replace("55 14", "*/10 *");
    repo.workflow("feed.yml", &workflow);
    let (outcome, cost) = median_of(freshdog(&repo, "init --stdout"));
    outcome.exits(0).says("max_shrink");
    println!("  100,000 commits: {cost}");
    targets.at_most("seconds", cost.seconds, 5.0);
}

fn import(repo: &Repo, commits: impl Iterator<Item = String>) {
    let mut import =
        repo.command().args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = BufWriter::new(import.stdin.take().unwrap());
    commits.for_each(|commit| stream.write_all(commit.as_bytes()).unwrap());
    drop(stream);
    assert!(import.wait().unwrap().success());
    // As a clone would be: fast-import leaves its pack in a poor order.
    repo.git(&["repack", "-adfq"]);
}

pub fn jobs(targets: &mut Targets) {
    let [small, large] = [100, 1_000].map(|count| {
        let (repo, mut manifest) = (Repo::new(), String::new());
        for number in 0..count {
            let (name, output) = (format!("job-{number}"), path(number));
            repo.write(&output, "[1]")
                .workflow(&format!("{name}.yml"), &sample::workflow(&name, Some(&output)));
            manifest += &format!(
                "[[job]]\nname = \"{name}\"\nworkflow = \"{name}.yml\"\noutputs = [\"{output}\"]\n"
            );
        }
        repo.manifest(&manifest).commit(days_ago(1));
        let (outcome, cost) = median_of(freshdog(&repo, "check --format json"));
        assert_eq!(
            outcome.checks("output-age").iter().filter(|it| it["status"] == "ok").count(),
            count
        );
        println!("  {count} jobs, each with its own workflow, offline: {cost}");
        cost
    });
    targets.scales("jobs", small, large);
}
