//! Arithmetic, logic, comparisons and conditionals.

use std::ops;

use super::{Expr, IntoExpr, Number, Ref, Type, Value, with_typed_nulls};
use crate::model::term::{Kind, Term};

fn binary<T, R>(
    operator: &'static str,
    left: impl IntoExpr<T>,
    right: impl IntoExpr<T>,
) -> Expr<R> {
    Expr::wrap(Term::binary(operator, left.into_expr().term, right.into_expr().term))
}

macro_rules! binary_operators {
    ($operand:ty, $literals:tt: $($name:ident $method:ident $operator:literal,)*) => {$(
        binary_operators!(@expressions $operand, $name $method $operator,
            Expr<$operand>, &Expr<$operand>);
        binary_operators!(@literals $operand, $name $method $operator, $literals);
    )*};
    (@expressions $operand:ty, $name:ident $method:ident $operator:literal, $($left:ty),*) => {$(
        impl<R: IntoExpr<$operand>> ops::$name<R> for $left {
            type Output = Expr<$operand>;

            fn $method(self, right: R) -> Self::Output {
                binary::<$operand, _>($operator, self, right)
            }
        }
    )*};
    (@literals $operand:ty, $name:ident $method:ident $operator:literal, [$($left:ty),*]) => {$(
        binary_operators!(@literal $operand, $name $method $operator, $left,
            Expr<$operand>, &Expr<$operand>);
    )*};
    (@literal $operand:ty, $name:ident $method:ident $operator:literal,
        $left:ty, $($right:ty),*) => {$(
        impl ops::$name<$right> for $left {
            type Output = Expr<$operand>;

            fn $method(self, right: $right) -> Self::Output {
                binary::<$operand, _>($operator, self, right)
            }
        }
    )*};
}

// One integer and one float type on the left, so that the type of a literal there is inferred.
binary_operators!(Number, [i64, f64]: Add add "+", Sub sub "-",
    Mul mul "*", Div div "/", Rem rem "%",);
binary_operators!(bool, [bool]: BitAnd bitand "&&", BitOr bitor "||",);

macro_rules! unary_operators {
    ($($name:ident $method:ident $operator:literal $operand:ty: $($target:ty),*;)*) => {$($(
        impl ops::$name for $target {
            type Output = Expr<$operand>;

            fn $method(self) -> Self::Output {
                Expr::wrap(Term::new(Kind::Unary($operator, self.term.clone())))
            }
        }
    )*)*};
}

unary_operators! {
    Neg neg "-" Number: Expr<Number>, &Expr<Number>;
    Not not "!" bool: Expr<bool>, &Expr<bool>;
}

macro_rules! comparisons {
    ($($method:ident $operator:literal,)*) => {
        impl Expr<Number> {$(
            #[doc = concat!("`self ", $operator, " other`")]
            pub fn $method(&self, other: impl IntoExpr<Number>) -> Expr<bool> {
                binary::<Number, _>($operator, self, other)
            }
        )*}
    };
}

comparisons!(lt "<", le "<=", gt ">", ge ">=",);

impl<T: Type> Expr<T> {
    /// Whether the values are equal.
    ///
    /// Terraform's `==` finds a list variable unequal to a literal with the same items, because the
    /// literal is a tuple. Typed collections and objects are therefore compared by content. Dynamic
    /// values are compared by `==` itself.
    pub fn eq(&self, other: impl IntoExpr<T>) -> Expr<bool> {
        self.compare("==", other.into_expr())
    }

    /// The opposite of [`eq`](Self::eq).
    pub fn ne(&self, other: impl IntoExpr<T>) -> Expr<bool> {
        self.compare("!=", other.into_expr())
    }

    fn compare(&self, operator: &'static str, other: Self) -> Expr<bool> {
        let comparable = comparable::<T>().unwrap_or(std::convert::identity);
        Expr::wrap(Term::binary(operator, comparable(self.term.clone()), comparable(other.term)))
    }
}

/// What a `T` needs so that `==` compares it by content.
pub(crate) fn comparable<T: Type>() -> Option<fn(Term) -> Term> {
    if T::constraint().is_primitive_or_any() {
        None
    } else {
        Some(|term| Term::call("jsonencode", [term]))
    }
}

impl Expr<bool> {
    /// `self && other`, which can also be written with `&`.
    pub fn and(&self, other: impl IntoExpr<bool>) -> Self {
        self & other
    }

    /// `self || other`, which can also be written with `|`.
    pub fn or(&self, other: impl IntoExpr<bool>) -> Self {
        self | other
    }

    /// `self ? then : otherwise`
    pub fn then_else<V: Value>(
        &self,
        then: V,
        otherwise: impl IntoExpr<V::Ty>,
    ) -> <V::Ty as Type>::Ref {
        let (then, otherwise) =
            (with_typed_nulls(then), with_typed_nulls::<V::Ty>(otherwise.into_expr()));
        Ref::from_term(Term::conditional(self.term.clone(), then, otherwise))
    }

    /// `self ? then : null`
    pub fn then_or_null<V: Value>(&self, then: V) -> <V::Ty as Type>::Ref {
        Ref::from_term(Term::conditional(self.term.clone(), then.to_term(), Term::Null))
    }

    /// `text` if this is true and otherwise nothing, as `%{ if }` gives in a template.
    pub fn text_if(&self, text: impl IntoExpr<String>) -> Expr<String> {
        self.then_else(text.into_expr(), "")
    }
}
