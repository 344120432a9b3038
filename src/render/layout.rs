//! What the formats for people show of a report: each job, and then what belongs to no one job.

use std::cmp::Reverse;

use super::fold::Folded;
use crate::model::{Block, Check, Report, Status};

pub struct Layout<'a> {
    pub blocks: Vec<Block<'a>>,
    /// Worst first. Each message names its repository where that is needed.
    pub general: Vec<Check>,
}

impl Layout<'_> {
    /// Unless `is_verbose`, findings that say the same are shown once.
    pub fn of(report: &Report, is_verbose: bool) -> Layout<'_> {
        let (mut blocks, with_repo) = (report.blocks(), report.spans_repositories());
        let mut folded = Folded::default();
        if !is_verbose {
            let rows = blocks.iter().flat_map(|block| block.rows(false));
            let rows: Vec<&Check> = rows.chain(report.general(false)).collect();
            let all: Vec<&Check> = report.checks.iter().collect();
            folded = folded.unknowns(&all, with_repo).warnings(&rows, with_repo);
        }
        for block in &mut blocks {
            let is_folded_unknown = |check: &&&Check| check.status.is_red() && folded.holds(check);
            block.folded_unknowns = block.checks.iter().filter(is_folded_unknown).count();
            block.checks.retain(|check| !folded.holds(check));
        }
        let own = report.general(is_verbose).into_iter().filter(|check| !folded.holds(check));
        let own = own.map(|check| Check { message: check.sentence(with_repo), ..check.clone() });
        let mut general: Vec<Check> = own.collect();
        general.extend(folded.checks);
        general.sort_by_key(|check| Reverse(check.status));
        Layout { blocks, general }
    }
}

pub fn needs_attention(block: &Block<'_>) -> bool {
    block.status() >= Status::Warning || !block.rows(false).is_empty()
}
