//! Terraform's built-in functions, under their own names and with their arguments in their own
//! order.
//!
//! - A parameter of a fixed type takes what converts to that type. A dynamic value needs
//!   [`cast`](crate::Expr::cast) first.
//! - A function of any list, set or map keeps the type of the items. It also takes a dynamic value,
//!   whose items are dynamic.
//! - Any number of arguments are passed as one list. A Rust array, a [`list!`](crate::list) or an
//!   [`object!`](crate::object) of a list is written out as separate arguments. A list that only
//!   Terraform knows is spread, with `...`.
//! - A path that starts with relative text is in the project folder.
//!
//! ```
//! # use cdk_core::prelude::*;
//! fn sizes(wanted: Expr<List<Number>>, floor: Expr<Number>) -> [Expr<Number>; 2] {
//!     // max(var.floor, 2) and max(var.wanted...)
//!     [fns::max(list![floor, 2]), fns::max(wanted)]
//! }
//! ```

/// Writes functions whose parameters have fixed types. `as path` marks a path to read, and
/// `as rest` the list of all further arguments.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $ty:ty $(as $role:ident)?),*)
        -> $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name($($parameter: impl $crate::IntoExpr<$ty>),*) -> $crate::Expr<$result> {
            $crate::fns::Invocation::of(stringify!($name))
                $(.push(functions!(@role $($role)?), $parameter.into_expr().term))*
                .finish()
        }
    )*};
    (@role) => { $crate::fns::Role::Plain };
    (@role path) => { $crate::fns::Role::Path };
    (@role rest) => { $crate::fns::Role::Rest };
}

mod collections;
mod conversions;
mod encodings;
mod files;
mod kinds;
mod methods;
mod numbers;
mod strings;

pub use collections::*;
pub use conversions::*;
pub use encodings::*;
pub use files::*;
pub use kinds::{Arguments, Factors, HasLength, Mapping, Sequence};
pub use numbers::*;
pub use strings::*;

use crate::address::is_identifier;
use crate::expr::path::in_project_if_relative;
use crate::expr::{Dynamic, Expr, Ref, Value};
use crate::model::term::{Call, Kind, Name, Term};

/// Calls a function that has no binding, such as `"provider::aws::arn_parse"`. Paths are passed as
/// they are.
///
/// ```
/// # use cdk_core::prelude::*;
/// let padded = fns::call("format", ("%03d", 7)).cast::<String>();
/// ```
pub fn call(name: &str, arguments: impl Value<Ty: Arguments>) -> Expr<Dynamic> {
    if !name.split("::").all(is_identifier) {
        let fix = "pass a name such as `upper` or `provider::aws::arn_parse`";
        return Expr::wrap(Term::invalid(format!("{name:?} cannot name a function"), fix));
    }
    Invocation::of(name.to_owned()).push(Role::Rest, arguments.to_term()).finish()
}

#[derive(Clone, Copy)]
enum Role {
    Plain,
    Path,
    /// The list of all further arguments.
    Rest,
}

/// A call in the making.
struct Invocation(Call);

impl Invocation {
    fn of(function: impl Into<Name>) -> Self {
        Self(Call {
            provider: None,
            function: function.into(),
            arguments: Vec::new(),
            spread: false,
        })
    }

    fn push(mut self, role: Role, argument: Term) -> Self {
        match (role, argument.kind()) {
            (Role::Path, _) => self.0.arguments.push(in_project_if_relative(argument)),
            (Role::Rest, Some(Kind::List(items))) => self.0.arguments.extend_from_slice(items),
            (Role::Rest | Role::Plain, _) => {
                self.0.spread = matches!(role, Role::Rest);
                self.0.arguments.push(argument);
            }
        }
        self
    }

    fn finish<R: Ref>(self) -> R {
        R::from_term(Term::new(Kind::Call(Box::new(self.0))))
    }
}

fn fixed<R: Ref>(function: &'static str, arguments: impl Into<Vec<Term>>) -> R {
    R::from_term(Term::call(function, arguments))
}

fn variadic<R: Ref>(function: &'static str, arguments: Term) -> R {
    Invocation::of(function).push(Role::Rest, arguments).finish()
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn a_call_that_cannot_work_is_a_fault() {
        let message = faults(|stack| {
            stack.output("name", fns::call("upper(1) + lower", ["a"]));
            stack.output("attempts", fns::try_(stack.variable::<Vec<String>>("list")));
        });
        assert_mentions(&message, &["cannot name a function", "write the attempts out", file!()]);
    }
}
