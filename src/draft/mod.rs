//! Drafts a manifest and the watchdog's workflow from workflows and history.
