//! Static rules over the workflow model, one file a rule.
