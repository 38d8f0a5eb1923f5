//! Random well-typed expressions, each built beside the value that Rust computes for it.

use std::collections::{BTreeMap, BTreeSet};

use cdk_core::prelude::*;
use proptest::prelude::any;
use serde_json::json;

use crate::cases::judge;

const TREES: usize = 600;
const DEPTH: u8 = 5;
const TEXTS: [&str; 14] =
    ["", "a", "B", "7", "$", "%", "{", "${x}", "%{y}", "\"", "\\", "\n", "for", "a b"];

/// An expression, and what it must come to.
type Pair<T, V> = (Expr<T>, V);

/// The variables of the loops around an expression, with their values in one round.
type Bound = Vec<Pair<Number, i64>>;

/// Makes each choice from the next of some random numbers.
#[derive(Clone)]
struct Generator<'a> {
    choices: std::iter::Cycle<std::slice::Iter<'a, u16>>,
    bound: Bound,
    /// Terraform types a variable's list as a list, and a literal as a tuple.
    list_variable: Pair<List<Number>, Vec<i64>>,
}

impl Generator<'_> {
    fn below(&mut self, limit: usize) -> usize {
        usize::from(*self.choices.next().unwrap()) % limit
    }

    /// One of `count` forms, of which the first two are leaves.
    fn form(&mut self, depth: u8, count: usize) -> usize {
        self.below(if depth == 0 { 2 } else { count })
    }

    /// Runs `body` once for each item with the same choices, which give the same expression and
    /// each item's value.
    fn in_loop<T, V>(
        &mut self,
        variable: Expr<Number>,
        items: &[i64],
        body: impl Fn(&mut Self) -> Pair<T, V>,
    ) -> Pair<T, Vec<V>> {
        let start = self.clone();
        let round = |item: i64| {
            let mut generator = start.clone();
            generator.bound.push((variable.clone(), item));
            (body(&mut generator), generator.choices)
        };
        let ((expr, _), choices) = round(0);
        self.choices = choices;
        (expr, items.iter().map(|item| round(*item).0.1).collect())
    }

    fn number(&mut self, depth: u8) -> Pair<Number, i64> {
        let next = depth.saturating_sub(1);
        match self.form(depth, 13) {
            1 if !self.bound.is_empty() => {
                let index = self.below(self.bound.len());
                self.bound[index].clone()
            }
            0 | 1 => {
                let value = self.below(19) as i64 - 9;
                (Expr::new(value), value)
            }
            form @ 2..=6 => {
                let ((a, x), (b, y)) = (self.number(next), self.number(next));
                match form {
                    2 => (a + b, x + y),
                    3 => (a - b, x - y),
                    // The remainder keeps a tower of products within an `i64`.
                    4 => (a * b % 1009, x * y % 1009),
                    5 => (a * 6 / (b.abs() % 3 + 1), x * 6 / (y.abs() % 3 + 1)),
                    _ => (a.max(b), x.max(y)),
                }
            }
            7 => {
                let (a, x) = self.number(next);
                (-a, -x)
            }
            8 => self.conditional(next, Self::number),
            9 => {
                let (list, items) = self.list(next);
                (list.concat([0]).sum(), items.iter().sum())
            }
            10 => {
                let ((list, items), index) = (self.list(next), self.below(3));
                (list.at(index).or_on_error(-1), items.get(index).copied().unwrap_or(-1))
            }
            11 => {
                let ((map, entries), (key, name)) = (self.map(next), self.text(next));
                (map.lookup(key, 0), entries.get(&name).copied().unwrap_or(0))
            }
            _ => {
                let (text, value) = self.text(next);
                (text.len(), value.len() as i64)
            }
        }
    }

    fn flag(&mut self, depth: u8) -> Pair<bool, bool> {
        let next = depth.saturating_sub(1);
        match self.form(depth, 13) {
            form @ (0 | 1) => (Expr::new(form == 1), form == 1),
            form @ 2..=4 => {
                let ((a, x), (b, y)) = (self.flag(next), self.flag(next));
                [(&a & &b, x && y), (&a | &b, x || y), (a.ne(&b), x != y)][form - 2].clone()
            }
            form @ 5..=7 => {
                let ((a, x), (b, y)) = (self.number(next), self.number(next));
                [(a.lt(&b), x < y), (a.ge(&b), x >= y), (a.eq(&b), x == y)][form - 5].clone()
            }
            8 => {
                let (a, x) = self.flag(next);
                (!a, !x)
            }
            9 => self.conditional(next, Self::flag),
            10 => {
                let ((a, x), (b, y)) = (self.list(next), self.list(next));
                (a.eq(b), x == y)
            }
            11 => {
                let ((list, items), (item, value)) = (self.list(next), self.number(next));
                (list.contains(item), items.contains(&value))
            }
            _ => {
                let ((a, x), (b, y)) = (self.text(next), self.text(next));
                (a.starts_with(b), x.starts_with(&y))
            }
        }
    }

    fn text(&mut self, depth: u8) -> Pair<String, String> {
        let next = depth.saturating_sub(1);
        match self.form(depth, 8) {
            0 | 1 => {
                let text = TEXTS[self.below(TEXTS.len())];
                (Expr::new(text), text.into())
            }
            2 | 3 => {
                let ((a, x), (b, y)) = (self.text(next), self.text(next));
                (template!("{a}{b}"), x + &y)
            }
            4 => {
                let ((a, x), (b, y), (c, z)) =
                    (self.text(next), self.number(next), self.flag(next));
                // Terraform has a negative zero, which shows in text. A sum with 0 has none.
                (template!("{a}{}{c}", b + 0), format!("{x}{y}{z}"))
            }
            5 => {
                let (a, x) = self.text(next);
                (a.upper(), x.to_uppercase())
            }
            6 => self.conditional(next, Self::text),
            _ => {
                let ((list, items), mut texts) = (self.list(next), Vec::new());
                let joined = list.text_for(|each| {
                    let text;
                    (text, texts) = self.in_loop(each.value, &items, |this| this.text(next));
                    text
                });
                (joined, texts.concat())
            }
        }
    }

    fn list(&mut self, depth: u8) -> Pair<List<Number>, Vec<i64>> {
        let next = depth.saturating_sub(1);
        match self.form(depth, 9) {
            0 => self.list_variable.clone(),
            1 | 2 => {
                let count = self.below(4).min(usize::from(depth));
                let (items, values): (Vec<_>, _) = (0..count).map(|_| self.number(next)).unzip();
                (Expr::list(items), values)
            }
            3 => {
                let ((a, x), (b, y)) = (self.list(next), self.list(next));
                (a.concat(b), [x, y].concat())
            }
            4 => self.conditional(next, Self::list),
            5 => {
                let ((list, items), mut results) = (self.list(next), Vec::new());
                let mapped = list.map(|item| {
                    let result;
                    (result, results) = self.in_loop(item, &items, |this| this.number(next));
                    result
                });
                (mapped, results)
            }
            6 => {
                let ((list, items), mut kept) = (self.list(next), Vec::new());
                let filtered = list.filter(|item| {
                    let keep;
                    (keep, kept) = self.in_loop(item, &items, |this| this.flag(next));
                    keep
                });
                (
                    filtered,
                    items
                        .into_iter()
                        .zip(kept)
                        .filter_map(|(item, kept)| kept.then_some(item))
                        .collect(),
                )
            }
            7 => {
                let (list, items) = self.list(next);
                (list.to_set().to_list(), BTreeSet::from_iter(items).into_iter().collect())
            }
            _ => {
                let (map, entries) = self.map(next);
                (map.values(), entries.into_values().collect())
            }
        }
    }

    fn map(&mut self, depth: u8) -> Pair<Map<Number>, BTreeMap<String, i64>> {
        let next = depth.saturating_sub(1);
        match self.form(depth, 5) {
            0 => (map! {}.into_expr(), BTreeMap::new()),
            1 | 2 => {
                let ((key, name), (item, value)) = (self.text(next), self.number(next));
                (map! { key => item }, BTreeMap::from([(name, value)]))
            }
            3 => {
                let ((a, x), (b, y)) = (self.map(next), self.map(next));
                (a.merge(b), x.into_iter().chain(y).collect())
            }
            _ => self.conditional(next, Self::map),
        }
    }

    fn conditional<T, V>(
        &mut self,
        depth: u8,
        branch: fn(&mut Self, u8) -> Pair<T, V>,
    ) -> Pair<T, V>
    where
        T: cdk_core::Type<Ref = Expr<T>> + cdk_core::Fits<T>,
    {
        let ((condition, holds), (a, x), (b, y)) =
            (self.flag(depth), branch(self, depth), branch(self, depth));
        (condition.then_else(a, b), if holds { x } else { y })
    }
}

#[test]
fn the_engines_agree_with_rust_on_random_trees() {
    let seeds = testkit::samples(proptest::collection::vec(any::<u16>(), 257), TREES);
    judge(|cases| {
        let list_variable = (cases.variable("list", vec![2, -1, 2]), vec![2, -1, 2]);
        for (number, choices) in seeds.iter().enumerate() {
            let list_variable = list_variable.clone();
            let mut generator =
                Generator { choices: choices.iter().cycle(), bound: Vec::new(), list_variable };
            fn untyped<T>(
                (expr, value): Pair<T, impl serde::Serialize>,
            ) -> Pair<Dynamic, serde_json::Value> {
                (expr.dynamic(), json!(value))
            }
            let (expr, value) = match number % 5 {
                0 => untyped(generator.number(DEPTH)),
                1 => untyped(generator.flag(DEPTH)),
                2 => untyped(generator.text(DEPTH)),
                3 => untyped(generator.list(DEPTH)),
                _ => untyped(generator.map(DEPTH)),
            };
            cases.expect(expr, value);
        }
    });
}
