//! What a job's settings suggest, where the upload itself is hidden in a script.

use super::destination::Destination;
use crate::workflow::classify::names;
use crate::workflow::interpret::run::JobRun;

const SENDING: [&str; 6] = ["upload", "publish", "backup", "push", "sync", "deploy"];
const TIDYING: [&str; 7] =
    ["delete", "cleanup", "clean", "prune", "retention", "purge", "untagged"];
/// These need `packages: write` for packages that are no images.
const PACKAGE_TOOLS: [&str; 8] =
    ["npm", "pnpm", "yarn", "maven", "mvn", "gradle", "gradlew", "nuget"];

pub fn of_job(job: &JobRun) -> Option<Destination> {
    let steps =
        job.job.steps.iter().flat_map(|step| step.name.iter().chain(&step.run).chain(&step.uses));
    let passed = job.job.with.iter().map(|(_, value)| value);
    let settings = job.steps.iter().flat_map(|step| step.env.keys()).map(|name| &**name);
    let texts = steps
        .chain(passed)
        .map(|text| text.value.as_str())
        .chain(settings)
        .chain([job.shown.as_str()]);
    let words: Vec<String> = texts.flat_map(names::words).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let may_write = |scope: &str| {
        let level = job.permissions.and_then(|(_, block)| block.get(scope).scalar());
        level.is_some_and(|level| level.value == "write")
    };
    let is_tidying = names::words(&job.shown).iter().any(|word| TIDYING.contains(&word.as_str()));
    let releases = job.steps.iter().any(|step| {
        let arguments = step.input("args").map(|value| value.pattern()).unwrap_or_default();
        step.step.action_name().is_some_and(|name| name == "goreleaser/goreleaser-action")
            && arguments.contains("release")
            && !arguments.contains("snapshot")
    });
    let is_a_test = has(&["test", "tests", "sccache"]);
    if is_tidying {
        None
    } else if releases {
        Some(Destination::Release("*".to_owned()))
    } else if may_write("packages") && has(&SENDING) && !has(&PACKAGE_TOOLS) {
        Some(Destination::Image { name: "*:*".to_owned(), may_keep_its_date: false })
    } else {
        let uploads = has(&["s3", "r2"]) && has(&["upload", "publish", "backup"]) && !is_a_test;
        uploads.then(|| Destination::Objects("*".to_owned()))
    }
}
