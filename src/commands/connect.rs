//! Builds API clients and the evidence context from flags and the environment.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::environment::Environment;
use super::failure::Failure;
use super::invocation::Invocation;
use crate::evidence::outside::Logins;
use crate::evidence::{Context, Local};
use crate::git::{Checkout, Remote};
use crate::github::{Client, RepoApi, RepoName, Token};
use crate::model::{Fact, Unknown};
use crate::net::{Budget, Web};
use crate::schedule::parse_duration;

/// GitHub, before any repository is chosen.
pub struct Network {
    pub budget: Budget,
    pub web: Fact<Web>,
    pub client: Fact<Client>,
    /// With `FRESHDOG_SETTINGS_TOKEN`, if there is one.
    pub settings_client: Fact<Client>,
    base: Url,
    /// `GITHUB_API_URL` is set.
    is_named: bool,
    token: Option<Token>,
}

pub fn budget(invocation: &Invocation, length: Duration) -> Result<Budget, Failure> {
    let patience = invocation
        .environment
        .variable("FRESHDOG_REQUEST_TIMEOUT")
        .map(|text| parse_duration(&text))
        .transpose();
    let patience = patience.map_err(|why| {
        Failure::usage(format!("FRESHDOG_REQUEST_TIMEOUT: {why}"), "set it to a time such as 30s")
    })?;
    let skips_waits = invocation.environment.variable("FRESHDOG_SKIP_WAITS").is_some();
    Ok(Budget::new(
        invocation.wall_clock,
        length,
        patience.and_then(|patience| patience.to_std().ok()),
        skips_waits,
    ))
}

impl Network {
    pub async fn open(invocation: &Invocation) -> Result<Network, Failure> {
        let environment = &invocation.environment;
        let budget = budget(invocation, invocation.flags.deadline.to_std().unwrap_or_default())?;
        let base = invocation
            .environment
            .variable("GITHUB_API_URL")
            .unwrap_or_else(|| "https://api.github.com".to_owned());
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.query().is_none()
        };
        let base = Url::parse(&base).ok().filter(is_plain).ok_or_else(|| {
            Failure::usage(
                "GITHUB_API_URL is no plain web address",
                "write it as https://HOST/api/v3, with no credentials",
            )
        })?;
        let (web, token, for_settings) = match invocation.flags.offline {
            true => (
                Err(Unknown::because("this run is offline").fix("run without --offline")),
                None,
                None,
            ),
            false => {
                let given = token_in(environment, "GITHUB_TOKEN")?
                    .map_or_else(|| token_in(environment, "GH_TOKEN"), |token| Ok(Some(token)))?;
                let token = if given.is_some() { given } else { token_of_gh(&base).await };
                (Ok(Web::default()), token, settings_token(environment).ok().flatten())
            }
        };
        let connect = |token: Option<Token>| {
            web.clone().map(|web| Client::new(base.clone(), token, web, budget.clone()))
        };
        let client = connect(token.clone());
        let settings_client = match for_settings {
            Some(token) => connect(Some(token)),
            None => client.clone(),
        };
        let is_named = environment.variable("GITHUB_API_URL").is_some();
        Ok(Network { budget, web, client, settings_client, base, is_named, token })
    }

    /// The context for reading one repository within `budget`. It has no checkout yet.
    pub fn context(&self, name: &Fact<RepoName>, budget: &Budget) -> Context {
        let client =
            |client: &Fact<Client>| client.clone().map(|client| client.with_budget(budget.clone()));
        let api = client(&self.client).and_then(|client| Ok(RepoApi::new(client, name.clone()?)));
        let settings_api =
            client(&self.settings_client).and_then(|client| match client.has_token() {
                true => Ok(api.clone()?.with_token_of(client)),
                false => Err(Unknown::because("there is no token")),
            });
        Context::new(budget.clone(), api, settings_api, self.web.clone())
    }

    /// The context for reading the directory checked, and its repository's name.
    pub fn local_context(
        &self,
        invocation: &Invocation,
        budget: &Budget,
    ) -> Result<(Context, Fact<RepoName>), Failure> {
        let directory = invocation.flags.directory.clone();
        let checkout = Checkout::open(&directory);
        let opened = checkout.as_ref().ok().and_then(Option::as_ref);
        let origin = opened.and_then(Checkout::origin);
        let of_origin = origin
            .as_deref()
            .and_then(RepoName::of_remote)
            .filter(|(host, _)| self.may_serve(host))
            .map(|(_, name)| name);
        let name = match invocation
            .flags
            .repo
            .clone()
            .or_else(|| invocation.environment.variable("GITHUB_REPOSITORY"))
        {
            Some(typed) => Ok(repo_name(&typed)?),
            None => of_origin.clone().ok_or_else(|| {
                Unknown::because("no repository on GitHub is known")
                    .fix("give --repo OWNER/NAME, and for Enterprise Server GITHUB_API_URL")
            }),
        };
        // A fork's branches are not evidence about its parent.
        let is_other = invocation.flags.repo.is_some()
            && of_origin
                .zip(name.as_ref().ok())
                .is_some_and(|(origin, name)| !origin.is(name.as_str()));
        let remote = self.web.clone().and_then(|_| {
            let (address, checkout) = origin
                .zip(opened)
                .filter(|_| !is_other)
                .ok_or_else(|| Unknown::because("no remote leads to the repository"))?;
            let token = self.token.as_ref().filter(|_| self.owns(&address));
            let token = token.map(|token| token.expose().to_owned());
            Ok(Arc::new(Remote::new(address, token, checkout.prefix.clone(), budget.clone())))
        });
        let mut context = self.context(&name, budget);
        context.local = Some(Local {
            directory,
            name: name.as_ref().ok().map(RepoName::to_string),
            checkout,
            remote,
        });
        context.header_values = invocation.environment.starting_with("FRESHDOG_HEADER_");
        context.client = self.client.clone().ok().map(|client| client.with_budget(budget.clone()));
        context.outside.aws = invocation.environment.starting_with("AWS_");
        context.outside.logins = Logins {
            docker_config: docker_config(&invocation.environment),
            github_token: self.token.clone().filter(|_| web_host(&self.base) == "github.com"),
        };
        Ok((context, name))
    }

    /// Whether a remote on `host` may be a repository of this API. An SSH alias gives no way to know.
    fn may_serve(&self, host: &str) -> bool {
        let host = host.to_lowercase();
        let host = host.trim_start_matches("ssh.").trim_start_matches("www.");
        // `github.com-work` is a common alias, but `github.company.com` is another server.
        let is_alias = |rest: &str| rest.starts_with(['-', '_']) && !rest.contains('.');
        self.is_named
            || !host.contains('.')
            || host.strip_prefix("github.com").is_some_and(|it| it.is_empty() || is_alias(it))
    }

    /// Whether the token may be sent to the git remote at `address`.
    fn owns(&self, address: &str) -> bool {
        Url::parse(address).is_ok_and(|url| {
            url.scheme() == self.base.scheme()
                && url.port() == self.base.port()
                && url.host_str() == Some(web_host(&self.base))
                && url.username().is_empty()
        })
    }
}

