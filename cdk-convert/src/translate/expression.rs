//! Templates, operators and conditionals.

use cdk_hcl::Checked;
use cdk_hcl::syntax::{Expr, Kind};

use super::Translator;
use super::types::{Place, Type};
use super::value::{Form, Value};
use crate::code::{Code, row};

const SUM: u8 = 1;
const PRODUCT: u8 = 2;
const UNARY: u8 = 3;

impl<'a> Translator<'a> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Checked<Value<'a>> {
        self.out.expressions += 1;
        if let Some(outside) = self.path_outside(expr)? {
            return Ok(outside);
        }
        let has_branches = match &expr.kind {
            Kind::Conditional(_) | Kind::For(_) | Kind::Binary("&&" | "||", _) => true,
            Kind::Call(call) => matches!(&*call.name, "try" | "can"),
            _ => false,
        };
        let was_in_branch = self.in_branch;
        self.in_branch |= has_branches;
        let value = self.expr_by_kind(expr);
        self.in_branch = was_in_branch;
        value
    }

    fn expr_by_kind(&mut self, expr: &Expr) -> Checked<Value<'a>> {
        match &expr.kind {
            Kind::Null => Ok(Value {
                in_object: Some("null".into()),
                ..Value::new("Null", Type::Unchecked, Form::Plain)
            }),
            Kind::Bool(flag) => Ok(Value::new(flag.to_string(), Type::Bool, Form::Plain)),
            Kind::Number(digits) => self.number(digits, expr.at),
            Kind::Text(text) => Ok(Value::new(Code::string(text), Type::String, Form::Plain)),
            Kind::Template(parts) => self.template(parts),
            Kind::Tuple(items) => self.tuple(items, expr.at, None),
            Kind::Object(entries) => self.object(entries, expr.at, None),
            Kind::Reference(root, steps) => self.reference(root, steps, expr.at),
            Kind::Traversal(base, steps) => {
                self.expr(base).and_then(|base| self.follow(base, steps))
            }
            Kind::Call(call) => self.call(call, expr.at),
            Kind::Unary(operator, operand) => Ok(unary(operator, self.expr(operand)?)),
            Kind::Binary(operator, operands) => self.binary(operator, operands),
            Kind::Conditional(parts) => self.conditional(parts),
            Kind::For(each) => self.for_expression(each),
        }
    }

    /// `expr` with a type that `place` takes for `wanted`.
    pub(super) fn typed(
        &mut self,
        expr: &Expr,
        wanted: &Type<'a>,
        place: Place,
    ) -> Checked<Value<'a>> {
        let item = Some(wanted.item()).filter(Type::is_primitive);
        let value = match (&expr.kind, wanted) {
            (Kind::Tuple(items), Type::List(_) | Type::Set(_)) => {
                self.tuple(items, expr.at, item.as_ref())
            }
            (Kind::Object(entries), Type::Map(_)) => self.object(entries, expr.at, item.as_ref()),
            _ => self.expr(expr),
        };
        Ok(value?.fit_to(wanted, place))
    }

    /// `expr` as the argument of a setter that wants this type.
    pub(super) fn argument(&mut self, expr: &Expr, wanted: &Type<'a>) -> Checked<Code> {
        Ok(self.typed(expr, wanted, Place::Argument)?.argument())
    }

    /// Terraform code that the typed API has no form for.
    pub(super) fn raw(&mut self, code: &str, ty: &Type<'a>) -> Value<'a> {
        self.out.raw += 1;
        Value::call(Code::call("Expr::raw", [Code::string(code)]), Type::Unchecked).cast_to(ty)
    }

    pub(super) fn template(&mut self, parts: &[Expr]) -> Checked<Value<'a>> {
        let (mut pattern, mut arguments) = (String::new(), Vec::new());
        for part in parts {
            if let Some(text) = part.as_text() {
                pattern += &text.replace('{', "{{").replace('}', "}}");
                continue;
            }
            // An interpolation converts by itself.
            let value = self.typed(part, &Type::String, Place::Argument)?;
            match &value.form {
                Form::Named(name) if !name.contains('.') => pattern += &format!("{{{name}}}"),
                _ => {
                    pattern += "{}";
                    arguments.push(value.code);
                }
            }
        }
        arguments.insert(0, Code::string(&pattern));
        Ok(Value::call(Code::call("template!", arguments), Type::String))
    }

    fn binary(&mut self, operator: &str, [left, right]: &[Expr; 2]) -> Checked<Value<'a>> {
        let is_null = |expr: &Expr| matches!(expr.kind, Kind::Null);
        if matches!(operator, "==" | "!=") && (is_null(left) || is_null(right)) {
            let value = self.expr(if is_null(right) { left } else { right })?;
            return Ok(value.method(
                if operator == "==" { "is_null" } else { "is_not_null" },
                [],
                Type::Bool,
            ));
        }
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        let (method, operands) = match operator {
            "==" => return Ok(equality("eq", left, right)),
            "!=" => return Ok(equality("ne", left, right)),
            "&&" => ("and", Type::Bool),
            "||" => ("or", Type::Bool),
            "<" => ("lt", Type::Number),
            "<=" => ("le", Type::Number),
            ">" => ("gt", Type::Number),
            ">=" => ("ge", Type::Number),
            _ => return Ok(arithmetic(operator, left, right)),
        };
        Ok(left.cast_to(&operands).method(
            method,
            [right.fit_to(&operands, Place::Operand).argument()],
            Type::Bool,
        ))
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Checked<Value<'a>> {
        let condition = self.expr(condition)?.cast_to(&Type::Bool);
        let (first, second) = (self.expr(then)?, self.expr(otherwise)?);
        let (value, alternatives) = match (&then.kind, &otherwise.kind) {
            (_, Kind::Null) => (
                condition.method("then_or_null", [first.argument()], first.ty.clone()),
                vec![first],
            ),
            (Kind::Null, _) => (
                unary("!", condition).method(
                    "then_or_null",
                    [second.argument()],
                    second.ty.clone(),
                ),
                vec![second],
            ),
            (_, Kind::Text(text)) if text.is_empty() && first.ty == Type::String => {
                (condition.method("text_if", [first.argument()], Type::String), Vec::new())
            }
            _ => {
                // The first alternative sets the type, so one that has none goes second.
                let (condition, (first, second)) =
                    match first.ty.is_empty_collection() && second.ty.is_castable() {
                        true => (unary("!", condition), with_common_type(second, first)),
                        false => (condition, with_common_type(first, second)),
                    };
                let arguments = [first.argument(), second.argument()];
                (condition.method("then_else", arguments, first.ty.clone()), vec![first, second])
            }
        };
        Ok(value.one_of(&Vec::from_iter(&alternatives)))
    }

    /// The condition under which `expr` gives one instance, if it otherwise gives none. `size` says
    /// how many a constant stands for.
    pub(super) fn condition_for_one(
        &mut self,
        expr: &Expr,
        size: impl Fn(&Expr) -> Option<usize>,
    ) -> Checked<Option<Code>> {
        let Kind::Conditional(parts) = &expr.kind else { return Ok(None) };
        let [condition, then, otherwise] = &**parts;
        let is_negated = match (size(then), size(otherwise)) {
            (Some(1), Some(0)) => false,
            (Some(0), Some(1)) => true,
            _ => return Ok(None),
        };
        let was_in_branch = std::mem::replace(&mut self.in_branch, true);
        let condition = self.expr(condition);
        self.in_branch = was_in_branch;
        let condition = condition?.cast_to(&Type::Bool);
        Ok(Some(if is_negated { unary("!", condition) } else { condition }.argument()))
    }
}

