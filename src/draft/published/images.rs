//! Pushes of container images.

use super::destination::{Destination, input, items, patterns};
use crate::workflow::interpret::run::{JobRun, StepRun};
use crate::workflow::interpret::shell::Call;
use crate::workflow::interpret::value::Value;

/// `branch` is the default branch, which `docker/metadata-action` makes a tag of.
pub fn of_call(job: &JobRun, call: &Call, branch: &str) -> Vec<Destination> {
    let operands = |verb: &str| -> Vec<&Value> {
        let rest = call.words.iter().skip_while(|word| &*word.text != verb).skip(1);
        rest.filter(|word| !word.text.starts_with('-')).collect()
    };
    let tagged = || {
        let pairs = call.words.iter().zip(call.words.iter().skip(1));
        let tags =
            pairs.filter(|(flag, _)| matches!(&*flag.text, "-t" | "--tag")).map(|(_, tag)| tag);
        tags.cloned().chain(call.option(&["--tag"])).collect()
    };
    let names: Vec<Value> = match call.program() {
        "docker" | "podman" | "buildah" if call.has(&["push"]) => {
            operands("push").pop().cloned().into_iter().collect()
        }
        "docker"
            if call.has(&["--push"]) || (call.has(&["imagetools"]) && call.has(&["create"])) =>
        {
            tagged()
        }
        "crane" | "skopeo" if call.has(&["copy"]) => {
            operands("copy").pop().cloned().into_iter().collect()
        }
        "oras" if call.has(&["push"]) => {
            operands("push").first().copied().cloned().into_iter().collect()
        }
        _ => return Vec::new(),
    };
    let names = names.iter().flat_map(patterns).map(|name| name.replace("docker://", ""));
    // What is only copied keeps the date of its source.
    let mut calls = job.steps.iter().flat_map(StepRun::calls);
    let has_source = calls.any(|it| it.program() == call.program() && it.has(&["pull"]))
        || (call.has(&["imagetools"]) && job.job.needs.is_empty());
    let builds = job.steps.iter().any(|step| step.step.spot(0).text.value.contains("build-push"))
        || job.steps.iter().flat_map(StepRun::calls).any(|it| it.has(&["build", "bake", "bud"]));
    let is_old = call.has(&["copy", "--cache-from"]) || (has_source && !builds);
    chosen(job, names.collect(), is_old, branch)
}

pub fn of_action(job: &JobRun, step: &StepRun, branch: &str) -> Vec<Destination> {
    let text = |names: &[&str]| input(step, names).map(Value::pattern);
    let list = |names: &[&str]| input(step, names).map(items).unwrap_or_default();
    let pushes = text(&["push"]).is_some_and(|push| push != "false")
        || text(&["outputs"])
            .is_some_and(|it| it.contains("push=true") && !it.contains("by-digest"));
    let in_parts = |name: &[&str]| {
        let tags = text(&["tags", "tag"]).unwrap_or("latest".to_owned());
        let path = [text(&["registry"]), text(name).or(Some("*".to_owned()))].into_iter().flatten();
        let path = path.collect::<Vec<String>>().join("/");
        tags.split([',', ' ', '\n'])
            .filter(|tag| !tag.is_empty())
            .map(|tag| format!("{path}:{tag}"))
            .collect()
    };
    let names = match step.step.action_name().unwrap_or_default().as_str() {
        // Its first version took the name apart, and pushed unless told not to.
        "docker/build-push-action" if step.input("repository").is_some() => {
            in_parts(&["repository"])
        }
        "docker/build-push-action" | "depot/build-push-action" | "docker/bake-action" if pushes => {
            list(&["tags"])
        }
        "redhat-actions/push-to-registry" | "mr-smithers-excellent/docker-build-push" => {
            in_parts(&["image"])
        }
        "elgohr/publish-docker-github-action" => in_parts(&["name"]),
        _ => return Vec::new(),
    };
    chosen(job, names, step.input("cache-from").is_some(), branch)
}

/// One tag of each image is enough, and it must be one that every run writes.
fn chosen(job: &JobRun, names: Vec<String>, is_cached: bool, branch: &str) -> Vec<Destination> {
    let is_metadata =
        |step: &&StepRun| step.step.action_name().is_some_and(|it| it == "docker/metadata-action");
    let metadata = job.steps.iter().find(is_metadata);
    let is_labelled =
        metadata.is_some() && job.steps.iter().any(|step| step.input("labels").is_some());
    let mut names = names;
    if names.iter().all(|name| name.contains('*')) {
        names.splice(..0, metadata.into_iter().flat_map(|step| of_metadata(step, branch)));
    }
    names.sort_by_key(|name| (name.contains('*'), !name.starts_with("ghcr.io/")));
    let is_known = names.first().is_some_and(|name| !name.contains('*'));
    names.retain(|name| name.contains('*') != is_known);
    let mut seen = Vec::new();
    let first_tags = names.into_iter().filter_map(|name| {
        let (path, tag) = name
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((&name, "latest"));
        let path = path.to_lowercase();
        let name = (!seen.contains(&path)).then(|| format!("{path}:{tag}"));
        seen.push(path);
        name
    });
    let mut names: Vec<String> = first_tags.take(if is_known { usize::MAX } else { 1 }).collect();
    names.extend(names.is_empty().then(|| "*:*".to_owned()));
    let is_reproducible = job.steps.iter().any(|step| step.env.contains_key("SOURCE_DATE_EPOCH"));
    let may_keep_its_date = (is_cached || is_reproducible) && !is_labelled;
    names.into_iter().map(|name| Destination::Image { name, may_keep_its_date }).collect()
}

/// The names that `docker/metadata-action` gives on a schedule.
fn of_metadata(step: &StepRun, branch: &str) -> Vec<String> {
    let text = |name: &str| step.input(name).map(Value::pattern);
    let flavor = text("flavor").unwrap_or_default();
    let rules = text("tags").unwrap_or("type=schedule".to_owned());
    let fixed = rules.lines().filter(|_| !flavor.contains("fix=")).filter_map(|rule| {
        let fields = rule
            .split(',')
            .map(|field| field.trim().split_once('=').unwrap_or(("value", field.trim())));
        let fields: Vec<(&str, &str)> = fields.collect();
        let field =
            |name: &str| fields.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
        let tag = match field("type").unwrap_or("raw") {
            "raw" => field("value")?,
            "schedule" => field("pattern").or(field("value")).unwrap_or("nightly"),
            "edge" => "edge",
            "ref" if field("event") == Some("branch") => branch,
            _ => return None,
        };
        let tag = [field("prefix").unwrap_or_default(), tag, field("suffix").unwrap_or_default()]
            .concat();
        let is_on = matches!(field("enable"), None | Some("true" | "{{is_default_branch}}"));
        (is_on && !tag.is_empty() && !tag.contains(['{', '*', '#'])).then_some(tag)
    });
    let tag = fixed.chain(flavor.contains("latest=true").then(|| "latest".to_owned())).next();
    let images = step.input("images").map(items).unwrap_or_default();
    let images =
        images.iter().map(|image| image.trim_start_matches("name=")).filter(|it| !it.contains('='));
    images.map(|image| format!("{image}:{}", tag.as_deref().unwrap_or("*"))).collect()
}