/// Where `docker login` keeps its logins.
fn docker_config(environment: &Environment) -> Option<PathBuf> {
    let folder = |name: &str| environment.variable(name).map(PathBuf::from);
    let usual = || Some(folder("HOME").or_else(|| folder("USERPROFILE"))?.join(".docker"));
    Some(folder("DOCKER_CONFIG").or_else(usual)?.join("config.json"))
}

pub fn repo_name(typed: &str) -> Result<RepoName, Failure> {
    let name = RepoName::parse(typed).or_else(|| Some(RepoName::of_remote(typed)?.1));
    name.ok_or_else(|| {
        Failure::usage(format!("`{typed}` is no repository"), "write it as OWNER/NAME")
    })
}

/// `github.com` for `api.github.com`. Enterprise Server has one host for both.
fn web_host(base: &Url) -> &str {
    let host = base.host_str().unwrap_or_default();
    host.strip_prefix("api.").filter(|_| base.path() == "/").unwrap_or(host)
}

/// A bad settings token is refused later, so that the main token can still raise the alarm.
pub fn settings_token(environment: &Environment) -> Result<Option<Token>, Failure> {
    token_in(environment, "FRESHDOG_SETTINGS_TOKEN")
}

fn token_in(environment: &Environment, name: &str) -> Result<Option<Token>, Failure> {
    let unusable = || {
        Failure::usage(
            format!("{name} holds a space or a character that no token has"),
            "set it to the token alone",
        )
    };
    environment.variable(name).map(|text| Token::new(&text).ok_or_else(unusable)).transpose()
}

async fn token_of_gh(base: &Url) -> Option<Token> {
    let mut command = tokio::process::Command::new("gh");
    command
        .args(["auth", "token", "--hostname", web_host(base)])
        .stdin(std::process::Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(Duration::from_secs(5), command.output()).await.ok()?.ok()?;
    Token::new(&String::from_utf8_lossy(&output.stdout)).filter(|_| output.status.success())
}
