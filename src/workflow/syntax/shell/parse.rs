//! tree-sitter's syntax tree to statements.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, LazyLock, Mutex, Weak};

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::regroup::{attach, chain, last_of, pipe};
use super::tree::{
    Assigned, Assignment, Command, Link, Part, Piece, Redirects, Script, Statement, Word,
};
use crate::workflow::syntax::text::Text;

const MAX_BYTES: usize = 256 * 1024;
const MAX_STATEMENTS: usize = 3000;
const MAX_DEPTH: usize = 64;
const FEW_CHILDREN: u32 = 1;
/// tree-sitter reports progress every hundred operations or so.
const MAX_PROGRESS_REPORTS: usize = 10_000;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// `None` for a script that does not parse, or is past the limits on size and nesting.
pub fn parse_script(text: &Text) -> Option<Arc<Script>> {
    // Workflows that come from one template share most of their scripts.
    static PARSED: LazyLock<Mutex<HashMap<String, Weak<Script>>>> = LazyLock::new(Mutex::default);
    let known = PARSED.lock().ok().and_then(|parsed| parsed.get(&text.value)?.upgrade());
    known.or_else(|| {
        let holes = text.template().holes.iter().map(|(range, _)| range.clone());
        let script = Arc::new(parse(&text.value, holes.collect(), 0)?);
        if let Ok(mut parsed) = PARSED.lock() {
            parsed.insert(text.value.clone(), Arc::downgrade(&script));
        }
        Some(script)
    })
}

/// A script file, which has no `${{ }}`. Its offsets count from `start`.
pub fn parse_file(code: &str, start: usize) -> Option<Script> {
    parse(code, Vec::new(), start)
}

fn parse(code: &str, holes: Vec<Range<usize>>, start: usize) -> Option<Script> {
    if code.len() > MAX_BYTES {
        return None;
    }
    // Filler of the same length keeps every offset, and reads as a plain word.
    let mut masked = code.to_owned();
    for hole in &holes {
        masked.replace_range(hole.clone(), &"_".repeat(hole.len()));
    }
    // The grammar cannot read a base before an expansion, as in `$((10#$HOUR))`.
    if masked.contains("10#$") {
        masked = masked.replace("10#$", "   $");
    }
    masked.push('\n');
    let tree = PARSER.with_borrow_mut(|parser| {
        if parser.language().is_none() {
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        }
        let mut reports = 0;
        let mut progress = |state: &ParseState| {
            reports += 1;
            let hopeless = reports > MAX_PROGRESS_REPORTS || state.has_error();
            if hopeless { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut read = |offset: usize, _| masked.as_bytes().get(offset..).unwrap_or_default();
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut read, None, Some(options))
    })?;
    if tree.root_node().has_error() {
        return None;
    }
    let mut reader =
        Reader { source: &masked, holes, start, depth: 0, statements: 0, assigned: HashSet::new() };
    let body = reader.block(tree.root_node())?;
    Some(Script { body, assigned: reader.assigned })
}

/// Every method returns `None` for syntax that it cannot read. Then the whole script is not
/// followed.
pub(super) struct Reader<'s> {
    pub source: &'s str,
    pub holes: Vec<Range<usize>>,
    pub start: usize,
    depth: usize,
    statements: usize,
    assigned: HashSet<String>,
}

