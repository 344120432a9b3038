//! Credentials for registries. Each belongs to one host, and a manifest cannot change which.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::image_name::{GITHUB_REGISTRY, usual_host};
use crate::evidence::content::read_file;
use crate::github::Token;

#[derive(Default)]
pub struct Logins {
    /// The `config.json` that `docker login` writes.
    pub docker_config: Option<PathBuf>,
    /// A token of github.com, which its own registry accepts.
    pub github_token: Option<Token>,
}

impl Logins {
    /// `USER:PASSWORD` in Base64.
    pub fn of(&self, host: &str) -> Option<String> {
        let token = self.github_token.as_ref().filter(|_| host == GITHUB_REGISTRY);
        let of_github =
            |token: &Token| BASE64_STANDARD.encode(format!("freshdog:{}", token.expose()));
        self.of_docker(host).or(token.map(of_github))
    }

    fn of_docker(&self, host: &str) -> Option<String> {
        let bytes = read_file(self.docker_config.as_ref()?).ok()?;
        let config: Value = serde_json::from_str(&crate::text::decode(&bytes)).ok()?;
        config.get("auths")?.as_object()?.iter().find_map(|(address, login)| {
            let named = address.rsplit("://").next()?.split('/').next()?;
            let login = login.get("auth")?.as_str().filter(|_| usual_host(named) == host);
            login.filter(|login| !login.is_empty()).map(str::to_owned)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_of_github_is_for_its_own_registry_alone() {
        let logins = Logins { docker_config: None, github_token: Token::new("t") };
        assert_eq!(logins.of("ghcr.io"), Some(BASE64_STANDARD.encode("freshdog:t")));
        assert_eq!(logins.of("ghcr.io.example").or(logins.of("ghcr.io:8443")), None);
    }
}
