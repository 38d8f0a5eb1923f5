//! The common functions as methods, so that a chain reads from left to right.

use super::{HasLength, Mapping, Sequence};
use crate::expr::{Dynamic, Expr, Fits, IntoExpr, List, Map, Number, Set, Type};
use crate::fns;
use crate::model::term::Term;

/// Each method calls one function, with the arguments that follow its name.
macro_rules! methods {
    ($(impl[$($generics:tt)*] $ty:ty as $this:ident {
        $($method:ident($($parameter:ident: $parameter_type:ty),*) -> $result:ty
            = $function:ident $arguments:tt;)*
    })*) => {$(
        impl<$($generics)*> Expr<$ty> {$(
            #[doc = concat!("See [`fns::", stringify!($function), "`].")]
            pub fn $method(&self, $($parameter: impl IntoExpr<$parameter_type>),*) -> $result {
                let $this = self;
                fns::$function $arguments
            }
        )*}
    )*};
}

methods! {
    impl[T: HasLength] T as value {
        len() -> Expr<Number> = length(value);
    }
    impl[] String as text {
        contains(part: String) -> Expr<bool> = strcontains(text, part);
        ends_with(suffix: String) -> Expr<bool> = endswith(text, suffix);
        lower() -> Self = lower(text);
        replace(old: String, new: String) -> Self = replace(text, old, new);
        split(separator: String) -> Expr<List<String>> = split(separator, text);
        starts_with(prefix: String) -> Expr<bool> = startswith(text, prefix);
        substr(offset: Number, length: Number) -> Self = substr(text, offset, length);
        to_number() -> Expr<Number> = tonumber(text);
        trim() -> Self = trimspace(text);
        trim_prefix(prefix: String) -> Self = trimprefix(text, prefix);
        trim_suffix(suffix: String) -> Self = trimsuffix(text, suffix);
        upper() -> Self = upper(text);
    }
    impl[] Number as number {
        abs() -> Self = abs(number);
        ceil() -> Self = ceil(number);
        floor() -> Self = floor(number);
        max(other: Number) -> Self = max([number, &other.into_expr()]);
        min(other: Number) -> Self = min([number, &other.into_expr()]);
    }
    impl[T: Type] List<T> as list {
        concat(other: List<T>) -> Self = concat([list, &other.into_expr()]);
        contains(item: T) -> Expr<bool> = contains(list, item);
        distinct() -> Self = distinct(list);
        element(index: Number) -> T::Ref = element(list, index);
        reverse() -> Self = reverse(list);
        slice(start: Number, end: Number) -> Self = slice(list, start, end);
    }
    impl[T: Type] Set<T> as set {
        contains(item: T) -> Expr<bool> = contains(set, item);
        difference(other: Set<T>) -> Self = setsubtract(set, other.into_expr());
        intersection(other: Set<T>) -> Self = setintersection([set, &other.into_expr()]);
        union(other: Set<T>) -> Self = setunion([set, &other.into_expr()]);
    }
    impl[S: Sequence] S as items {
        flatten() -> Expr<List<S::Leaf>> = flatten(items);
        one() -> <S::Item as Type>::Ref = one(items);
    }
    impl[M: Mapping] M as map {
        contains_key(key: String) -> Expr<bool> = contains(map.keys(), key);
        keys() -> Expr<List<String>> = keys(map);
        lookup(key: String, default: M::Item) -> <M::Item as Type>::Ref = lookup(map, key, default);
        values() -> Expr<List<M::Item>> = values(map);
    }
    impl[T: Type] Map<T> as map {
        merge(other: Map<T>) -> Self = merge([map, &other.into_expr()]);
    }
    impl[] List<String> as list {
        compact() -> Self = compact(list);
        sort() -> Self = sort(list);
    }
    impl[] List<Number> as list {
        sum() -> Expr<Number> = sum(list);
    }
    impl[T: Type + Fits<Dynamic>] T as value {
        to_json() -> Expr<String> = jsonencode(value);
    }
}

impl<T: HasLength> Expr<T> {
    /// Whether the length is 0.
    pub fn is_empty(&self) -> Expr<bool> {
        self.len().eq(0)
    }
}

impl<S: Sequence> Expr<S> {
    /// See [`fns::join`].
    pub fn join(&self, separator: impl IntoExpr<String>) -> Expr<String>
    where
        S::Item: Fits<String>,
    {
        fns::join(separator, Expr::<List<String>>::wrap(self.term.clone()))
    }
}

impl<T: Type> Expr<T> {
    /// This value, or `fallback` if evaluating it fails: `try(self, fallback)`.
    pub fn or_on_error(&self, fallback: impl IntoExpr<T>) -> T::Ref {
        super::fixed("try", [Term::clone(&self.term), fallback.into_expr().term])
    }
}
