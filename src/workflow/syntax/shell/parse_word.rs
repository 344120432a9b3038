//! tree-sitter's syntax tree to words.

use std::ops::Range;

use tree_sitter::Node;

use super::parse::{Reader, children};
use super::tree::{Operator, Parameter, Part, Piece, Word};

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Bare,
    Double,
    Single,
}

impl Reader<'_> {
    pub fn words(&mut self, nodes: &[Node]) -> Option<Vec<Word>> {
        nodes.iter().map(|node| self.word(*node)).collect()
    }

    pub fn word(&mut self, node: Node) -> Option<Word> {
        let mut word = Word::new();
        self.pieces(node, Quoting::Bare, &mut word)?;
        Some(word)
    }

    /// The grammar gets the precedence in tests wrong, so only its words are kept.
    pub fn test_words(&mut self, test: Node) -> Option<Vec<Word>> {
        let mut words = Vec::new();
        let mut pending = children(test);
        pending.pop();
        pending.reverse();
        pending.pop();
        while let Some(node) = pending.pop() {
            if node.kind().ends_with("_expression") && node.kind() != "brace_expression" {
                pending.extend(children(node).into_iter().rev());
            } else {
                words.push(self.word(node)?);
            }
        }
        Some(words)
    }

    /// The text between `((` and `))`, with its expansions.
    pub fn arithmetic(&mut self, node: Node) -> Option<Word> {
        let mut pending = children(node);
        let (start, end) = (pending.first()?.end_byte(), pending.last()?.start_byte());
        let mut expansions = Vec::new();
        while let Some(inner) = pending.pop() {
            if is_expansion(inner) {
                expansions.push(inner);
            } else {
                pending.extend(children(inner));
            }
        }
        expansions.reverse();
        let mut word = Word::new();
        self.around(start..end, &expansions, Quoting::Double, &mut word)?;
        Some(word)
    }

    pub fn here_text(&mut self, redirect: Node) -> Option<Word> {
        let part = |kind: &str| children(redirect).into_iter().find(|node| node.kind() == kind);
        let mut word = Word::new();
        let Some(body) = part("heredoc_body") else { return Some(word) };
        let is_raw = self.text(part("heredoc_start")?).contains(['\'', '"', '\\']);
        let mut inner = children(body);
        inner.retain(|node| !is_raw && is_expansion(*node));
        self.around(body.byte_range(), &inner, Quoting::Single, &mut word)?;
        Some(word)
    }

    fn pieces(&mut self, node: Node, quoting: Quoting, word: &mut Word) -> Option<()> {
        self.nested(|reader| {
            let Range { start, end } = node.byte_range();
            let quoted = quoting != Quoting::Bare;
            let part = match node.kind() {
                "concatenation" | "command_name" | "translated_string" => {
                    let mut all = children(node).into_iter();
                    return all.try_for_each(|inner| reader.pieces(inner, quoting, word));
                }
                "string" => {
                    let mut inner = children(node);
                    let start = inner.first()?.end_byte();
                    inner.retain(|node| is_expansion(*node));
                    return reader.around(start..end - 1, &inner, Quoting::Double, word);
                }
                "raw_string" => return reader.literal(start + 1..end - 1, Quoting::Single, word),
                "ansi_c_string" => {
                    let text = reader.source.get(start + 2..end - 1)?;
                    let part = Part::Literal(text.replace("\\n", "\n").replace("\\t", "\t"));
                    word.push(Piece { part, quoted: true });
                    return Some(());
                }
                "simple_expansion" | "expansion" => reader.parameter(node, quoting)?,
                "command_substitution" => Part::Substitution(reader.block(node)?),
                "arithmetic_expansion" => Part::Arithmetic(reader.arithmetic(node)?),
                "process_substitution" => {
                    word.push(Piece {
                        part: Part::Substitution(reader.block(node)?),
                        quoted: true,
                    });
                    Part::Unknown
                }
                "brace_expression" | "array" => Part::Unknown,
                "regex" | "extglob_pattern" if reader.text(node).contains(['$', '"', '\'']) => {
                    Part::Unknown
                }
                _ => return reader.literal(start..end, quoting, word),
            };
            word.push(Piece { part, quoted });
            Some(())
        })
    }

    /// Literal text with expansions in it.
    fn around(
        &mut self,
        Range { mut start, end }: Range<usize>,
        expansions: &[Node],
        quoting: Quoting,
        word: &mut Word,
    ) -> Option<()> {
        for node in expansions {
            // The grammar counts the space before an expansion as part of it.
            let written = self.text(*node);
            let begins = node.start_byte() + written.len() - written.trim_start().len();
            if begins > start {
                self.literal(start..begins, quoting, word)?;
            }
            self.pieces(*node, Quoting::Double, word)?;
            start = node.end_byte();
        }
        if start < end || expansions.is_empty() {
            self.literal(start..end, quoting, word)?;
        }
        Some(())
    }

    fn literal(&self, range: Range<usize>, quoting: Quoting, word: &mut Word) -> Option<()> {
        let quoted = quoting != Quoting::Bare;
        let mut push = |part| word.push(Piece { part, quoted });
        let mut start = range.start;
        let first = self.holes.partition_point(|hole| hole.end <= range.start);
        let holes = self.holes.iter().enumerate().skip(first);
        for (index, hole) in holes.take_while(|(_, hole)| hole.start < range.end) {
            if hole.start > start {
                push(Part::Literal(unescape(self.source.get(start..hole.start)?, quoting)));
            }
            push(Part::Hole(index));
            start = hole.end;
        }
        if start < range.end || range.is_empty() {
            push(Part::Literal(unescape(self.source.get(start..range.end)?, quoting)));
        }
        Some(())
    }

    fn parameter(&mut self, node: Node, quoting: Quoting) -> Option<Part> {
        let all = children(node);
        let is_name =
            |n: &Node| matches!(n.kind(), "variable_name" | "special_variable_name" | "subscript");
        let Some(position) = all.iter().position(is_name) else { return Some(Part::Unknown) };
        let (before, rest) = all.split_at(position);
        let (target, after) = rest.split_first()?;
        let marked = |mark: &str| before.iter().any(|node| node.kind() == mark);
        let index = target.child_by_field_name("index").map(|index| self.text(index));
        let name = self.text(target.child_by_field_name("name").unwrap_or(*target)).to_owned();
        let index = index.filter(|index| (name.as_str(), *index) != ("BASH_SOURCE", "0"));
        let is_list = matches!(index.unwrap_or(&name), "@" | "*");
        let overlaps =
            |hole: &Range<usize>| hole.start < target.end_byte() && target.start_byte() < hole.end;
        if self.holes.iter().any(overlaps) || (index.is_some() && marked("!")) {
            return Some(Part::Unknown);
        }
        let sign = after.first().map_or("}", |node| node.kind());
        let colon = sign.starts_with(':');
        let mut word = Word::new();
        if matches!(sign, ":-" | "-" | ":=" | "=" | ":+" | "+") {
            for inner in after.iter().skip(1).filter(|node| node.is_named()) {
                self.pieces(*inner, quoting, &mut word)?;
            }
        }
        let operator = match sign {
            _ if marked("#") && is_list => Operator::Count,
            _ if is_list => Operator::Items,
            _ if index.is_some() => Operator::Edited,
            _ if marked("#") => Operator::Length,
            "}" => Operator::Plain,
            ":-" | "-" => Operator::Default { word, colon, assign: false },
            ":=" | "=" => Operator::Default { word, colon, assign: true },
            ":+" | "+" => Operator::Alternative { word, colon },
            ":?" | "?" => Operator::Required { colon },
            _ => after
                .get(1)
                .and_then(|pattern| cut(sign, self.text(*pattern)))
                .unwrap_or(Operator::Edited),
        };
        let offset = self.start + node.start_byte();
        Some(Part::Parameter(Parameter { name, indirect: marked("!"), operator, offset }))
    }
}

fn cut(sign: &str, pattern: &str) -> Option<Operator> {
    match (sign, pattern.chars().collect::<Vec<char>>().as_slice()) {
        ("#" | "##", ['*', at]) => {
            Some(Operator::Cut { at: *at, keep_after: true, last: sign == "##" })
        }
        ("%" | "%%", [at, '*']) => {
            Some(Operator::Cut { at: *at, keep_after: false, last: sign == "%" })
        }
        _ => None,
    }
}

fn is_expansion(node: Node) -> bool {
    matches!(
        node.kind(),
        "simple_expansion" | "expansion" | "command_substitution" | "arithmetic_expansion"
    )
}

fn unescape(text: &str, quoting: Quoting) -> String {
    if quoting == Quoting::Single || !text.contains('\\') {
        return text.to_owned();
    }
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            Some('\n') => {}
            Some(next) if quoting == Quoting::Bare || "$`\"\\".contains(next) => out.push(next),
            Some(next) => out.extend([c, next]),
            None => out.push(c),
        }
    }
    out
}
