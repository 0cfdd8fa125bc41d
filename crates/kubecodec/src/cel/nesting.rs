//! How deep the tree of an expression can be, known before any code recurses into it.

use cel::parser::pratt_parser::{Lexer, Token, TokenKind};

pub(super) fn tokens(source: &str) -> Vec<Token> {
    let mut lexer = Lexer::new(source);
    std::iter::repeat_with(|| lexer.lex())
        // The parser reads on after a bad token, so this must too.
        .take(source.len())
        .take_while(|token| token.kind != TokenKind::TokEnd)
        .filter(|token| !matches!(token.kind, TokenKind::TokWhitespace | TokenKind::TokComment))
        .collect()
}

/// What is between two brackets.
#[derive(Default)]
struct Group {
    /// Those of the current term. Each may put all before it one level deeper.
    operators: usize,
    deepest_inner: usize,
    deepest_term: usize,
    conditionals: usize,
}

impl Group {
    fn end_term(&mut self) {
        self.deepest_term = self.deepest_term.max(self.operators + self.deepest_inner);
        self.operators = 0;
        self.deepest_inner = 0;
    }

    fn depth(mut self) -> usize {
        self.end_term();
        1 + self.deepest_term + self.conditionals
    }
}

/// At least the depth, where a macro counts as one level.
pub(super) fn depth_bound(tokens: &[Token]) -> usize {
    use TokenKind::*;
    let mut outer = Vec::new();
    let mut group = Group::default();
    let close = |group: &mut Group, parent: Group| {
        let depth = std::mem::replace(group, parent).depth();
        group.deepest_inner = group.deepest_inner.max(depth);
    };
    for (index, token) in tokens.iter().enumerate() {
        let marks_optional =
            || matches!(tokens[index.saturating_sub(1)].kind, TokDot | TokLeftBracket | TokComma);
        match token.kind {
            TokLeftParen | TokLeftBracket | TokLeftBrace => {
                group.operators += 1;
                outer.push(std::mem::take(&mut group));
            }
            TokRightParen | TokRightBracket | TokRightBrace => {
                if let Some(parent) = outer.pop() {
                    close(&mut group, parent);
                }
            }
            TokComma | TokLogicalAnd | TokLogicalOr => group.end_term(),
            TokQuestion if !marks_optional() => group.conditionals += 1,
            TokIdent | TokInt | TokUint | TokFloat | TokString | TokBytes | TokTrue | TokFalse | TokNull => {}
            _ => group.operators += 1,
        }
    }
    while let Some(parent) = outer.pop() {
        close(&mut group, parent);
    }
    group.depth()
}
