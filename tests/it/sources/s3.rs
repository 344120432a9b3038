//! `s3`, against scripted replies. `tests/external/stores` has a real server.

use super::watching;
use crate::support::*;

const KEYS: [(&str, &str); 3] = [
    ("AWS_ACCESS_KEY_ID", "AKIAEXAMPLEID"),
    ("AWS_SECRET_ACCESS_KEY", "example-secret"),
    ("AWS_SESSION_TOKEN", "example-session"),
];

fn check_without(store: &Web, keys: &str, left_out: &str) -> Outcome {
    let repo = watching(keys);
    let run = freshdog(&repo, "-vv").online().impatient().env("AWS_ENDPOINT_URL", store.url(""));
    let run = KEYS.iter().fold(run, |run, (name, value)| run.env(name, *value));
    let outcome = run.without_env(left_out).json();
    KEYS.iter().for_each(|(_, value)| _ = outcome.never_says(value));
    outcome
}

fn check(store: &Web, keys: &str) -> Outcome {
    check_without(store, keys, "")
}

fn listing(objects: &[(&str, Time, u64)], next: Option<&str>) -> String {
    let objects = objects.iter().map(|(key, at, size)| {
        let at = stamp(*at);
        format!("<Contents><Key>{key}</Key><LastModified>{at}</LastModified><Size>{size}</Size></Contents>")
    });
    let token = next.map(|it| format!("<NextContinuationToken>{it}</NextContinuationToken>"));
    format!(
        "<ListBucketResult><IsTruncated>{}</IsTruncated>{}{}</ListBucketResult>",
        next.is_some(),
        token.unwrap_or_default(),
        objects.collect::<String>()
    )
}

#[test]
fn the_newest_object_of_all_pages_counts() {
    let store = Web::new();
    store.route(|request| {
        Some(Reply::ok(match request.param("continuation-token") {
            None => {
                let marks = ["db/", "db/_SUCCESS"].map(|key| (key, hours_ago(1), 0));
                listing(&[marks[0], marks[1], ("db/a.gz", days_ago(9), 500)], Some("a+/="))
            }
            Some("a+/=") => {
                listing(&[("db/b&amp;c.gz", hours_ago(2), 50), ("db/x.log", hours_ago(1), 9)], None)
            }
            Some(_) => return None,
        }))
    });
    check(&store, "s3 = 's3://backups/db/*.gz'").exits(0).says("backups/db/b&c.gz");
    assert_eq!(store.requests()[0].param("prefix"), Some("db/"));
    check(&store, "s3 = 'backups/db/*.gz'\nmin_bytes = 100").exits(1).says("has 50 bytes");
    check(&store, "s3 = 'backups/db'").exits(0).never_says("_SUCCESS");
    check(&store, "s3 = 'backups/db'\neach = true").exits(1).says("a.gz is 9 days old");
    check(&store, "s3 = 'backups/db'\nexclude = ['b*', '*.log']").exits(1);
    check(&store, "s3 = 'backups/db/*.zip'").exits(1).says("does not exist");
}

#[test]
fn a_backup_is_compared_with_the_earlier_ones_and_a_gzip_of_nothing_is_empty() {
    let store = Web::new();
    let serve = |size: u64| {
        let names: Vec<String> = (10..=17).map(|day| format!("2026-08-{day}.gz")).collect();
        let sized = names
            .iter()
            .zip((0..8).rev())
            .map(|(name, age)| (name.as_str(), days_ago(age), if age == 0 { size } else { 9000 }));
        store.serve("/backups", Reply::ok(listing(&sized.collect::<Vec<_>>(), None)));
    };
    serve(8000);
    check(&store, "s3 = 'backups/*.gz'\nmax_shrink = '50%'").exits(0);
    serve(1000);
    check(&store, "s3 = 'backups/*.gz'\nmax_shrink = '50%'")
        .exits(1)
        .rule("output-content")
        .is("broken");
    serve(20);
    let nothing = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    store.serve("/backups/2026-08-17.gz", Reply::ok(nothing));
    check(&store, "s3 = 'backups'").exits(1).says("is empty");
}

#[test]
fn a_listing_that_is_not_whole_is_unverifiable_even_if_it_shows_a_fresh_object() {
    let fresh = |next| listing(&[("a", hours_ago(1), 9)], next);
    for (reply, why) in [
        (Reply::ok(fresh(None).replace("</ListBucketResult>", "")), "cut short"),
        (Reply::ok(fresh(None).replace("false", "true")), "cut short"),
        (Reply::ok("<html>Sign in</html>"), "cut short"),
        (Reply::ok(fresh(None)).cut_off(), "not reached"),
        (Reply::hang(), "no answer came in time"),
        (Reply::ok(fresh(Some("more"))), "longer than the 100 pages"),
    ] {
        let store = Web::new();
        store.serve("/backups", reply);
        check(&store, "s3 = 'backups/*'").exits(3).says(why);
    }
}

#[test]
fn missing_or_refused_keys_are_unverifiable_and_go_nowhere_else() {
    let (store, other) = (Web::new(), Web::new());
    check_without(&store, "s3 = 'backups'", "AWS_SECRET_ACCESS_KEY").exits(3).says("is not set");
    assert!(store.requests().is_empty());
    let error = |status, code| {
        let body = format!("<Error><Code>{code}</Code><Message>{}</Message></Error>", KEYS[0].1);
        Reply { status, ..Reply::ok(body) }
    };
    let moved = Reply::redirect(307, &other.url("/")).header("x-amz-bucket-region", "eu-west-1");
    for (reply, code, fix) in [
        (error(403, "SignatureDoesNotMatch"), 3, "check AWS_ACCESS_KEY_ID"),
        (error(403, "AccessDenied"), 3, "s3:ListBucket"),
        (error(400, "ExpiredToken"), 3, "renew AWS_SESSION_TOKEN"),
        (error(404, "NoSuchBucket"), 1, "no such bucket"),
        (moved, 3, "set AWS_REGION to eu-west-1"),
    ] {
        store.serve("/backups", reply);
        check(&store, "s3 = 'backups'").exits(code).says(fix);
    }
    assert!(other.requests().is_empty());
    assert_eq!(store.requests()[0].header("x-amz-security-token"), Some(KEYS[2].1));
}
