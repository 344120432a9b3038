//! Reads the workflow files of a checkout.
