//! The kinds of trouble that a log or an annotation can show. To teach a new one, add a row.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};

#[derive(Debug, PartialEq, Eq)]
pub struct Trouble {
    /// Follows the name of a step or a job in a sentence.
    pub words: &'static str,
    pub fix: &'static str,
    pub speaker: Speaker,
    /// Set where GitHub itself refused the token.
    pub refusal: Option<Refusal>,
    /// A regex for one line. Letter case does not matter.
    pattern: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    /// It counts only in an annotation, or in a line marked as an error or a warning.
    Runner,
    /// Weak evidence, since a program may print anything.
    Program,
    /// Healthy programs print this too often, so it only explains a failure that is known.
    Aside,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    PullRequest,
    Push,
    ProtectedBranch,
    /// An API call for which the token lacks a scope.
    Scope,
}

const fn row(
    speaker: Speaker,
    words: &'static str,
    fix: &'static str,
    pattern: &'static str,
) -> Trouble {
    Trouble { words, fix, speaker, refusal: None, pattern }
}

const fn refused(
    refusal: Refusal,
    words: &'static str,
    fix: &'static str,
    pattern: &'static str,
) -> Trouble {
    Trouble { refusal: Some(refusal), ..row(Program, words, fix, pattern) }
}

use Speaker::{Aside, Program, Runner};

