//! Ways for a request to go wrong.

use super::GitHub;
use crate::support::message::Reply;

#[derive(Clone, Debug)]
pub enum Fault {
    /// The request is not performed, and this is the reply (which may hang).
    Instead(Reply),
    /// The request is performed, but this is the reply (which may hang).
    PerformedBut(Reply),
    /// The request is performed, and its reply breaks off.
    CutOff,
}

impl Fault {
    pub fn status(status: u16) -> Fault {
        Fault::Instead(plain_error(status))
    }

    pub fn performed_but(status: u16) -> Fault {
        Fault::PerformedBut(plain_error(status))
    }

    pub fn hang() -> Fault {
        Fault::Instead(Reply::hang())
    }
}

fn plain_error(status: u16) -> Reply {
    let reason = http::StatusCode::from_u16(status).unwrap().canonical_reason();
    Reply::error(status, reason.unwrap_or("Server Error"))
}

/// Which requests a fault strikes: by default, every one that matches.
#[must_use = "finish with the fault, such as `status`"]
pub struct When<'a> {
    github: &'a GitHub,
    method: String,
    ending: String,
    spared: usize,
    struck: usize,
}

impl<'a> When<'a> {
    pub(super) fn new(github: &'a GitHub, method: &str, ending: &str) -> When<'a> {
        When { github, method: method.into(), ending: ending.into(), spared: 0, struck: usize::MAX }
    }

    pub fn after(self, spared: usize) -> When<'a> {
        When { spared, ..self }
    }

    pub fn times(self, struck: usize) -> When<'a> {
        When { struck, ..self }
    }

    pub fn status(self, status: u16) {
        self.fault(Fault::status(status));
    }

    pub fn reply(self, reply: Reply) {
        self.fault(Fault::Instead(reply));
    }

    pub fn performed_but(self, status: u16) {
        self.fault(Fault::performed_but(status));
    }

    pub fn hang(self) {
        self.fault(Fault::hang());
    }

    pub fn cut_off(self) {
        self.fault(Fault::CutOff);
    }

    pub fn fault(self, fault: Fault) {
        let When { github, method, ending, spared, struck } = self;
        let mut seen = 0;
        github.inject(move |request| {
            if !request.is(&method, &ending) {
                return None;
            }
            seen += 1;
            (seen > spared && seen - spared <= struck).then(|| fault.clone())
        });
    }
}