/// Two alternatives, of which the second fits the type of the first.
pub(super) fn with_common_type<'a>(first: Value<'a>, second: Value<'a>) -> (Value<'a>, Value<'a>) {
    if second.ty.fits(&first.ty, Place::Operand) {
        (first, second)
    } else if first.ty.is_primitive() && second.ty == Type::Dynamic
        || matches!(first.ty, Type::Object(_)) && second.ty.is_empty_collection()
    {
        let second = second.cast_to(&first.ty);
        (first, second)
    } else if first.ty.fits(&second.ty, Place::Operand) && second.ty.is_castable() {
        (first.cast_to(&second.ty), second)
    } else {
        (first.cast_to(&Type::Dynamic), second)
    }
}

/// Only primitive and dynamic values are compared with Terraform's own `==`.
fn equality<'a>(method: &str, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    let is_swapped = left.is_plain() && !right.is_plain()
        || left.ty != Type::Dynamic && right.ty == Type::Dynamic;
    let (left, right) = if is_swapped { (right, left) } else { (left, right) };
    left.or_dynamic(|ty| ty.is_primitive() && *ty == right.ty).method(
        method,
        [right.argument()],
        Type::Bool,
    )
}

/// `value` beside an operator. It needs parentheses if it binds less tightly than `needed`.
fn operand(value: &Value<'_>, needed: u8) -> Code {
    match value.form {
        Form::Operation(binding) if binding < needed => value.receiver(),
        _ => value.argument(),
    }
}

/// Like [`operand`], for the left side. A plain value there is wrapped, or Rust would compute the
/// result itself.
fn leading_operand(value: &Value<'_>, needed: u8) -> Code {
    if value.is_plain() { value.receiver() } else { operand(value, needed) }
}

fn unary<'a>(operator: &str, value: Value<'a>) -> Value<'a> {
    let value = value.cast_to(if operator == "!" { &Type::Bool } else { &Type::Number });
    Value::new(row![operator, leading_operand(&value, UNARY + 1)], value.ty, Form::Operation(UNARY))
}

fn arithmetic<'a>(operator: &str, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    let binding = if matches!(operator, "+" | "-") { SUM } else { PRODUCT };
    let left = leading_operand(&left.cast_to(&Type::Number), binding);
    let right = operand(&right.fit_to(&Type::Number, Place::Operand), binding + 1);
    Value::new(row![left, format!(" {operator} "), right], Type::Number, Form::Operation(binding))
}
