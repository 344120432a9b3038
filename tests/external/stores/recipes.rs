//! The manifests in `docs/recipes.md`, as they are written there.

use serde_json::json;

use super::bucket::Store;
use super::in_days;
use crate::support::*;
use crate::tools::{finish, in_project, path_with_tools, tool};

/// The first manifest below the heading that starts so.
fn recipe(heading: &str) -> String {
    let page = std::fs::read_to_string(in_project("docs/recipes.md")).unwrap();
    let (_, section) = page.split_once(&format!("\n## {heading}")).expect(heading);
    let (_, example) = section.split_once("```toml\n").unwrap();
    example.split_once("```").unwrap().0.to_owned()
}

fn following(heading: &str) -> Repo {
    let folder = Repo::plain_folder();
    folder.manifest(&recipe(heading));
    folder
}

fn check(folder: &Repo) -> Freshdog {
    freshdog(folder, "--allow-commands").env("PATH", path_with_tools())
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_table() {
    let folder = following("A table");
    let sql = |sql: &str| {
        _ = finish(tool("sqlite3").current_dir(&folder).args(["shop.db", sql])).exits(0)
    };
    check(&folder).run().exits(3).says("exit code");
    sql("create table prices (fetched_at text); insert into prices values ('2026-08-08 10:00:00')");
    check(&folder).run().exits(1).says("the prices table is 9 days old");
    sql("insert into prices values ('2026-08-17 10:00:00')");
    check(&folder).run().exits(0);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_restic_repository() {
    let folder = following("A restic");
    let place = folder.path().join("vault").display().to_string();
    let settings = [("RESTIC_REPOSITORY", place.as_str()), ("RESTIC_PASSWORD", "hunter2")];
    let restic = |arguments: &[&str]| {
        finish(
            tool("restic").current_dir(&folder).envs(settings).arg("--no-cache").args(arguments),
        )
        .exits(0);
    };
    let check = || settings.iter().fold(check(&folder), |run, (name, value)| run.env(name, *value));
    restic(&["init"]);
    restic(&["backup", "--time", "2026-08-01 10:00:00", "watchdog.toml"]);
    check().run().exits(1).says("days old");
    restic(&["backup", "--time", "2026-08-17 01:00:00", "watchdog.toml"]);
    check().run().exits(0);
    check().env("RESTIC_PASSWORD", "wrong").run().exits(3);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_packages_last_upload() {
    let (index, folder) = (Web::new(), Repo::plain_folder());
    folder.manifest(&recipe("A package").replace("https://packages.example.com", &index.url("")));
    for (at, code) in [(days_ago(9), 1), (hours_ago(3), 0)] {
        let files = [days_ago(30), at].map(|at| json!({"upload_time_iso_8601": stamp(at)}));
        index.serve("/pypi/acme-nightly/json", Reply::json(200, json!({"urls": files})));
        freshdog(&folder, "").online().run().exits(code);
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_backup_in_a_bucket() {
    let (store, manifest) = (Store::start(), recipe("A backup in a bucket"));
    store.put("db/1.sql.gz", "a few bytes");
    store.check(&manifest).run().exits(1).says("min_bytes");
    store.put("db/1.sql.gz", vec![1; 1_000_000]);
    store.check(&manifest).run().exits(0);
    store.check(&manifest).now(in_days(3)).run().exits(1).says("days old");
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_certificates_expiry() {
    let folder = following("A certificate");
    let make =
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem -days 90";
    finish(tool("openssl").current_dir(&folder).args(make.split(' '))).exits(0);
    check(&folder).now(in_days(60)).run().exits(0);
    check(&folder).now(in_days(80)).run().exits(1).says("the certificate");
}
