//! The fake's whole state, and the way of a request through it.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::auth::Token;
use super::call::Call;
use super::faults::Fault;
use super::model::Hosted;
use super::routes;
use crate::support::message::{Reply, Request};
use crate::support::time::{NOW, Time, time};
use crate::support::web::Web;

type ExtraRoute = Arc<dyn Fn(&mut World, &Request) -> Option<Reply> + Send + Sync>;
type FaultChooser = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

#[derive(Clone, Debug)]
pub struct Exchange {
    pub request: Request,
    pub reply: Reply,
    /// The reply is an injected fault.
    pub faulty: bool,
}

pub struct World {
    pub repos: Vec<Hosted>,
    pub now: Time,
    pub(super) prefix: &'static str,
    pub(super) latency: Duration,
    pub(super) headers: Vec<(String, String)>,
    pub(super) routes: Vec<ExtraRoute>,
    pub(super) faults: Vec<FaultChooser>,
    pub(super) exchanges: Vec<Exchange>,
    /// Logs and assets come from another origin, as on GitHub.
    pub(super) storage: Web,
}

impl World {
    pub(super) fn new() -> World {
        World {
            repos: Vec::new(),
            now: time(NOW),
            prefix: "",
            latency: Duration::ZERO,
            headers: Vec::new(),
            routes: Vec::new(),
            faults: Vec::new(),
            exchanges: Vec::new(),
            storage: Web::new(),
        }
    }

    pub(super) fn answer(&mut self, request: Request) -> Reply {
        let fault = self.faults.iter_mut().find_map(|choose| choose(&request));
        let faulty = fault.is_some();
        let mut reply = match fault {
            None => self.perform(&request),
            Some(Fault::Instead(reply)) => reply,
            Some(Fault::CutOff) => self.perform(&request).cut_off(),
            Some(Fault::PerformedBut(reply)) => {
                self.perform(&request);
                reply
            }
        };
        reply.headers.extend(self.headers.clone());
        self.exchanges.push(Exchange { request, reply: reply.clone(), faulty });
        reply
    }

    fn perform(&mut self, request: &Request) -> Reply {
        if request.header("user-agent").is_none() {
            return Reply::error(403, "Please make sure your request has a User-Agent header");
        }
        if Token::of(request) == Token::Bad {
            return Reply::error(401, "Bad credentials");
        }
        let extra = self.routes.clone().iter().find_map(|route| route(self, request));
        extra.or_else(|| self.ask_repository(request)).unwrap_or_else(Reply::not_found)
    }

    fn ask_repository(&mut self, request: &Request) -> Option<Reply> {
        let raw: Vec<&str> = request.path.strip_prefix(self.prefix)?.split('/').skip(1).collect();
        let (repo, moved, below) = match raw.as_slice() {
            ["repos", owner, name, below @ ..] => {
                let name = format!("{owner}/{name}");
                let repo = self.repos.iter_mut().find(|repo| repo.answers_to(&name))?;
                let moved = !repo.full_name.eq_ignore_ascii_case(&name);
                (repo, moved, below)
            }
            ["repositories", id, below @ ..] => {
                (self.repos.iter_mut().find(|repo| repo.id.to_string() == *id)?, false, below)
            }
            _ => return None,
        };
        let token = Token::of(request);
        if !token.sees(repo) {
            return None;
        }
        let api = format!("http://{}{}", request.header("host")?, self.prefix);
        let by_id =
            [&[api.as_str(), "repositories", &repo.id.to_string()], below].concat().join("/");
        let call = Call { request, token, now: self.now, api, by_id, storage: &self.storage };
        if moved {
            let (status, url) = (if request.method == "GET" { 301 } else { 307 }, call.url(None));
            let body = json!({"message": "Moved Permanently", "url": url});
            return Some(Reply::json(status, body).header("location", url));
        }
        let decoded: Vec<_> =
            below.iter().map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        let route: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
        token.refusal(repo, &request.method, &route).or_else(|| routes::answer(&call, repo, &route))
    }
}
