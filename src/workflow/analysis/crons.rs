//! The entries of `schedule`.

use chrono_tz::Tz;

use crate::schedule::{Cron, parse_zone};
use crate::workflow::syntax::File;
use crate::workflow::syntax::yaml::Node;

/// Far more than any workflow has, and a bound on the time that reading them takes.
const MAX_CRONS: usize = 200;

pub fn entries(file: &File) -> &[Node] {
    let entries = file.on.get("schedule").items();
    entries.get(..MAX_CRONS).unwrap_or(entries)
}

/// One entry of `schedule`. The error is the end of a sentence.
pub fn parse(entry: &Node) -> Result<Cron, String> {
    let text = entry.get("cron").filled().ok_or("it has no `cron`")?;
    let zone = entry
        .get("timezone")
        .filled()
        .map_or(Ok(Tz::UTC), |name| parse_zone(&name.value).map_err(|why| why.to_string()))?;
    Cron::parse(&text.value, zone)
}
