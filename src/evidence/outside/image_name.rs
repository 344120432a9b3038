//! The name of a container image, as `docker pull` reads it.

use url::Url;

use crate::net::is_loopback;
use crate::text::Mistake;

pub const GITHUB_REGISTRY: &str = "ghcr.io";
const DOCKER_HUB: &str = "registry-1.docker.io";

pub struct ImageName {
    /// With its port, if it has one.
    pub host: String,
    pub registry: Url,
    pub path: String,
    pub tag: String,
}

impl ImageName {
    pub fn parse(typed: &str) -> Result<ImageName, Mistake> {
        // It is not quoted, since it may hold a password.
        let wrong = || {
            Mistake::new(
                "this is no image name",
                "write REGISTRY/NAME:TAG, with NAME in lower case and no scheme, login or digest",
            )
        };
        let is_host = |part: &str| part.contains(['.', ':']) || part == "localhost";
        let (host, rest) = match typed.trim().split_once('/') {
            Some((host, rest)) if is_host(host) => (usual_host(host), rest),
            _ => (DOCKER_HUB.to_owned(), typed.trim()),
        };
        let (path, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let is_plain = path.split('/').all(is_word)
            && path == path.to_lowercase()
            && is_word(tag)
            && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-:[]".contains(c));
        let secure = Url::parse(&format!("https://{host}/")).ok().filter(|_| is_plain);
        let registry = match secure.ok_or_else(wrong)? {
            url if is_loopback(&url) => {
                Url::parse(&format!("http://{host}/")).map_err(|_| wrong())?
            }
            url => url,
        };
        let is_official = host == DOCKER_HUB && !path.contains('/');
        let path = if is_official { format!("library/{path}") } else { path.to_owned() };
        Ok(ImageName { host, registry, path, tag: tag.to_owned() })
    }

    pub fn is_on_github(&self) -> bool {
        self.host == GITHUB_REGISTRY
    }
}

/// Docker Hub goes by several names.
pub fn usual_host(host: &str) -> String {
    match host.to_lowercase() {
        host if matches!(host.as_str(), "docker.io" | "index.docker.io") => DOCKER_HUB.to_owned(),
        host => host,
    }
}

#[cfg(test)]
mod tests {
    use super::ImageName;

    #[test]
    fn names_are_read_as_docker_reads_them() {
        for (typed, meant) in [
            ("alpine", "https://registry-1.docker.io/library/alpine latest"),
            ("docker.io/acme/app:1.2", "https://registry-1.docker.io/acme/app 1.2"),
            ("GHCR.io/acme/a/b:Nightly", "https://ghcr.io/acme/a/b Nightly"),
            ("localhost:5000/app", "http://localhost:5000/app latest"),
        ] {
            let name = ImageName::parse(typed).unwrap();
            assert_eq!(format!("{}{} {}", name.registry, name.path, name.tag), meant);
        }
        for typed in ["https://a.io/b", "me:pw@a.io/b", "a.io/../b", "a.io/b@sha256:0", "a.io/B"] {
            assert!(ImageName::parse(typed).is_err(), "{typed}");
        }
    }
}
