//! Functions of text.

use super::{Arguments, Invocation, Role};
use crate::expr::{Dynamic, Expr, IntoExpr, List, Number, Ref, Value};
use crate::model::term::Term;

functions! {
    /// The text without line breaks at its end.
    chomp(text: String) -> String;
    /// Whether the text ends with `suffix`.
    endswith(text: String, suffix: String) -> bool;
    /// The text with `spaces` spaces before each line but the first.
    indent(spaces: Number, text: String) -> String;
    /// The items with `separator` between them.
    join(separator: String, list: List<String>) -> String;
    /// The text in lower case.
    lower(text: String) -> String;
    /// The first match, which must exist: a string, or a list or map of the pattern's groups if it
    /// has any.
    regex(pattern: String, text: String) -> Dynamic;
    /// Every match, each as [`regex`] gives it.
    regexall(pattern: String, text: String) -> List<Dynamic>;
    /// The text with each `old` replaced. An `old` between slashes is a regular expression.
    replace(text: String, old: String, new: String) -> String;
    /// The pieces between the separators.
    split(separator: String, text: String) -> List<String>;
    /// Whether the text starts with `prefix`.
    startswith(text: String, prefix: String) -> bool;
    /// Whether `part` occurs in the text.
    strcontains(text: String, part: String) -> bool;
    /// The characters, last first.
    strrev(text: String) -> String;
    /// `length` characters from `offset` on. A negative offset counts from the end; a length of -1
    /// takes the rest.
    substr(text: String, offset: Number, length: Number) -> String;
    /// Fills in a template in Terraform's syntax. Terraform wants `template` to be a local, a
    /// variable or an attribute.
    templatestring(template: String, variables: Dynamic) -> String;
    /// The text with each word's first letter in upper case.
    title(text: String) -> String;
    /// The text without any of `characters` at either end.
    trim(text: String, characters: String) -> String;
    /// The text without `prefix`, if it starts with it.
    trimprefix(text: String, prefix: String) -> String;
    /// The text without white space at either end.
    trimspace(text: String) -> String;
    /// The text without `suffix`, if it ends with it.
    trimsuffix(text: String, suffix: String) -> String;
    /// The text in upper case.
    upper(text: String) -> String;
}

/// Fills in the verbs of `pattern`, as in `fns::format("%s-%03d", (name, number))`.
pub fn format(
    pattern: impl IntoExpr<String>,
    arguments: impl Value<Ty: Arguments>,
) -> Expr<String> {
    formatted("format", pattern.into_expr(), arguments.to_term())
}

/// [`format()`] once for each index of those `arguments` that are lists.
pub fn formatlist(
    pattern: impl IntoExpr<String>,
    arguments: impl Value<Ty: Arguments>,
) -> Expr<List<String>> {
    formatted("formatlist", pattern.into_expr(), arguments.to_term())
}

fn formatted<R: Ref>(function: &'static str, pattern: Expr<String>, arguments: Term) -> R {
    Invocation::of(function).push(Role::Plain, pattern.term).push(Role::Rest, arguments).finish()
}
