//! `image`, against scripted replies. `tests/external/stores` has a real registry.

use serde_json::{Value, json};

use super::watching;
use crate::support::*;

/// `me:hunter2`
const LOGIN: &str = "bWU6aHVudGVyMg==";

fn host(registry: &Web) -> String {
    registry.url("").replace("http://", "")
}

fn check(registry: &Web, keys: &str, login_for: &str) -> Outcome {
    let repo = watching(&format!("image = '{}/app:nightly'\n{keys}", host(registry)));
    repo.write("config.json", json!({"auths": {login_for: {"auth": LOGIN}}}).to_string());
    let run = freshdog(&repo, "-vv").github(&GitHub::hosting(&repo)).impatient();
    let outcome = run.env("DOCKER_CONFIG", repo.path().to_str().unwrap()).json();
    outcome.never_says(LOGIN).never_says("hunter2").never_says("granted-token");
    outcome
}

fn push(registry: &Web, reference: &str, config: Value) {
    let manifest = json!({
        "config": {"digest": format!("{reference}-config")},
        "layers": [{"digest": "layer", "size": 700}],
    });
    registry.serve(&format!("/v2/app/manifests/{reference}"), Reply::json(200, manifest));
    registry.serve(&format!("/v2/app/blobs/{reference}-config"), Reply::json(200, config));
}

fn created(at: Time) -> Value {
    json!({"created": stamp(at)})
}

#[test]
fn a_fixed_date_is_unverifiable_unless_a_label_gives_the_real_one() {
    let registry = Web::new();
    check(&registry, "", "").exits(1).says("not in the registry");
    for fixed in ["1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "1980-01-01T00:00:01Z"] {
        push(&registry, "nightly", json!({"created": fixed}));
        check(&registry, "", "").exits(3).says("reproducible build");
    }
    let labels = json!({"org.opencontainers.image.created": stamp(hours_ago(1))});
    push(
        &registry,
        "nightly",
        json!({"created": "1970-01-01T00:00:00Z", "config": {"Labels": labels}}),
    );
    check(&registry, "", "").exits(0);
    check(&registry, "min_bytes = 1000", "").exits(1).says("has 700 bytes");
}

#[test]
fn an_index_is_dated_by_its_platforms_and_not_by_its_attestations() {
    let registry = Web::new();
    let entry = |os, name| json!({"digest": name, "platform": {"os": os, "architecture": name}});
    let entries = [entry("unknown", "unknown"), entry("linux", "amd64"), entry("linux", "arm64")];
    registry.serve("/v2/app/manifests/nightly", Reply::json(200, json!({"manifests": entries})));
    push(&registry, "unknown", created(hours_ago(1)));
    push(&registry, "amd64", created(days_ago(9)));
    check(&registry, "", "").exits(3).says("lacks a part");
    push(&registry, "arm64", created(days_ago(20)));
    check(&registry, "", "").exits(1).says("9 days old");
    push(&registry, "amd64", created(hours_ago(1)));
    check(&registry, "", "").exits(0);
    check(&registry, "each = true", "").exits(1).says("linux/arm64 is 20 days old");

    let fresh = json!({"org.opencontainers.image.created": stamp(hours_ago(1))});
    let index = json!({"manifests": entries, "annotations": fresh});
    registry.serve("/v2/app/manifests/nightly", Reply::json(200, index));
    check(&registry, "each = true", "").exits(1).says("linux/arm64 is 20 days old");
    let signed = [entry("linux", "arm64"), json!({"digest": "unknown", "artifactType": "sig"})];
    registry.serve("/v2/app/manifests/nightly", Reply::json(200, json!({"manifests": signed})));
    check(&registry, "", "").exits(1);
}

#[test]
fn a_login_goes_only_to_the_token_service_of_its_own_registry() {
    let (registry, tokens, storage) = (Web::new(), Web::new(), Web::new());
    push(&registry, "nightly", json!({}));
    let blob = storage.serve("/blob", Reply::json(200, created(hours_ago(1))));
    registry.serve("/v2/app/blobs/nightly-config", Reply::redirect(307, &blob));
    let challenge = format!(r#"Bearer realm="{}",service="test""#, tokens.url("/token"));
    registry.route(move |request| {
        let is_known = request.header("authorization") == Some("Bearer granted-token");
        (!is_known).then(|| Reply::status(401).header("www-authenticate", &challenge))
    });
    tokens.route(|request| {
        Some(match request.header("authorization") == Some(&format!("Basic {LOGIN}")) {
            true => Reply::json(200, json!({"access_token": "granted-token"})),
            false => Reply::status(401),
        })
    });
    check(&registry, "", "other.example").exits(3).says("docker login 127.0.0.1");
    assert!(tokens.requests().iter().all(|request| request.header("authorization").is_none()));
    check(&registry, "", &host(&registry)).exits(0);
    assert_eq!(tokens.requests()[0].param("scope"), Some("repository:app:pull"));
    assert_eq!(storage.requests()[0].header("authorization"), None);
}

#[test]
fn a_registry_that_fails_is_unverifiable() {
    for (reply, why) in [
        (Reply::hang(), "no answer came in time"),
        (Reply::status(429), "answers 429"),
        (Reply::ok("<html>"), "not understood"),
    ] {
        let registry = Web::new();
        registry.serve("/v2/app/manifests/nightly", reply);
        check(&registry, "", "").exits(3).says(why);
    }
}
