//! Which parts of a value carry a mark, such as sensitive.

use std::rc::Rc;

use cdk_project::ordered;
use cdk_project::schema_table::Step;

/// A mark deeper than this counts as a mark on the whole.
const MAX_DEPTH: u8 = 12;

/// Which parts of a value carry the mark. Each `u8` is the depth of what is below it.
#[derive(Clone, Default)]
pub(super) enum Taint {
    #[default]
    Clean,
    Whole,
    /// The same parts of each item of a collection.
    Items(Rc<Taint>, u8),
    /// Parts of some attributes of an object, or of the items at some indexes of a tuple. They
    /// are sorted by name.
    Fields(Rc<Vec<(String, Taint)>>, u8),
}

impl Taint {
    pub fn is_clean(&self) -> bool {
        matches!(self, Self::Clean)
    }

    fn depth(&self) -> u8 {
        match self {
            Self::Items(_, depth) | Self::Fields(_, depth) => *depth,
            _ => 0,
        }
    }

    pub fn whole_if(marked: bool) -> Self {
        if marked { Self::Whole } else { Self::Clean }
    }

    pub fn in_items(self) -> Self {
        match self.depth() {
            _ if self.is_clean() => self,
            MAX_DEPTH => Self::Whole,
            depth => Self::Items(Rc::new(self), depth + 1),
        }
    }

    pub fn in_fields(fields: impl IntoIterator<Item = (impl ToString, Self)>) -> Self {
        let mut marked = Vec::new();
        for (name, taint) in fields {
            if !taint.is_clean() {
                marked.push((name.to_string(), taint));
            }
        }
        if marked.is_empty() { Self::Clean } else { Self::in_marked_fields(marked) }
    }

    fn in_marked_fields(mut marked: Vec<(String, Self)>) -> Self {
        ordered::sort_by(&mut marked, |a, b| a.0.cmp(&b.0));
        marked.dedup_by(|(name, later), (first_name, first)| {
            let is_same_field = name == first_name;
            if is_same_field {
                *first = first.join(later);
            }
            is_same_field
        });
        match marked.iter().map(|(_, taint)| taint.depth()).max() {
            None => Self::Clean,
            Some(MAX_DEPTH) => Self::Whole,
            Some(depth) => Self::Fields(Rc::new(marked), depth + 1),
        }
    }

    /// The mark on what is at the end of `steps`.
    pub fn at_path<'a>(mut steps: impl Iterator<Item = Step<'a>>) -> Self {
        match steps.next() {
            // A mark inside a set moves to the set.
            None | Some(Step::SetItem) => Self::Whole,
            Some(Step::Item) => Self::at_path(steps).in_items(),
            Some(Step::Field(name)) => Self::in_fields([(name, Self::at_path(steps))]),
        }
    }

    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Clean, taint) | (taint, Self::Clean) => taint.clone(),
            (Self::Whole, _) | (_, Self::Whole) => Self::Whole,
            (Self::Fields(a, _), Self::Fields(b, _)) if Rc::ptr_eq(a, b) => self.clone(),
            (Self::Fields(a, _), Self::Fields(b, _)) => {
                Self::in_marked_fields([&a[..], &b[..]].concat())
            }
            _ => self.item(None).join(&other.item(None)).in_items(),
        }
    }

    /// The same items, at other keys or indexes.
    pub fn reordered(self) -> Self {
        if matches!(self, Self::Whole) { self } else { self.item(None).in_items() }
    }

    /// The taint of the attribute or item `key`, or with `None` of any of them.
    pub fn item(&self, key: Option<&str>) -> Self {
        match (self, key) {
            (Self::Items(item, _), _) => Self::clone(item),
            (Self::Fields(fields, _), Some(key)) => {
                let found = fields.binary_search_by(|(name, _)| name.as_str().cmp(key));
                found.map_or(Self::Clean, |position| fields[position].1.clone())
            }
            (Self::Fields(fields, _), None) => {
                join_all(fields.iter().map(|(_, taint)| taint.clone()))
            }
            _ => self.clone(),
        }
    }
}

pub(super) fn join_all(taints: impl IntoIterator<Item = Taint>) -> Taint {
    taints.into_iter().fold(Taint::Clean, |all, taint| all.join(&taint))
}
