//! `s3`: objects in a bucket, dated by their last-modified times.

use std::sync::Arc;

use futures_util::{StreamExt, stream};

use super::source::Source;
use crate::evidence::context::Context;
use crate::evidence::lineage::{Measure, Write};
use crate::evidence::observation::{Changed, Member, Observation, Stamp, may_be_blank, relevant};
use crate::evidence::outside::{Bucket, Object};
use crate::manifest::{Landing, Location, Output, Pattern, Spec, Subject, Table};
use crate::model::{Fact, Unknown, Via};
use crate::text::{Mistake, dates};

/// The most objects whose text is read for one output, and how many are read at once.
const READ_LIMIT: usize = 100;
const CONCURRENT_READS: usize = 4;

pub struct S3 {
    bucket: String,
    /// What every matching key starts with.
    prefix: String,
}

impl Source for S3 {
    const SPEC: Spec = Spec {
        key: "s3",
        about: "A bucket with a key, folder or glob in it: BUCKET/KEY",
        noun: "object",
        landing: Landing::Deployment,
        keys: &[],
        shared_keys: &["each", "exclude"],
        text_with: Some("s3"),
    };

    fn parse(table: &Table<'_>) -> Option<(Subject, S3)> {
        table.parse("s3", address)
    }

    fn location(&self) -> Location {
        Location::Host("the `AWS_` keys are never used")
    }

    async fn observe(&self, output: &Arc<Output>, context: &Context) -> Fact<Observation> {
        let web = context.web.as_ref().map_err(Unknown::clone)?;
        let bucket = Bucket::open(&self.bucket, &context.outside.aws, web, &context.budget)?;
        let _slot = context.slot_at(bucket.endpoint()).await;
        let name = |object: &Object| format!("{}/{}", self.bucket, object.key);
        // These only stand for a folder, or say that Spark or Hadoop has filled it.
        let is_mark = |object: &Object| {
            object.key.ends_with('/')
                || (object.key.ends_with("/_SUCCESS") && !output.subject.ends_with("_SUCCESS"))
        };
        let is_member = |object: &Object| !is_mark(object) && output.has_member(&name(object));
        let Some(all) = bucket.list(&self.prefix, is_member).await? else {
            return Ok(Observation::missing(Via::Http, "is missing: there is no such bucket"));
        };
        let objects = relevant(output, all.iter().collect(), |object| object.modified);
        let members = objects.iter().enumerate().map(async |(place, object)| {
            let bytes = match output.content.needs_text() || may_be_blank(&object.key, object.size)
            {
                true if place < READ_LIMIT => bucket.read(object).await,
                true => {
                    Err(Unknown::because(format!("the text of only {READ_LIMIT} objects is read"))
                        .fix("narrow the glob, or check the size alone with `min_bytes`"))
                }
                false => Ok(Vec::new()),
            };
            let member = Member::new(name(object), Changed::At(object.modified));
            let past = all.iter().filter(|_| output.depth > 1 && place == 0);
            let member = member.with_stamps(past.map(|it| Stamp::new(it.modified, None)));
            let member = Member { earlier: earlier(output, &member.name, object, &all), ..member };
            member.with_content(output, Ok(object.size), || bytes)
        });
        let members = stream::iter(members).buffered(CONCURRENT_READS).collect().await;
        Ok(Observation::of(Via::Http, members, "does not exist"))
    }
}

/// For `max_shrink`: the older objects of the same series. Their count would take a read of each.
fn earlier(output: &Output, name: &str, object: &Object, all: &[Object]) -> Vec<Write<Measure>> {
    let is_wanted =
        output.content.max_shrink.is_some() && output.content.count.is_none() && !output.each;
    let Some(series) = dates::series(&object.key).filter(|_| is_wanted) else { return Vec::new() };
    let is_elder = |it: &&Object| {
        it.modified < object.modified && dates::series(&it.key).as_ref() == Some(&series)
    };
    let mut elders: Vec<&Object> = all.iter().filter(is_elder).collect();
    elders.sort_by_key(|elder| std::cmp::Reverse(elder.modified));
    elders.into_iter().map(|elder| Write::of_size(elder.modified, name, elder.size)).collect()
}

fn address(typed: &str) -> Result<(Subject, S3), Mistake> {
    let typed = typed.trim().trim_start_matches("s3://");
    let wrong = || {
        Mistake::new(
            "this does not start with a bucket's name",
            "write `BUCKET/KEY`, and set the store's address in AWS_ENDPOINT_URL",
        )
    };
    let bucket = typed.split('/').next().unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) || !bucket.chars().all(is_plain) {
        return Err(wrong());
    }
    let pattern = Pattern::path(typed)?;
    let key = pattern.as_str().split_once('/').map_or("", |(_, key)| key);
    let prefix = key.split(['*', '?', '[', '{']).next().unwrap_or_default().to_owned();
    let bucket = bucket.to_owned();
    Ok((pattern.into(), S3 { bucket, prefix }))
}
