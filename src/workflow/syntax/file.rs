//! A workflow file with its jobs and steps. Unknown keys are ignored.

use std::sync::{Arc, OnceLock};

use super::memo::Memo;
use super::script_files::ScriptFiles;
use super::shell::{Script, parse_script};
use super::text::{Source, Spot};
use super::yaml::{Node, Scalar};

pub type Pairs = Vec<(Scalar, Scalar)>;

#[derive(Debug, Default)]
pub struct File {
    pub name: Option<Scalar>,
    pub on: Node,
    pub env: Pairs,
    /// The `permissions` key and its value.
    pub permissions: Option<(Scalar, Node)>,
    pub defaults: Defaults,
    pub jobs: Vec<Job>,
    pub scripts: Arc<ScriptFiles>,
    /// Its own text, then that of each local workflow and action. Empty in a called workflow.
    pub(super) yaml: Vec<Arc<Source>>,
}

impl File {
    /// Every file that was read for this workflow, its own first.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.yaml.iter().chain(self.scripts.all().map(|file| &file.text.source))
    }

    /// The event's key and its settings, in any of the three forms of `on`.
    pub fn trigger(&self, event: &str) -> Option<(Scalar, &Node)> {
        if let Some((key, settings)) = self.on.entry(event) {
            return Some((key.clone(), settings));
        }
        let listed = self.on.scalars().into_iter().find(|name| name.value == event);
        listed.map(|name| (name, &Node::Absent))
    }
}

#[derive(Debug, Default, Clone)]
pub struct Defaults {
    pub shell: Option<Scalar>,
    pub directory: Option<Scalar>,
}

#[derive(Debug)]
pub struct Job {
    pub id: Scalar,
    pub name: Option<Scalar>,
    pub condition: Option<Scalar>,
    pub needs: Vec<Scalar>,
    pub runs_on: Node,
    pub environment: Option<Scalar>,
    pub permissions: Option<(Scalar, Node)>,
    pub env: Pairs,
    pub defaults: Defaults,
    pub outputs: Pairs,
    pub matrix: Node,
    pub continue_on_error: Option<Scalar>,
    pub has_container: bool,
    /// Passwords of the job's container and services.
    pub registry_logins: Vec<Scalar>,
    pub steps: Vec<Step>,
    pub uses: Option<Scalar>,
    pub with: Pairs,
    pub secrets: Node,
    /// The local workflow that `uses` names.
    pub callee: Option<Arc<File>>,
}

#[derive(Debug)]
pub struct Step {
    /// The step's first key.
    pub start: Scalar,
    pub id: Option<Scalar>,
    pub name: Option<Scalar>,
    pub condition: Option<Scalar>,
    pub env: Pairs,
    pub continue_on_error: Option<Scalar>,
    pub run: Option<Scalar>,
    pub run_key: Option<Scalar>,
    pub defaults: Defaults,
    pub uses: Option<Scalar>,
    pub with: Pairs,
    /// The local action that `uses` names.
    pub action: Option<Arc<Action>>,
    pub(super) scripts: Arc<ScriptFiles>,
    pub(super) script: OnceLock<Option<Arc<Script>>>,
    /// Cache of `known_actions::of_step`.
    pub known_action: Memo,
    /// Cache of what `step_role` reads from the text of the step.
    pub hints: Memo,
    /// Cache of `Classifier::can_fail`.
    pub can_fail: Memo,
}

impl Step {
    /// `run` read as a shell script, or `None` where that fails. Parsed once, when first asked for.
    pub fn script(&self) -> Option<&Script> {
        self.script.get_or_init(|| parse_script(self.run.as_deref()?)).as_deref()
    }

    /// The action in lower case, without its version.
    pub fn action_name(&self) -> Option<String> {
        let uses = self.uses.as_ref()?.value.trim();
        Some(uses.split('@').next().unwrap_or(uses).to_lowercase())
    }

    /// A position in the script, or in a file that it runs. For an action, the position of `uses`.
    pub fn spot(&self, offset: usize) -> Spot<'_> {
        let own = self.run.as_ref().or(self.uses.as_ref()).unwrap_or(&self.start);
        self.scripts.spot(offset).unwrap_or(own.spot(offset))
    }

    /// Every scalar that may hold an expression.
    pub fn texts(&self) -> impl Iterator<Item = &Scalar> {
        let values = self.env.iter().chain(&self.with).map(|(_, value)| value);
        values.chain(&self.run).chain(&self.condition)
    }
}

#[derive(Debug)]
pub struct Action {
    /// From the repository's root.
    pub folder: String,
    pub name: Option<Scalar>,
    pub inputs: Node,
    pub outputs: Node,
    /// `None` unless the action is composite.
    pub steps: Option<Vec<Step>>,
}
