//! Uploads to S3 and to stores like it.

use super::destination::{Destination, patterns};
use crate::workflow::classify::names;
use crate::workflow::interpret::run::StepRun;
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Value;

const STORES: [&str; 5] = ["s3", "r2", "b2", "minio", "spaces"];
const BUCKET_SETTINGS: [&str; 6] =
    ["bucket", "aws_bucket", "aws_s3_bucket", "s3_bucket", "r2_bucket", "bucket_name"];
const KEY_SETTINGS: [&str; 6] =
    ["dest_dir", "destination_dir", "destination", "dest", "prefix", "key"];

pub fn of_call(call: &Call) -> Vec<Destination> {
    let has = |words: &[&str]| call.has(words);
    let pattern = |options: &[&str]| call.option(options).map_or("*".to_owned(), |it| it.pattern());
    let is_place = |word: &&Value| !word.text.starts_with('-');
    let after = |verbs: &[&str]| -> Vec<&Value> {
        let rest = call.words.iter().skip_while(|word| !verbs.contains(&&*word.text)).skip(1);
        rest.filter(is_place).collect()
    };
    let targets = match call.program() {
        _ if has(&["--dryrun", "--dry-run"]) => Vec::new(),
        "aws" if has(&["put-object"]) => {
            vec![format!("{}/{}", pattern(&["--bucket"]), pattern(&["--key"]))]
        }
        "aws" | "s3cmd" | "s5cmd" if call.program() != "aws" || has(&["s3"]) => {
            // The first place is where the data comes from.
            let places = after(&["cp", "sync", "mv", "put"]);
            let target = places.into_iter().skip(1).rfind(|place| place.text.starts_with("s3://"));
            target.map(patterns).unwrap_or_default()
        }
        "rclone" => {
            let places = after(&["copy", "copyto", "sync", "move"]);
            let remote = places.into_iter().skip(1).find_map(|place| {
                let pattern = place.pattern();
                let (remote, path) = pattern.rsplit_once(':')?;
                is_a_store(remote).then(|| path.to_owned())
            });
            remote.into_iter().collect()
        }
        _ if has(&["r2"]) && has(&["object"]) => {
            after(&["put"]).first().copied().map(patterns).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    targets.iter().map(|target| objects(target)).collect()
}

pub fn of_action(step: &StepRun) -> Option<Destination> {
    let action = step.step.action_name()?;
    let is_other_work = ["download", "cache", "setup"].iter().any(|word| action.contains(word));
    let setting = |names: &[&str]| {
        let mut all = step.with.iter().chain(step.env.iter());
        let found =
            all.find(|(name, _)| names.contains(&name.to_lowercase().replace('-', "_").as_str()));
        found.map(|(_, value)| value.pattern())
    };
    let bucket = setting(&BUCKET_SETTINGS).filter(|_| is_a_store(&action) && !is_other_work)?;
    Some(objects(&format!("{bucket}/{}", setting(&KEY_SETTINGS).unwrap_or_default())))
}

fn is_a_store(name: &str) -> bool {
    names::words(name).iter().any(|word| STORES.contains(&word.as_str()))
}

fn objects(target: &str) -> Destination {
    let parts = target.trim_start_matches("s3://").split('/').filter(|it| !matches!(*it, "" | "."));
    Destination::Objects(parts.collect::<Vec<&str>>().join("/"))
}
