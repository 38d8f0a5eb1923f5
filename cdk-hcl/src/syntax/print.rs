//! An expression as code in the native syntax, on one line.

use std::fmt::{self, Display, Formatter};

use super::expr::{Call, Expr, For, ForResult, Kind, Step};

/// `text` as a part of a template, in which `${` and `%{` have a meaning.
pub fn escape_template(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

/// What goes between quotes for `text`.
fn escape_quoted(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' | '\n' | '\r' | '\t' => letter.escape_default().to_string(),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    escape_template(text).chars().map(escape).collect()
}

fn with_commas(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// `expr`, in parentheses if it has an operator of its own.
fn operand(expr: &Expr) -> String {
    match expr.kind {
        Kind::Unary(..) | Kind::Binary(..) | Kind::Conditional(_) => format!("({expr})"),
        _ => expr.to_string(),
    }
}

/// The template that `parts` make. `escape` writes the text between the interpolations.
fn template(parts: &[Expr], escape: fn(&str) -> String) -> String {
    let part = |part: &Expr| match part.as_text() {
        // A final `$` would escape the interpolation after it.
        Some(text) if !text.ends_with(['$', '%']) => escape(text),
        _ => format!("${{{part}}}"),
    };
    // An interpolation alone would give its value, and not a string.
    let end = if let [_] = parts { "${\"\"}" } else { "" };
    parts.iter().map(part).chain([end.into()]).collect()
}

impl Expr {
    /// The string that stands for it where the JSON syntax reads a template.
    pub(crate) fn to_template(&self) -> String {
        match &self.kind {
            Kind::Text(text) => escape_template(text),
            Kind::Template(parts) => template(parts, escape_template),
            _ => format!("${{{self}}}"),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let steps = |steps: &[Step]| String::from_iter(steps.iter().map(Step::to_string));
        match &self.kind {
            Kind::Null => f.write_str("null"),
            Kind::Bool(flag) => write!(f, "{flag}"),
            Kind::Number(digits) => f.write_str(digits),
            Kind::Text(text) => write!(f, "\"{}\"", escape_quoted(text)),
            Kind::Template(parts) => write!(f, "\"{}\"", template(parts, escape_quoted)),
            Kind::Tuple(items) => write!(f, "[{}]", with_commas(items)),
            Kind::Object(entries) if entries.is_empty() => f.write_str("{}"),
            Kind::Object(entries) => {
                let entry = |(key, value): &(Self, Self)| match key.as_text() {
                    Some(_) => format!("{key} = {value}"),
                    None => format!("({key}) = {value}"),
                };
                write!(f, "{{ {} }}", with_commas(entries.iter().map(entry)))
            }
            Kind::Reference(root, rest) => write!(f, "{root}{}", steps(rest)),
            Kind::Traversal(base, rest) => write!(f, "({base}){}", steps(rest)),
            Kind::Call(Call { name, arguments, spread }) => {
                write!(f, "{name}({}{})", with_commas(arguments), if *spread { "..." } else { "" })
            }
            Kind::Unary(operator, value) => write!(f, "{operator}{}", operand(value)),
            Kind::Binary(operator, operands) => {
                write!(f, "{} {operator} {}", operand(&operands[0]), operand(&operands[1]))
            }
            Kind::Conditional(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(operand);
                write!(f, "{condition} ? {then} : {otherwise}")
            }
            Kind::For(each) => each.fmt(f),
        }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attribute(name) => write!(f, ".{name}"),
            Self::Index(key) => write!(f, "[{key}]"),
            Self::Splat(inner) => {
                // Steps after `[*]` apply to each item; after `.*`, an index applies to the result.
                let has_index = inner.iter().any(|step| !matches!(step, Self::Attribute(_)));
                f.write_str(if has_index { "[*]" } else { ".*" })?;
                inner.iter().try_for_each(|step| step.fmt(f))
            }
        }
    }
}

impl Display for For {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names = with_commas(self.key_name.iter().chain([&self.value_name]));
        let (start, value) = (format!("for {names} in {}", operand(&self.collection)), &self.value);
        let filter = self.filter.as_ref().map(|filter| format!(" if {filter}")).unwrap_or_default();
        match &self.result {
            ForResult::List => write!(f, "[{start} : {value}{filter}]"),
            ForResult::Map(key) => write!(f, "{{ {start} : {key} => {value}{filter} }}"),
            ForResult::Groups(key) => write!(f, "{{ {start} : {key} => ({value})...{filter} }}"),
            ForResult::Text => write!(f, "\"%{{{start}}}${{{value}}}%{{endfor}}\""),
        }
    }
}
