//! Sorting and ordered maps that are quick to compile.
//!
//! Every user compiles this crate and `cdk-core`. The compiler makes a new copy of the standard sort
//! for each call, and of `BTreeMap` for each pair of types; `collect` into one makes both. Each copy
//! is as large as a module of ours. So these two crates use what is here, unless a map can be large
//! or a sort is run for every resource.

use std::cmp::Ordering;

/// A stable sort.
pub fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

/// A stable sort. Only the positions are sorted, by code that all callers share.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps_that_sort(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// Sorts `items`, and leaves one of each.
pub fn sort_unique<T: Ord>(items: &mut Vec<T>) {
    sort(items);
    items.dedup();
}

fn swaps_that_sort(
    length: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
) -> Vec<(usize, usize)> {
    // For each position, where the item that belongs there is now.
    let mut sources = Vec::from_iter(0..length);
    sources.sort_by(|a, b| compare(*a, *b));
    let mut swaps = Vec::new();
    for start in 0..length {
        let mut position = start;
        while sources[position] != start {
            swaps.push((position, sources[position]));
            position = std::mem::replace(&mut sources[position], position);
        }
        sources[position] = position;
    }
    swaps
}

/// Like `collect`, for a `BTreeMap`, a `BTreeSet` or a JSON object. The last value of a key counts.
pub fn collect<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut collection = C::default();
    collection.extend(items);
    collection
}

/// A map in the order of its keys. An insertion moves the entries after it, so this suits a few
/// thousand of them at most.
#[derive(Debug, Clone)]
pub struct SmallMap<K, V>(Vec<(K, V)>);

impl<K, V> Default for SmallMap<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Ord, V> SmallMap<K, V> {
    /// The value of `key`.
    pub fn get(&self, key: &K) -> Option<&V> {
        Some(&self.0[self.search(key).ok()?].1)
    }

    /// The value of `key`, which `make` gives if there is none yet.
    pub fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let (Ok(position) | Err(position)) = self.search(&key);
        if self.0.get(position).is_none_or(|(next, _)| *next != key) {
            self.0.insert(position, (key, make()));
        }
        &mut self.0[position].1
    }

    /// Sets the value of `key`, and returns the one before.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.search(&key) {
            Ok(position) => Some(std::mem::replace(&mut self.0[position].1, value)),
            Err(position) => {
                self.0.insert(position, (key, value));
                None
            }
        }
    }

    /// Takes out the value of `key`.
    pub fn remove(&mut self, key: &K) -> Option<V> {
        Some(self.0.remove(self.search(key).ok()?).1)
    }

    /// The keys and their values, in order.
    pub fn entries(&self) -> &[(K, V)] {
        &self.0
    }

    /// The keys and their values, in order.
    pub fn into_entries(self) -> Vec<(K, V)> {
        self.0
    }

    /// The first value that `is_wanted`.
    pub fn find_mut(&mut self, is_wanted: impl Fn(&V) -> bool) -> Option<&mut V> {
        self.0.iter_mut().map(|(_, value)| value).find(|value| is_wanted(value))
    }

    fn search(&self, key: &K) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| other.cmp(key))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Every list of up to five digits below four, each digit with its position.
    fn lists() -> impl Iterator<Item = Vec<(u32, u32)>> {
        let list = |length, code: u32| (0..length).map(|at| (code >> (2 * at) & 3, at)).collect();
        (0..=5).flat_map(move |length| (0..1 << (2 * length)).map(move |code| list(length, code)))
    }

    #[test]
    fn sorting_agrees_with_the_standard_stable_sort() {
        for list in lists() {
            let (mut ours, mut expected) = (list.clone(), list);
            sort_by(&mut ours, |a, b| a.0.cmp(&b.0));
            expected.sort_by_key(|(digit, _)| *digit);
            assert_eq!(ours, expected);
        }
    }

    #[test]
    fn a_small_map_agrees_with_the_standard_one() {
        for list in lists() {
            let (mut ours, mut expected) = (SmallMap::default(), BTreeMap::new());
            for (key, step) in list {
                match step % 3 {
                    0 => assert_eq!(ours.insert(key, step), expected.insert(key, step)),
                    1 => assert_eq!(
                        ours.get_or_insert_with(key, || step),
                        expected.entry(key).or_insert(step)
                    ),
                    _ => assert_eq!(ours.remove(&key), expected.remove(&key)),
                }
                assert_eq!(ours.get(&0), expected.get(&0));
            }
            assert_eq!(ours.into_entries(), Vec::from_iter(expected));
        }
    }
}
