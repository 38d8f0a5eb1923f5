//! Lining up the items of two lists, in time that grows only with their length.

use std::collections::HashMap;

/// The index of an old item and of the new one that it is compared with. One may be missing.
pub type Pair = (Option<usize>, Option<usize>);

/// Pairs up the items of two lists, given as their hashes. The shortest edit would take quadratic
/// time to find, so at each difference this skips to the nearer place where the lists agree again.
pub fn line_up(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old_end, new_end) = (old.len() - same_end, new.len() - same_end);
    let (mut in_old, mut in_new) = (Places::of(&old[..old_end]), Places::of(&new[..new_end]));
    let (mut pairs, mut from, mut to) = (Vec::new(), 0, 0);
    while from < old_end || to < new_end {
        let (takes_old, takes_new) = if from == old_end || to == new_end {
            (from < old_end, to < new_end)
        } else {
            match (in_old.distance(new[to], from), in_new.distance(old[from], to)) {
                (Some(0), _) | (None, None) => (true, true),
                (Some(deleted), Some(added)) => (deleted <= added, deleted > added),
                (Some(_), None) => (true, false),
                (None, Some(_)) => (false, true),
            }
        };
        pairs.push((takes_old.then_some(from), takes_new.then_some(to)));
        from += usize::from(takes_old);
        to += usize::from(takes_new);
    }
    pairs.extend((0..same_end).map(|offset| (Some(old_end + offset), Some(new_end + offset))));
    pairs
}

/// The indexes of each item of a list, the last one first.
struct Places(HashMap<u64, Vec<usize>>);

impl Places {
    fn of(items: &[u64]) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (index, item) in items.iter().enumerate().rev() {
            places.entry(*item).or_default().push(index);
        }
        Self(places)
    }

    /// How far it is from `start` to the next `item`. No later call may have an earlier start.
    fn distance(&mut self, item: u64, start: usize) -> Option<usize> {
        let indexes = self.0.get_mut(&item)?;
        while indexes.pop_if(|index| *index < start).is_some() {}
        Some(indexes.last()? - start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differences(old: &[u64], new: &[u64]) -> Vec<Pair> {
        let pairs = line_up(old, new);
        assert!(pairs.iter().filter_map(|pair| pair.0).eq(0..old.len()));
        assert!(pairs.iter().filter_map(|pair| pair.1).eq(0..new.len()));
        let differs = |(from, to): &Pair| from.map(|it| old[it]) != to.map(|it| new[it]);
        pairs.into_iter().filter(differs).collect()
    }

    #[test]
    fn an_edit_shows_only_the_items_that_it_touches() {
        assert_eq!(differences(&[1, 2, 3], &[1, 9, 3]), [(Some(1), Some(1))]);
        assert_eq!(differences(&[0, 0, 0], &[0, 1, 0]), [(Some(1), Some(1))]);
        assert_eq!(differences(&[1, 2, 3], &[9, 1, 3]), [(None, Some(0)), (Some(1), None)]);
        assert_eq!(differences(&[1, 2, 3, 4], &[4, 1, 2, 3]), [(None, Some(0)), (Some(3), None)]);
    }

    /// A quadratic search would not end on these.
    #[test]
    fn long_lists_are_lined_up_whatever_has_changed() {
        let old = Vec::from_iter(0..300_000);
        let changed = |change: fn(u64) -> u64| Vec::from_iter(old.iter().copied().map(change));
        assert_eq!(differences(&old, &changed(|item| item + 300_000)).len(), 300_000);
        assert_eq!(differences(&old, &changed(|item| item + item % 2 * 300_000)).len(), 150_000);
    }
}
