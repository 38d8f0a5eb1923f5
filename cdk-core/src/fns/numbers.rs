//! Functions of numbers, times and network addresses.

use super::fixed;
use crate::expr::{Expr, IntoExpr, List, Number};

functions! {
    /// The number without its sign.
    abs(number: Number) -> Number;
    /// The number, rounded up.
    ceil(number: Number) -> Number;
    /// The number, rounded down.
    floor(number: Number) -> Number;
    /// The logarithm.
    log(number: Number, base: Number) -> Number;
    /// The greatest of `numbers`.
    max(numbers: List<Number> as rest) -> Number;
    /// The least of `numbers`.
    min(numbers: List<Number> as rest) -> Number;
    /// The whole number that `digits` spell in a base from 2 to 62.
    parseint(digits: String, base: Number) -> Number;
    /// `number` to the power of `exponent`.
    pow(number: Number, exponent: Number) -> Number;
    /// The numbers from `start` towards `limit`, without it, in steps of 1 or -1.
    range(start: Number, limit: Number) -> List<Number>;
    /// -1, 0 or 1, by the sign of a whole number.
    signum(number: Number) -> Number;
    /// The total of a list that is not empty.
    sum(numbers: List<Number>) -> Number;

    /// An RFC 3339 time, written by a pattern such as `"YYYY-MM-DD"`.
    formatdate(pattern: String, time: String) -> String;
    /// The time at which the plan was made.
    plantimestamp() -> String;
    /// An RFC 3339 time, moved by a duration such as `"1h30m"`.
    timeadd(time: String, duration: String) -> String;
    /// -1, 0 or 1, as the time `first` is before, at or after `second`.
    timecmp(first: String, second: String) -> Number;
    /// The time of the apply, which differs in every run.
    timestamp() -> String;

    /// Whether an address or a prefix lies inside `prefix`. OpenTofu only.
    cidrcontains(prefix: String, inner: String) -> bool;
    /// The address of host number `host` in `prefix`.
    cidrhost(prefix: String, host: Number) -> String;
    /// The mask of an IPv4 prefix, such as `255.255.0.0`.
    cidrnetmask(prefix: String) -> String;
    /// Subnet number `subnet` among those that are `new_bits` longer than `prefix`.
    cidrsubnet(prefix: String, new_bits: Number, subnet: Number) -> String;
    /// Consecutive subnets, each longer than `prefix` by one of `new_bits`.
    cidrsubnets(prefix: String, new_bits: List<Number> as rest) -> List<String>;
}

/// [`range`] with its third argument.
pub fn range_by(
    start: impl IntoExpr<Number>,
    limit: impl IntoExpr<Number>,
    step: impl IntoExpr<Number>,
) -> Expr<List<Number>> {
    fixed("range", [start.to_term(), limit.to_term(), step.to_term()])
}
