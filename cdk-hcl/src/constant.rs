//! Working out values that depend on nothing but the configuration.

use crate::syntax::{self, Expr, For, ForResult, Kind, Step, number};
use crate::{Address, ItemKind, Module};

/// How many values one evaluation may make, and how deep it may go. Beyond that, a value counts as
/// not constant.
const MAX_VALUES: usize = 1_000_000;
const MAX_DEPTH: usize = 200;

/// Whether `expr` is plain data as it stands.
pub fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Null | Kind::Bool(_) | Kind::Number(_) | Kind::Text(_) => true,
        Kind::Tuple(items) => items.iter().all(is_literal),
        Kind::Object(entries) => {
            entries.iter().all(|(key, value)| key.as_text().is_some() && is_literal(value))
        }
        _ => false,
    }
}

/// `expr` as plain data, where the result is certain to be Terraform's. It reads the locals of
/// `module`.
pub fn evaluate(expr: &Expr, module: &Module) -> Option<Expr> {
    Evaluator { module, bound: Vec::new(), values: 0, depth: 0 }.value(expr)
}

/// The value of `expr`, if it is written as a whole number that fits.
pub fn integer(expr: &Expr) -> Option<i64> {
    match &expr.kind {
        Kind::Number(digits) => digits.parse().ok(),
        _ => None,
    }
}

fn boolean(expr: &Expr) -> Option<bool> {
    match expr.kind {
        Kind::Bool(flag) => Some(flag),
        _ => None,
    }
}

