//! Outputs for what a workflow publishes, and for the workflows that carry its result on.
//!
//! A guess must not turn a healthy repository red. So an output that needs further credentials, or
//! that not every run changes, is only suggested in a comment.

use super::hand_offs::{HandOff, Home, Start};
use super::job::{Job, Output, SourceKind};
use super::published::{Destination, Publication};
use super::repository::Repository;
use super::steps::covers;
use crate::evidence::outside::ImageName;
use crate::manifest::Pattern;
use crate::workflow::Workflow;
use crate::workflow::syntax::Step;
use crate::workflow::syntax::yaml::Node;

/// Of each source, since a matrix can have hundreds of legs.
const OUTPUT_LIMIT: usize = 6;
const NOT_EVERY_RUN: &str = "Not every run delivers this. To watch it, add a tolerance.";
const MAY_BE_PRIVATE: &str =
    "To watch this, the watchdog's token must be able to read that repository.";

pub fn add(job: &mut Job, workflow: &Workflow, all: &[Workflow], repository: &Repository) {
    let home =
        Home { name: repository.name.as_deref(), branch: repository.default_branch.as_deref() };
    let published = home.publications(workflow);
    // An artifact then only passes through the run on its way, as a copy of the SARIF file does.
    let is_a_result =
        |it: &Publication| !matches!(it.to, Destination::Workflow(_) | Destination::Event(_));
    if published.iter().any(is_a_result) || passes_artifacts_on(workflow) {
        job.outputs.retain(|output| output.kind != SourceKind::Artifact);
    }
    let committed: Vec<Output> =
        job.outputs.iter().filter(|it| it.kind == SourceKind::Path).cloned().collect();
    // The one that changes most often.
    let upstream = |counts: &dyn Fn(&Output) -> bool| {
        committed
            .iter()
            .filter(|it| counts(it))
            .min_by_key(|it| it.tolerance)
            .cloned()
            .map(Box::new)
    };
    let mut drafts: Vec<Draft> = Vec::new();
    for publication in &published {
        let Some(mut draft) = of_publication(publication) else { continue };
        // Its own releases and pull requests are drafted already, unless they cannot be relied on.
        let is_usual = publication.repo.is_none()
            && matches!(draft.output.kind, SourceKind::Release | SourceKind::PullRequest);
        let stands_for_it = |it: &Output| {
            it.kind == draft.output.kind || draft.output.kind == SourceKind::PullRequest
        };
        if is_usual && job.outputs.iter().any(stands_for_it) {
            continue;
        }
        let is_a_site = draft.output.kind == SourceKind::Deployment;
        draft.output.follows = upstream(&|it| is_a_site && it.branch.is_none());
        let may_rest = is_usual || (!publication.is_certain && draft.output.follows.is_none());
        drafts.push(draft.unless(may_rest, NOT_EVERY_RUN));
    }
    for HandOff { next, environment, start } in home.hand_offs(workflow, &published, all) {
        let mut output = match environment {
            Some(name) => Output::new(SourceKind::Deployment, name),
            None => Output::new(SourceKind::WorkflowRun, next.file_name()),
        };
        output.follows = upstream(&|it| match start {
            Start::Commit(filters) => it.branch.is_none() && passes(filters, &it.target),
            _ => true,
        });
        let may_rest = output.follows.is_none() && !matches!(start, Start::EveryRun);
        if !(may_rest && matches!(start, Start::Commit(_))) {
            let output = output.remark(&format!("This job starts {}.", next.file_name()));
            drafts.push(Draft::of(output).unless(may_rest, NOT_EVERY_RUN));
        }
    }
    if let Some(pages) = upstream(&|it| it.branch.as_deref() == Some("gh-pages")) {
        let output =
            Output { follows: Some(pages), ..Output::new(SourceKind::Deployment, "github-pages") };
        drafts.push(Draft::of(
            output.remark("GitHub Pages deploys that branch. Remove this if it does not."),
        ));
    }

    drafts.sort_by_key(|draft| draft.condition.is_some());
    for Draft { output, condition } in drafts {
        let alike = job.outputs.iter().chain(&job.suggested).filter(|it| it.kind == output.kind);
        let is_new =
            !alike.clone().any(|it| (&it.target, &it.options) == (&output.target, &output.options));
        match condition {
            _ if !is_new => {}
            _ if alike.count() >= OUTPUT_LIMIT => {
                let name = output.options.first().map_or(&output.target, |(_, value)| value);
                job.left_out.push((name.clone(), "the list is long enough".to_owned()));
            }
            None => job.outputs.push(output),
            Some(condition) => job.suggested.push(Output { remarks: vec![condition], ..output }),
        }
    }
}

/// Whether every job that uploads an artifact has a later job that may download it.
fn passes_artifacts_on(workflow: &Workflow) -> bool {
    let jobs = &workflow.file.jobs;
    let is_upload =
        |step: &Step| step.action_name().is_some_and(|it| it == "actions/upload-artifact");
    let mut uploaders = jobs.iter().filter(|job| job.steps.iter().any(is_upload)).peekable();
    let may_download = |step: &Step| {
        let text = &step.spot(0).text.value;
        step.action.is_some() || text.contains("download") || text.contains("merge")
    };
    let needed = || {
        jobs.iter()
            .filter(|job| job.condition.as_ref().is_none_or(|it| !it.value.contains("failure")))
            .filter(|job| job.uses.is_some() || job.steps.iter().any(may_download))
            .flat_map(|job| &job.needs)
    };
    uploaders.peek().is_some() && uploaders.all(|job| needed().any(|id| id.value == job.id.value))
}

