//! A fake of GitHub's GraphQL API, over the same repositories as the fake of its REST API.

mod lists;
mod schema;

use std::sync::{Arc, Mutex, MutexGuard};

use graphql_parser::query::{self, Definition, OperationDefinition, Selection, TypeCondition};
use serde_json::{Map, Value, json};

use crate::support::github::World;
use crate::support::{GitHub, Reply, Request, Token};
use schema::{Git, Node, Resolved, Schema};

type Selections<'a> = query::SelectionSet<'a, &'a str>;

/// Copies of this value share their settings.
#[derive(Clone, Default)]
pub struct Graph(Arc<Mutex<Settings>>);

#[derive(Default)]
pub struct Settings {
    /// A query with more top-level fields times out.
    pub field_limit: Option<usize>,
    /// Each is a repository, a field of it, and the type of the error that takes the field's place.
    pub errors: Vec<(&'static str, &'static str, &'static str)>,
    /// Git is asked nothing twice: to change a repository after a run, host a new one in its place.
    git: Git,
}

impl Graph {
    pub fn serve(github: &GitHub) -> Graph {
        let graph = Graph::default();
        let shared = graph.clone();
        github.route(move |world, request| {
            request.is("POST", "/graphql").then(|| answer(&mut shared.set(), world, request))
        });
        graph
    }

    pub fn set(&self) -> MutexGuard<'_, Settings> {
        self.0.lock().unwrap()
    }
}

fn answer(settings: &mut Settings, world: &World, request: &Request) -> Reply {
    let token = Token::of(request);
    if token == Token::Anonymous {
        return Reply::error(401, "This endpoint requires you to be authenticated.");
    }
    let body = request.json();
    let document = query::parse_query::<&str>(body["query"].as_str().unwrap()).unwrap();
    let [Definition::Operation(OperationDefinition::Query(query))] = &document.definitions[..]
    else {
        panic!("expected one query in {body}");
    };
    if settings.field_limit.is_some_and(|limit| query.selection_set.items.len() > limit) {
        return Reply::error(502, "We couldn't respond to your request in time.");
    }
    let schema = Schema { world, token, git: &mut settings.git, errors: &settings.errors };
    let mut execution = Execution { schema, path: Vec::new(), errors: Vec::new() };
    let mut reply = json!({"data": execution.select(&Node::Query, &query.selection_set)});
    if !execution.errors.is_empty() {
        reply["errors"] = json!(execution.errors);
    }
    Reply::json(200, reply)
}

struct Execution<'w> {
    schema: Schema<'w>,
    path: Vec<Value>,
    errors: Vec<Value>,
}

impl<'w> Execution<'w> {
    fn select<'q>(&mut self, node: &Node<'w>, selections: &Selections<'q>) -> Map<String, Value> {
        let mut object = Map::new();
        for selection in &selections.items {
            match selection {
                Selection::Field(field) => {
                    let key = field.alias.unwrap_or(field.name);
                    let arguments = field.arguments.iter().map(|(name, it)| (*name, plain(it)));
                    let resolved = self.schema.resolve(node, field.name, &arguments.collect());
                    let value = self.complete(json!(key), resolved, &field.selection_set);
                    object.insert(key.to_owned(), value);
                }
                Selection::InlineFragment(fragment) => {
                    let Some(TypeCondition::On(wanted)) = fragment.type_condition else { continue };
                    if wanted == node.type_name() {
                        object.extend(self.select(node, &fragment.selection_set));
                    }
                }
                Selection::FragmentSpread(_) => panic!("named fragments are not faked"),
            }
        }
        object
    }

    fn complete<'q>(
        &mut self,
        key: Value,
        what: Resolved<'w>,
        selections: &Selections<'q>,
    ) -> Value {
        self.path.push(key);
        let value = match what {
            Resolved::Plain(value) => value,
            Resolved::Object(node) => self.select(&node, selections).into(),
            Resolved::List(nodes) => (nodes.into_iter().enumerate())
                .map(|(index, node)| {
                    self.complete(json!(index), Resolved::Object(node), selections)
                })
                .collect(),
            Resolved::Error(kind) => {
                let message = format!("Could not resolve it: {kind}");
                self.errors.push(json!({"type": kind, "path": self.path, "message": message}));
                Value::Null
            }
        };
        self.path.pop();
        value
    }
}

fn plain<'a>(argument: &query::Value<'a, &'a str>) -> Value {
    match argument {
        query::Value::String(text) => json!(text),
        query::Value::Int(number) => json!(number.as_i64()),
        other => json!(other.to_string()),
    }
}
