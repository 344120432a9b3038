//! Shapes of input whose cost could grow faster than their size.

use crate::measure::{Targets, median_of};
use crate::sample;
use crate::support::{Repo, days_ago, freshdog, hours_ago};

const WAIVER: &str = "[[waive]]\njob = 'job-#'\nuntil = 2026-12-01\nreason = 'known'\n";
const DAILY: &str = "cadence = 'daily'\n";

pub fn run(targets: &mut Targets) {
    jobs(targets);
    large_json(targets);
    deep_glob(targets);
}

fn jobs(targets: &mut Targets) {
    let waived = format!("{DAILY}{WAIVER}");
    // Each has the output's ending, the rest of the job, its age in days, a format and an exit code.
    for (what, ending, rest, age, format, code) in [
        ("missing outputs", "jsonl", DAILY, 1, "json", 1),
        ("globs in one folder", "*", DAILY, 1, "json", 0),
        ("waivers", "json", &waived, 30, "json", 0),
        ("jobs as HTML", "json", DAILY, 1, "html", 0),
        ("workflows", "json", "workflow = 'job-#.yml'\n", 1, "json", 3),
    ] {
        let [small, large] = [500, 5_000].map(|count| {
            let (repo, mut manifest) = (Repo::new(), String::new());
            let job =
                format!("[[job]]\nname = 'job-#'\noutputs = ['data/feed-#.{ending}']\n{rest}");
            for number in (0..count).map(|number| format!("{number:05}")) {
                let (name, file) = (format!("job-{number}"), format!("data/feed-{number}.json"));
                repo.write(&file, &number);
                if rest.contains("workflow") {
                    repo.workflow(&format!("{name}.yml"), &sample::workflow(&name, Some(&file)));
                }
                manifest += &job.replace('#', &number);
            }
            repo.manifest(&manifest).commit(days_ago(age));
            let (outcome, cost) = median_of(freshdog(&repo, &format!("check --format {format}")));
            outcome.exits(code);
            println!("  {count} {what}: {cost}");
            cost.processor_seconds
        });
        targets.at_most(&format!("processor time for ten times the {what}"), large / small, 12.0);
    }
}

fn watch(repo: &Repo, keys: &str) {
    repo.manifest(&format!("[[job]]\nname = 'job'\n{DAILY}outputs = [{{ {keys} }}]\n"));
}

fn large_json(targets: &mut Targets) {
    let (folder, rows) = (Repo::plain_folder(), r#"{"x":1,"y":2},"#.repeat(1_430_000));
    folder.write("out.json", format!(r#"{{"rows":[{rows}0],"at":"2026-08-17"}}"#));
    watch(&folder, "file = 'out.json', timestamp = '$.at', format = 'json'");
    let (outcome, cost) = median_of(freshdog(&folder, "check"));
    outcome.exits(0);
    targets.at_most("megabytes for one timestamp in 20 MB of JSON", cost.megabytes, 150.0);
}

fn deep_glob(targets: &mut Targets) {
    let (repo, folder) = (Repo::new(), Repo::plain_folder());
    for number in 0..16_000 {
        let file = format!("data/{}/{}/{number}.json", number % 40, number / 160);
        repo.write(&file, number.to_string());
        folder.write(&file, "[1]").set_mtime(&file, hours_ago(1));
    }
    repo.commit(hours_ago(1));
    for (place, keys) in [
        (&repo, "path = 'data/**/*.json'"),
        (&repo, "path = 'data/**/*.json', each = true"),
        (&folder, "file = 'data/**/*.json'"),
    ] {
        watch(place, keys);
        let (outcome, cost) = median_of(freshdog(place, "check"));
        outcome.exits(0);
        targets.at_most(&format!("seconds for 16,000 files with {keys}"), cost.seconds, 2.0);
    }
}
