//! Who asks, and what they may do.

use super::model::{Author, Hosted};
use crate::support::message::{Reply, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// `GITHUB_TOKEN`, which never reads secrets, variables or settings.
    Default,
    /// An administrator's personal token, which may do everything.
    Settings,
    Anonymous,
    /// Expired or revoked.
    Bad,
}

impl Token {
    pub fn value(self) -> &'static str {
        match self {
            Token::Default => "ghs_15368_fake.default-token",
            Token::Settings => "ghp_fakeSettingsToken",
            Token::Anonymous => "",
            Token::Bad => "ghp_fakeRevokedToken",
        }
    }

    pub fn of(request: &Request) -> Token {
        let Some(header) = request.header("authorization") else { return Token::Anonymous };
        let value = header.split_once(' ').map(|(_scheme, value)| value);
        let known = [Token::Default, Token::Settings];
        known.into_iter().find(|token| value == Some(token.value())).unwrap_or(Token::Bad)
    }

    pub fn author(self) -> Author {
        if self == Token::Default { Author::actions() } else { Author::owner() }
    }

    pub fn sees(self, repo: &Hosted) -> bool {
        !repo.private || self == Token::Settings || (self == Token::Default && repo.is_home())
    }

    /// GitHub's refusal of a request for `route`, the path below the repository.
    pub(super) fn refusal(self, repo: &Hosted, method: &str, route: &[&str]) -> Option<Reply> {
        let (scope, writes) = (scope(route), method != "GET");
        let level = if writes { "write" } else { "read" };
        let is_setting =
            ["secrets", "variables", "environments", "administration"].contains(&scope);
        let is_denied =
            repo.denied.iter().any(|it| *it == scope || *it == format!("{scope}:{level}"));
        match self {
            Token::Anonymous if is_setting || writes => {
                Some(Reply::error(401, "Requires authentication"))
            }
            Token::Anonymous if route.last() == Some(&"logs") => {
                Some(Reply::error(403, "Must have admin rights to Repository."))
            }
            Token::Default if is_setting || is_denied || (writes && !repo.is_home()) => Some(
                Reply::error(403, "Resource not accessible by integration")
                    .header("x-accepted-github-permissions", format!("{scope}={level}")),
            ),
            _ if writes && repo.archived => {
                Some(Reply::error(403, "Repository was archived so is read-only."))
            }
            _ => None,
        }
    }
}

fn scope(route: &[&str]) -> &'static str {
    match route {
        ["actions", "secrets" | "organization-secrets"] => "secrets",
        ["actions", "variables" | "organization-variables"] => "variables",
        ["actions", "permissions", ..] => "administration",
        ["actions", ..] => "actions",
        ["environments", ..] => "environments",
        ["check-runs", ..] => "checks",
        ["deployments", ..] => "deployments",
        ["code-scanning", ..] => "security-events",
        ["issues", ..] => "issues",
        ["pulls", ..] => "pull-requests",
        [] | ["rules", ..] => "metadata",
        _ => "contents",
    }
}
