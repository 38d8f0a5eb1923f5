//! The shape of the program: which items go into which function, in what order, and under what
//! names.
//!
//! Rust needs a value before its use, and Terraform does not. Each file becomes one function if the
//! references between files allow that, and otherwise several.

use std::collections::{BTreeMap, BTreeSet};

use cdk_hcl::{Checked, File, Item, ItemKind, Location, Module};

use crate::names::{Names, noun, singular};
use crate::rewrite::loops::NativeLoops;

/// The compiler's time grows faster than a function does. A file of more expressions than this gets
/// a function for each of its headings, and no function gets more.
const PART_SIZE: usize = 1200;

/// A file, and in a large one the line of a heading. What comes before any heading is at line 0.
type Section = (usize, usize);

/// One function of the program.
#[derive(Clone)]
pub struct Part {
    pub module: String,
    pub function: String,
    /// The struct of the values that other parts use, and the variable that holds it.
    pub exports: String,
    pub variable: String,
    pub items: Vec<usize>,
    /// The names of its variables.
    pub names: Names,
}

#[derive(Clone)]
pub struct Outline {
    /// In the order in which they are called.
    pub parts: Vec<Part>,
    /// For each item, its part and the name of its variable.
    pub places: Vec<(usize, String)>,
    /// The module of each file that has any item.
    pub modules: BTreeMap<usize, String>,
    pub types: Names,
}

impl Outline {
    /// `crates` are the names that a module must not hide.
    pub fn new(
        config: &Module,
        loops: &NativeLoops,
        files: &[File],
        crates: &[String],
    ) -> Checked<Self> {
        let sections = sections(config);
        let runs =
            Vec::from_iter(runs(config, &sections)?.into_iter().flat_map(|run| split(config, run)));
        Ok(Self::of_runs(config, loops, files, crates, (&runs, &sections)))
    }

    /// The outline of statements that go into a function of the user's, however many they are.
    pub fn in_one_part(
        config: &Module,
        loops: &NativeLoops,
        files: &[File],
        crates: &[String],
    ) -> Checked<Self> {
        let sections = sections(config);
        let all = runs(config, &sections)?.concat();
        Ok(Self::of_runs(config, loops, files, crates, (&[all], &sections)))
    }

    fn of_runs(
        config: &Module,
        loops: &NativeLoops,
        files: &[File],
        crates: &[String],
        (runs, sections): (&[Vec<usize>], &[Section]),
    ) -> Self {
        let (mut paths, mut variables, mut types) =
            (Names::default(), Names::default(), Names::default());
        crates
            .iter()
            .map(String::as_str)
            .chain(["std", "core", "cdk_core"])
            .for_each(|name| paths.reserve(name));
        let file_of = |run: &[usize]| config.items()[run[0]].at.file;
        let (mut modules, mut parts) = (BTreeMap::new(), Vec::new());
        for run in runs {
            let file = file_of(run);
            let module: &String = modules.entry(file).or_insert_with(|| {
                let stem = files[file].stem();
                let stem = if stem == "main" {
                    "resources"
                } else {
                    stem.trim_start_matches(|c: char| !c.is_alphabetic())
                };
                paths.value(&[stem, &format!("{stem}_resources")])
            });
            let is_whole = runs.iter().filter(|other| file_of(other) == file).count() == 1;
            let mut subjects = match is_whole {
                true => vec![module.clone()],
                false => subjects(config, run, sections[run[0]], module),
            };
            let subject = subjects[0].clone();
            if subject == "variables" {
                subjects[0] = "var".into();
            }
            let variable = variables.value(&Vec::from_iter(subjects.iter().map(String::as_str)));
            parts.push(Part {
                module: module.clone(),
                function: if is_whole {
                    "add".into()
                } else {
                    format!("add_{}", variable.trim_matches('_'))
                },
                exports: types.type_name(&[if variable == "var" { &subject } else { &variable }]),
                variable,
                items: run.clone(),
                names: Names::default(),
            });
        }

        let mut places = vec![(0, String::new()); config.items().len()];
        let is_inline = parts.len() == 1;
        for (index, part) in parts.iter_mut().enumerate() {
            part.names = if is_inline { Names::default() } else { variables.clone() };
            for &item in &part.items {
                let mut candidates = variable_names(&config.items()[item], loops);
                // Other parts read it as a field of this one, so its name need not say that again.
                let prefix = format!("{}_", part.variable);
                let rest = candidates.first().and_then(|name| name.strip_prefix(&prefix));
                if let Some(rest) = rest.filter(|rest| rest.starts_with(char::is_alphabetic))
                    && !is_inline
                    && config.items()[item].kind != ItemKind::Variable
                {
                    candidates.insert(0, rest.into());
                }
                let candidates = Vec::from_iter(candidates.iter().map(String::as_str));
                places[item] = (
                    index,
                    if candidates.is_empty() {
                        String::new()
                    } else {
                        part.names.value(&candidates)
                    },
                );
            }
        }
        Self { parts, places, modules, types }
    }
}

