//! Finds the last success in a list where each entry takes a request of its own to judge.

use futures_util::future::join_all;

use crate::evidence::observation::{Changed, Member, Stamp, list_too_long};
use crate::github::Listing;
use crate::manifest::Output;
use crate::model::{Fact, Unknown};
use crate::schedule::Time;

/// How many entries are looked up at once, round by round. The newest is usually the answer.
const ROUNDS: [usize; 6] = [1, 3, 8, 12, 12, 14];

/// A deployment or a run.
pub trait Attempt {
    fn began(&self) -> Time;
}

pub enum Ending {
    Succeeded {
        at: Time,
        link: Option<String>,
    },
    /// Ends a sentence that starts with the attempt: "failed".
    Otherwise(String),
}

pub struct Search {
    /// `None` where it is certain that none succeeded.
    pub success: Option<Member>,
    /// How the newest attempt ended, if it is not that success.
    pub latest: Option<String>,
}

/// `listing` is newest first. `look_up` judges the entries that `at_a_glance` leaves open.
pub async fn last_success<T: Attempt>(
    output: &Output,
    listing: &Listing<T>,
    at_a_glance: impl Fn(&T) -> Option<String>,
    look_up: impl AsyncFn(&T) -> Fact<Ending>,
) -> Fact<Search> {
    let name = &output.subject;
    let mut latest = listing.items.first().and_then(&at_a_glance);
    let mut open = listing.items.iter().filter(|attempt| at_a_glance(attempt).is_none());
    let mut successes = Vec::new();
    for size in ROUNDS {
        if successes.len() >= output.depth {
            break;
        }
        for ending in join_all(open.by_ref().take(size).map(|attempt| look_up(attempt))).await {
            match ending {
                Ok(Ending::Succeeded { at, link }) => successes.push((at, link)),
                _ if !successes.is_empty() => {}
                Ok(Ending::Otherwise(how)) => latest = latest.or(Some(how)),
                Err(why) => return Err(why),
            }
        }
    }
    if let Some((at, link)) = successes.first().cloned() {
        let stamps = successes.iter().map(|(at, _)| Stamp::new(*at, None));
        let success = Member { link, ..Member::new(name, Changed::At(at)).with_stamps(stamps) };
        return Ok(Search { success: Some(success), latest });
    }
    let unread = match (open.next(), listing.items.last()) {
        (Some(next), _) => {
            let limit: usize = ROUNDS.iter().sum();
            let why = format!("none of the last {limit} succeeded, and no more are looked up");
            Some((next, Unknown::because(why).fix("find out why they do not succeed")))
        }
        (None, Some(oldest)) if !listing.is_whole => Some((oldest, list_too_long())),
        _ => None,
    };
    let bounded =
        |(next, gap): (&T, _)| Member::new(name, Changed::no_later_than(next.began(), gap));
    Ok(Search { success: unread.map(bounded), latest })
}
