//! The part of GitHub's schema that freshdog asks for.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::lists;
use crate::support::github::World;
use crate::support::github::model::{Hosted, Job, Run};
use crate::support::{Token, stamp};

/// GitHub cuts the text of a longer file short.
const TEXT_LIMIT: usize = 512 * 1024;

#[derive(Clone)]
pub enum Node<'w> {
    Query,
    Owner(String),
    Repository(&'w Hosted),
    Ref(&'w Hosted, String),
    /// These hold a name that git resolves.
    Commit(&'w Hosted, String),
    Tree(&'w Hosted, String),
    Blob(&'w Hosted, String),
    Entry(&'w Hosted, Value),
    Workflow(&'w Hosted, String),
    Run(&'w Hosted, &'w Run),
    Suite(&'w Hosted, &'w Run),
    Job(u64, Job, String),
    Page {
        nodes: Vec<Node<'w>>,
        info: Value,
    },
    /// An object whose fields take no arguments.
    Record(Value),
}

pub enum Resolved<'w> {
    Plain(Value),
    Object(Node<'w>),
    List(Vec<Node<'w>>),
    Error(&'static str),
}

impl Node<'_> {
    pub fn type_name(&self) -> &'static str {
        match self {
            Node::Commit(..) => "Commit",
            Node::Tree(..) => "Tree",
            Node::Blob(..) => "Blob",
            Node::Workflow(..) => "Workflow",
            Node::Run(..) => "WorkflowRun",
            _ => "",
        }
    }
}

#[derive(Default)]
pub struct Git(HashMap<(PathBuf, Vec<String>), Option<Vec<u8>>>);

impl Git {
    fn bytes(&mut self, repo: &Hosted, arguments: &[&str]) -> Option<Vec<u8>> {
        let key = (repo.git.path().to_owned(), arguments.iter().map(|it| it.to_string()).collect());
        self.0.entry(key).or_insert_with(|| repo.git.try_git(arguments)).clone()
    }

    fn text(&mut self, repo: &Hosted, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(repo, arguments)?).into_owned())
    }
}

pub struct Schema<'w> {
    pub world: &'w World,
    pub token: Token,
    pub git: &'w mut Git,
    pub errors: &'w [(&'static str, &'static str, &'static str)],
}

impl<'w> Schema<'w> {
    pub fn resolve(&mut self, node: &Node<'w>, field: &str, arguments: &Value) -> Resolved<'w> {
        use Resolved::{Error, List, Object, Plain};
        let text = |name: &str| arguments[name].as_str().unwrap_or_default();
        let visible = self.world.repos.iter().filter(|repo| self.token.sees(repo));
        let is_of = |repo: &Hosted, owner: &str| {
            repo.full_name.to_lowercase().starts_with(&format!("{owner}/"))
        };
        if let Node::Repository(repo) | Node::Workflow(repo, _) | Node::Run(repo, _) = node
            && let Some((.., kind)) =
                self.errors.iter().find(|it| it.0 == repo.full_name && it.1 == field)
        {
            return Error(kind);
        }
        match (node, field) {
            (Node::Query, "repositoryOwner") => {
                let exists = self.world.repos.iter().any(|repo| is_of(repo, text("login")));
                or_null(exists.then(|| Node::Owner(text("login").to_owned())))
            }
            (Node::Query, "repository") => {
                let name = format!("{}/{}", text("owner"), text("name"));
                let is_named = |repo: &&Hosted| {
                    repo.former_names
                        .iter()
                        .chain([&repo.full_name])
                        .any(|it| it.eq_ignore_ascii_case(&name))
                };
                visible
                    .into_iter()
                    .find(is_named)
                    .map_or(Error("NOT_FOUND"), |it| Object(Node::Repository(it)))
            }
            (Node::Query, "node") => self.by_id(text("id")).map_or(Error("NOT_FOUND"), Object),
            (Node::Owner(owner), "repositories") => {
                let mut owned: Vec<&Hosted> = visible.filter(|repo| is_of(repo, owner)).collect();
                owned.sort_by_key(|repo| &repo.full_name);
                page(owned.into_iter().map(Node::Repository), arguments)
            }
            (Node::Repository(repo), "defaultBranchRef") => self.branch(repo, &repo.default_branch),
            (Node::Repository(repo), "ref") => {
                self.branch(repo, text("qualifiedName").trim_start_matches("refs/heads/"))
            }
            (Node::Repository(repo), "object") => self.object(
                repo,
                &text("expression").replacen("HEAD:", &format!("{}:", repo.default_branch), 1),
            ),
            (Node::Repository(repo), "pushedAt") => {
                let newest = self.git.text(repo, &["log", "-1", "--all", "--format=%cI"]);
                let newest = newest.filter(|date| !date.is_empty()).map(|date| stamp(date.trim()));
                Plain(json!(repo.pushed_at.map(stamp).or(newest)))
            }
            (Node::Repository(repo), "release") => or_null(
                lists::releases(repo).find(|it| it["tagName"] == text("tagName")).map(Node::Record),
            ),
            (Node::Repository(repo), "releases") => {
                page(lists::releases(repo).map(Node::Record), arguments)
            }
            (Node::Repository(repo), "pullRequests" | "issues") => {
                page(lists::issues(repo, field, arguments).into_iter().map(Node::Record), arguments)
            }
            (Node::Record(record), "releaseAssets" | "commits") => {
                let all = record[field].as_array().unwrap().iter().cloned().map(Node::Record);
                page(all, &json!({"first": arguments["first"].as_u64().unwrap_or(1)}))
            }
            (Node::Repository(repo), _) => field_of(
                field,
                json!({
                    "databaseId": repo.id, "nameWithOwner": repo.full_name, "isPrivate": repo.private,
                    "isArchived": repo.archived, "isFork": repo.parent.is_some(),
                    "url": format!("https://github.example/{}", repo.full_name),
                }),
            ),
            (Node::Ref(_, name), "name") => Plain(json!(name)),
            (Node::Ref(repo, name), "target") => Object(Node::Commit(repo, name.clone())),
            (Node::Commit(repo, name), "history") => {
                page(self.history(repo, name, text("path")), arguments)
            }
            (Node::Commit(repo, name), "file") => {
                let (folder, file) = text("path").rsplit_once('/').unwrap_or(("", text("path")));
                let is_it = |node: &Node| matches!(node, Node::Entry(_, it) if it["name"] == file);
                let entries = self.entries(repo, &format!("{name}:{folder}"));
                entries.into_iter().find(is_it).map_or(Error("NOT_FOUND"), Object)
            }
            (Node::Tree(repo, name), "entries") => List(self.entries(repo, name)),
            (Node::Entry(repo, entry), "object") => {
                self.object(repo, entry["oid"].as_str().unwrap())
            }
            (Node::Blob(repo, name), _) => {
                let bytes = self.git.bytes(repo, &["cat-file", "blob", name]).unwrap();
                let text = String::from_utf8_lossy(&bytes[..bytes.len().min(TEXT_LIMIT)]);
                field_of(
                    field,
                    json!({
                        "byteSize": bytes.len(), "isTruncated": bytes.len() > TEXT_LIMIT,
                        "text": (!bytes.contains(&0)).then_some(text),
                    }),
                )
            }
            (Node::Workflow(repo, file), "runs") => {
                let mut runs: Vec<&Run> =
                    repo.runs.iter().filter(|run| run.workflow == *file).collect();
                runs.sort_by_key(|run| Reverse((run.created_at, run.id)));
                page(runs.into_iter().map(|run| Node::Run(repo, run)), arguments)
            }
            (Node::Run(repo, run), "checkSuite") => Object(Node::Suite(repo, run)),
            (Node::Run(repo, run), _) => Plain(match field {
                "id" => json!(format!("WFR_{}_{}", repo.id, run.id)),
                "databaseId" => json!(run.id),
                "event" => json!(run.event),
                "createdAt" => json!(stamp(run.created_at)),
                "updatedAt" => json!(stamp(run.updated_at)),
                "url" => json!(format!(
                    "https://github.example/{}/actions/runs/{}",
                    repo.full_name, run.id
                )),
                _ => panic!("`{field}` is not faked"),
            }),
            (Node::Suite(_, run), "conclusion") => Plain(shouted(&run.conclusion)),
            (Node::Suite(repo, run), "checkRuns") => {
                let url =
                    format!("https://github.example/{}/actions/runs/{}", repo.full_name, run.id);
                let jobs = run.numbered_jobs().into_iter();
                page(jobs.map(|(id, job)| Node::Job(id, job, format!("{url}/job/{id}"))), arguments)
            }
            (Node::Job(_, job, _), "steps") => {
                let steps = job.steps.iter().zip(1..).map(|((name, end), number)| {
                    Node::Record(json!({
                        "name": name, "conclusion": end.to_uppercase(), "number": number,
                        "startedAt": null, "completedAt": null,
                    }))
                });
                page(steps, arguments)
            }
            (Node::Job(id, job, url), _) => field_of(
                field,
                json!({
                    "databaseId": id, "name": job.name, "conclusion": shouted(&job.conclusion),
                    "startedAt": null, "completedAt": null, "detailsUrl": url,
                }),
            ),
            (Node::Page { nodes, .. }, "nodes") => List(nodes.clone()),
            (Node::Page { info, .. }, "pageInfo") => Object(Node::Record(info.clone())),
            (Node::Record(record) | Node::Entry(_, record), _) => field_of(field, record.clone()),
            _ => panic!("`{field}` is not faked"),
        }
    }

    fn by_id(&self, id: &str) -> Option<Node<'w>> {
        let [kind, repo, number] = id.split('_').collect::<Vec<_>>()[..] else { return None };
        let repo = self.world.repos.get(repo.parse::<usize>().ok()? - 1)?;
        let number: u64 = number.parse().ok()?;
        Some(match kind {
            "W" => {
                Node::Workflow(repo, repo.workflows.iter().find(|it| it.id == number)?.file.clone())
            }
            _ => Node::Run(repo, repo.runs.iter().find(|run| run.id == number)?),
        })
    }

    fn branch(&mut self, repo: &'w Hosted, name: &str) -> Resolved<'w> {
        let tip = self.git.text(repo, &["rev-parse", "--verify", &format!("refs/heads/{name}")]);
        or_null(tip.map(|_| Node::Ref(repo, name.to_owned())))
    }

    fn object(&mut self, repo: &'w Hosted, name: &str) -> Resolved<'w> {
        or_null(match self.git.text(repo, &["cat-file", "-t", name]).as_deref() {
            Some("blob\n") => Some(Node::Blob(repo, name.to_owned())),
            Some("tree\n") => Some(Node::Tree(repo, name.to_owned())),
            _ => None,
        })
    }

    fn entries(&mut self, repo: &'w Hosted, tree: &str) -> Vec<Node<'w>> {
        let entry = |line: &str| {
            let [mode, kind, oid, name] = line.splitn(4, [' ', '\t']).collect::<Vec<_>>()[..]
            else {
                panic!("git listed {line:?}");
            };
            let mode = u32::from_str_radix(mode, 8).unwrap();
            Node::Entry(repo, json!({"name": name, "type": kind, "mode": mode, "oid": oid}))
        };
        self.git
            .text(repo, &["ls-tree", "-z", tree])
            .unwrap_or_default()
            .split_terminator('\0')
            .map(entry)
            .collect()
    }

    fn history(&mut self, repo: &Hosted, tip: &str, path: &str) -> Vec<Node<'w>> {
        let log = [
            "--literal-pathspecs",
            "log",
            "--format=%H%x00%cI%x00%an%x00%ae%x00%aI%x00%P",
            tip,
            "--",
            path,
        ];
        let commit = |line: &str| {
            let fields: Vec<&str> = line.split('\0').collect();
            let author = json!({"name": fields[2], "email": fields[3]});
            let parents = fields[5].split_whitespace().map(|oid| json!({"oid": oid}));
            Node::Record(json!({
                "oid": fields[0], "committedDate": stamp(fields[1]), "author": author,
                "authoredDate": stamp(fields[4]), "parents": {"nodes": parents.collect::<Value>()},
            }))
        };
        let arguments = &log[..log.len() - usize::from(path.is_empty())];
        self.git.text(repo, arguments).unwrap().lines().map(commit).collect()
    }
}

fn or_null(node: Option<Node<'_>>) -> Resolved<'_> {
    node.map_or(Resolved::Plain(Value::Null), Resolved::Object)
}

fn field_of<'w>(field: &str, mut record: Value) -> Resolved<'w> {
    match record.get_mut(field).unwrap_or_else(|| panic!("`{field}` is not faked")).take() {
        inner @ Value::Object(_) => Resolved::Object(Node::Record(inner)),
        Value::Array(items) => Resolved::List(items.into_iter().map(Node::Record).collect()),
        value => Resolved::Plain(value),
    }
}

fn shouted(conclusion: &Option<String>) -> Value {
    json!(conclusion.as_ref().map(|word| word.to_uppercase()))
}

fn page<'w>(all: impl IntoIterator<Item = Node<'w>>, arguments: &Value) -> Resolved<'w> {
    let first = arguments["first"].as_u64().filter(|first| (1..=100).contains(first));
    let first = first.expect("`first` is from 1 to 100") as usize;
    let start: usize = arguments["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let mut rest = all.into_iter().skip(start);
    let nodes = rest.by_ref().take(first).collect();
    let info =
        json!({"hasNextPage": rest.next().is_some(), "endCursor": (start + first).to_string()});
    Resolved::Object(Node::Page { nodes, info })
}
