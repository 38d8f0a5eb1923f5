//! Handles, builders and the modules of their nested types.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::rc::Rc;

use super::code::{Code, put};
use super::constants::Constants;
use super::docs;
use crate::model::names::TypeNames;
use crate::model::values::ValuesId;
use crate::model::{Docs, Field, Form, Object, Presence, Shape, ShapeId, Type};

/// The longest tuple of required arguments that `cdk-core` checks. Longer ones are nested.
const LONGEST_STATE: usize = 16;

/// The model that holds a crate's nested shapes.
type Shapes = dyn std::ops::Index<ShapeId, Output = Shape>;

/// The module that defines each shape, and its names there. Every other use re-exports it.
pub type Homes<'a> = BTreeMap<ShapeId, (String, &'a TypeNames)>;

/// Adds to `homes` the shapes that `roots` lead to. Those are the outermost nested objects, each
/// with the path of its module.
pub fn find_homes<'a>(
    shapes: &'a Shapes,
    roots: impl Iterator<Item = (String, &'a Object)>,
    mut homes: Homes<'a>,
) -> Homes<'a> {
    // Breadth first, so that a shape is defined at its shortest path, which compiler messages show.
    let mut queue = VecDeque::from_iter(roots);
    while let Some((module, Object { shape, names })) = queue.pop_front() {
        homes.entry(*shape).or_insert_with(|| {
            let inner = format!("{module}::{}", names.module);
            queue
                .extend(shapes[*shape].objects().into_iter().map(|object| (inner.clone(), object)));
            (module, names)
        });
    }
    homes
}

/// Writes the object types of one file.
pub struct Objects<'a> {
    pub code: Code,
    /// Whether setters convert values to their declared types, as Terraform will not where it knows
    /// no schema.
    pub converts_values: bool,
    /// The setters of required arguments, each of which has a marker type in `missing`.
    pub required: BTreeSet<&'a str>,
    /// The path of the module that has `missing`, and a provider's description.
    pub common: String,
    /// The shapes that every list of them holds at most once.
    pub only_blocks: Rc<BTreeSet<ShapeId>>,
    pub constants: Constants<'a>,
    /// The address of the page that describes each shape.
    pub pages: Rc<HashMap<ShapeId, String>>,
    shapes: &'a Shapes,
    with_docs: bool,
    homes: Homes<'a>,
    /// For a shape whose allowed values differ by place, the first module with each set of them.
    variants: HashMap<(ShapeId, ValuesId), String>,
}

impl<'a> Objects<'a> {
    pub fn new(shapes: &'a Shapes, with_docs: bool, homes: Homes<'a>, common: &str) -> Self {
        let (code, converts_values, required, only_blocks, constants, pages, variants) =
            Default::default();
        Self {
            code,
            converts_values,
            required,
            common: common.into(),
            only_blocks,
            constants,
            pages,
            shapes,
            with_docs,
            homes,
            variants,
        }
    }

    /// The documentation of an item: `summary`, then what the provider says.
    pub fn document(&mut self, summary: &str, docs: &Docs) {
        let with_docs = self.with_docs;
        let description = if with_docs { docs::markdown(&docs.description) } else { String::new() };
        let gap = if summary.is_empty() || description.is_empty() { "" } else { "\n\n" };
        self.code.doc(&format!("{summary}{gap}{description}"));
        match docs.deprecation.as_deref().map(docs::one_line) {
            Some(note) if with_docs && !note.is_empty() => {
                put!(self.code, "#[deprecated = {note:?}]")
            }
            Some(_) => put!(self.code, "#[deprecated = \"the provider has deprecated this\"]"),
            None => {}
        }
    }

    /// Lets a search of the documentation for the Terraform name find the next item.
    pub fn alias(&mut self, name: &str, ident: &str) {
        let is_allowed = !name.is_empty()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
        if name != ident && is_allowed {
            put!(self.code, "#[doc(alias = {name:?})]");
        }
    }

    /// Defines a type in the current module, whose path is `module`. Its documentation has been
    /// written.
    pub fn define(&mut self, module: &str, names: &TypeNames, shape: &'a Shape, values: ValuesId) {
        self.types(names, shape, &[values]);
        self.inner_module(module, names, shape, values);
    }

