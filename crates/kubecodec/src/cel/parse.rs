//! From source to an [`Expression`], by way of the tree of the `cel` crate.

use std::sync::OnceLock;

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, ListExpr, LiteralValue, MapExpr, SelectExpr,
    StructExpr, operators,
};
use cel::parser::PrattParser;
use cel::parser::pratt_parser::Token;

use super::syntax::{
    Access, Constant, Element, Expression, Invocation, Loop, LoopKind, Name, Record, error_at,
};
use super::types::Kind;
use super::{library, nesting};
use crate::budget;
use crate::error::{Error, NAME_MAX, Result, shortened};

/// Both are cel-go's.
const MAX_CHARACTERS: usize = 100_000;
const MAX_DEPTH: usize = 250;
/// The bound from the tokens can be some times the depth.
const MAX_DEPTH_BOUND: usize = 4 * MAX_DEPTH + 10;
/// The parser's frames are large, so a deeper expression is parsed on a stack of its own.
const MAX_DEPTH_IN_PLACE: usize = 24;
const STACK_BYTES: usize = 64 << 20;
const BYTES_PER_TOKEN: usize = 200;

pub(super) fn parse(source: &str) -> Result<Expression> {
    if source.chars().count() > MAX_CHARACTERS {
        return Err(Error::invalid(format!("compilation failed: it has over {MAX_CHARACTERS} characters")));
    }
    let tokens = nesting::tokens(source);
    let depth = nesting::depth_bound(&tokens);
    if depth > MAX_DEPTH_BOUND {
        return Err(too_deep());
    }
    // The parser copies the operands of each call.
    budget::spend(tokens.len() * (20 + depth))?;
    budget::hold(tokens.len() * BYTES_PER_TOKEN)?;
    let work =
        || Converter { source, tokens: &tokens, bound: Vec::new(), depth: 0 }.expression(&tree(source)?);
    if depth <= MAX_DEPTH_IN_PLACE {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Error::unsupported(format!("no thread to compile on: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn too_deep() -> Error {
    Error::invalid(format!("compilation failed: it is nested more than {MAX_DEPTH} levels deep"))
}

fn tree(source: &str) -> Result<IdedExpr> {
    let parser = PrattParser::new()
        .max_recursion_depth(MAX_DEPTH as u16)
        .error_recovery_limit(1)
        .enable_optional_syntax(true)
        .enable_variadic_operator_asts(true);
    parser.parse(source).map_err(|failure| {
        // Only the errors about limits have no place.
        let Some(error) = failure.errors.iter().find(|error| error.pos.0 > 0) else { return too_deep() };
        let (line, column) = error.pos;
        Error::invalid(format!("compilation failed at {line}:{column}: {}", shortened(&error.msg, 300)))
    })
}

struct Converter<'s> {
    source: &'s str,
    /// Those that are still ahead. The crate's tree has no places, so they are found by walking both in step.
    tokens: &'s [Token],
    bound: Vec<String>,
    depth: usize,
}

impl Converter<'_> {
    fn name(&mut self, text: &str) -> Name {
        let found =
            self.tokens.iter().position(|token| self.source.get(token.start..token.end) == Some(text));
        let offset = self.tokens.get(found.unwrap_or(0)).map_or(0, |token| token.start);
        self.tokens = &self.tokens[found.map_or(0, |index| index + 1)..];
        Name { text: text.to_owned(), offset }
    }

    fn refuse(&self, why: &str) -> Error {
        error_at(self.source, self.tokens.first().map_or(0, |token| token.start), why)
    }

    fn expression(&mut self, tree: &IdedExpr) -> Result<Expression> {
        // A leaf is no level.
        if self.depth > MAX_DEPTH + 1 {
            return Err(too_deep());
        }
        if let Some(kind) = self.qualified_name(tree).as_deref().and_then(Kind::named) {
            return Ok(Expression::Constant(Constant::Type(kind)));
        }
        self.depth += 1;
        let expression = match &tree.expr {
            Expr::Literal(literal) => Ok(Expression::Constant(constant(literal))),
            Expr::Ident(name) => Ok(Expression::Variable(self.name(name.trim_start_matches('.')))),
            Expr::Select(select) => self.select(select),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(expanded) => self.standard_macro(expanded),
            Expr::Struct(record) => self.record(record),
            Expr::Unspecified => Err(self.refuse("expected an expression")),
        };
        self.depth -= 1;
        expression
    }

    /// `a.b.c`, unless a macro has bound `a`. No type or function has more parts.
    fn qualified_name(&self, mut tree: &IdedExpr) -> Option<String> {
        let mut suffix = String::new();
        for _ in 0..3 {
            match &tree.expr {
                Expr::Ident(name) if !self.bound.contains(name) => return Some(format!("{name}{suffix}")),
                Expr::Select(select) if !select.test => {
                    suffix = format!(".{}{suffix}", select.field);
                    tree = &select.operand;
                }
                _ => break,
            }
        }
        None
    }

    fn each(&mut self, trees: &[IdedExpr]) -> Result<Vec<Expression>> {
        trees.iter().map(|tree| self.expression(tree)).collect()
    }

    fn pair(&mut self, first: &IdedExpr, second: &IdedExpr) -> Result<Box<[Expression; 2]>> {
        Ok(Box::new([self.expression(first)?, self.expression(second)?]))
    }

    fn select(&mut self, select: &SelectExpr) -> Result<Expression> {
        let access = if select.test { Access::Presence } else { Access::Required };
        Ok(Expression::Select(self.expression(&select.operand)?.into(), self.name(&select.field), access))
    }

    fn list(&mut self, list: &ListExpr) -> Result<Expression> {
        let elements = list.elements.iter().enumerate().map(|(index, tree)| {
            let is_optional = list.optional_indices.binary_search(&index).is_ok();
            Ok(Element { value: self.expression(tree)?, is_optional })
        });
        elements.collect::<Result<_>>().map(Expression::List)
    }

    fn map(&mut self, map: &MapExpr) -> Result<Expression> {
        let entries = map.entries.iter().map(|entry| {
            let EntryExpr::MapEntry(entry) = &entry.expr else { return Err(self.refuse("expected a key")) };
            let key = self.expression(&entry.key)?;
            Ok((key, Element { value: self.expression(&entry.value)?, is_optional: entry.optional }))
        });
        entries.collect::<Result<_>>().map(Expression::Map)
    }

    fn record(&mut self, record: &StructExpr) -> Result<Expression> {
        let text = record.type_name.trim_start_matches('.');
        let offset = self.name(text.split('.').next().unwrap_or(text)).offset;
        let mut fields = Vec::new();
        for entry in &record.entries {
            let EntryExpr::StructField(entry) = &entry.expr else {
                return Err(self.refuse("expected a field"));
            };
            let name = self.name(&entry.field);
            fields
                .push((name, Element { value: self.expression(&entry.value)?, is_optional: entry.optional }));
        }
        Ok(Expression::Record(Box::new(Record { type_name: Name { text: text.to_owned(), offset }, fields })))
    }

    fn call(&mut self, call: &CallExpr) -> Result<Expression> {
        let name = call.func_name.trim_start_matches('.');
        if let Some(target) = &call.target {
            return self.method(target, name, &call.args);
        }
        Ok(match (name, &call.args[..]) {
            (operators::LOGICAL_AND | operators::LOGICAL_OR, terms) => {
                Expression::Logic { ends_at: name == operators::LOGICAL_OR, terms: self.each(terms)? }
            }
            (operators::CONDITIONAL, [test, then, otherwise]) => {
                let parts = [self.expression(test)?, self.expression(then)?, self.expression(otherwise)?];
                Expression::Conditional(Box::new(parts))
            }
            (operators::INDEX, [operand, key]) => {
                Expression::Index(self.pair(operand, key)?, Access::Required)
            }
            (operators::OPT_INDEX, [operand, key]) => {
                Expression::Index(self.pair(operand, key)?, Access::Optional)
            }
            (
                operators::OPT_SELECT,
                [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }],
            ) => Expression::Select(
                self.expression(operand)?.into(),
                self.name(field.inner()),
                Access::Optional,
            ),
            (_, [left, right]) if name == operators::IN || is_operator(name) => {
                let symbol = name.trim_matches(['_', '@']);
                self.invocation(symbol, Some(left), std::slice::from_ref(right))?
            }
            (operators::NEGATE | operators::LOGICAL_NOT, operand) => {
                self.invocation(&name[..1], None, operand)?
            }
            (_, arguments) => self.invocation(name, None, arguments)?,
        })
    }

    fn method(&mut self, target: &IdedExpr, name: &str, arguments: &[IdedExpr]) -> Result<Expression> {
        if let Some(function) = self.qualified_name(target).map(|prefix| format!("{prefix}.{name}"))
            && library::overloads(&function).is_some()
        {
            return self.invocation(&function, None, arguments);
        }
        let (kind, variables) = match (name, arguments) {
            ("or" | "orValue", [fallback]) => {
                return Ok(Expression::Fallback {
                    operands: self.pair(target, fallback)?,
                    unwraps: name != "or",
                });
            }
            ("all", [_, _, _]) => (LoopKind::All, 2),
            ("exists", [_, _, _]) => (LoopKind::Exists, 2),
            ("exists_one" | "existsOne", [_, _, _]) => (LoopKind::ExistsOne, 2),
            ("transformList", [_, _, _] | [_, _, _, _]) => (LoopKind::List, 2),
            ("transformMap", [_, _, _] | [_, _, _, _]) => (LoopKind::MapValues, 2),
            ("transformMapEntry", [_, _, _] | [_, _, _, _]) => (LoopKind::MapEntries, 2),
            ("sortBy", [_, _]) => (LoopKind::SortBy, 1),
            ("optMap", [_, _]) => (LoopKind::OptionalMap, 1),
            ("optFlatMap", [_, _]) => (LoopKind::OptionalFlatMap, 1),
            _ => return self.invocation(&format!(".{name}"), Some(target), arguments),
        };
        let (variables, parts) = arguments.split_at(variables);
        let mut names = Vec::new();
        for variable in variables {
            match &variable.expr {
                Expr::Ident(name) if !names.contains(name) => names.push(name.clone()),
                _ => {
                    return Err(
                        self.refuse(&format!("the variables of {name} must be simple and distinct names"))
                    );
                }
            }
        }
        let filter = parts.first().filter(|_| parts.len() == 2);
        self.bind(kind, target, names, filter, parts.last())
    }

    /// `before` is an operand that the source has before the name.
    fn invocation(
        &mut self,
        name: &str,
        before: Option<&IdedExpr>,
        after: &[IdedExpr],
    ) -> Result<Expression> {
        let mut arguments = Vec::from_iter(before.map(|tree| self.expression(tree)).transpose()?);
        let offset = self.name(name.rsplit('.').next().unwrap_or(name)).offset;
        let shown = name.trim_start_matches('.');
        let overloads = library::overloads(name).ok_or_else(|| {
            error_at(
                self.source,
                offset,
                format_args!("there is no function '{}'", shortened(shown, NAME_MAX)),
            )
        })?;
        arguments.extend(self.each(after)?);
        let name = Name { text: shown.to_owned(), offset };
        let (pattern, sum_kind) = (OnceLock::new(), OnceLock::new());
        Ok(Expression::Call(Box::new(Invocation { name, overloads, arguments, pattern, sum_kind })))
    }

    /// The parser has expanded it to a fold. Folding would copy the list so far at each step.
    fn standard_macro(&mut self, fold: &ComprehensionExpr) -> Result<Expression> {
        let (kind, filter, body) = match (&fold.accu_init.expr, operands(&fold.loop_step)) {
            (Expr::Literal(LiteralValue::Boolean(start)), [_, test]) => {
                (if *start.inner() { LoopKind::All } else { LoopKind::Exists }, None, Some(test))
            }
            (Expr::Literal(_), [test, _, _]) => (LoopKind::ExistsOne, None, Some(test)),
            (_, [filter, append, _]) => (LoopKind::List, Some(filter), appended(append, filter.id)),
            _ => (LoopKind::List, None, appended(&fold.loop_step, 0)),
        };
        self.bind(kind, &fold.iter_range, vec![fold.iter_var.clone()], filter, body)
    }

    /// Without a body, it gives the variable.
    fn bind(
        &mut self,
        kind: LoopKind,
        range: &IdedExpr,
        variables: Vec<String>,
        filter: Option<&IdedExpr>,
        body: Option<&IdedExpr>,
    ) -> Result<Expression> {
        let range = self.expression(range)?;
        let first = self.name(&variables[0]);
        self.bound.extend(variables.iter().cloned());
        let filter = filter.map(|tree| self.expression(tree)).transpose()?;
        let body = body.map_or(Ok(Expression::Variable(first)), |tree| self.expression(tree))?;
        self.bound.truncate(self.bound.len() - variables.len());
        Ok(Expression::Loop(Box::new(Loop { kind, range, variables, filter, body })))
    }
}

fn is_operator(name: &str) -> bool {
    name.contains(|character: char| !character.is_ascii_alphanumeric() && character != '_')
}

fn operands(tree: &IdedExpr) -> &[IdedExpr] {
    if let Expr::Call(call) = &tree.expr { &call.args } else { &[] }
}

/// The `x` of `result + [x]`, if the source has it after the node with this id. That of `filter` is before.
fn appended(step: &IdedExpr, after_id: u64) -> Option<&IdedExpr> {
    let Expr::List(list) = &operands(step).last()?.expr else { return None };
    list.elements.first().filter(|element| element.id > after_id)
}

fn constant(literal: &LiteralValue) -> Constant {
    match literal {
        LiteralValue::Null => Constant::Null,
        LiteralValue::Boolean(flag) => Constant::Bool(*flag.inner()),
        LiteralValue::Int(number) => Constant::Int(*number.inner()),
        LiteralValue::UInt(number) => Constant::Uint(*number.inner()),
        LiteralValue::Double(number) => Constant::Double(*number.inner()),
        LiteralValue::String(text) => Constant::String(text.inner().to_owned()),
        LiteralValue::Bytes(bytes) => Constant::Bytes(bytes.inner().to_vec()),
    }
}
