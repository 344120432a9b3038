//! Builds a workflow from its YAML, with the local workflows and actions that it uses.

use std::collections::HashMap;
use std::sync::Arc;

use super::error::{Invalid, LoadError};
use super::file::{Action, Defaults, File, Job, Step};
use super::script_files::{Files, ScriptFiles};
use super::text::Source;
use super::yaml::{self, Node, Scalar};
use crate::text::Place;

/// GitHub's own limit, for workflows and for actions.
const MAX_NESTING: usize = 10;
const MAX_FILES: usize = 100;

pub fn load(path: &str, bytes: &[u8], files: &dyn Files) -> Result<File, LoadError> {
    let root = yaml::parse(path, bytes)?;
    if !matches!(root, Node::Map(_) | Node::Absent)
        && root.scalar().is_none_or(|text| !text.value.is_empty())
    {
        let message = "it holds no keys such as `on` and `jobs`".to_owned();
        return Err(LoadError::Malformed(Invalid { at: Place::of_offset(path, "", 0), message }));
    }
    // Read other files only for a scheduled workflow, because each read may be a request.
    let depth = if root.get("on").entry("schedule").is_some() { 0 } else { MAX_NESTING };
    let root_shown = path.rsplit_once(".github/workflows/").map_or("", |(root, _)| root);
    let mut loader = Loader {
        files,
        root_shown,
        depth,
        workflows: HashMap::new(),
        actions: HashMap::new(),
        scripts: Arc::new(ScriptFiles::new(root_shown)),
        yaml: source_of(&root).into_iter().collect(),
    };
    let file = loader.file(&root);
    Ok(File { yaml: loader.yaml, ..file })
}

fn source_of(root: &Node) -> Option<Arc<Source>> {
    root.entries().first().map(|(key, _)| key.source.clone())
}

struct Loader<'a> {
    files: &'a dyn Files,
    /// The prefix that reports put before a path from the repository's root.
    root_shown: &'a str,
    depth: usize,
    workflows: HashMap<String, Option<Arc<File>>>,
    actions: HashMap<String, Option<Arc<Action>>>,
    scripts: Arc<ScriptFiles>,
    yaml: Vec<Arc<Source>>,
}

impl Loader<'_> {
    fn file(&mut self, root: &Node) -> File {
        let jobs = root.get("jobs").entries().iter();
        File {
            name: root.get("name").filled(),
            on: root.get("on").clone(),
            env: root.get("env").pairs(),
            permissions: root.entry("permissions").cloned(),
            defaults: defaults(root.get("defaults").get("run")),
            jobs: jobs.map(|(id, job)| self.job(id, job)).collect(),
            scripts: self.scripts.clone(),
            yaml: Vec::new(),
        }
    }

    fn job(&mut self, id: &Scalar, job: &Node) -> Job {
        let uses = job.get("uses").filled();
        let environment = job.get("environment");
        let services = job.get("services").entries().iter().map(|(_, service)| service);
        let logins = services.chain([job.get("container")]).map(|image| image.get("credentials"));
        Job {
            id: id.clone(),
            name: job.get("name").filled(),
            condition: job.get("if").filled(),
            needs: job.get("needs").scalars(),
            runs_on: job.get("runs-on").clone(),
            environment: environment.filled().or_else(|| environment.get("name").filled()),
            permissions: job.entry("permissions").cloned(),
            env: job.get("env").pairs(),
            defaults: defaults(job.get("defaults").get("run")),
            outputs: job.get("outputs").pairs(),
            matrix: job.get("strategy").get("matrix").clone(),
            continue_on_error: job.get("continue-on-error").filled(),
            has_container: job.entry("container").is_some(),
            registry_logins: logins.flat_map(Node::pairs).map(|(_, value)| value).collect(),
            steps: self.steps(job.get("steps")),
            with: job.get("with").pairs(),
            secrets: job.get("secrets").clone(),
            callee: uses.as_ref().and_then(|uses| self.workflow(&uses.value)),
            uses,
        }
    }

    /// Steps in a `parallel` group are taken in their written order.
    fn steps(&mut self, list: &Node) -> Vec<Step> {
        let mut steps = Vec::new();
        for step in list.items() {
            steps.extend(self.steps(step.get("parallel")));
            let (run, uses) = (step.get("run").scalar(), step.get("uses").filled());
            let Some((start, _)) = step.entries().first() else { continue };
            if run.is_none() && uses.is_none() {
                continue;
            }
            steps.push(Step {
                start: start.clone(),
                id: step.get("id").filled(),
                name: step.get("name").filled(),
                condition: step.get("if").filled(),
                env: step.get("env").pairs(),
                continue_on_error: step.get("continue-on-error").filled(),
                run,
                run_key: step.entry("run").map(|(key, _)| key.clone()),
                scripts: self.scripts.clone(),
                defaults: defaults(step),
                with: step.get("with").pairs(),
                action: uses.as_ref().and_then(|uses| self.action(&uses.value)),
                uses,
                script: Default::default(),
                known_action: Default::default(),
                hints: Default::default(),
                can_fail: Default::default(),
            });
        }
        steps
    }

    fn workflow(&mut self, uses: &str) -> Option<Arc<File>> {
        let path = self.local(uses)?;
        if let Some(known) = self.workflows.get(&path) {
            return known.clone();
        }
        // Mark it unreadable while it is built, so that a workflow that calls itself ends.
        self.workflows.insert(path.clone(), None);
        let root = self.read(&path)?;
        self.depth += 1;
        let file = Some(Arc::new(self.file(&root)));
        self.depth -= 1;
        self.workflows.insert(path, file.clone());
        file
    }

    fn action(&mut self, uses: &str) -> Option<Arc<Action>> {
        let folder = self.local(uses)?;
        if let Some(known) = self.actions.get(&folder) {
            return known.clone();
        }
        self.actions.insert(folder.clone(), None);
        let root = ["action.yml", "action.yaml"].into_iter().find_map(|name| {
            let path = if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") };
            self.read(&path)
        })?;
        let steps = root.get("runs").entry("steps");
        self.depth += 1;
        let action = Some(Arc::new(Action {
            folder: folder.clone(),
            name: root.get("name").filled(),
            inputs: root.get("inputs").clone(),
            outputs: root.get("outputs").clone(),
            steps: steps.map(|(_, steps)| self.steps(steps)),
        }));
        self.depth -= 1;
        self.actions.insert(folder, action.clone());
        action
    }

    fn read(&mut self, path: &str) -> Option<Node> {
        let shown = format!("{}{path}", self.root_shown);
        let root = yaml::parse(&shown, &self.files.read(path)?).ok()?;
        self.yaml.extend(source_of(&root));
        Some(root)
    }

    /// The path from the repository's root, unless it is remote, leaves the root or is past a limit.
    fn local(&self, uses: &str) -> Option<String> {
        let uses = uses.trim();
        let path = uses.strip_prefix("./").or_else(|| uses.strip_prefix("$/"))?;
        let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let inside = !parts.contains(&"..") && !path.contains(['\\', ':']);
        let allowed =
            self.depth < MAX_NESTING && self.workflows.len() + self.actions.len() < MAX_FILES;
        (inside && allowed).then(|| parts.join("/"))
    }
}

fn defaults(node: &Node) -> Defaults {
    Defaults {
        shell: node.get("shell").filled(),
        directory: node.get("working-directory").filled(),
    }
}
