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
    /// An output that nothing declares or writes, such as `steps.look.outputs.moved`.
    Undeclared(Rc<str>),
    DefaultToken,
    /// It may be another token, as in `steps.app.outputs.token || github.token`.
    OtherToken,
    DefaultBranch,
    Repository,
    Event,
    Schedule,
    Date,
    Hour,
}

/// Shared, because values are copied far more often than they are changed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origins(Option<Rc<Vec<Origin>>>);

impl Origins {
    fn all(&self) -> &[Origin] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, origin: Origin) {
        if self.all().len() < MAX_ORIGINS && !self.has(&origin) {
            Rc::make_mut(self.0.get_or_insert_default()).push(origin);
        }
    }

    pub fn extend(&mut self, other: &Origins) {
        match self.0 {
            None => self.0.clone_from(&other.0),
            Some(_) => other.all().iter().for_each(|origin| self.add(origin.clone())),
        }
    }

    pub fn has(&self, origin: &Origin) -> bool {
        self.all().contains(origin)
    }

    /// No other token may stand in its place.
    pub fn is_default_token(&self) -> bool {
        self.has(&Origin::DefaultToken) && !self.has(&Origin::OtherToken) && !self.has_secret()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn credentials(&self) -> impl Iterator<Item = &Name> {
        self.all().iter().filter_map(|origin| match origin {
            Origin::Credential(name) => Some(name),
            _ => None,
        })
    }

    pub fn has_secret(&self) -> bool {
        self.credentials().any(|(kind, _)| *kind == CredentialKind::Secret)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.all().iter().filter_map(|origin| match origin {
            Origin::Input(name) => Some(&**name),
            _ => None,
        })
    }

    pub fn undeclared(&self) -> Option<&str> {
        self.all().iter().find_map(|origin| match origin {
            Origin::Undeclared(name) => Some(&**name),
            _ => None,
        })
    }

    /// The origins of a test's result. The result does not contain the secret that was tested.
    pub fn after_test(&self) -> Origins {
        let mut left = Origins::default();
        for origin in self.all() {
            match origin {
                Origin::Credential((CredentialKind::Variable, _)) => left.add(Origin::Switch),
                Origin::Credential(_) | Origin::DefaultToken | Origin::OtherToken => {}
                other => left.add(other.clone()),
            }
        }
        left
    }
}