/// A primitive value as text that is safe to compare. Terraform normalises text beyond ASCII first,
/// so that gives nothing.
fn text(expr: &Expr) -> Option<String> {
    match &expr.kind {
        Kind::Text(text) => text.is_ascii().then(|| text.clone()),
        Kind::Number(digits) => number::as_text(digits),
        Kind::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

struct Evaluator<'a> {
    module: &'a Module,
    bound: Vec<(&'a str, Expr)>,
    values: usize,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    fn value(&mut self, expr: &'a Expr) -> Option<Expr> {
        (self.values, self.depth) = (self.values + 1, self.depth + 1);
        let value =
            (self.values < MAX_VALUES && self.depth < MAX_DEPTH).then(|| self.compute(expr));
        self.depth -= 1;
        value?
    }

    fn compute(&mut self, expr: &'a Expr) -> Option<Expr> {
        let kind = match &expr.kind {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) | Kind::Text(_) => expr.kind.clone(),
            Kind::Tuple(items) => {
                Kind::Tuple(items.iter().map(|item| self.value(item)).collect::<Option<_>>()?)
            }
            Kind::Object(entries) => {
                let entries =
                    entries.iter().map(|(key, value)| Some((self.key(key)?, self.value(value)?)));
                syntax::object(entries.collect::<Option<_>>()?)
            }
            Kind::Template(parts) => {
                let text: String =
                    parts.iter().map(|part| self.string(part)).collect::<Option<_>>()?;
                self.values += text.len();
                Kind::Text(text)
            }
            Kind::Reference(root, steps) => return self.reference(root, steps),
            Kind::Traversal(base, steps) => {
                return self.value(base).and_then(|base| self.follow(base, steps));
            }
            Kind::Unary("!", operand) => Kind::Bool(!boolean(&self.value(operand)?)?),
            Kind::Unary(_, operand) => {
                Kind::Number(integer(&self.value(operand)?)?.checked_neg()?.to_string())
            }
            Kind::Binary(operator, operands) => {
                binary(operator, &self.value(&operands[0])?, &self.value(&operands[1])?)?
            }
            Kind::Conditional(parts) => {
                let (then, otherwise) = (self.value(&parts[1])?, self.value(&parts[2])?);
                // Terraform converts results of different types to a common one.
                let is_alike =
                    std::mem::discriminant(&then.kind) == std::mem::discriminant(&otherwise.kind);
                text(&then).filter(|_| is_alike)?;
                return Some(if boolean(&self.value(&parts[0])?)? { then } else { otherwise });
            }
            Kind::For(each) => self.repeat(each)?,
            Kind::Call(_) => return None,
        };
        Some(Expr { kind, at: expr.at })
    }

    fn string(&mut self, expr: &'a Expr) -> Option<String> {
        let value = self.value(expr)?;
        value.as_text().map(Into::into).or_else(|| text(&value))
    }

    fn key(&mut self, key: &'a Expr) -> Option<Expr> {
        Some(Expr::text(self.string(key)?, key.at))
    }

    fn reference(&mut self, root: &str, steps: &'a [Step]) -> Option<Expr> {
        if let Some((_, value)) = self.bound.iter().rev().find(|(name, _)| *name == root) {
            value.walk(&mut |_| self.values += 1);
            return self.follow(value.clone(), steps);
        }
        let (address, rest) =
            Address::at_start_of(root, steps).filter(|(it, _)| it.kind == ItemKind::Local)?;
        let outer = std::mem::take(&mut self.bound);
        let value =
            self.value(self.module.items()[self.module.find(&address)?].attribute("value")?);
        self.bound = outer;
        self.follow(value?, rest)
    }

    fn follow(&mut self, base: Expr, steps: &'a [Step]) -> Option<Expr> {
        steps.iter().try_fold(base, |base, step| {
            let key = match step {
                Step::Attribute(name) => name.clone(),
                Step::Index(key) => text(&self.value(key)?)?,
                Step::Splat(_) => return None,
            };
            match base.kind {
                Kind::Tuple(items) => items.into_iter().nth(key.parse().ok()?),
                Kind::Object(entries) => {
                    Some(entries.into_iter().find(|(name, _)| name.as_text() == Some(&key))?.1)
                }
                _ => None,
            }
        })
    }

    fn repeat(&mut self, each: &'a For) -> Option<Kind> {
        let Expr { kind, at } = self.value(&each.collection)?;
        let entries = match kind {
            Kind::Tuple(items) => (0..)
                .map(|index| Expr { kind: Kind::Number(format!("{index}")), at })
                .zip(items)
                .collect(),
            Kind::Object(mut entries) => {
                entries.sort_by(|a, b| a.0.as_text().cmp(&b.0.as_text()));
                entries
            }
            _ => return None,
        };
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (key, value) in entries {
            let outer = self.bound.len();
            self.bound.extend(
                each.key_name
                    .as_deref()
                    .zip(Some(key))
                    .into_iter()
                    .chain([(&*each.value_name, value)]),
            );
            if each.filter.as_ref().map_or(Some(true), |filter| boolean(&self.value(filter)?))? {
                if let ForResult::Map(key) = &each.result {
                    keys.push(self.key(key)?);
                }
                values.push(self.value(&each.value)?);
            }
            self.bound.truncate(outer);
        }
        let count = values.len();
        match each.result {
            ForResult::List => Some(Kind::Tuple(values)),
            // Two items with one key are an error, which is left for Terraform to report.
            ForResult::Map(_) => Some(syntax::object(keys.into_iter().zip(values).collect()))
                .filter(|object| matches!(object, Kind::Object(entries) if entries.len() == count)),
            ForResult::Groups(_) | ForResult::Text => None,
        }
    }
}

fn binary(operator: &str, left: &Expr, right: &Expr) -> Option<Kind> {
    if let "==" | "!=" = operator {
        let is_alike = std::mem::discriminant(&left.kind) == std::mem::discriminant(&right.kind);
        return Some(Kind::Bool((text(left)? == text(right)? && is_alike) == (operator == "==")));
    }
    if let "&&" | "||" = operator {
        let (left, right) = (boolean(left)?, boolean(right)?);
        return Some(Kind::Bool(if operator == "&&" { left && right } else { left || right }));
    }
    let (left, right) = (integer(left)?, integer(right)?);
    let number = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right).filter(|_| left.checked_rem(right) == Some(0)),
        "%" => left.checked_rem(right),
        "<" => return Some(Kind::Bool(left < right)),
        "<=" => return Some(Kind::Bool(left <= right)),
        ">" => return Some(Kind::Bool(left > right)),
        _ => return Some(Kind::Bool(left >= right)),
    };
    Some(Kind::Number(number?.to_string()))
}