/// Names for the variable of an item, best first. An item that nothing can refer to has none.
fn variable_names(item: &Item, loops: &NativeLoops) -> Vec<String> {
    if let Some(data) = loops.data(item) {
        let (name, one) = (&data.name, singular(&data.name));
        return vec![
            if one == *name { format!("{name}s") } else { name.clone() },
            format!("{one}_items"),
        ];
    }
    let keyword = item.kind.keyword();
    match (item.kind, &item.labels[..]) {
        (ItemKind::Variable | ItemKind::Local | ItemKind::Module, [name]) => {
            vec![name.clone(), format!("{name}_{keyword}")]
        }
        (ItemKind::Provider, _) => {
            Vec::from_iter(item.address().map(|address| address.names.join("_") + "_provider"))
        }
        (_, [type_name, name]) => {
            let kind = type_name.split_once('_').map_or(&**type_name, |(_, kind)| kind);
            let short = match &**name {
                "this" | "main" | "default" | "current" => kind.into(),
                _ if kind.rsplit('_').next().is_some_and(|noun| {
                    name.contains(noun) || ["resource", "data"].contains(&noun)
                }) =>
                {
                    name.clone()
                }
                _ => format!("{name}_{kind}"),
            };
            vec![short, format!("{name}_{kind}"), format!("{name}_{kind}_{keyword}")]
        }
        _ => Vec::new(),
    }
}

/// Names for a part of a file, best first: the title of its section, its one kind of block, the
/// file's `module`, and its largest blocks.
fn subjects(config: &Module, run: &[usize], (file, line): Section, module: &str) -> Vec<String> {
    let heading = config.comments.heading(Location { file, line, last_line: line });
    let mut names = Vec::from_iter(heading.and_then(title));
    let items = run.iter().map(|item| &config.items()[*item]).filter(|item| item.at.line > 0);
    let mut items = Vec::from_iter(items);
    let kind = items.first().map(|first| first.kind);
    let kind = match kind.filter(|kind| items.iter().all(|item| item.kind == *kind)) {
        Some(ItemKind::Data) => Some("data".into()),
        Some(kind @ (ItemKind::Local | ItemKind::Variable | ItemKind::Provider)) => {
            Some(format!("{}s", kind.keyword()))
        }
        _ => None,
    };
    names.extend(kind.clone().or_else(|| Some(module.into())));
    names.extend(kind.map(|kind| format!("{module}_{kind}")));
    items.retain(|item| item.kind.has_type() || item.kind == ItemKind::Module);
    items.sort_by_key(|item| std::cmp::Reverse(size(item)));
    names.extend(items.into_iter().map(|item| noun(item).into()));
    names
}

/// A heading as a name, unless it is a sentence, whose first words would be only a scrap of it.
fn title(heading: &str) -> Option<String> {
    const VERBS: [&str; 7] = ["add", "allow", "configure", "create", "get", "manage", "set"];
    const LINKS: [&str; 9] = ["a", "an", "for", "from", "in", "of", "the", "to", "with"];
    let heading = heading.to_lowercase();
    let mut words = Vec::from_iter(heading.split_whitespace());
    if words.first().is_some_and(|first| VERBS.contains(first)) {
        words.remove(0);
    }
    let is_title = (1..=4).contains(&words.len()) && !words.iter().any(|word| LINKS.contains(word));
    is_title.then(|| words.join(" "))
}

/// How many expressions `item` has.
fn size(item: &Item) -> usize {
    let mut size = 1;
    // A variable is one short statement, whatever its type.
    item.walk(&mut |_| size += usize::from(item.kind != ItemKind::Variable));
    size
}

/// The section of each item.
fn sections(config: &Module) -> Vec<Section> {
    let mut sizes = BTreeMap::<usize, usize>::new();
    config.items().iter().for_each(|item| *sizes.entry(item.at.file).or_default() += size(item));
    let places = || config.items().iter().map(|item| item.at);
    let headed =
        places().filter(|at| sizes[&at.file] > PART_SIZE && config.comments.heading(*at).is_some());
    let starts = BTreeSet::from_iter(headed.map(|at| (at.file, at.line)));
    places()
        .map(|at| {
            starts
                .range((at.file, 0)..=(at.file, at.line))
                .next_back()
                .copied()
                .unwrap_or((at.file, 0))
        })
        .collect()
}

/// Cuts a run into pieces of about [`PART_SIZE`].
fn split(config: &Module, run: Vec<usize>) -> Vec<Vec<usize>> {
    let (mut parts, mut total) = (vec![Vec::new()], 0);
    for item in run {
        if total > PART_SIZE {
            parts.push(Vec::new());
            total = 0;
        }
        total += size(&config.items()[item]);
        parts.last_mut().into_iter().for_each(|part| part.push(item));
    }
    parts
}

