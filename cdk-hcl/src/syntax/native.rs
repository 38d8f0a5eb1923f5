//! Terraform's native syntax.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ForExpr, ObjectKey, TraversalOperator};
use hcl_edit::parser;
use hcl_edit::structure::Structure;

use super::number;
use super::scan::{self, Scanner};
use super::template::Style;
use super::{
    Attribute, Block, Body, Call, Comments, Entry, Expr, For, ForResult, Kind, Lines, Step,
};
use crate::{Checked, Location};

/// How many steps may follow one another, as in `a.b[0].c`.
const MAX_STEPS: usize = 64;

pub(super) fn parse(text: &str, lines: &Lines, comments: &mut Comments) -> Checked<Body> {
    let body = parser::parse_body(&scan::prepare(text, lines, comments)?).map_err(|error| {
        let offset = error.location().offset();
        lines.at(offset..offset).fault(error.message())
    })?;
    Reader { text, lines: Some(lines), around: lines.at(0..0) }.body(&body)
}

/// A JSON string that holds an expression with no `${}`, such as a type or an address.
pub fn parse_bare(text: &str, at: Location) -> Checked<Expr> {
    let text = text.trim();
    let ready = Scanner::of_expression(text).finish();
    let expression =
        parser::parse_expr(ready.trim_end()).map_err(|error| at.fault(error.message()))?;
    Reader::of_string(text, at).expr(&expression)
}

/// A JSON string that holds a template.
pub fn parse_template(text: &str, at: Location) -> Checked<Expr> {
    if !text.contains("${") && !text.contains("%{") {
        return Ok(Expr::text(text, at));
    }
    let ready = Scanner::of_template(text).finish();
    let template = parser::parse_template(&ready).map_err(|error| at.fault(error.message()))?;
    Reader::of_string(text, at).template(template.iter().collect(), Style::Lines, at)
}

impl Expr {
    /// An address, which older configurations put in quotes.
    pub fn unquoted(&self) -> Checked<Self> {
        self.as_text().map_or_else(|| Ok(self.clone()), |text| parse_bare(text, self.at))
    }
}

pub(super) struct Reader<'a> {
    pub text: &'a str,
    /// Absent inside a JSON string, which is all on one line.
    pub lines: Option<&'a Lines>,
    /// The place of whatever the parser gives no span.
    around: Location,
}

impl<'a> Reader<'a> {
    fn of_string(text: &'a str, at: Location) -> Self {
        Self { text, lines: None, around: at }
    }

    fn at(&mut self, node: &impl Span) -> Location {
        self.around =
            self.lines.zip(node.span()).map_or(self.around, |(lines, span)| lines.at(span));
        self.around
    }

