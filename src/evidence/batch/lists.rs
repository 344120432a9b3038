//! Releases, pull requests and issues. The queries give each field its REST name, so that a source
//! reads one shape whichever API answered.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Batch;
use crate::github::Listing;
use crate::github::graphql::{Connection, Kind, quoted};

const RELEASES: Kind = Kind { name: "lists of releases", per_query: 20 };
const TAGS: Kind = Kind { name: "releases", per_query: 60 };
const PULLS: Kind = Kind { name: "lists of pull requests", per_query: 25 };
const ISSUES: Kind = Kind { name: "lists of issues", per_query: 40 };

const RELEASE: &str = "tag_name: tagName draft: isDraft published_at: publishedAt html_url: url \
    author { login type: __typename }";
/// `a__b` stands for the field `b` of the object `a`.
const PULL: &str = "number html_url: url created_at: createdAt updated_at: updatedAt \
    user: author { login type: __typename } head__ref: headRefName head__sha: headRefOid \
    head__repo: headRepository { full_name: nameWithOwner } \
    last_commits: commits(last: 1) { nodes { commit { date: committedDate } } }";
const ISSUE: &str = "number html_url: url title body created_at: createdAt \
    author_association: authorAssociation \
    user: author { login type: __typename }";

fn release_fields(asset_count: Option<usize>) -> String {
    let assets = asset_count.map(|count| {
        format!(
            " assets: releaseAssets(first: {count}) {{ pageInfo {{ hasNextPage }} \
             nodes {{ name size updated_at: updatedAt }} }}"
        )
    });
    RELEASE.to_owned() + &assets.unwrap_or_default()
}

impl Batch {
    pub async fn release<T: DeserializeOwned>(&self, tag: &str, with_assets: bool) -> Option<T> {
        let fields = release_fields(with_assets.then_some(100));
        let field = format!("found: release(tagName: {}) {{ {fields} }}", quoted(tag));
        let mut reply: Value = self.of_repository(TAGS, &field).await.ok()?;
        as_in_rest(reply.get_mut("found")?.take())
    }

    pub async fn releases<T: DeserializeOwned>(&self, with_assets: bool) -> Option<Listing<T>> {
        let list = "releases(first: 100, orderBy: {field: CREATED_AT, direction: DESC}";
        self.list(RELEASES, list, &release_fields(with_assets.then_some(20)), 10, |_| false).await
    }

    /// The last updated first.
    pub async fn pulls<T: DeserializeOwned>(
        &self,
        head: Option<&str>,
        enough: impl Fn(&[T]) -> bool,
    ) -> Option<Listing<T>> {
        let head = head.map(|head| format!(", headRefName: {}", quoted(head))).unwrap_or_default();
        let list = format!(
            "pullRequests(first: 30{head}, orderBy: {{field: UPDATED_AT, direction: DESC}}"
        );
        self.list(PULLS, &list, PULL, 4, &enough)
            .await
            .filter(|it| it.is_whole || enough(&it.items))
    }

    /// The newest first.
    pub async fn issues<T: DeserializeOwned>(
        &self,
        label: Option<&str>,
        enough: impl Fn(&[T]) -> bool,
    ) -> Option<Listing<T>> {
        let label = label.map(|label| format!(", labels: [{}]", quoted(label))).unwrap_or_default();
        let list =
            format!("issues(first: 20{label}, orderBy: {{field: CREATED_AT, direction: DESC}}");
        self.list(ISSUES, &list, ISSUE, 2, &enough).await.filter(|it| enough(&it.items))
    }

    /// `list` is a connection and its arguments, without the closing bracket.
    async fn list<T: DeserializeOwned>(
        &self,
        kind: Kind,
        list: &str,
        fields: &str,
        page_limit: usize,
        enough: impl Fn(&[T]) -> bool,
    ) -> Option<Listing<T>> {
        let (mut listing, mut after) =
            (Listing { items: Vec::new(), is_whole: false }, String::new());
        for _ in 0..page_limit {
            let field = format!(
                "found: {list}{after}) {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {fields} }} }}"
            );
            let mut reply: Value = self.of_repository(kind, &field).await.ok()?;
            let page: Connection<Value> =
                serde_json::from_value(reply.get_mut("found")?.take()).ok()?;
            listing.is_whole = page.is_whole();
            listing.items.extend(as_in_rest::<Vec<T>>(page.nodes.into())?);
            if listing.is_whole || enough(&listing.items) {
                break;
            }
            after = format!(", after: {}", quoted(&page.page_info?.end_cursor?));
        }
        Some(listing)
    }
}

fn as_in_rest<T: DeserializeOwned>(value: Value) -> Option<T> {
    serde_json::from_value(reshaped(value)?).ok()
}

/// `None` if a list inside is not whole.
fn reshaped(value: Value) -> Option<Value> {
    let mut fields = match value {
        Value::Array(items) => return items.into_iter().map(reshaped).collect(),
        Value::Object(fields) => fields,
        plain => return Some(plain),
    };
    if let Some(nodes) = fields.remove("nodes") {
        let has_more = fields.get("pageInfo").is_some_and(|page| page["hasNextPage"] != false);
        return if has_more { None } else { reshaped(nodes) };
    }
    if fields.get("type").is_some_and(|kind| kind == "Bot")
        && let Some(Value::String(login)) = fields.get_mut("login")
    {
        login.push_str("[bot]");
    }
    let mut object = Map::new();
    for (name, value) in fields {
        let value = reshaped(value)?;
        match name.split_once("__") {
            Some((outer, inner)) => {
                let outer = object.entry(outer).or_insert_with(|| Map::new().into());
                outer.as_object_mut()?.insert(inner.to_owned(), value)
            }
            None => object.insert(name, value),
        };
    }
    Some(object.into())
}