    /// Defines or re-exports a nested object in the current module, whose path is `module`.
    /// `values` is what it allows here.
    pub fn nested(&mut self, module: &str, object: &Object, values: ValuesId) {
        let (shape, names) = (&self.shapes[object.shape], &object.names);
        let uses = self.constants.table.uses(object.shape);
        if self.is_home(module, object) {
            let what =
                if shape.writable { "A nested block or object" } else { "An object to read" };
            match self.pages.get(&object.shape) {
                Some(page) => put!(self.code, "/// {what}, described at <{page}>."),
                None => put!(self.code, "/// {what}."),
            }
            self.types(names, shape, uses);
            self.inner_module(module, names, shape, values);
            if self.only_blocks.contains(&object.shape) {
                put!(self.code, "impl b::OnlyBlock for {} {{}}", names.handle);
            }
            return;
        }
        let has_module = !shape.objects().is_empty() || self.constants.has_any(shape, values);
        let (home, there) = &self.homes[&object.shape];
        let items = [
            (true, &there.handle, &names.handle),
            (shape.writable, &there.builder, &names.builder),
            (has_module && uses.len() <= 1, &there.module, &names.module),
        ];
        let rename = |(_, from, to): (_, &String, &String)| {
            if from == to { to.clone() } else { format!("{from} as {to}") }
        };
        let items = Vec::from_iter(items.into_iter().filter(|(exists, ..)| *exists).map(rename));
        put!(self.code, "pub use {home}::{{{}}};", items.join(", "));
        if !has_module || uses.len() <= 1 {
            return;
        }
        // The type is the same everywhere, but its constants are not.
        if let Some(first) = self.variants.get(&(object.shape, values)) {
            return put!(self.code, "pub use {first} as {};", names.module);
        }
        self.variants.insert((object.shape, values), format!("{module}::{}", names.module));
        self.inner_module(module, names, shape, values);
    }

    /// The handle and the builder, whose arguments allow each of `uses` somewhere.
    fn types(&mut self, names: &TypeNames, shape: &'a Shape, uses: &[ValuesId]) {
        self.handle(names, shape);
        if shape.writable {
            self.builder(names, shape, uses);
        }
    }

    /// The module with a type's nested types and constants, if it has any.
    fn inner_module(&mut self, module: &str, names: &TypeNames, shape: &Shape, values: ValuesId) {
        let nested = self.constants.table[values].objects(shape);
        let content = match (!nested.is_empty(), self.constants.has_any(shape, values)) {
            (false, false) => return,
            (true, false) => "blocks and objects",
            (false, true) => "allowed values",
            (true, true) => "blocks, objects and allowed values",
        };
        put!(self.code, "/// The {content} of `{}`.", names.handle);
        self.code.open(format_args!("pub mod {}", names.module));
        let inner = format!("{module}::{}", names.module);
        if nested.iter().any(|(object, _)| self.is_home(&inner, object)) {
            self.code.import_binding();
        }
        self.constants.write(&mut self.code, &inner, shape, values);
        nested.into_iter().for_each(|(object, values)| self.nested(&inner, object, values));
        self.code.close();
    }

    /// Ends the file with the markers that name a missing argument in compiler messages.
    pub fn finish(mut self) -> String {
        put!(self.code, "/// In a builder's type, the required arguments that it still lacks.");
        self.code.open(format_args!("pub mod missing"));
        self.required.iter().for_each(|name| put!(self.code, "pub struct {name};"));
        self.code.close();
        self.code.finish()
    }

    fn is_home(&self, module: &str, object: &Object) -> bool {
        let (home, names) = &self.homes[&object.shape];
        home == module && **names == object.names
    }

    fn handle(&mut self, TypeNames { handle, builder, module }: &TypeNames, shape: &Shape) {
        put!(self.code, "pub struct {handle}(b::Term);");
        put!(self.code, "::cdk_core::object_type!({handle});");
        self.code.open(format_args!("impl {handle}"));
        if shape.writable {
            put!(
                self.code,
                "#[inline] pub fn builder() -> {builder} {{ {builder}(b::Draft::EMPTY) }}"
            );
        }
        for field @ Field { name, .. } in &shape.fields {
            let Some(getter) = &field.getter else { continue };
            self.document("", &field.docs);
            self.alias(name, getter);
            let returned = reference_type(&field.ty, module);
            put!(
                self.code,
                "#[inline] pub fn {getter}(&self) -> {returned} {{ self.0.get({name:?}) }}"
            );
        }
        self.code.close();
    }

    fn builder(
        &mut self,
        names @ TypeNames { handle, builder, .. }: &TypeNames,
        shape: &'a Shape,
        uses: &[ValuesId],
    ) {
        let required = shape.fields.iter().filter(|field| field.presence == Presence::Required);
        let required = Vec::from_iter(required.flat_map(|field| field.setter.as_deref()));
        self.required.extend(&required);
        let unset = state(Vec::from_iter(
            required.iter().map(|setter| format!("{}::missing::{setter}", self.common)),
        ));
        put!(self.code, "/// Builds a [`{handle}`].");
        put!(self.code, "#[must_use] pub struct {builder}<S = {unset}>(b::Draft<S>);");
        put!(self.code, "::cdk_core::builder_type!({builder}, {handle});");

        let slots = Vec::from_iter((0..required.len()).map(|index| format!("S{index}")));
        let generics =
            if slots.is_empty() { String::new() } else { format!("<{}>", slots.join(", ")) };
        self.code.open(format_args!("impl{generics} {builder}<{}>", state(slots.clone())));
        for field in &shape.fields {
            let Some(setter) = &field.setter else { continue };
            let next_state = required.iter().position(|name| name == setter).map(|index| {
                let mut slots = slots.clone();
                slots[index] = "b::Given".into();
                state(slots)
            });
            let summary = if self.with_docs {
                let values = self.constants.note(&names.module, shape, field, uses);
                format!("{} {values}", usage(field))
            } else {
                String::new()
            };
            self.document(summary.trim(), &field.docs);
            self.setter(names, field, setter, next_state);
        }
        self.code.close();
    }

