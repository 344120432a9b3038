//! `${{ }}` expressions as an owned tree. One that does not parse is unknown.

use std::ops::Range;

use github_actions_expressions::call::Function;
use github_actions_expressions::literal::Literal;
use github_actions_expressions::op::BinOp;
use github_actions_expressions::{Expr as Parsed, SpannedExpr};

/// GitHub's own limit.
const MAX_LENGTH: usize = 21_000;
const MAX_DEPTH: usize = 60;

#[derive(Debug, Clone, Copy)]
pub enum LiteralType {
    Text,
    Null,
    Bool,
    Number,
}

#[derive(Debug)]
pub enum Expr {
    Literal(LiteralType, String),
    /// `root` is in lower case; `offset` is its position in the scalar.
    Context {
        root: String,
        path: Vec<Expr>,
        offset: usize,
    },
    Member(Box<Expr>, Vec<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Call(Func, Vec<Expr>),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Comparison::Equal => a == b,
            Comparison::Unequal => a != b,
            Comparison::Less => a < b,
            Comparison::AtMost => a <= b,
            Comparison::Greater => a > b,
            Comparison::AtLeast => a >= b,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Func {
    Contains,
    StartsWith,
    EndsWith,
    Format,
    ToJson,
    FromJson,
    Join,
    Case,
    Success,
    Always,
    /// `failure()` and `cancelled()`.
    Trouble,
    Other,
}

impl Expr {
    /// Calls `visit` on this expression and on each one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match self {
            Expr::Literal(..) | Expr::Unknown => {}
            Expr::Not(inner) => inner.walk(visit),
            Expr::Compare(_, a, b) => [a, b].iter().for_each(|side| side.walk(visit)),
            Expr::Member(head, all) => {
                head.walk(visit);
                all.iter().for_each(|inner| inner.walk(visit));
            }
            Expr::Context { path: all, .. }
            | Expr::And(all)
            | Expr::Or(all)
            | Expr::Call(_, all) => {
                all.iter().for_each(|inner| inner.walk(visit));
            }
        }
    }

    /// A context in lower case, such as `github.event_name`, with `*` for a computed part.
    pub fn dotted(&self) -> Option<String> {
        let Expr::Context { root, path, .. } = self else { return None };
        let parts = path.iter().map(|part| part.literal().unwrap_or("*"));
        Some(parts.fold(root.clone(), |all, part| format!("{all}.{part}")).to_lowercase())
    }

    pub fn literal(&self) -> Option<&str> {
        if let Expr::Literal(_, text) = self { Some(text) } else { None }
    }
}

/// The `${{ }}` expressions in a scalar, called holes, each with its byte range.
#[derive(Debug, Default)]
pub struct Template {
    pub holes: Vec<(Range<usize>, Expr)>,
}

impl Template {
    pub fn parse(text: &str) -> Template {
        let mut holes = Vec::new();
        let mut from = 0;
        while let Some(start) = text.get(from..).and_then(|rest| rest.find("${{")) {
            let inner = from + start + 3;
            let Some(source) = text.get(inner..).and_then(up_to_closing_braces) else { break };
            from = inner + source.len() + 2;
            holes.push((inner - 3..from, parse(source, inner)));
        }
        Template { holes }
    }

    pub fn parse_condition(text: &str) -> Template {
        if text.contains("${{") {
            return Template::parse(text);
        }
        Template { holes: vec![(0..text.len(), parse(text, 0))] }
    }

    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        self.holes.iter().for_each(|(_, expr)| expr.walk(&mut visit));
    }
}

fn up_to_closing_braces(text: &str) -> Option<&str> {
    let mut quoted = false;
    let end = text.as_bytes().windows(2).position(|pair| {
        quoted ^= pair.first() == Some(&b'\'');
        !quoted && pair == b"}}"
    });
    text.get(..end?)
}

fn parse(source: &str, offset: usize) -> Expr {
    if source.len() > MAX_LENGTH {
        return Expr::Unknown;
    }
    Parsed::parse(source).map_or(Expr::Unknown, |parsed| lower(&parsed, offset, 0))
}

fn lower(parsed: &SpannedExpr, base: usize, depth: usize) -> Expr {
    if depth > MAX_DEPTH {
        return Expr::Unknown;
    }
    let inner = |parsed: &SpannedExpr| lower(parsed, base, depth + 1);
    match &parsed.inner {
        Parsed::Literal(Literal::Null) => Expr::Literal(LiteralType::Null, String::new()),
        Parsed::Literal(Literal::Boolean(value)) => {
            Expr::Literal(LiteralType::Bool, value.to_string())
        }
        Parsed::Literal(Literal::Number(value)) => {
            Expr::Literal(LiteralType::Number, value.to_string())
        }
        Parsed::Literal(Literal::String(value)) => {
            Expr::Literal(LiteralType::Text, value.to_string())
        }
        Parsed::Identifier(name) => Expr::Literal(LiteralType::Text, name.as_str().to_owned()),
        Parsed::Star => Expr::Unknown,
        Parsed::Index(index) => inner(index),
        Parsed::UnExpr { expr, .. } => Expr::Not(Box::new(inner(expr))),
        Parsed::Call(call) => Expr::Call(func(&call.func), call.args.iter().map(inner).collect()),
        Parsed::Context(context) => {
            let Some((head, rest)) = context.parts.split_first() else { return Expr::Unknown };
            let path = rest.iter().map(inner).collect();
            match &head.inner {
                Parsed::Identifier(root) => {
                    let offset = base + head.origin.span.start;
                    Expr::Context { root: root.as_str().to_lowercase(), path, offset }
                }
                _ => Expr::Member(Box::new(inner(head)), path),
            }
        }
        Parsed::BinExpr(binary) => {
            let compare = |how| {
                Expr::Compare(how, Box::new(inner(&binary.lhs)), Box::new(inner(&binary.rhs)))
            };
            let chain = || operands(parsed, &binary.op).into_iter().map(inner).collect();
            match binary.op {
                BinOp::And => Expr::And(chain()),
                BinOp::Or => Expr::Or(chain()),
                BinOp::Eq => compare(Comparison::Equal),
                BinOp::Neq => compare(Comparison::Unequal),
                BinOp::Lt => compare(Comparison::Less),
                BinOp::Le => compare(Comparison::AtMost),
                BinOp::Gt => compare(Comparison::Greater),
                BinOp::Ge => compare(Comparison::AtLeast),
            }
        }
    }
}

/// `a || b || c` as a list, so that a long chain is not a deep tree.
fn operands<'a, 's>(mut chain: &'a SpannedExpr<'s>, op: &BinOp) -> Vec<&'a SpannedExpr<'s>> {
    let mut all = Vec::new();
    while let Parsed::BinExpr(binary) = &chain.inner
        && binary.op == *op
    {
        all.push(&*binary.rhs);
        chain = &binary.lhs;
    }
    all.push(chain);
    all.reverse();
    all
}

fn func(function: &Function) -> Func {
    match function {
        Function::Contains => Func::Contains,
        Function::StartsWith => Func::StartsWith,
        Function::EndsWith => Func::EndsWith,
        Function::Format => Func::Format,
        Function::ToJSON => Func::ToJson,
        Function::FromJSON => Func::FromJson,
        Function::Case => Func::Case,
        Function::Success => Func::Success,
        Function::Always => Func::Always,
        Function::Failure | Function::Cancelled => Func::Trouble,
        Function::Join => Func::Join,
        Function::HashFiles => Func::Other,
    }
}
