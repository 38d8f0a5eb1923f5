//! A large provider as several crates, which Cargo builds side by side and in far less memory.
//!
//! The crate that users name only re-exports the others. A nested shape is one Rust type wherever
//! it is used, so those that several parts use are in one more crate, which is built first.

use std::collections::{BTreeMap, BTreeSet};

use super::code::{Code, Place, put};
use super::objects::{Homes, find_homes};
use super::provider::{Members, description, file_starter, header, open_module};
use crate::model::values::ValuesId;
use crate::model::{Object, Provider, Shape, ShapeId, names};

/// The name of the crate that the parts depend on.
pub const SHARED: &str = "shared";

/// The names of the parts. Their number is fixed, so that an upgrade changes no `Cargo.lock`.
pub const PARTS: [&str; 8] =
    ["part_1", "part_2", "part_3", "part_4", "part_5", "part_6", "part_7", "part_8"];

/// A line that only the code of a split provider has.
pub const SPLIT_MARK: &str = "pub use ::shared::missing;";

/// Bindings above this [`weight`] are split. They take about two seconds to build.
const LARGE: usize = 8_000;

/// The code of a provider in several crates.
pub struct Split {
    /// The crate that users name.
    pub facade: String,
    /// The name and the code of each of [`PARTS`], and then of [`SHARED`].
    pub crates: Vec<(&'static str, String)>,
}

/// Whether `provider` is too large for one crate.
pub fn is_large(provider: &Provider) -> bool {
    let mut seen = BTreeSet::new();
    let weights = provider.elements.iter().map(|one| weight(provider, &one.shape, &mut seen));
    weights.sum::<usize>() > LARGE
}

pub fn split(provider: &Provider) -> Split {
    let (parts, common) = (divide(provider), format!("::{SHARED}"));
    let shared_homes = shared_homes(provider, &parts);
    let new_file = file_starter(provider, &common);
    let start = |homes| {
        let mut out = new_file(homes);
        put!(out.code, "//! A part of a provider's bindings. Use the crate that re-exports it.");
        out.code.file_header();
        out
    };
    let (mut shared, mut crates) = (start(shared_homes.clone()), Vec::new());
    for (name, part) in PARTS.into_iter().zip(&parts) {
        let mut out = start(find_homes(provider, part.objects("crate"), shared_homes.clone()));
        part.write(&mut out, provider, "crate");
        shared.required.append(&mut out.required);
        crates.push((name, out.code.finish()));
    }
    put!(shared.code, "extern crate self as {SHARED};");
    put!(shared.code, "pub {}", description(provider, &Place::Crate));
    for (shape, (home, names)) in &shared_homes {
        let module = home.rsplit(':').next().unwrap_or_default();
        shared.code.open(format_args!("pub mod {module}"));
        shared.code.import_binding();
        let values = provider.values.uses(*shape).first().copied().unwrap_or(ValuesId::NONE);
        shared.nested(home, &Object { shape: *shape, names: (*names).clone() }, values);
        shared.code.close();
    }
    crates.push((SHARED, shared.finish()));
    Split { facade: facade(provider, &parts), crates }
}

/// About how much work the compiler has with `shape` and those below it that are not yet `seen`.
/// The unit is one method.
fn weight(provider: &Provider, shape: &Shape, seen: &mut BTreeSet<ShapeId>) -> usize {
    const TYPES_AND_TRAITS: usize = 6;
    let methods = shape.fields.iter().flat_map(|field| field.getter.iter().chain(&field.setter));
    let mut total = TYPES_AND_TRAITS + methods.count();
    for object in shape.objects() {
        if seen.insert(object.shape) {
            total += weight(provider, &provider[object.shape], seen);
        }
    }
    total
}

/// Parts of about the same weight. The types of one service, such as `aws_s3_*`, stay together,
/// because they share the most shapes.
fn divide(provider: &Provider) -> Vec<Members<'_>> {
    let (mut services, mut seen) = (BTreeMap::<_, (usize, Vec<_>)>::new(), BTreeSet::new());
    for element in &provider.elements {
        let name = names::without_prefix(&element.type_name, provider.request.type_name());
        let (total, elements) = services.entry(name.split('_').next()).or_default();
        *total += weight(provider, &element.shape, &mut seen);
        elements.push(element);
    }
    let whole: usize = services.values().map(|(weight, _)| weight).sum();
    let (mut parts, mut before) = (Vec::from_iter(PARTS.map(|_| Members::default())), 0);
    for (weight, elements) in services.into_values() {
        parts[(before + weight / 2) * PARTS.len() / whole].elements.extend(elements);
        before += weight;
    }
    parts.iter_mut().for_each(|part| part.elements.sort_by_key(|element| element.kind));
    parts[0].functions = &provider.functions;
    parts
}

/// The shapes that several of the `parts` use, each in a module of its own in [`SHARED`].
fn shared_homes<'a>(provider: &'a Provider, parts: &[Members<'a>]) -> Homes<'a> {
    let homes_of = |part: &Members<'a>| find_homes(provider, part.objects("crate"), Homes::new());
    let mut users = BTreeMap::<ShapeId, usize>::new();
    for shape in parts.iter().flat_map(|part| homes_of(part).into_keys()) {
        *users.entry(shape).or_default() += 1;
    }
    let shared = homes_of(&Members::all(provider)).into_iter().filter(|(id, _)| users[id] > 1);
    let place = |(index, (id, (_, names)))| (id, (format!("::{SHARED}::shape_{index}"), names));
    shared.enumerate().map(place).collect()
}

fn facade(provider: &Provider, parts: &[Members<'_>]) -> String {
    let mut code = Code::default();
    header(&mut code, provider);
    put!(code, "{SPLIT_MARK}");
    PARTS.iter().for_each(|part| put!(code, "pub use ::{part}::*;"));
    let kinds = BTreeSet::from_iter(provider.elements.iter().map(|element| element.kind));
    for (kind, module) in kinds.into_iter().filter_map(|kind| Some((kind, kind.module()?))) {
        open_module(&mut code, module, kind.noun());
        for (name, part) in PARTS.iter().zip(parts) {
            if part.elements.iter().any(|element| element.kind == kind) {
                put!(code, "pub use ::{name}::{module}::*;");
            }
        }
        code.close();
    }
    code.finish()
}