pub(super) fn children(node: Node) -> Vec<Node> {
    // A cursor is an allocation, and most nodes have few children or none.
    let count = node.child_count();
    let mut all = Vec::with_capacity(count as usize);
    match count {
        0..=FEW_CHILDREN => all.extend((0..count).filter_map(|index| node.child(index))),
        _ => all.extend(node.children(&mut node.walk())),
    }
    all.retain(|child| !child.is_extra() || child.kind() != "comment");
    all
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'s> Reader<'s> {
    pub fn text(&self, node: Node) -> &'s str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { None } else { read(self) };
        self.depth -= 1;
        result
    }

    pub fn block(&mut self, node: Node) -> Option<Vec<Statement>> {
        self.statements(&children(node))
    }

    fn statements(&mut self, nodes: &[Node]) -> Option<Vec<Statement>> {
        nodes.iter().filter(|node| node.is_named()).map(|node| self.statement(*node)).collect()
    }

    fn statement(&mut self, node: Node) -> Option<Statement> {
        self.statements += 1;
        self.nested(|reader| reader.by_kind(node)).filter(|_| self.statements <= MAX_STATEMENTS)
    }

    fn by_kind(&mut self, node: Node) -> Option<Statement> {
        let offset = self.start + node.start_byte();
        let field = |name: &str| node.child_by_field_name(name);
        Some(match node.kind() {
            "command" => self.command(node)?,
            "variable_assignment" => Statement::Assign(vec![self.assignment(node)?]),
            "variable_assignments" | "declaration_command" => {
                let all = children(node).into_iter().filter(|n| n.kind() == "variable_assignment");
                Statement::Assign(all.map(|node| self.assignment(node)).collect::<Option<_>>()?)
            }
            "unset_command" => {
                let names = children(node).into_iter().filter(|n| n.kind() == "variable_name");
                let emptied = |name: Node| Assignment {
                    name: self.text(name).to_owned(),
                    append: false,
                    value: Assigned::Word(Word::new()),
                };
                Statement::Assign(names.map(emptied).collect())
            }
            "test_command" | "compound_statement" if self.text(node).starts_with("((") => {
                Statement::Arithmetic(self.arithmetic(node)?, offset)
            }
            "test_command" => {
                let double = self.text(node).starts_with("[[");
                Statement::Test { words: self.test_words(node)?, double, offset }
            }
            "negated_command" => Statement::Not(Box::new(self.statement(node.named_child(0)?)?)),
            "list" => self.chain(node)?,
            "pipeline" => {
                let mut stages = self.block(node)?.into_iter();
                let first = stages.next()?;
                stages.fold(first, pipe)
            }
            "compound_statement" => Statement::Group(self.block(node)?),
            "subshell" => Statement::Subshell(self.block(node)?),
            "redirected_statement" => {
                let body = field("body");
                let statement =
                    body.map_or(Some(Statement::Group(vec![])), |b| self.statement(b))?;
                let redirects = children(node).into_iter().filter(|child| Some(*child) != body);
                self.redirect(statement, redirects.collect())?
            }
            "if_statement" => self.conditional(node)?,
            "case_statement" => {
                let items = children(node).into_iter().filter(|n| n.kind() == "case_item");
                let arms = items.map(|item| self.case_arm(item)).collect::<Option<_>>()?;
                Statement::Case { subject: self.word(field("value")?)?, arms, offset }
            }
            "for_statement" => {
                let mut items = self.words(&fields(node, "value"))?;
                if items.is_empty() {
                    items.push(vec![Piece { part: Part::Unknown, quoted: false }]);
                }
                let variable = self.text(field("variable")?).to_owned();
                Statement::For { variable, items, body: self.block(field("body")?)? }
            }
            "c_style_for_statement" => Statement::For {
                variable: String::new(),
                items: vec![vec![Piece { part: Part::Unknown, quoted: false }]],
                body: self.block(field("body")?)?,
            },
            "while_statement" => Statement::While {
                condition: self.statements(&fields(node, "condition"))?,
                until: self.text(node).starts_with("until"),
                body: self.block(field("body")?)?,
            },
            "function_definition" => {
                let name = self.text(field("name")?).to_owned();
                Statement::Function(name, Box::new(self.statement(field("body")?)?))
            }
            // `$(< file)`
            "file_redirect" => {
                let cat = vec![Piece { part: Part::Literal("cat".into()), quoted: false }];
                let file = self.word(field("destination")?)?;
                Statement::Command(Command { prefix: vec![], words: vec![cat, file], offset })
            }
            _ => return None,
        })
    }

    fn command(&mut self, node: Node) -> Option<Statement> {
        let mut command =
            Command { prefix: vec![], words: vec![], offset: self.start + node.start_byte() };
        let mut redirects = Vec::new();
        for child in children(node) {
            match child.kind() {
                "variable_assignment" => command.prefix.push(self.assignment(child)?),
                "file_redirect" | "herestring_redirect" => redirects.push(child),
                // `time ( … )`
                "subshell" => return self.statement(child),
                _ => command.words.push(self.word(child)?),
            }
        }
        self.redirect(Statement::Command(command), redirects)
    }

    fn assignment(&mut self, node: Node) -> Option<Assignment> {
        let target = node.child_by_field_name("name")?;
        let name = self.text(target.child_by_field_name("name").unwrap_or(target)).to_owned();
        let value = match node.child_by_field_name("value") {
            _ if target.kind() == "subscript" => Assigned::Unknown,
            Some(array) if array.kind() == "array" => {
                let items: Vec<Node> = children(array).into_iter().filter(Node::is_named).collect();
                Assigned::Array(self.words(&items)?)
            }
            Some(value) => Assigned::Word(self.word(value)?),
            None => Assigned::Word(Word::new()),
        };
        self.assigned.insert(name.clone());
        let append = node.child(1).is_some_and(|operator| operator.kind() == "+=");
        Some(Assignment { name, append, value })
    }

    /// Walks down the left side in a loop, since a long chain is a deep tree.
    fn chain(&mut self, mut node: Node) -> Option<Statement> {
        let mut rest = Vec::new();
        while node.kind() == "list" {
            let [left, operator, right] = children(node).try_into().ok()?;
            rest.push((link(operator), self.statement(right)?));
            node = left;
        }
        let first = self.statement(node)?;
        Some(rest.into_iter().rev().fold(first, |all, (link, next)| chain(all, link, next)))
    }

    fn conditional(&mut self, node: Node) -> Option<Statement> {
        let (mut arms, mut otherwise) = (vec![self.arm(node)?], Vec::new());
        for clause in children(node) {
            match clause.kind() {
                "elif_clause" => arms.push(self.arm(clause)?),
                "else_clause" => otherwise = self.block(clause)?,
                _ => {}
            }
        }
        Some(Statement::If { arms, otherwise })
    }

    fn arm(&mut self, node: Node) -> Option<(Vec<Statement>, Vec<Statement>)> {
        let mut all = children(node);
        all.retain(|child| !matches!(child.kind(), "elif_clause" | "else_clause"));
        let (condition, body) = all.split_at(all.iter().position(|n| n.kind() == "then")?);
        Some((self.statements(condition)?, self.statements(body)?))
    }

    fn case_arm(&mut self, item: Node) -> Option<(Vec<Word>, Vec<Statement>)> {
        let all = children(item);
        let (_, body) = all.split_at(all.iter().position(|n| n.kind() == ")")?);
        Some((self.words(&fields(item, "value"))?, self.statements(body)?))
    }

    fn redirect(&mut self, mut statement: Statement, nodes: Vec<Node>) -> Option<Statement> {
        for node in nodes {
            let mut redirects = Redirects::default();
            match node.kind() {
                "herestring_redirect" => redirects.input = Some(self.word(children(node).pop()?)?),
                "file_redirect" => {
                    let mut targets = self.words(&fields(node, "destination"))?.into_iter();
                    let (written, target) = (self.text(node), targets.next());
                    let is_output = [">", "1>", "&>"].iter().any(|op| written.starts_with(op));
                    redirects.output = target.filter(|_| is_output);
                    // The grammar mistakes arguments after a redirection for more targets.
                    if let Statement::Command(command) = last_of(&mut statement) {
                        command.words.extend(targets);
                    }
                }
                _ => {
                    statement = self.here_document(statement, node)?;
                    continue;
                }
            }
            attach(&mut statement, redirects);
        }
        Some(statement)
    }

    /// The grammar puts the rest of the command's line inside the here-document's node.
    fn here_document(&mut self, mut statement: Statement, node: Node) -> Option<Statement> {
        let input = Some(self.here_text(node)?);
        attach(&mut statement, Redirects { input, output: None });
        statement = self.redirect(statement, fields(node, "redirect"))?;
        if let Some(stages) = children(node).into_iter().find(|n| n.kind() == "pipeline") {
            statement = self.block(stages)?.into_iter().fold(statement, pipe);
        }
        if let Some(right) = node.child_by_field_name("right") {
            let operator = link(node.child_by_field_name("operator")?);
            statement = chain(statement, operator, self.statement(right)?);
        }
        Some(statement)
    }
}

fn link(operator: Node) -> Link {
    if operator.kind() == "&&" { Link::And } else { Link::Or }
}
