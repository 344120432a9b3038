//! Garage, an S3 server that checks signatures. `curl` signs the uploads.

use super::{Server, daily, free_address, in_days};
use crate::support::*;
use crate::tools::{finish, tool};

const KEY_ID: &str = "GK0123456789abcdef01234567";
const SECRET: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

/// It has one bucket, `backups`.
pub struct Store {
    _server: Server,
    pub folder: Repo,
    url: String,
}

impl Store {
    pub fn start() -> Store {
        let (folder, rpc, api) = (Repo::plain_folder(), free_address(), free_address());
        let place = folder.path().display();
        let settings = format!(
            "metadata_dir = '{place}/meta'\ndata_dir = '{place}/data'\ndb_engine = 'sqlite'\n\
             replication_factor = 1\nrpc_secret = '{SECRET}'\nrpc_bind_addr = '{rpc}'\n\
             rpc_public_addr = '{rpc}'\n[s3_api]\ns3_region = 'garage'\napi_bind_addr = '{api}'\n"
        );
        folder.write("garage.toml", settings);
        let garage = |arguments: &str| {
            let mut command = tool("garage");
            command.arg("-c").arg(folder.path().join("garage.toml")).args(arguments.split(' '));
            command
        };
        let server = Server::start(&mut garage("server"), &api);
        let node = finish(&mut garage("node id -q")).stdout;
        for step in [
            &format!("layout assign -z here -c 1G {}", &node[..16]),
            "layout apply --version 1",
            "bucket create backups",
            &format!("key import --yes {KEY_ID} {SECRET}"),
            &format!("bucket allow --read --write backups --key {KEY_ID}"),
        ] {
            finish(&mut garage(step)).exits(0);
        }
        Store { _server: server, folder, url: format!("http://{api}") }
    }

    /// `keys` is escaped for an address, and may hold one of curl's ranges.
    pub fn put(&self, keys: &str, content: impl AsRef<[u8]>) {
        self.folder.write("upload", content);
        let mut curl = tool("curl");
        curl.args([
            "--silent",
            "--fail-with-body",
            "--aws-sigv4",
            "aws:amz:garage:s3",
            "-X",
            "PUT",
        ]);
        curl.args(["--user", &format!("{KEY_ID}:{SECRET}")]);
        curl.args(["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--data-binary"]);
        curl.arg(format!("@{}/upload", self.folder.path().display()));
        finish(curl.arg(format!("{}/backups/{keys}", self.url))).exits(0);
    }

    pub fn check(&self, manifest: &str) -> Freshdog {
        freshdog(self.folder.manifest(manifest), "")
            .online()
            .now(in_days(0))
            .env("AWS_ENDPOINT_URL", &self.url)
            .env("AWS_REGION", "garage")
            .env("AWS_ACCESS_KEY_ID", KEY_ID)
            .env("AWS_SECRET_ACCESS_KEY", SECRET)
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_real_store_is_listed_and_read() {
    let store = Store::start();
    store.put("db/a[0001-1005].log", "x");
    store.put("db/z%20%C3%A9%2B%26.json", r#"{"at": "2020-01-02"}"#);
    let check = |keys: &str| store.check(&daily(keys));

    check("s3 = 'backups/db/*.json'\nformat = 'json'").json().exits(0).says("z é+&.json");
    check("s3 = 'backups/db/z é+*'\ntimestamp = '$.at'").json().exits(1).says("by its timestamp");
    check("s3 = 'backups/db'\neach = true").json().exits(0).says("the oldest of 1006");
    check("s3 = 'backups'").now(in_days(9)).json().exits(1).rule("output-age").is("stale");
    check("s3 = 'backups/other'").json().exits(1).says("does not exist");
    check("s3 = 'absent'").json().exits(1).says("no such bucket");

    let with = |name, value: &str| check("s3 = 'backups'").env(name, value).json();
    with("AWS_SECRET_ACCESS_KEY", "wrong").exits(3).says("`AWS_` keys").never_says(KEY_ID);
    with("AWS_REGION", "eu-west-1").exits(3).says("AWS_REGION");
}