struct Draft {
    output: Output,
    /// What to do before it can be watched.
    condition: Option<String>,
}

impl Draft {
    fn of(output: Output) -> Draft {
        Draft { output, condition: None }
    }

    fn unless(mut self, is_doubtful: bool, what_to_do: &str) -> Draft {
        if is_doubtful {
            self.condition = Some(
                self.condition.map_or(what_to_do.to_owned(), |it| format!("{it} {what_to_do}")),
            );
        }
        self
    }
}

fn of_publication(Publication { to, repo, .. }: &Publication) -> Option<Draft> {
    let new = |kind, target: &str, options: &[(&'static str, &Option<String>)]| {
        let options = options.iter().copied().chain([("repo", repo)]);
        let options = options.filter_map(|(key, value)| Some((key, glob(value.as_ref()?)?)));
        Draft::of(Output { options: options.collect(), ..Output::new(kind, target) })
    };
    Some(match to {
        Destination::Analysis { tool, category } => {
            let mut draft = new(SourceKind::CodeScanning, tool, &[("category", category)]);
            if tool == "*" && category.is_none() {
                draft.output.exclude = vec!["CodeQL".to_owned(), "Scorecard".to_owned()];
                let remark = "Name its tool in place of `*`, or another scanner may hide a stop.";
                draft.output.remarks.push(remark.to_owned());
            }
            draft
        }
        Destination::Environment(name) if !name.trim().is_empty() => {
            new(SourceKind::Deployment, name, &[])
        }
        Destination::Image { name, may_keep_its_date } => {
            let is_known = ImageName::parse(name).ok();
            let needs_login = is_known.as_ref().is_none_or(|image| !image.is_on_github());
            let shown = match name.rsplit_once(':') {
                Some((path, _)) if path.contains('*') => "REGISTRY/NAME:TAG".to_owned(),
                Some((path, _)) if is_known.is_none() => format!("{path}:TAG"),
                _ => name.clone(),
            };
            new(SourceKind::Image, &shown, &[])
                .unless(is_known.is_none(), "To watch the image, give its full name with a tag that every run pushes.")
                .unless(needs_login, "If the image is private, add a `docker login` step to the watchdog.")
                .unless(*may_keep_its_date, "Label it with org.opencontainers.image.created, since a cached build keeps its old date.")
        }
        Destination::Objects(key) => {
            let (bucket, rest) = key.split_once('/').unwrap_or((key, "*"));
            let bucket = if bucket.contains('*') || bucket.is_empty() { "BUCKET" } else { bucket };
            let rest = if rest == "*" { "**" } else { rest };
            new(SourceKind::S3, &format!("{bucket}/{rest}"), &[]).unless(
                true,
                "To watch the upload, give the watchdog AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and \
                 AWS_REGION, and for a store other than Amazon's AWS_ENDPOINT_URL.",
            )
        }
        Destination::Issue { label: Some(label), .. } if glob(label).is_some() => {
            new(SourceKind::Issue, label, &[])
        }
        Destination::Issue { title, .. } => {
            let is_nameless = title.as_deref().and_then(glob).is_none();
            new(SourceKind::Issue, if is_nameless { "LABEL" } else { "*" }, &[("title", title)])
                .unless(is_nameless, "To watch the issues that it opens, give their label.")
        }
        Destination::Release(tag) => {
            // A release with a fixed tag is published once, and only its assets change.
            let asset = (!tag.contains('*')).then(|| "*".to_owned());
            let mut draft = new(SourceKind::Release, &glob(tag)?, &[("asset", &asset)]);
            let remark = repo
                .as_ref()
                .map(|repo| format!("If {repo} is private, the watchdog needs a token for it."));
            draft.output.remarks.extend(remark);
            draft
        }
        Destination::Branch(branch) => {
            new(SourceKind::Path, ".", &[("branch", branch)]).unless(true, MAY_BE_PRIVATE)
        }
        Destination::PullRequest(head) => {
            new(SourceKind::PullRequest, &glob(head)?, &[]).unless(repo.is_some(), MAY_BE_PRIVATE)
        }
        Destination::Workflow(file) if repo.is_some() && file.ends_with("ml") => {
            new(SourceKind::WorkflowRun, file, &[]).unless(true, MAY_BE_PRIVATE)
        }
        _ => return None,
    })
}

/// A name in which only `*` is special, as a glob.
fn glob(name: &str) -> Option<String> {
    let escape = |c: char| if "?[]{}".contains(c) { format!("[{c}]") } else { c.to_string() };
    let glob: String = name.trim().chars().map(escape).collect();
    (!glob.is_empty() && Pattern::name(&glob).is_ok()).then_some(glob)
}

/// Whether every change to `target` passes the path filters of `on.push`.
fn passes(filters: &Node, target: &str) -> bool {
    let patterns =
        |key: &str| filters.get(key).scalars().into_iter().map(|pattern| pattern.value.clone());
    let includes =
        |pattern: &str| covers(pattern, target) || covers(pattern, &format!("{target}/*"));
    let overlaps = |pattern: String| includes(&pattern) || covers(target, &pattern);
    let negated = patterns("paths").filter_map(|it| Some(it.strip_prefix('!')?.to_owned()));
    (filters.entry("paths").is_none() || patterns("paths").any(|it| includes(&it)))
        && !negated.chain(patterns("paths-ignore")).any(overlaps)
}
