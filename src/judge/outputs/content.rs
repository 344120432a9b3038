//! `output-content`: is it real?

use crate::evidence::content::NoTimestamp;
use crate::evidence::observation::Member;
use crate::manifest::Output;
use crate::model::{Check, Fact, Rule, Status, Unknown, Via};
use crate::text::words;

/// `None` for an output that has no content.
pub fn judge(output: &Output, members: &[Member]) -> Option<Check> {
    let judged = members.iter().filter(|member| member.size.is_some());
    let judged: Vec<(&Member, Fact<Vec<String>>)> =
        judged.map(|member| (member, faults(output, member))).collect();
    let check = |status: Status, message: String| {
        Check::new(Rule::OutputContent, status, &output.subject, message)
            .via(Via::Content)
            .at(&output.at)
    };

    let faulty =
        judged.iter().filter_map(|(member, faults)| Some((*member, faults.as_ref().ok()?)));
    let faulty: Vec<(&Member, &Vec<String>)> =
        faulty.filter(|(_, faults)| !faults.is_empty()).collect();
    if let Some(((member, faults), others)) = faulty.split_first() {
        let mut message = format!("{} {}", output.describe(&member.name), faults.join(", and "));
        if !others.is_empty() {
            let names: Vec<String> = others.iter().map(|(other, _)| other.name.clone()).collect();
            message += &format!("; also wrong: {}", words::some_of(&names));
        }
        // One empty file in a folder is only a risk, unless the manifest asks for content in each.
        let is_proven =
            output.each || output.content.is_constrained() || faulty.len() == judged.len();
        let status = if is_proven { Status::Broken } else { Status::Warning };
        let fix = "make the job fail rather than save such a result; if it is fine, relax the output's content keys";
        let is_default = !output.content.is_constrained() && output.content.timestamp.is_none();
        let fix = if is_default {
            "make the job fail rather than save nothing, or set `min_bytes = 0`"
        } else {
            fix
        };
        return Some(check(status, message).fix(fix).link(member.link.clone()));
    }
    let unread = judged.iter().find_map(|(member, faults)| Some((*member, faults.as_ref().err()?)));
    if let Some((member, unknown)) = unread {
        let question = format!("what {} holds", output.describe(&member.name));
        return Some(unknown.check(Rule::OutputContent, &output.subject, &question).at(&output.at));
    }
    let passes =
        if output.content.is_constrained() { "passes its content checks" } else { "is there" };
    judged
        .first()
        .map(|_| check(Status::Ok, format!("{} {passes}", output.describe(&output.subject))))
}

/// Each ends a sentence that starts with the member's name.
fn faults(output: &Output, member: &Member) -> Fact<Vec<String>> {
    let rules = &output.content;
    let least = rules.min_bytes.unwrap_or(1);
    match member.size.as_ref().map(|size| size.as_ref().map_err(Unknown::clone)).transpose()? {
        Some(0) if least > 0 => return Ok(vec!["is empty".to_owned()]),
        Some(size) if *size < least => {
            return Ok(vec![format!("has {size} bytes, fewer than the {least} of `min_bytes`")]);
        }
        _ => {}
    }
    let Some(text) =
        member.text.as_ref().map(|text| text.as_ref().map_err(Unknown::clone)).transpose()?
    else {
        return Ok(Vec::new());
    };
    if text.is_damaged {
        return Ok(vec!["is a gzip file that is cut short or damaged".to_owned()]);
    }
    let mut faults = Vec::new();
    match (rules.format, &text.malformed, &text.written) {
        (Some(format), Some(why), _) => {
            faults.push(format!("is not valid {}: {why}", format.name()))
        }
        (None, _, Some(Err(NoTimestamp::NotJson(why)))) => {
            faults.push(format!("is not valid JSON: {why}"))
        }
        _ => {}
    }
    match (&text.count, rules.min_count) {
        (Some(Err(why)), _) if faults.is_empty() => {
            faults.push(format!("is not valid JSON: {why}"))
        }
        (Some(Ok(count)), Some(least)) if *count < least => {
            faults.push(format!("has a count of {count}, less than the {least} of `min_count`"))
        }
        _ => {}
    }
    if let Some(least) = rules.min_lines.filter(|least| text.lines < *least) {
        let lines = words::count(usize::try_from(text.lines).unwrap_or(usize::MAX), "line");
        faults.push(format!("has {lines}, fewer than the {least} of `min_lines`"));
    }
    faults.extend(text.lacking.iter().map(|needle| format!("does not contain `{needle}`")));
    faults.extend(
        text.forbidden
            .iter()
            .map(|needle| format!("contains `{needle}`, which `not_contains` forbids")),
    );
    Ok(faults)
}
