//! The state of a run while it is followed. The other files of this folder add its methods.

use super::classifier::Classifier;
use super::scenario::Scenario;
use super::trace::Trace;
use crate::workflow::syntax::{File, Files};

pub(super) struct Runner<'a, 's> {
    pub root: &'a File,
    pub scenario: &'s Scenario,
    pub classifier: &'s dyn Classifier,
    pub files: Option<&'s dyn Files>,
    pub trace: Trace<'a>,
    pub fuel: usize,
}
