//! AWS Signature Version 4, for a GET. It goes in a header, since servers log whole addresses.

use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::{digest, hmac};
use url::{Position, Url};

use crate::schedule::Time;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Keys<'a> {
    pub id: &'a str,
    pub secret: &'a str,
    pub session: Option<&'a str>,
    pub region: &'a str,
}

/// One segment of a path, or one value of a query, in the form that is signed.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

impl Keys<'_> {
    /// `url` must be escaped by [`escape`], with its query sorted. `None` for keys that no header
    /// can hold.
    pub fn sign(&self, url: &Url, now: Time) -> Option<HeaderMap> {
        let (moment, day) = (now.format("%Y%m%dT%H%M%SZ").to_string(), now.format("%Y%m%d"));
        let no_body = sha256("");
        let mut signed = vec![
            ("host", &url[Position::BeforeHost..Position::AfterPort]),
            ("x-amz-content-sha256", &no_body),
            ("x-amz-date", &moment),
        ];
        signed.extend(self.session.map(|token| ("x-amz-security-token", token)));
        let lines: String =
            signed.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
        let names = signed.iter().map(|(name, _)| *name).collect::<Vec<&str>>().join(";");
        let (path, query) = (url.path(), url.query().unwrap_or_default());
        let request = sha256(&format!("GET\n{path}\n{query}\n{lines}\n{names}\n{no_body}"));

        let scope = format!("{day}/{}/s3/aws4_request", self.region);
        let text = format!("AWS4-HMAC-SHA256\n{moment}\n{scope}\n{request}");
        let first_key = format!("AWS4{}", self.secret).into_bytes();
        let signature = scope.split('/').chain([text.as_str()]).fold(first_key, |key, part| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
        });
        let authorization = format!(
            "AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={}",
            self.id,
            hex(&signature)
        );
        signed.push(("authorization", &authorization));
        let headers = signed.into_iter().map(|(name, value)| {
            let mut value = HeaderValue::from_str(value).ok()?;
            value.set_sensitive(true);
            Some((HeaderName::from_static(name), value))
        });
        // HTTP/2 names the host in another way, so the client adds it.
        headers.skip(1).collect()
    }
}

fn sha256(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