/// Groups the items into runs. A run is from one section, and every item comes after all that it
/// refers to.
fn runs(config: &Module, sections: &[Section]) -> Checked<Vec<Vec<usize>>> {
    let (needs, mut pending) = needs(config)?;
    let section = |item: usize| sections[item];
    let (mut is_placed, mut runs) = (vec![false; needs.len()], Vec::new());
    while !pending.is_empty() {
        // An item is ready if it needs nothing more from other sections.
        let (mut is_ready, mut whole, mut crossing) =
            (is_placed.clone(), BTreeMap::<_, BTreeSet<_>>::new(), Vec::new());
        for &item in &pending {
            let unplaced = || needs[item].iter().copied().filter(|need| !is_placed[*need]);
            is_ready[item] =
                unplaced().all(|need| is_ready[need] && section(need) == section(item));
            crossing.extend(
                unplaced().filter(|need| section(*need) != section(item)).map(|need| (item, need)),
            );
            whole.entry(section(item)).or_default().insert(item);
        }
        let complete = whole.into_values().filter(|items| items.iter().all(|item| is_ready[*item]));
        let next = complete.min_by_key(|items| {
            items.iter().map(|item| usual_position(&config.items()[*item])).min()
        });

        // The sections need each other, so one is split: its items that others need go first. Needs
        // of a section that nothing else needs are served last.
        let next = next.or_else(|| {
            let (is_needed, mut awaited) = (
                BTreeSet::from_iter(crossing.iter().map(|(_, need)| section(*need))),
                BTreeMap::new(),
            );
            for &(item, need) in crossing.iter().filter(|(_, need)| is_ready[*need]) {
                awaited
                    .entry((!is_needed.contains(&section(item)), section(need)))
                    .or_insert_with(BTreeSet::new)
                    .insert(need);
            }
            awaited.into_values().next()
        });
        let Some(next) = next else {
            unreachable!("the first item that is not ready needs one that is")
        };
        let mut run = Vec::new();
        next.into_iter().for_each(|item| drop(visit(item, &needs, &mut is_placed, &mut run)));
        pending.retain(|item| !is_placed[*item]);
        runs.push(run);
    }
    Ok(runs)
}

/// The order in which people write blocks that do not depend on each other.
fn usual_position(item: &Item) -> usize {
    match item.kind {
        ItemKind::Terraform => 0,
        ItemKind::Variable => 1,
        ItemKind::Provider => 2,
        ItemKind::Output => 4,
        _ => 3,
    }
}

/// What each item refers to, and an order in which all of that comes before it.
///
/// Terraform allows a cycle through a variable's validation or through a module's outputs. One such
/// reference in each cycle is left out here, and becomes raw code.
fn needs(config: &Module) -> Checked<(Vec<Vec<usize>>, Vec<usize>)> {
    let (mut needs, mut unbreakable) = (Vec::new(), BTreeSet::new());
    for (index, item) in config.items().iter().enumerate() {
        let mut targets = BTreeSet::new();
        config.references(item, &mut |target, argument| {
            targets.insert(target);
            if item.kind != ItemKind::Variable
                && (config.items()[target].kind != ItemKind::Module || argument == "depends_on")
            {
                unbreakable.insert((index, target));
            }
        });
        targets.remove(&index);
        needs.push(Vec::from_iter(targets));
    }
    let (mut is_placed, mut order) = (vec![false; needs.len()], Vec::new());
    for start in 0..needs.len() {
        while let Err(cycle) = visit(start, &needs, &mut is_placed, &mut order) {
            let mut links = cycle.iter().copied().zip(cycle.iter().copied().cycle().skip(1));
            let Some((from, to)) = links.find(|link| !unbreakable.contains(link)) else {
                let names = Vec::from_iter(
                    cycle.iter().take(10).map(|item| config.items()[*item].to_string()),
                );
                return config.items()[cycle[0]]
                    .at
                    .refuse(format!("these refer to each other: {}", names.join(", ")));
            };
            needs[from].retain(|need| *need != to);
        }
    }
    Ok((needs, order))
}

/// Appends `start` to `order`, after all that it needs and that is not placed yet. Fails with a
/// cycle.
fn visit(
    start: usize,
    needs: &[Vec<usize>],
    is_placed: &mut [bool],
    order: &mut Vec<usize>,
) -> Result<(), Vec<usize>> {
    let mut path = Vec::from_iter((!is_placed[start]).then(|| (start, needs[start].iter())));
    let mut on_path = BTreeSet::from([start]);
    while let Some((item, remaining)) = path.last_mut() {
        match remaining.find(|need| !is_placed[**need]) {
            Some(&need) if on_path.insert(need) => path.push((need, needs[need].iter())),
            Some(need) => {
                return Err(path
                    .iter()
                    .map(|(item, _)| *item)
                    .skip_while(|item| item != need)
                    .collect());
            }
            None => {
                is_placed[*item] = true;
                order.push(*item);
                path.pop();
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_title_names_a_function() {
        let headings = ["IAM Role", "Create Container Cluster", "Get ID of created cluster", "Set"];
        let expected = [Some("iam role"), Some("container cluster"), None, None];
        assert_eq!(headings.map(super::title), expected.map(|title| title.map(String::from)));
    }
}
