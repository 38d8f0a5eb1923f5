//! Finds each `&&` or `||` whose right side fails unless the left side lets the engine skip it,
//! as in `x != null && x.size > 0`. Older engines always evaluate both sides.

use crate::model::term::{Kind, Term};

/// How many operations of each side are searched, so that long chains take linear time.
const MAX_SEARCHED: usize = 64;

/// The functions that accept a null.
const TAKES_NULL: [&str; 12] = [
    "coalesce",
    "issensitive",
    "jsonencode",
    "nonsensitive",
    "sensitive",
    "tobool",
    "tolist",
    "tomap",
    "tonumber",
    "toset",
    "tostring",
    "yamlencode",
];

/// What the left side finds out about a value.
enum Test<'a> {
    IsNull(&'a Term),
    /// Its length, or its keys.
    HasItems(&'a Term),
    /// `can(..)`
    Succeeds(&'a Term),
}

/// Whether `left` tests for something without which `right` fails.
pub(super) fn guards(left: &Term, right: &Term) -> bool {
    let tests = Vec::from_iter(always_evaluated(left).into_iter().filter_map(test));
    !tests.is_empty()
        && always_evaluated(right)
            .into_iter()
            .any(|operation| tests.iter().any(|test| depends_on(operation, test)))
}

/// The first operations of `term`, without those in a branch, a loop's body, `try` or `can`.
fn always_evaluated(term: &Term) -> Vec<&Term> {
    let (mut found, mut next) = (vec![term], 0);
    while next < found.len().min(MAX_SEARCHED) {
        if let Some(kind) = found[next].kind() {
            kind.for_each_child(&mut |child, may_be_skipped| {
                let is_evaluated = !may_be_skipped || matches!(kind, Kind::Binary(..));
                if is_evaluated && !child.is_constant() {
                    found.push(child);
                }
            });
        }
        next += 1;
    }
    found.truncate(MAX_SEARCHED);
    found
}

fn test(operation: &Term) -> Option<Test<'_>> {
    match operation.kind()? {
        Kind::Binary("==" | "!=", operands) => match &**operands {
            [value, Term::Null] | [Term::Null, value] => Some(Test::IsNull(value)),
            _ => None,
        },
        Kind::Call(call) => match (&*call.function, &call.arguments[..]) {
            ("length" | "keys", [value]) => Some(Test::HasItems(value)),
            ("can", [value]) => Some(Test::Succeeds(value)),
            _ => None,
        },
        _ => None,
    }
}

fn depends_on(operation: &Term, test: &Test<'_>) -> bool {
    let is = |a: &Term, b: &Term| is_same(a, b, &mut { MAX_SEARCHED });
    let Some(kind) = operation.kind() else { return false };
    match (test, kind) {
        (Test::Succeeds(value), _) => is(operation, value),
        (Test::HasItems(value), Kind::Index(collection, _)) => is(collection, value),
        (Test::HasItems(value), Kind::Call(call)) if call.function == "element" => {
            call.arguments.first().is_some_and(|list| is(list, value))
        }
        (Test::HasItems(_), _) => false,
        (_, Kind::Binary("==" | "!=", _) | Kind::List(_) | Kind::Object(_)) => false,
        (_, Kind::Call(call)) if TAKES_NULL.contains(&&*call.function) => false,
        (Test::IsNull(value), _) => {
            let mut found = false;
            kind.for_each_child(&mut |operand, may_be_skipped| {
                found |= !may_be_skipped && is(operand, value);
            });
            found
        }
    }
}

/// Whether two terms are written alike, as far as `budget` more operations show.
fn is_same(a: &Term, b: &Term, budget: &mut usize) -> bool {
    let (a, b) = match (a, b) {
        (Term::Node(a), Term::Node(b)) if std::rc::Rc::ptr_eq(a, b) => return true,
        (Term::Node(a), Term::Node(b)) if *budget > 0 => (&a.kind, &b.kind),
        (Term::Int(a), Term::Int(b)) => return a == b,
        (Term::Text(a), Term::Text(b)) => return a == b,
        _ => return false,
    };
    *budget -= 1;
    match (a, b) {
        (Kind::Reference(a), Kind::Reference(b)) => a.id == b.id,
        (Kind::Bound(a, a_part), Kind::Bound(b, b_part)) => a == b && a_part == b_part,
        (Kind::Attribute(a, a_name), Kind::Attribute(b, b_name)) => {
            a_name == b_name && is_same(a, b, budget)
        }
        (Kind::Index(a, a_key), Kind::Index(b, b_key)) => {
            is_same(a_key, b_key, budget) && is_same(a, b, budget)
        }
        (Kind::Call(a), Kind::Call(b)) => {
            (&a.function, a.arguments.len()) == (&b.function, b.arguments.len())
                && a.arguments.iter().zip(&b.arguments).all(|(a, b)| is_same(a, b, budget))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::guards;
    use crate::prelude::*;

    #[test]
    fn only_a_right_side_that_needs_the_left_counts() {
        let stack = crate::testing::stack();
        let (size, other) = (stack.variable::<u8>("size"), stack.variable::<u8>("other"));
        let (list, any) = (stack.variable::<Vec<u8>>("list"), stack.variable::<Dynamic>("any"));
        let field = || any.attr("a").cast::<Number>();
        for (line, left, right, expected) in [
            (line!(), size.is_not_null(), size.gt(1), true),
            (line!(), size.is_null() | other.gt(1), (&size + 1).eq(2), true),
            (line!(), field().is_not_null(), field().gt(1), true),
            (line!(), list.len().gt(0), list.at(0).eq(1), true),
            (line!(), fns::can(field()), field().eq(1), true),
            (line!(), size.is_not_null(), size.eq(1), false),
            (line!(), size.is_not_null(), other.gt(1), false),
            (line!(), size.gt(0), size.lt(9), false),
            (line!(), size.is_not_null(), size.gt(1).or_on_error(false), false),
            (line!(), size.is_not_null(), size.or_if_null(0).gt(1), false),
            (line!(), list.len().gt(0), list.contains(1), false),
        ] {
            assert_eq!(guards(&left.term, &right.term), expected, "line {line}");
        }
    }
}
