//! Corrects two mistakes of the tree-sitter grammar. It applies a redirection or a pipe to a whole
//! `a && b`, and it nests the chains after one to the right.

use super::tree::{Link, Redirects, Statement};

pub fn chain(left: Statement, link: Link, right: Statement) -> Statement {
    let (first, mut rest) = match left {
        Statement::Chain(first, rest) => (first, rest),
        single => (Box::new(single), Vec::new()),
    };
    match right {
        Statement::Chain(next, more) => rest.extend([(link, *next)].into_iter().chain(more)),
        single => rest.push((link, single)),
    }
    Statement::Chain(first, rest)
}

pub fn pipe(left: Statement, right: Statement) -> Statement {
    match (left, right) {
        (left, Statement::Chain(first, rest)) => {
            rest.into_iter().fold(pipe(left, *first), |all, (link, next)| chain(all, link, next))
        }
        (Statement::Chain(first, mut rest), right) => {
            let last = rest.pop().map(|(link, last)| (link, pipe(last, right)));
            rest.extend(last);
            Statement::Chain(first, rest)
        }
        (left, right) => {
            let stages = |statement| match statement {
                Statement::Pipeline(stages) => stages,
                single => vec![single],
            };
            let mut all = stages(left);
            all.extend(stages(right));
            Statement::Pipeline(all)
        }
    }
}

pub fn last_of(statement: &mut Statement) -> &mut Statement {
    match statement {
        Statement::Chain(first, rest) => last_of(rest.last_mut().map_or(first, |(_, last)| last)),
        other => other,
    }
}

pub fn attach(statement: &mut Statement, new: Redirects) {
    match last_of(statement) {
        _ if new.input.is_none() && new.output.is_none() => {}
        Statement::Pipeline(stages) => {
            if let Some(last) = stages.last_mut() {
                attach(last, new);
            }
        }
        Statement::Redirected(_, old) => {
            old.input = new.input.or(old.input.take());
            old.output = new.output.or(old.output.take());
        }
        plain => {
            let inner = std::mem::replace(plain, Statement::Group(Vec::new()));
            *plain = Statement::Redirected(Box::new(inner), new);
        }
    }
}
