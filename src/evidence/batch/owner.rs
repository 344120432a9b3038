//! The repositories of an organisation or a person.

use serde::Deserialize;

use crate::github::graphql::{Connection, Graph, PageInfo, quoted};
use crate::github::{ApiError, RepoName, needing};
use crate::model::Unknown;
use crate::net::Repeat;

const PAGE_LIMIT: usize = 2000;

#[derive(Debug, Default)]
pub struct Owned {
    pub repositories: Vec<Listed>,
    /// Why there may be more.
    pub gap: Option<Unknown>,
}

#[derive(Debug)]
pub struct Listed {
    pub name: RepoName,
    pub is_archived: bool,
    pub is_fork: bool,
    pub is_public: bool,
}

#[derive(Deserialize)]
struct Owner {
    repositories: Connection<Option<Node>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    name_with_owner: String,
    is_archived: Option<bool>,
    is_fork: Option<bool>,
    is_private: Option<bool>,
}

pub async fn repositories(graph: &Graph, owner: &str) -> Owned {
    let (mut owned, mut after) = (Owned::default(), String::new());
    for _ in 0..PAGE_LIMIT {
        let page = match page(graph, owner, &after).await {
            Ok((page, gap)) => {
                owned.gap = owned.gap.take().or(gap);
                page
            }
            Err(gap) => return Owned { gap: Some(gap), ..owned },
        };
        let is_last = page.is_whole();
        for node in page.nodes {
            match node.and_then(listed) {
                Some(listed) => owned.repositories.push(listed),
                None => {
                    let gap = Unknown::because("GitHub withholds some of them from this token");
                    owned.gap = Some(gap.fix("authorise the token for the organisation"));
                }
            }
        }
        match page.page_info {
            _ if is_last => return owned,
            Some(PageInfo { end_cursor: Some(cursor), .. }) => {
                after = format!(", after: {}", quoted(&cursor));
            }
            _ => break,
        }
    }
    Owned { gap: Some(Unknown::because("GitHub's list has no end")), ..owned }
}

/// A page, and why it may lack some. One that times out is asked for again in smaller sizes.
async fn page(
    graph: &Graph,
    owner: &str,
    after: &str,
) -> Result<(Connection<Option<Node>>, Option<Unknown>), Unknown> {
    let query = |size: usize| {
        format!(
            "repositoryOwner(login: {}) {{ repositories(first: {size}{after}, ownerAffiliations: [OWNER], \
         orderBy: {{field: NAME, direction: ASC}}) {{ pageInfo {{ hasNextPage endCursor }} \
         nodes {{ nameWithOwner isArchived isFork isPrivate }} }} }}",
            quoted(owner)
        )
    };
    let mut answered = graph.query(&query(100), Repeat::Unsafe).await;
    for (size, repeat) in [(50, Repeat::Unsafe), (20, Repeat::Safe)] {
        if answered.as_ref().is_err_and(ApiError::is_inconclusive) {
            answered = graph.query(&query(size), repeat).await;
        }
    }
    let unknown = needing("metadata: read");
    let mut answer = answered.map_err(&unknown)?;
    let found = answer.data.remove("repositoryOwner").unwrap_or_default();
    match (serde_json::from_value(found), answer.problems.first()) {
        (Ok(Owner { repositories }), problem) => {
            // Its message may name a private repository.
            let why = "GitHub reported an error beside its list";
            Ok((
                repositories,
                problem
                    .map(|_| Unknown::because(why).fix("authorise the token for the organisation")),
            ))
        }
        (Err(_), Some(problem)) => Err(unknown(problem.error())),
        (Err(_), None) => Err(Unknown::because("GitHub knows no such owner").fix("check the name")),
    }
}

fn listed(node: Node) -> Option<Listed> {
    Some(Listed {
        name: RepoName::parse(&node.name_with_owner)?,
        is_archived: node.is_archived == Some(true),
        is_fork: node.is_fork == Some(true),
        is_public: node.is_private == Some(false),
    })
}
