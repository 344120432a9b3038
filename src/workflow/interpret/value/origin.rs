//! Where a value came from.

use std::rc::Rc;

use crate::model::CredentialKind;

/// More origins than this would change no decision.
const MAX_ORIGINS: usize = 128;

/// A secret or variable, by its upper-case name.
pub type Name = (CredentialKind, Rc<str>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Credential(Name),
    /// It depends on a test of a variable, but does not contain the variable's value.
    Switch,
    /// An input of a manual run.
    Input(Rc<str>),
    DefaultToken,
    DefaultBranch,
    Repository,
    Event,
    Schedule,
    Date,
    Hour,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origins(Vec<Origin>);

impl Origins {
    pub fn add(&mut self, origin: Origin) {
        if self.0.len() < MAX_ORIGINS && !self.has(&origin) {
            self.0.push(origin);
        }
    }

    pub fn extend(&mut self, other: &Origins) {
        other.0.iter().for_each(|origin| self.add(origin.clone()));
    }

    pub fn has(&self, origin: &Origin) -> bool {
        self.0.contains(origin)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn credentials(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().filter_map(|origin| match origin {
            Origin::Credential(name) => Some(name),
            _ => None,
        })
    }

    pub fn has_secret(&self) -> bool {
        self.credentials().any(|(kind, _)| *kind == CredentialKind::Secret)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|origin| match origin {
            Origin::Input(name) => Some(&**name),
            _ => None,
        })
    }

    /// The origins of a test's result. The result does not contain the secret that was tested.
    pub fn after_test(&self) -> Origins {
        let mut left = Origins::default();
        for origin in &self.0 {
            match origin {
                Origin::Credential((CredentialKind::Variable, _)) => left.add(Origin::Switch),
                Origin::Credential(_) | Origin::DefaultToken => {}
                other => left.add(other.clone()),
            }
        }
        left
    }
}
