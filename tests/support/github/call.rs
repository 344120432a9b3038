//! One request to a repository, and GitHub's ways to answer: pages and downloads.

use serde_json::{Value, json};

use super::auth::Token;
use super::model::Hosted;
use crate::support::message::{Reply, Request};
use crate::support::time::Time;
use crate::support::web::Web;

pub struct Call<'a> {
    pub request: &'a Request,
    pub token: Token,
    pub now: Time,
    /// The API's root.
    pub api: String,
    /// The request's URL in the `/repositories/ID` form of links and redirects, with no query.
    pub by_id: String,
    pub storage: &'a Web,
}

impl Call<'_> {
    pub fn param(&self, name: &str) -> Option<&str> {
        self.request.param(name)
    }

    /// The parameter is absent, or has this value.
    pub fn allows(&self, name: &str, value: &str) -> bool {
        self.param(name).is_none_or(|wanted| wanted == value)
    }

    /// The API URL of something below a repository.
    pub fn link(&self, repo: &Hosted, path: &str) -> String {
        format!("{}/repos/{}{path}", self.api, repo.full_name)
    }

    /// This request's URL, perhaps for another page.
    pub fn url(&self, page: Option<usize>) -> String {
        let mut query = self.request.query.clone();
        query.extend(page.map(|page| ("page".to_owned(), page.to_string())));
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        format!("{}?{query}", self.by_id).trim_end_matches('?').to_owned()
    }

    pub fn page<T>(&self, items: impl IntoIterator<Item = T>, shape: impl Fn(T) -> Value) -> Page {
        self.page_sized(30, 100, items, shape)
    }

    pub fn page_sized<T>(
        &self,
        default_size: usize,
        max_size: usize,
        items: impl IntoIterator<Item = T>,
        shape: impl Fn(T) -> Value,
    ) -> Page {
        let number = |name| self.param(name)?.parse::<usize>().ok().filter(|number| *number > 0);
        let size = number("per_page").unwrap_or(default_size).min(max_size);
        let items: Vec<T> = items.into_iter().collect();
        let (page, last) = (number("page").unwrap_or(1), items.len().div_ceil(size));
        let link = |page, name| format!("<{}>; rel=\"{name}\"", self.url(Some(page)));
        let links = [
            (page > 1).then(|| link(page - 1, "prev")),
            (page < last).then(|| link(page + 1, "next")),
            (page < last).then(|| link(last, "last")),
            (page > 1).then(|| link(1, "first")),
        ];
        Page {
            total: items.len(),
            items: items.into_iter().skip((page - 1) * size).take(size).map(shape).collect(),
            links: links.into_iter().flatten().collect(),
        }
    }

    /// Redirects to a signed URL on another origin.
    pub fn download(&self, path: &str, content: &[u8]) -> Reply {
        Reply::redirect(
            302,
            &(self.storage.serve(path, Reply::ok(content)) + "?sig=fake-signature"),
        )
    }
}

pub struct Page {
    total: usize,
    items: Vec<Value>,
    links: Vec<String>,
}

impl Page {
    pub fn bare(self) -> Reply {
        self.reply(json!(self.items))
    }

    /// In an object that also holds the count.
    pub fn under(self, key: &str) -> Reply {
        self.reply(json!({"total_count": self.total, key: self.items}))
    }

    fn reply(&self, body: Value) -> Reply {
        let reply = Reply::json(200, body);
        if self.links.is_empty() { reply } else { reply.header("link", self.links.join(", ")) }
    }
}
