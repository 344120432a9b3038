//! Which of a job's checks are causes of its failure.

use crate::model::{Check, Rule, Status, Stop};

fn is_symptom(check: &Check) -> bool {
    matches!(check.rule, Rule::OutputAge | Rule::OutputContent)
}

pub fn has_stopped(checks: &[Check]) -> bool {
    checks.iter().any(|check| is_symptom(check) && check.status.is_failure())
}

/// A broken check is a cause. A warning that its rule marked as one stays so only if it can explain
/// what went wrong.
pub fn mark(checks: &mut [Check], stop: Option<Stop>) {
    let has_stopped = has_stopped(checks);
    let has_red_runs =
        checks.iter().any(|check| check.rule == Rule::WorkflowRuns && check.status.is_failure());
    for check in checks {
        let explains = match check.rule {
            Rule::RunWork => has_stopped || has_red_runs,
            rule => has_stopped && stop.is_none_or(|stop| can_explain(rule, stop)),
        };
        let is_suspect = check.cause && check.status == Status::Warning && explains;
        check.cause = !is_symptom(check) && (check.status.is_failure() || is_suspect);
    }
}

fn can_explain(rule: Rule, stop: Stop) -> bool {
    use Stop::{Failed, NeverStarted, NotDeployed, PullRequestWaiting, RanIdle, Skipped};
    match rule {
        Rule::SilentSkip | Rule::DeadGate => matches!(stop, Skipped | RanIdle | NotDeployed),
        Rule::EmptyInput => !matches!(stop, NeverStarted | PullRequestWaiting),
        Rule::SwallowedError => matches!(stop, Failed | RanIdle | NotDeployed),
        Rule::UnstagedOutput | Rule::FalseClock => matches!(stop, Skipped | RanIdle),
        Rule::TokenHandoff => matches!(stop, NotDeployed | PullRequestWaiting),
        Rule::RetiredRunner | Rule::InvalidWorkflow => matches!(stop, NeverStarted | Failed),
        Rule::Secret | Rule::Variable | Rule::Permission | Rule::PrSetting => stop != NeverStarted,
        _ => true,
    }
}
