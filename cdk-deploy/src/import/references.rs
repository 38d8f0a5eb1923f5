//! Finding the texts that stand for another of the imported objects.
//!
//! A reference has the value of the text that it replaces, so a plan cannot tell a wrong one. An id
//! that is merely a name may be equal by chance, and counts only where the argument says what it
//! is.

use std::collections::{BTreeSet, HashMap};

use super::draft::Draft;
use crate::plan::identity;

/// The attributes by which one object refers to another, best first.
const IDENTIFYING: [&str; 4] = ["id", "arn", "self_link", "name"];

/// The arguments whose texts are for people.
const DESCRIBING: [&str; 4] = ["tags", "labels", "description", "name"];

/// An id that a provider makes up is at least this long.
const SHORTEST_UNIQUE: usize = 8;

pub struct References<'a> {
    drafts: &'a [Draft<'a>],
    /// The objects that each text may stand for, with the attribute that has it.
    targets: HashMap<&'a str, Vec<(usize, &'static str)>>,
    /// What each object refers to so far.
    edges: Vec<BTreeSet<usize>>,
}

impl<'a> References<'a> {
    pub fn new(drafts: &'a [Draft<'a>]) -> Self {
        let mut targets = HashMap::<_, Vec<_>>::new();
        for (index, draft) in drafts.iter().enumerate() {
            for attribute in IDENTIFYING {
                if let Some(text) = draft.values[attribute].as_str().filter(|it| !it.is_empty()) {
                    targets.entry(text).or_default().push((index, attribute));
                }
            }
        }
        // A bucket's policy has the id of its bucket, whose type has the shorter name.
        for candidates in targets.values_mut() {
            candidates.sort_by_key(|(index, _)| drafts[*index].object.kind.len());
        }
        Self { drafts, targets, edges: vec![BTreeSet::new(); drafts.len()] }
    }

    /// The object and its attribute that `text` stands for, where the object `user` has it in the
    /// argument at `path`, in a field called `field`.
    pub fn resolve(
        &mut self,
        user: usize,
        (path, field): (&[String], &str),
        text: &str,
    ) -> Option<(usize, &'static str)> {
        if path.first().is_some_and(|name| DESCRIBING.contains(&&**name)) {
            return None;
        }
        let is_meant = |(target, attribute): &&(usize, &str)| {
            let draft = &self.drafts[*target];
            let is_name = *attribute == "name"
                || text.len() < SHORTEST_UNIQUE
                || identity::names(&draft.values).any(|(_, name)| name == text);
            let noun = draft.object.kind.rsplit('_').next().unwrap_or_default();
            let says_so = field
                .split('_')
                .any(|word| word.trim_end_matches('s') == noun.trim_end_matches('s'));
            !is_name || says_so
        };
        let (target, attribute) = *self.targets.get(text)?.iter().find(is_meant)?;
        // Two security groups may each let the other in, but Terraform allows no cycle.
        if self.reaches(target, user) {
            return None;
        }
        self.edges[user].insert(target);
        Some((target, attribute))
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        let (mut waiting, mut seen) = (vec![from], BTreeSet::from([from]));
        while let Some(next) = waiting.pop() {
            waiting.extend(self.edges[next].iter().filter(|other| seen.insert(**other)));
        }
        seen.contains(&to)
    }
}
