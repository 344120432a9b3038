//! `FRESHDOG_PRESENT`: the calling workflow's word on which secrets and variables are set.

use std::collections::HashMap;

use crate::model::CredentialKind;

#[derive(Debug, Clone, Default)]
pub struct Presence(HashMap<(CredentialKind, String), bool>);

impl Presence {
    /// The error never holds what was typed, since that may be a secret's value.
    pub fn parse(text: &str) -> Result<Presence, String> {
        let mut known = HashMap::new();
        let lines = text.lines().map(str::trim).enumerate();
        for (index, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let refuse = |what: &str| format!("line {} of FRESHDOG_PRESENT {what}", index + 1);
            let parts =
                line.split_once('=').and_then(|(key, value)| Some((key.split_once('.')?, value)));
            let ((context, name), value) =
                parts.ok_or_else(|| refuse("is not of the form secrets.NAME=true"))?;
            let kind = match context.to_lowercase().as_str() {
                "secrets" => CredentialKind::Secret,
                "vars" => CredentialKind::Variable,
                _ => return Err(refuse("starts with neither `secrets.` nor `vars.`")),
            };
            let is_set = value
                .trim()
                .to_lowercase()
                .parse()
                .map_err(|_| refuse("has a value other than true or false"))?;
            known.insert((kind, name.trim().to_uppercase()), is_set);
        }
        Ok(Presence(known))
    }

    pub fn says(&self, kind: CredentialKind, name: &str) -> Option<bool> {
        self.0.get(&(kind, name.to_uppercase())).copied()
    }

    /// For a run that gets no secrets, such as a fork's pull request: there `false` proves nothing.
    pub fn without_denials(mut self) -> Presence {
        self.0.retain(|_, is_set| *is_set);
        self
    }

    /// The line that a workflow writes for `name`.
    pub fn line(kind: CredentialKind, name: &str) -> String {
        let context = kind.context();
        format!("{context}.{name}=${{{{ {context}.{name} != '' }}}}")
    }
}
