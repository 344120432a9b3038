use crate::support::*;

fn waived(keys: &str) -> Outcome {
    let repo = Repo::new();
    repo.write("old", "x").commit(days_ago(9)).write("new", "x").commit(hours_ago(1));
    repo.manifest(&format!("[[job]]\nname = 'a'\ncadence = 'daily'\noutputs = ['old', 'new']\n[[waive]]\nreason = 'frozen'\n{keys}"));
    freshdog(&repo, "").json()
}

#[test]
fn a_waiver_applies_through_its_last_day() {
    for keys in ["", "rule = 'Output-Age'", "subject = './old'"] {
        let outcome = waived(&format!("job = 'a'\nuntil = 2026-08-17\n{keys}"));
        outcome.exits(0).lacks("waiver").check("output-age", "old").is("waived").says("frozen");
    }
}

#[test]
fn an_expired_waiver_stops_applying_and_says_so() {
    waived("job = 'a'\nuntil = '2026-08-16'")
        .exits(1)
        .rule("waiver")
        .is("warning")
        .says("expired on 2026-08-16");
}

#[test]
fn a_waiver_that_matches_nothing_is_a_warning() {
    for keys in ["job = 'b'", "job = 'a'\nrule = 'secret'", "job = 'a'\nsubject = 'other'"] {
        waived(&format!("until = 2027-01-01\n{keys}"))
            .exits(1)
            .rule("waiver")
            .says("matches no check");
    }
}

#[test]
fn only_a_static_rule_may_be_waived_for_ever() {
    waived("job = 'a'").exits(2).says("no `until`");
    waived("job = 'a'\nrule = 'silent-skip'").exits(1);
}
