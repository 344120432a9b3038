//! Sends a message. Whoever knows the address can post to it, so it is never shown.

use url::Url;

use super::message::Message;
use super::services;
use crate::manifest::Service;
use crate::model::{Check, Fact, Rule, Status, Unknown, Via};
use crate::net::{Budget, Fault, Repeat, Reply, Retries, Web};

const FIX: &str = "check FRESHDOG_WEBHOOK_URL; the next run sends the message again";

pub struct Webhook {
    service: Service,
    url: Url,
    web: Fact<Web>,
    /// Its time starts with the post: it matters most when GitHub has used up the run's.
    budget: Budget,
}

impl Webhook {
    /// An `Err` is the check that says why no message could ever arrive.
    pub fn new(
        service: Service,
        address: Option<&str>,
        web: Fact<Web>,
        budget: Budget,
    ) -> Result<Webhook, Box<Check>> {
        let url = address.and_then(|address| Url::parse(address).ok());
        match url.filter(|url| matches!(url.scheme(), "http" | "https")) {
            Some(url) => Ok(Webhook { service, url, web, budget }),
            None => {
                let fault = if address.is_some() { "is no web address" } else { "is not set" };
                let why = Unknown::because(format!("FRESHDOG_WEBHOOK_URL {fault}")).fix(
                    "set it (in the Action, `webhook-url`) to the webhook's URL, or use `--notify off`",
                );
                Err(Box::new(undelivered("a message cannot be delivered", why)))
            }
        }
    }

    /// A check if the message did not arrive.
    pub async fn post(&self, message: &Message<'_>) -> Option<Check> {
        let why = self.send(message).await.err()?;
        Some(undelivered("the webhook's message was not delivered", why))
    }

    /// A redirect is not followed: it would turn the post into a read, or carry it elsewhere.
    async fn send(&self, message: &Message<'_>) -> Fact<()> {
        let failed = |why: String| Unknown::because(why).fix(FIX);
        let client = self.web.clone()?.client(&self.url).map_err(|it| failed(it.to_string()))?;
        let services::Request { headers, body } = services::request(self.service, message);
        let budget = self.budget.restarted();
        // No service lets us look whether it arrived, and twice is better than never.
        let mut retries = Retries::new(&budget, Repeat::Safe);
        loop {
            let request = client.post(self.url.clone()).body(body.clone());
            let request =
                headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
            let outcome = Reply::receive(request, 4096, &budget).await;
            if !retries.again(&outcome).await {
                return match outcome.map(|reply| reply.status) {
                    Ok(status) if status.is_success() => Ok(()),
                    Ok(status) => Err(failed(format!("the server answers {}", status.as_u16()))),
                    Err(Fault::Deadline) => Err(failed(Fault::Timeout.to_string())),
                    Err(fault) => Err(failed(self.without_address(&fault.to_string()))),
                };
            }
        }
    }

    /// A certificate's error names the host.
    fn without_address(&self, text: &str) -> String {
        self.url.host_str().map_or(text.to_owned(), |host| text.replace(host, "its host"))
    }
}

fn undelivered(what: &str, why: Unknown) -> Check {
    let message = format!("{what}: {}", why.why);
    let check = Check::new(Rule::Alert, Status::Unverifiable, "webhook", message);
    Check { fix: why.fix, ..check.via(Via::Http) }
}