/// Where several are seen, the first is told. So the more exact ones come first.
#[rustfmt::skip]
static TROUBLES: &[Trouble] = &[
    row(Runner, "was not started, because of the account's billing",
        "see Settings → Billing of the repository's owner",
        r"job was not started because|spending limit needs to be increased|locked due to a billing issue"),
    row(Runner, "got no runner",
        "check `runs-on`, and that such a runner is online",
        r"while awaiting a runner|was not acquired by runner|no runner matching the specified labels"),
    row(Runner, "reached its time limit",
        "find what hangs, or raise `timeout-minutes`",
        r"exceeded the maximum execution time|has timed out after \d+ minutes"),
    row(Runner, "was cancelled by a newer run in its `concurrency` group",
        "give this workflow a `concurrency` group of its own",
        r"higher priority waiting request"),
    row(Runner, "lost its runner",
        "check whether the job runs out of memory, or the runner is stopped",
        r"lost communication with the server|received a shutdown signal"),
    row(Runner, "found no file to upload",
        "correct its `path`, and set `if-no-files-found: error`",
        r"no files were found with the provided path"),
    row(Runner, "ran short of disk space",
        "free some space before the work, or use a larger runner",
        r"running out of disk space"),
    row(Program, "filled the disk",
        "free some space before the work, or use a larger runner",
        r"no space left on device"),
    refused(Refusal::PullRequest, "was not allowed to open a pull request",
        "allow it in Settings → Actions → General",
        r"not permitted to create or approve pull requests"),
    refused(Refusal::Push, "was not allowed to push",
        "give the job `contents: write`",
        r"denied to github-actions\[bot\]|write access to repository not granted"),
    refused(Refusal::ProtectedBranch, "had its push refused by a branch rule",
        "open a pull request instead",
        r"GH006: protected branch update failed|GH013: repository rule violations"),
    refused(Refusal::Scope, "was refused by GitHub, because the token lacks a permission",
        "add the scope to the job's `permissions`",
        r"resource not accessible by (integration|personal access token)"),
    row(Program, "had its push refused",
        "pull before the push, and check that no file is too large",
        r"error: failed to push some refs"),
    row(Program, "hit a rate limit or a quota",
        "make fewer requests, or raise the quota",
        concat!(r"\b429\b.{0,30}too many requests|too many requests.{0,30}\b429\b|",
            r"\b(http|status|code|error|response)\W{0,4}429\b|rate.?limit (was |has been )?(exceeded|reached)|",
            r"\bratelimit(error|exceeded)|exceeded (your current|a secondary) (quota|rate limit)|quota exceeded|",
            r"insufficient_quota|credit balance is too low")),
    row(Program, "had a credential refused (401)",
        "renew the secret that this step uses",
        concat!(r"\b401\b.{0,30}unauthori[sz]ed|unauthori[sz]ed.{0,30}\b401\b|",
            r"\b(http(/[\d.]+)?|status(.?code)?|code|error|response|returned)\W{0,4}401\b|bad credentials|",
            r"\binvalid_(grant|auth|api_key|client)\b|\b(invalid|incorrect) (api.?key|x-api-key|access token|credentials)|",
            r"api key not valid|\bauthentication failed\b|\b(token|key|credentials?) (has |have |is |was )?(been )?(expired|revoked)|",
            r"\b(ExpiredToken|InvalidAccessKeyId|InvalidClientTokenId|SignatureDoesNotMatch)\b|permission denied \(publickey")),
    row(Program, "was refused access (403)",
        "check the rights of the secret that this step uses, and whether the server blocks the runner",
        concat!(r"\b403\b.{0,30}forbidden|forbidden.{0,30}\b403\b|\(AccessDenied\w*\)|",
            r"\b(http(/[\d.]+)?|status(.?code)?|code|error|response|returned)\W{0,4}403\b")),
    row(Program, "skipped its work for want of a key",
        "set the secret, and make the program fail without it",
        concat!(r"(\b|_|api)(key|token|secret|credentials?|password|webhook(.url)?)\b.{0,40}",
            r"\b(not (set|found|configured|provided|defined|available)|missing|unset|empty)\b.{0,60}\b(skip|exiting|abort|nothing to do|dry.run)|",
            r"\b(no|missing|without)\b.{0,40}(\b|_|api)(key|token|secret|credentials?|password)\b.{0,60}\b(skip|exiting|abort|nothing to do|dry.run)|",
            r"\bskip.{0,60}\b(no|missing|without)\b.{0,40}(\b|_|api)(key|token|secret|credentials?|password)\b|",
            r"\bskip.{0,80}(\b|_|api)(key|token|secret|credentials?|password)\b.{0,20}\b(not (set|found|configured|provided|defined)|missing|unset|empty)\b")),
    row(Program, "printed a traceback",
        "fix the error, and let it fail the step",
        concat!(r"^traceback \(most recent call last\):|^exception in thread |^goroutine \d+ \[running\]|",
            r"^thread '.{0,80}'.{0,20} panicked at|unhandled.?(promise.?)?rejection|^php fatal error|^execution halted|",
            r"^ {4}at .{0,300}[/\\:].{0,300}:\d+:\d+\)?( \{)?$")),
    row(Aside, "could not reach a server",
        "check the address, and whether the server blocks the runner",
        concat!(r"could not resolve host|name or service not known|\b(ENOTFOUND|ECONNREFUSED|ETIMEDOUT)\b|",
            r"connection (refused|timed out)|certificate (verify failed|has expired)")),
    row(Aside, "asked for something that is gone (404 or 410)",
        "check whether the address has changed",
        r"\b(404|410)\b.{0,20}(not found|gone)|\b(http|status|error)\W{0,4}(404|410)\b"),
    row(Aside, "called a program or a module that is not installed",
        "install it, or pin its version",
        r": command not found|ModuleNotFoundError|cannot find module"),
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let mut patterns = RegexSetBuilder::new(TROUBLES.iter().map(|trouble| trouble.pattern));
    patterns.case_insensitive(true).unicode(false).dfa_size_limit(16 << 20);
    patterns.build().unwrap_or_else(|_| RegexSet::empty())
});

impl Trouble {
    /// The kinds that one line shows. `is_marked` says that it is an error or a warning.
    pub fn all_in(line: &[u8], is_marked: bool) -> impl Iterator<Item = &'static Trouble> {
        let found = PATTERNS.is_match(line).then(|| PATTERNS.matches(line));
        let rows = found.into_iter().flatten().filter_map(|row| TROUBLES.get(row));
        rows.filter(move |trouble| is_marked || trouble.speaker != Runner)
    }

    /// Lower for the one to tell first.
    pub fn rank(&self) -> usize {
        TROUBLES.iter().position(|row| row == self).unwrap_or(usize::MAX)
    }

    /// The one kind that is a fault in a step which only keeps a copy.
    pub fn is_empty_upload(&self) -> bool {
        self.pattern.starts_with("no files")
    }
}
