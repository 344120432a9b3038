//! A scriptable web server, for `url` outputs, the heartbeat and downloads.

use std::sync::{Arc, Mutex};

use super::message::{Reply, Request};
use super::server::Server;

type Route = Box<dyn FnMut(&Request) -> Option<Reply> + Send>;

/// Answers 404 until told otherwise. The route that was added last wins.
pub struct Web {
    server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    routes: Vec<Route>,
    requests: Vec<Request>,
}

impl Web {
    pub fn new() -> Web {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::start(move |request| {
            let mut state = shared.lock().unwrap();
            let reply = state.routes.iter_mut().rev().find_map(|route| route(&request));
            state.requests.push(request);
            reply.unwrap_or(Reply::status(404))
        });
        Web { server, state }
    }

    pub fn url(&self, path: &str) -> String {
        self.server.url() + path
    }

    /// Answers every request for `path`, and gives its URL.
    pub fn serve(&self, path: &str, reply: Reply) -> String {
        let served = path.to_owned();
        self.route(move |request| (request.path == served).then(|| reply.clone()));
        self.url(path)
    }

    pub fn route(&self, route: impl FnMut(&Request) -> Option<Reply> + Send + 'static) {
        self.state.lock().unwrap().routes.push(Box::new(route));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }
}