    /// `next_state` is the builder's state after a required argument. The documentation has been
    /// written.
    fn setter(
        &mut self,
        TypeNames { builder, module, .. }: &TypeNames,
        field: &Field,
        setter: &str,
        next_state: Option<String>,
    ) {
        let name = &field.name;
        let closure = |object: &Object| {
            let TypeNames { handle, builder, .. } = &object.names;
            format!(
                "<R: b::Block<{module}::{handle}>>(self, build: impl FnOnce({module}::{builder}) \
                 -> R)"
            )
        };
        let value = |accepts| {
            format!("(self, value: impl b::{accepts}<{}>)", rust_type(field.ty.as_input(), module))
        };
        let converted = if self.converts_values { "_converted" } else { "" };
        let (parameters, call) = match (field.form, &field.ty.objects()[..]) {
            (Form::Block { mode, min, max }, [object]) => (
                closure(object),
                format!("block({name:?}, b::Mode::{mode:?}, {min}, {max}, build)"),
            ),
            (Form::Object { mode, needs_all_fields }, [object]) => {
                let fields = self.shapes[object.shape].fields.iter().filter(|_| needs_all_fields);
                let nulls = Vec::from_iter(fields.map(|field| field.name.as_str())).join(" ");
                (closure(object), format!("object({name:?}, b::Mode::{mode:?}, {nulls:?}, build)"))
            }
            _ if next_state.is_some() => {
                (value("IntoExpr"), format!("require{converted}({name:?}, value)"))
            }
            _ => (value("IntoOptional"), format!("set{converted}({name:?}, value)")),
        };
        self.alias(name, setter);
        let (returned, constructor) = match next_state {
            Some(state) => (format!("{builder}<{state}>"), builder.as_str()),
            None => ("Self".into(), "Self"),
        };
        // Being generic, it is compiled only where it is called, as an `#[inline]` getter is.
        put!(
            self.code,
            "#[track_caller] pub fn {setter}{parameters} -> {returned} {{ \
             {constructor}(self.0.{call}) }}"
        );
    }
}

/// The notes on a setter that its signature does not show, such as "Required."
fn usage(field: &Field) -> String {
    use crate::model::Mode;
    let repetition = match field.form {
        Form::Value
        | Form::Block { mode: Mode::Single, .. }
        | Form::Object { mode: Mode::Single, .. } => "",
        Form::Block { max: 1, .. } => "One block at most.",
        Form::Block { mode: Mode::Map, .. } | Form::Object { mode: Mode::Map, .. } => {
            "Each call adds one, named with `keyed`."
        }
        Form::Block { .. } | Form::Object { .. } => "Each call adds one.",
    };
    let marks = [
        (field.presence == Presence::Required, "Required."),
        (field.sensitive, "Sensitive."),
        (field.write_only, "Write-only."),
    ];
    let notes = marks
        .into_iter()
        .chain([(!repetition.is_empty(), repetition)])
        .filter(|(applies, _)| *applies);
    Vec::from_iter(notes.map(|(_, note)| note)).join(" ")
}

/// The type that records which required arguments a builder has, with one slot for each.
fn state(slots: Vec<String>) -> String {
    if slots.len() <= LONGEST_STATE {
        tuple(&slots)
    } else {
        state(slots.chunks(LONGEST_STATE).map(tuple).collect())
    }
}

fn tuple(items: &[String]) -> String {
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// The marker type of `ty`, whose objects are in `module`.
pub fn rust_type(ty: &Type, module: &str) -> String {
    match ty {
        Type::String => "b::String".into(),
        Type::Number => "b::Number".into(),
        Type::Bool => "b::bool".into(),
        Type::Dynamic => "b::Dynamic".into(),
        Type::List(item) => format!("b::List<{}>", rust_type(item, module)),
        Type::Set(item) => format!("b::Set<{}>", rust_type(item, module)),
        Type::Map(item) => format!("b::Map<{}>", rust_type(item, module)),
        Type::Tuple(items) => {
            tuple(&Vec::from_iter(items.iter().map(|item| rust_type(item, module))))
        }
        Type::Object(object) => format!("{module}::{}", object.names.handle),
    }
}

/// What reading a value of type `ty` gives: a handle for an object, an expression for anything
/// else.
pub fn reference_type(ty: &Type, module: &str) -> String {
    if matches!(ty, Type::Object(_)) {
        rust_type(ty, module)
    } else {
        format!("b::Expr<{}>", rust_type(ty, module))
    }
}
