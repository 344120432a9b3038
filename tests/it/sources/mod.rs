//! Outputs that land elsewhere than in this repository's files.

#[cfg(unix)]
mod command;
mod github;
mod image;
mod s3;

use crate::check::fixtures::watching;
use crate::support::*;

#[test]
fn a_mistake_in_a_source_is_refused_with_its_fix() {
    for (keys, fix) in [
        ("workflow_run = 'Deploy'", "deploy.yml"),
        ("release = 'v1'\nrepo = 'builds'", "OWNER/NAME"),
        ("s3 = 'a/b'\nrepo = 'acme/builds'", "does not apply"),
        ("s3 = 'https://store.example/bucket'", "AWS_ENDPOINT_URL"),
        ("release = 'https://a.example/?key=1'", "use `url`"),
        ("s3 = '*/key'", "BUCKET/KEY"),
        ("image = 'https://registry.example/app'", "REGISTRY/NAME:TAG"),
        ("deployment = 'prod'\ncontains = 'x'", "does not apply"),
        ("command = 'date'\ntimeout = 'soon'", "timeout"),
    ] {
        freshdog(&watching(keys), "").run().exits(2).says(fix);
    }
}
