//! The reference registry, which accepts only tokens that a certificate of ours has signed.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Server, daily, free_address, in_days};
use crate::support::*;
use crate::tools::{finish, tool};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const INDEX: &str = "application/vnd.oci.image.index.v1+json";

struct Registry {
    _server: Server,
    _tokens: Web,
    folder: Repo,
    host: String,
    /// It may push and pull both `public` and `private`.
    owners_token: String,
}

fn openssl(folder: &Repo, arguments: &str) {
    finish(tool("openssl").current_dir(folder).args(arguments.split(' '))).exits(0);
}

fn token(folder: &Repo, names: &[&str], actions: &[&str]) -> String {
    let certificate = folder.read("cert.pem");
    let certificate: String = certificate.lines().filter(|line| !line.starts_with('-')).collect();
    let access =
        names.iter().map(|it| json!({"type": "repository", "name": it, "actions": actions}));
    let claims = json!({
        "iss": "test", "aud": "test", "sub": "test", "nbf": 0, "exp": in_days(1).timestamp(),
        "access": access.collect::<Vec<Value>>(),
    });
    let parts = [json!({"alg": "RS256", "typ": "JWT", "x5c": [certificate]}), claims];
    let text = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    openssl(folder.write("text", &text), "dgst -sha256 -sign key.pem -out signature text");
    let signature = std::fs::read(folder.path().join("signature")).unwrap();
    format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}

impl Registry {
    fn start() -> Registry {
        let (folder, host, tokens) = (Repo::plain_folder(), free_address(), Web::new());
        openssl(
            &folder,
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem",
        );
        let owners_token = token(&folder, &["public", "private"], &["push", "pull"]);
        let (owners, anyones) = (owners_token.clone(), token(&folder, &["public"], &["pull"]));
        let login = format!("Basic {}", BASE64_STANDARD.encode("me:hunter2"));
        tokens.route(move |request| {
            Some(match request.header("authorization") {
                None => Reply::json(200, json!({"token": anyones})),
                Some(given) if given == login => Reply::json(200, json!({"token": owners})),
                Some(_) => Reply::status(401),
            })
        });
        let settings = json!({
            "version": "0.1", "http": {"addr": host},
            "storage": {"filesystem": {"rootdirectory": folder.path().join("data")}},
            "auth": {"token": {
                "realm": tokens.url("/token"), "service": "test", "issuer": "test",
                "rootcertbundle": folder.path().join("cert.pem"),
            }},
        });
        folder.write("registry.yml", settings.to_string());
        let mut serve = tool("docker-registry");
        let server =
            Server::start(serve.arg("serve").arg(folder.path().join("registry.yml")), &host);
        Registry { _server: server, _tokens: tokens, folder, host, owners_token }
    }

    /// Gives the reply's `Location`.
    fn send(&self, method: &str, url: &str, kind: &str, body: &str) -> String {
        let mut curl = tool("curl");
        curl.args(["--silent", "--fail-with-body", "--oauth2-bearer", &self.owners_token]);
        curl.args(["-X", method, "-H", &format!("content-type: {kind}"), "--data-binary", body]);
        finish(curl.args(["--write-out", "%header{location}", url])).exits(0).stdout.clone()
    }

    /// A blob, or with a `tag` a manifest. Gives its descriptor.
    fn push(&self, name: &str, tag: Option<&str>, kind: &str, content: Value) -> Value {
        let (body, base) = (content.to_string(), format!("http://{}/v2/{name}", self.host));
        let digest = format!("sha256:{:x}", Sha256::digest(&body));
        let url = match tag {
            Some(tag) => format!("{base}/manifests/{tag}"),
            None => {
                self.send("POST", &format!("{base}/blobs/uploads/"), kind, "")
                    + "&digest="
                    + &digest
            }
        };
        self.send("PUT", &url, kind, &body);
        json!({"mediaType": kind, "digest": digest, "size": body.len()})
    }

    fn push_image(&self, name: &str, architecture: &str, created: Time) -> Value {
        let platform = json!({"os": "linux", "architecture": architecture});
        let config =
            json!({"created": stamp(created), "os": "linux", "architecture": architecture});
        let config = self.push(name, None, "application/vnd.oci.image.config.v1+json", config);
        let layer = self.push(name, None, "application/vnd.oci.image.layer.v1.tar", json!("layer"));
        let manifest =
            json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]});
        let mut descriptor = self.push(name, Some(architecture), MANIFEST, manifest);
        descriptor["platform"] = platform;
        descriptor
    }

    fn check(&self, image: &str, keys: &str, login: Option<&str>) -> Outcome {
        let auth = login.map(|login| BASE64_STANDARD.encode(login));
        self.folder
            .write("config.json", json!({"auths": {&self.host: {"auth": auth}}}).to_string());
        self.folder.manifest(&daily(&format!("image = '{}/{image}'\n{keys}", self.host)));
        let run = freshdog(&self.folder, "").online();
        run.env("DOCKER_CONFIG", self.folder.path().to_str().unwrap()).json()
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_real_registry_is_read_through_its_token_exchange() {
    let registry = Registry::start();
    let platforms = [("amd64", hours_ago(2)), ("arm64", days_ago(9))];
    let platforms = platforms.map(|(name, at)| registry.push_image("public", name, at));
    let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": platforms});
    registry.push("public", Some("latest"), INDEX, index);
    registry.push_image("private", "amd64", hours_ago(2));

    registry.check("public", "", None).exits(0).says("linux/amd64");
    registry.check("public", "each = true", None).exits(1).says("linux/arm64 is 9 days old");
    registry.check("public:arm64", "", None).exits(1).says("9 days old");
    registry.check("public:absent", "", None).exits(1).says("not in the registry");
    registry.check("public", "", Some("me:expired")).exits(0);
    registry.check("private:amd64", "", None).exits(3).says("docker login");
    registry.check("private:amd64", "", Some("me:expired")).exits(3).says("docker login");
    registry.check("private:amd64", "", Some("me:hunter2")).exits(0).never_says("hunter2");
}