    /// The original text of `node`. The parser saw other digits in place of a long number.
    fn written(&self, node: &impl Span) -> &'a str {
        node.span().and_then(|span| self.text.get(span)).unwrap_or_default()
    }

    fn body(&mut self, body: &hcl_edit::structure::Body) -> Checked<Body> {
        let entry = |structure: &Structure| {
            let at = self.at(structure);
            Ok(match structure {
                Structure::Attribute(attribute) => {
                    let value = self.expr(&attribute.value)?;
                    Entry::Attribute(Attribute::new(attribute.key.as_str(), value, at))
                }
                Structure::Block(block) => {
                    let labels = block.labels.iter().map(|label| label.as_str().into()).collect();
                    Entry::Block(Block {
                        keyword: block.ident.as_str().into(),
                        labels,
                        body: self.body(&block.body)?,
                        at,
                    })
                }
            })
        };
        body.iter().map(entry).collect()
    }

    fn all<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> Checked<Vec<Expr>> {
        expressions.into_iter().map(|expression| self.expr(expression)).collect()
    }

    pub fn expr(&mut self, expression: &Expression) -> Checked<Expr> {
        let at = self.at(expression);
        let written = self.written(expression);
        let kind = match expression {
            Expression::Null(_) => Kind::Null,
            Expression::Bool(flag) => Kind::Bool(**flag),
            Expression::Number(_) => Kind::Number(written.split_whitespace().collect()),
            Expression::String(text) => Kind::Text(text.value().clone()),
            Expression::Array(items) => Kind::Tuple(self.all(items.iter())?),
            Expression::Object(object) => {
                let entry = |(key, value): (&ObjectKey, &hcl_edit::expr::ObjectValue)| {
                    Ok((self.key(key)?, self.expr(value.expr())?))
                };
                super::object(object.iter().map(entry).collect::<Checked<_>>()?)
            }
            Expression::StringTemplate(template) => {
                return self.template(template.iter().collect(), Style::Quoted, at);
            }
            Expression::HeredocTemplate(heredoc) => {
                let style = if written.starts_with("<<-") { Style::Indented } else { Style::Lines };
                return self.template(heredoc.template.iter().collect(), style, at);
            }
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::Variable(name) => Kind::Reference(name.as_str().into(), Vec::new()),
            Expression::Conditional(parts) => Kind::Conditional(Box::new([
                self.expr(&parts.cond_expr)?,
                self.expr(&parts.true_expr)?,
                self.expr(&parts.false_expr)?,
            ])),
            Expression::FuncCall(call) => {
                let path = call.name.namespace.iter().chain([&call.name.name]);
                let name = Vec::from_iter(path.map(|name| name.as_str())).join("::");
                Kind::Call(Call {
                    name,
                    arguments: self.all(call.args.iter())?,
                    spread: call.args.expand_final(),
                })
            }
            Expression::Traversal(traversal) => {
                if traversal.operators.len() > MAX_STEPS {
                    return at.refuse(format!(
                        "this reference has more than the limit of {MAX_STEPS} steps"
                    ));
                }
                let base = self.expr(&traversal.expr)?;
                let steps = self.steps(
                    &Vec::from_iter(traversal.operators.iter().map(|step| step.value())),
                    at,
                )?;
                match base.kind {
                    Kind::Reference(name, earlier) if earlier.is_empty() => {
                        Kind::Reference(name, steps)
                    }
                    _ => Kind::Traversal(Box::new(base), steps),
                }
            }
            Expression::UnaryOp(unary) => {
                Kind::Unary(unary.operator.as_str(), Box::new(self.expr(&unary.expr)?))
            }
            Expression::BinaryOp(binary) => Kind::Binary(
                binary.operator.as_str(),
                Box::new([self.expr(&binary.lhs_expr)?, self.expr(&binary.rhs_expr)?]),
            ),
            Expression::ForExpr(each) => Kind::For(Box::new(self.for_expression(each)?)),
        };
        Ok(Expr { kind, at })
    }

    fn key(&mut self, key: &ObjectKey) -> Checked<Expr> {
        let at = self.at(key);
        match key {
            ObjectKey::Ident(name) => Ok(Expr::text(name.as_str(), at)),
            ObjectKey::Expression(Expression::Null(_)) => Ok(Expr::text("null", at)),
            ObjectKey::Expression(Expression::Bool(flag)) => {
                Ok(Expr::text(flag.value().to_string(), at))
            }
            ObjectKey::Expression(expression @ Expression::Number(_)) => {
                let digits = String::from_iter(self.written(expression).split_whitespace());
                let text = number::as_text(&digits);
                Ok(text
                    .map_or(Expr { kind: Kind::Number(digits), at }, |text| Expr::text(text, at)))
            }
            ObjectKey::Expression(expression) => self.expr(expression),
        }
    }

    fn for_expression(&mut self, each: &ForExpr) -> Checked<For> {
        Ok(For {
            key_name: each.intro.key_var.as_ref().map(|name| name.as_str().into()),
            value_name: each.intro.value_var.as_str().into(),
            collection: self.expr(&each.intro.collection_expr)?,
            result: match &each.key_expr {
                None => ForResult::List,
                Some(key) if each.grouping => ForResult::Groups(self.expr(key)?),
                Some(key) => ForResult::Map(self.expr(key)?),
            },
            value: self.expr(&each.value_expr)?,
            filter: each.cond.as_ref().map(|filter| self.expr(&filter.expr)).transpose()?,
        })
    }

    fn steps(&mut self, mut operators: &[&TraversalOperator], at: Location) -> Checked<Vec<Step>> {
        use TraversalOperator::{AttrSplat, FullSplat, GetAttr, Index, LegacyIndex};
        let mut steps = Vec::new();
        while let [first, rest @ ..] = operators {
            // `[*]` takes all the steps after it, but `.*` only those that are written with a dot.
            let taken = match first {
                FullSplat(_) => rest.len(),
                AttrSplat(_) => rest
                    .iter()
                    .take_while(|step| matches!(step, GetAttr(_) | LegacyIndex(_)))
                    .count(),
                _ => 0,
            };
            steps.push(match first {
                GetAttr(name) => Step::Attribute(name.as_str().into()),
                Index(key) => Step::Index(self.expr(key)?),
                LegacyIndex(index) => {
                    Step::Index(Expr { kind: Kind::Number(index.value().to_string()), at })
                }
                FullSplat(_) | AttrSplat(_) => Step::Splat(self.steps(&rest[..taken], at)?),
            });
            operators = &rest[taken..];
        }
        Ok(steps)
    }
}
