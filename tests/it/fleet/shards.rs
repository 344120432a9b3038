//! `--shard` and `--merge`.

use super::{Fleet, repos_with};
use crate::support::*;

fn write_shards(fleet: &Fleet, count: usize) {
    for index in 1..=count {
        let report = fleet.run(&format!("acme --shard {index}/{count}")).json().stdout;
        fleet.folder.write(&format!("shards/{index}.json"), report);
    }
}

fn merge(fleet: &Fleet, arguments: &str) -> Outcome {
    freshdog(&fleet.folder, &format!("fleet {arguments}")).json()
}

#[test]
fn merged_shards_are_the_report_of_one_run() {
    let fleet = Fleet::of(9);
    fleet.host_stale("acme/stale");
    fleet.github.repo_named("acme/r4").archived = true;
    write_shards(&fleet, 3);
    let merged = merge(&fleet, "--merge shards/3.json shards/1.json shards/2.json");
    assert_eq!(merged.exits(1).json, fleet.run("acme").json().json);
    assert_eq!(merge(&fleet, "acme --merge shards shards/1.json").json, merged.json);
}

#[test]
fn a_repositorys_shard_depends_on_its_name_alone() {
    let fleet = Fleet::of(6);
    let first = || repos_with(&fleet.run("acme --shard 1/2").json(), "ok");
    // The first eight bytes of the name's SHA-256 are an even number.
    assert_eq!(first(), ["acme/r2", "acme/r4"]);
    fleet.github.repo_named("acme/r2").rename("ACME/R2");
    assert_eq!(first()[0], "ACME/R2");
}

#[test]
fn the_report_file_can_be_merged_whatever_the_format() {
    let fleet = Fleet::of(1);
    fleet.run("acme --shard 1/1 --format markdown --report one.json").run().exits(0);
    merge(&fleet, "--merge one.json").exits(0).job("scout").is("ok");
}

#[test]
fn a_missing_old_or_damaged_shard_is_unverifiable() {
    let fleet = Fleet::of(6);
    write_shards(&fleet, 2);
    let whole = fleet.folder.read("shards/2.json");
    let without_jobs = {
        let mut report: serde_json::Value = serde_json::from_str(&whole).unwrap();
        report["jobs"] = serde_json::json!([]);
        report.to_string()
    };
    for (content, why) in [
        (whole.replace(NOW, &stamp(days_ago(7))), "an old one"),
        (whole[..whole.len() / 2].to_owned(), "not whole JSON"),
        (String::new(), "not whole JSON"),
        ("[".repeat(100_000), "cannot tell what"),
        (whole.replace("\"fleet\"", "\"other\""), "no report of `fleet`"),
        (whole.replace("\"2/2\"", "\"2/99999999999\""), "no report of `fleet`"),
        (whole.replace("\"version\": 1", "\"version\": 2"), "format version 2"),
        (without_jobs, "disagree"),
    ] {
        fleet.folder.write("shards/2.json", content);
        let outcome = merge(&fleet, "--merge shards");
        outcome.exits(3).verdict("unverifiable").says(why).check("coverage", "shard 2/2");
    }
    fleet.folder.delete("shards/2.json");
    merge(&fleet, "--merge shards").exits(3).check("coverage", "shard 2/2").says("is missing");
    merge(&fleet, "--merge shards/2.json")
        .exits(3)
        .verdict("not-reviewable")
        .says("cannot be read");
}

#[test]
fn a_verdict_is_derived_again_from_the_checks() {
    let fleet = Fleet::new();
    fleet.host_stale("acme/stale");
    fleet
        .folder
        .write("all.json", fleet.run("acme").json().stdout.replace("\"failing\"", "\"ok\""));
    merge(&fleet, "--merge all.json").exits(1);
}

#[test]
fn reports_of_several_owners_merge_and_an_owner_without_one_is_unverifiable() {
    let fleet = Fleet::of(1);
    fleet.host("beta/site", &super::sample::repository(None, 1));
    fleet.run("acme --report acme.json").run().exits(0);
    fleet.run("beta acme/r0 --report beta.json").run().exits(0);
    let both = merge(&fleet, "acme beta --merge acme.json beta.json");
    assert_eq!(both.exits(0).json["jobs"].as_array().unwrap().len(), 6);
    merge(&fleet, "acme beta --merge acme.json").exits(3).check("coverage", "beta");
}

#[test]
fn of_two_reports_on_a_job_the_worse_stands() {
    let fleet = Fleet::of(2);
    fleet.run("acme --report well.json").run().exits(0);
    fleet.github.repo_named("acme/r1").git =
        super::sample::repository(Some(super::sample::MANIFEST), 20);
    fleet.run("acme/r1 --report named.json").run().exits(1);
    fleet.run("acme --report whole.json").run().exits(1);
    fleet.run("acme --only workflows --report narrow.json").run().exits(0);
    for reports in ["well.json named.json", "named.json well.json", "whole.json narrow.json"] {
        let merged = merge(&fleet, &format!("--merge {reports}"));
        assert_eq!(merged.exits(1).json["jobs"].as_array().unwrap().len(), 6);
    }
}
