//! `alert`: is one of the watchdog's own tokens about to expire?

use chrono::TimeDelta;

use crate::model::{Check, Rule, Status, Via};
use crate::schedule::Time;
use crate::text::words;

const WARNING_TIME: TimeDelta = TimeDelta::days(14);

/// `variable` is the one that holds the token.
pub fn judge(variable: &str, expiry: Time, now: Time) -> Option<Check> {
    let message = format!("the token in {variable} expires on {}", words::day(expiry));
    let check = Check::new(Rule::Alert, Status::Warning, variable, message).via(Via::Api);
    let check = Check { deadline: Some(expiry), ..check.fix("renew it").notify() };
    (expiry - now <= WARNING_TIME).then_some(check)
}
