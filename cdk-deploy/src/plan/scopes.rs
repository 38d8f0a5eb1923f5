//! Finding the one renamed scope behind many renamed resources.

use std::collections::{BTreeSet, HashMap};

/// The construct paths of a stack, at the last deploy and now.
pub(super) struct Paths<'a> {
    pub former: BTreeSet<&'a str>,
    pub present: BTreeSet<&'a str>,
}

impl Paths<'_> {
    /// The former and the present path of each scope that moved as a whole, by the former paths in
    /// it.
    ///
    /// Each pair is a resource's former path, and its present one unless a moved scope cannot
    /// explain its rename.
    pub fn moved_scopes<'p>(
        &self,
        pairs: &[(&'p str, Option<&'p str>)],
    ) -> HashMap<&'p str, (&'p str, &'p str)> {
        let guesses = Vec::from_iter(
            pairs.iter().filter_map(|(old, new)| Some((*old, self.guess(old, (*new)?)?))),
        );
        let mut scopes: HashMap<&str, &str> = guesses.iter().map(|(_, scope)| *scope).collect();
        for (old, new) in pairs {
            for (scope, rest) in old.match_indices('/').map(|(end, _)| old.split_at(end)) {
                if scopes
                    .get(scope)
                    .is_some_and(|moved| new.and_then(|new| new.strip_suffix(rest)) != Some(moved))
                {
                    scopes.remove(scope);
                }
            }
        }
        guesses.into_iter().filter(|(_, (old, _))| scopes.contains_key(old)).collect()
    }

    /// The outermost scope around `old` that is gone, with the new one that has the same contents
    /// around `new`.
    fn guess<'p>(&self, old: &'p str, new: &'p str) -> Option<(&'p str, &'p str)> {
        let splits = old.match_indices('/').map(|(end, _)| old.split_at(end));
        let mut scopes = splits.filter_map(|(scope, rest)| Some((scope, new.strip_suffix(rest)?)));
        scopes.find(|(old, new)| !has(&self.present, old) && !has(&self.former, new))
    }
}

/// Whether any path is `scope`, or lies in it.
fn has(paths: &BTreeSet<&str>, scope: &str) -> bool {
    let inside = format!("{scope}/");
    paths.contains(scope)
        || paths.range(&*inside..).next().is_some_and(|path| path.starts_with(&inside))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scopes behind renames that are written `old>new`, in a stack where `kept` stay as they
    /// are.
    fn scopes(renames: &[&str], kept: &[&str]) -> Vec<String> {
        let pairs = Vec::from_iter(renames.iter().filter_map(|rename| rename.split_once('>')));
        let paths = Paths {
            former: pairs.iter().map(|(old, _)| *old).chain(kept.iter().copied()).collect(),
            present: pairs.iter().map(|(_, new)| *new).chain(kept.iter().copied()).collect(),
        };
        let found =
            paths.moved_scopes(&Vec::from_iter(pairs.iter().map(|(old, new)| (*old, Some(*new)))));
        BTreeSet::from_iter(found.values().map(|(old, new)| format!("{old}>{new}")))
            .into_iter()
            .collect()
    }

    #[test]
    fn a_scope_is_named_only_if_all_of_it_went_to_one_new_place() {
        assert_eq!(scopes(&["s/a/x>s/b/x", "s/a/y/z>s/b/y/z"], &["s/a-side/x"]), ["s/a>s/b"]);
        assert_eq!(scopes(&["s/a/y/z>s/b/y/z"], &["s/a/x"]), ["s/a/y>s/b/y"]);
        assert_eq!(scopes(&["s/a/x>s/b/a/x"], &[]), ["s/a>s/b/a"]);
        for (renames, kept) in [
            (&["s/x>s/y"][..], &[][..]),
            (&["s/x>s/a/x"], &[]),
            (&["s/a/x>s/x"], &[]),
            (&["s/a/x>s/b/x"], &["s/a/y"]),
            (&["s/a/x>s/b/x"], &["s/b/y"]),
            (&["s/a/x>s/b/x", "s/a/y>s/c/y"], &[]),
            (&["s/a/x>s/b/x", "s/a/y>s/b/z"], &[]),
        ] {
            assert_eq!(scopes(renames, kept), [""; 0], "{renames:?}");
        }
    }
}
