//! Hands a step's script to the shell reader, with the settings that the runner would give it.

use super::contexts::{Scope, runner_variable};
use super::runner::Runner;
use super::steps::Frame;
use super::trace::StepRun;
use crate::workflow::interpret::paths;
use crate::workflow::interpret::shell::{Handling, Outcome, Start, follow_script};
use crate::workflow::interpret::value::{Truth, Value};
use crate::workflow::syntax::Text;
use crate::workflow::syntax::shell::Script;
use crate::workflow::syntax::yaml::Scalar;

/// For how many commands of a script a failure is simulated.
const MAX_TRIED: usize = 24;

impl<'a> Runner<'a, '_> {
    /// `None` for an action, and for a script that cannot be followed.
    pub(super) fn script(
        &mut self,
        run: &mut StepRun<'a>,
        frame: &Frame<'a>,
        scope: &Scope<'a>,
    ) -> Option<Outcome> {
        let step = run.step;
        let Some(text) = step.run.as_deref() else {
            let is_local =
                |uses: &&Text| uses.value.starts_with(['.', '$']) && step.action.is_none();
            if let Some(uses) = step.uses.as_deref().filter(is_local) {
                let (at, uses) = (uses.place(), &uses.value);
                self.trace.note(format!("{at} uses `{uses}`, which could not be read"));
            }
            let sets_output = |(name, code): &&(Scalar, Scalar)| {
                name.value == "script"
                    && code.value.contains("setOutput")
                    && code.value.contains("process.env")
            };
            let code = step.with.iter().find(sets_output);
            if let Some((_, code)) = code.filter(|_| run.received.has_secret()) {
                self.trace.note(format!("the JavaScript at {} was not followed", code.place()));
            }
            return None;
        };
        let holes = self.holes(text, scope);
        holes.iter().for_each(|value| run.received.extend(&value.origins));
        let named =
            step.defaults.shell.as_deref().or(frame.shell).map(|s| self.value(s, scope).pattern());
        let is_pwsh = || match frame.on_windows {
            Truth::Maybe => text.value.to_lowercase().contains("$env:github_"),
            known => known == Truth::Yes,
        };
        let line = named.unwrap_or_else(|| if is_pwsh() { "pwsh" } else { "sh" }.to_owned());
        let program = line.split(' ').next().and_then(|path| path.rsplit('/').next()).unwrap_or("");
        let is_shell = matches!(program, "bash" | "sh" | "zsh" | "dash" | "msys2");
        let Some(script) = is_shell.then(|| step.script()).flatten() else {
            let what = if is_shell { "shell".to_owned() } else { format!("`{program}`") };
            self.trace.note(format!("the {what} script at {} was not followed", text.place()));
            return None;
        };
        let directory = step.defaults.directory.as_deref().or(frame.directory);
        let directory = directory.map_or_else(Value::empty, |path| self.value(path, scope));
        let (root, scenario) = (self.root, self.scenario);
        let ambient = |name: &str| {
            runner_variable(root, scenario, name)
                .or_else(|| scope.is_exported(name).then(Value::empty))
        };
        let is_errexit =
            |word: &str| word.starts_with('-') && !word.starts_with("--") && word.contains('e');
        let start = Start {
            env: scope.env.clone(),
            ambient: &ambient,
            holes: &holes,
            scripts: &root.scripts,
            files: self.files.map(|files| files as _),
            errexit: !line.contains("{0}") || line.split(' ').any(is_errexit),
            pipefail: line == "bash" || line.contains("pipefail"),
            directory: paths::resolve("", &directory.text).into(),
            failing: None,
            passing: None,
        };
        let mut outcome = follow_script(script, &start, &mut self.fuel);
        for test in &outcome.tests {
            let at = step.spot(test.offset);
            self.note_test(at.text, at.offset, scope, &test.origins, test.truth);
        }
        if self.scenario.try_failures {
            self.try_failures(script, &start, &mut outcome);
        }
        (self.fuel > 0).then_some(outcome)
    }

    /// Marks each piece of work whose failure changes neither the step's result nor its outputs.
    fn try_failures(&mut self, script: &Script, start: &Start, healthy: &mut Outcome) {
        let doubtful = healthy
            .calls
            .iter()
            .filter(|call| call.handling != Handling::Stops && self.classifier.is_work(call));
        let mut offsets: Vec<usize> = doubtful.map(|call| call.offset).collect();
        offsets.sort_unstable();
        offsets.dedup();
        for offset in offsets.into_iter().take(MAX_TRIED) {
            // Use a copy of the fuel, so that the simulation cannot cut the run itself short.
            let mut fuel = self.fuel / MAX_TRIED;
            let mut follow = |start: Start| follow_script(script, &start, &mut fuel);
            let failed = follow(Start { failing: Some(offset), ..start.clone() });
            let ends_like =
                |it: &Outcome| failed.outputs == it.outputs && failed.exports == it.exports;
            // A healthy run also holds the outputs of paths that never come to the command.
            let is_hidden = failed.hides_failure
                && (ends_like(healthy)
                    || ends_like(&follow(Start { passing: Some(offset), ..start.clone() })));
            for call in healthy.calls.iter_mut().filter(|call| call.offset == offset) {
                call.swallowed = fuel > 0 && is_hidden;
            }
        }
    }
}
