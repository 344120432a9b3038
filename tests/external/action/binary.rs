//! How the Action comes by its binary.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use sha2::{Digest, Sha256};

use super::act::{Step, step};
use super::site;
use crate::support::*;
use crate::tools::{finish, tool};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));

/// Writes a shell script named `freshdog`, and gives its path.
pub fn executable(folder: &Repo, script: &str) -> String {
    let path = folder.write("freshdog", format!("#!/bin/sh\n{script}")).path().join("freshdog");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.display().to_string()
}

fn target() -> String {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
    format!("{}-{system}", std::env::consts::ARCH)
}

fn pack(tag: &str, folder: &Repo) -> Outcome {
    let mut pack = tool("bash");
    finish(pack.args([".github/scripts/pack.sh", tag, &target()]).args([folder.path(); 2]))
}

/// Publishes an archive made as the release workflow makes it, and gives its SHA-256.
fn publish(step: &Step, listed_sum: Option<&str>) -> String {
    // A script that starts the real binary is much quicker to compress.
    let folder = Repo::plain_folder();
    executable(&folder, &format!("echo from the release >&2; exec '{BINARY}' \"$@\""));
    pack(TAG, &folder).exits(0);

    let name = format!("freshdog-{}.tar.gz", target());
    let archive = fs::read(folder.path().join(&name)).unwrap();
    let sum: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
    let sums =
        format!("{}  other.tar.gz\n{}  {name}\n", "1".repeat(64), listed_sum.unwrap_or(&sum));
    let release = format!("/acme/freshdog/releases/download/{TAG}");
    let stored = step.website.serve("/stored", Reply::ok(archive));
    step.website.serve(&format!("{release}/{name}"), Reply::redirect(302, &stored));
    step.website.serve(&format!("{release}/SHA256SUMS"), Reply::ok(sums));
    sum
}

/// Makes the Action's checkout a crate that builds in a second and starts the real binary.
fn make_buildable(step: &Step) {
    let package = format!("name = \"freshdog\"\nversion = \"{}\"\n", &TAG[1..]);
    let main = format!(
        r#"fn main() {{
            use std::os::unix::process::CommandExt;
            eprintln!("from the build");
            panic!("{{}}", std::process::Command::new({BINARY:?}).args(std::env::args().skip(1)).exec());
        }}"#
    );
    step.checkout.write("Cargo.toml", format!("[package]\n{package}edition = \"2024\"\n"));
    step.checkout.write("Cargo.lock", format!("version = 4\n\n[[package]]\n{package}"));
    step.checkout.write("src/main.rs", main);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_release_with_the_right_checksum_is_used() {
    let (repo, github) = site(0);
    let step = step(&repo, &github).with("binary", "");
    publish(&step, None);
    step.run().passes().output("verdict", "ok").says("from the release");
    assert!(step.website.requests().iter().all(|it| it.header("authorization").is_none()));
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_checksum_mismatch_stops_it_and_raises_the_alarm() {
    let (repo, github) = site(0);
    let step = step(&repo, &github).with("binary", "").with("fail", "false");
    publish(&step, Some(&"0".repeat(64)));
    make_buildable(&step);
    let ran = step.run();
    ran.fails_with(3).summarises("SHA-256").never_says("from the release").never_says("Building");
    assert!(github.only_issue().body.contains("SHA-256"));
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_pinned_checksum_outranks_the_list_in_the_release() {
    let (repo, github) = site(0);
    let step = step(&repo, &github).with("binary", "");
    let sum = publish(&step, None);
    let step = step.with("sha256", &sum.to_uppercase());
    step.run().passes().says("from the release");
    step.with("sha256", &"0".repeat(64)).run().fails_with(3).never_says("from the release");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_release_that_cannot_be_checked_gives_way_to_a_build() {
    let (repo, github) = site(0);
    let step = step(&repo, &github).with("binary", "");
    make_buildable(&step);
    step.run().passes().output("verdict", "ok").says("from the build");

    publish(&step, None);
    step.website.route(|request| request.is("GET", "/SHA256SUMS").then(|| Reply::status(404)));
    step.run().passes().says("from the build").never_says("from the release");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_sign_in_page_is_no_release_and_the_build_is_kept_until_the_source_changes() {
    let ((repo, github), cache) = (site(0), Repo::plain_folder());
    let step = step(&repo, &github).with("binary", "");
    let step = step.env("RUNNER_TOOL_CACHE", &cache.path().display().to_string());
    step.website.route(|_| Some(Reply::ok("<html>Sign in</html>")));
    make_buildable(&step);
    let first = step.run();
    let key = first.passes().outputs["built"].as_str().unwrap();
    assert!(key.starts_with("freshdog-") && cache.path().join("freshdog").join(key).is_dir());

    let step = step.with("sha256", &"0".repeat(64));
    step.run().passes().output("built", "").says("from the build").never_says("Building");
    step.checkout.write("src/more.rs", "// A change");
    step.run().passes().says("Building");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_tag_that_is_not_the_version_makes_no_archive() {
    let folder = Repo::plain_folder();
    executable(&folder, &format!("exec '{BINARY}' \"$@\""));
    pack("v99.0.0", &folder).exits(1).says("The tag is v99.0.0");
}
