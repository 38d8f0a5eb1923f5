//! From a raw schema to the model.

use std::collections::{BTreeMap, HashMap};

use cdk_project::ProviderRequest;

use super::names::{self, TypeNames};
use super::values::{self, ValueTable, ValuesId};
use super::{
    Docs, Element, Field, Form, Function, Kind, LONGEST_TUPLE, Mode, Object, Parameter, Presence,
    Provider, Shape, ShapeId, Type,
};
use crate::Result;
use crate::schema::{Schema, raw};

pub fn kinds(schema: &Schema) -> [(Kind, &raw::Unparsed); 4] {
    [
        (Kind::Resource, &schema.raw.resource_schemas),
        (Kind::DataSource, &schema.raw.data_source_schemas),
        (Kind::Ephemeral, &schema.raw.ephemeral_resource_schemas),
        (Kind::Action, &schema.raw.action_schemas),
    ]
}

pub fn provider(
    request: &ProviderRequest,
    schema: &Schema,
    wanted: impl Fn(&str) -> bool,
) -> Result<Provider> {
    let mut shapes = Shapes::default();
    let configuration =
        schema.raw.provider.as_ref().map(|json| schema.decode("provider", json)).transpose()?;
    let names = TypeNames {
        handle: "Provider".into(),
        builder: "ProviderBuilder".into(),
        module: "provider".into(),
    };
    let mut elements = vec![shapes.element(
        Kind::Provider,
        &request.name,
        names,
        configuration.unwrap_or_default(),
    )];

    for (kind, types) in kinds(schema) {
        // Every type is named, wanted or not, so that widening `include` renames nothing.
        let short_names = Vec::from_iter(
            types.keys().map(|name| names::without_prefix(name, request.type_name())),
        );
        let all_names = names::types(
            &short_names,
            if kind.module().is_none() { names::ROOT_ITEMS } else { &[] },
        );
        for ((type_name, json), names) in
            types.iter().zip(all_names).filter(|((name, _), _)| wanted(name))
        {
            elements.push(shapes.element(kind, type_name, names, schema.decode(type_name, json)?));
        }
    }
    let functions = shapes.functions(schema)?;
    let mut values = ValueTable::default();
    values.unasked = schema.answers.as_ref().err().cloned();
    if let Ok(answers) = &schema.answers {
        for element in &mut elements {
            let answers = answers.get(element.kind, &element.type_name);
            element.values =
                values::add_answers(&mut values, &shapes.named, &element.shape, answers);
        }
    }
    Ok(Provider {
        request: request.clone(),
        version: schema.version.clone(),
        elements,
        functions,
        values,
        shapes: shapes.named,
    })
}

/// The distinct nested shapes. Descriptions count, so that no type carries the documentation of
/// another.
#[derive(Default)]
pub struct Shapes {
    /// Keyed by the shape before its Rust names are filled in: most turn out to be repeats.
    ids: HashMap<Shape, ShapeId>,
    pub named: Vec<Shape>,
}

impl Shapes {
    fn element(
        &mut self,
        kind: Kind,
        type_name: &str,
        names: TypeNames,
        mut raw: raw::Element,
    ) -> Element {
        // Terraform's older SDK adds an optional `id` to every resource, and then refuses any value
        // for it.
        let is_implied = |id: &&mut raw::Attribute| {
            kind == Kind::Resource && id.computed && id.description.is_empty()
        };
        if let Some(id) = raw.block.attributes.get_mut("id").filter(is_implied) {
            id.optional = false;
        }
        let (mut shape, docs) = self.block(raw.block);
        name_fields(&mut shape, Some(kind));
        Element {
            kind,
            type_name: type_name.to_owned(),
            names,
            shape,
            docs,
            values: ValuesId::NONE,
        }
    }

    fn block(&mut self, block: raw::Block) -> (Shape, Docs) {
        let mut shape = self.attributes(block.attributes, true);
        for (name, nested) in block.block_types {
            let (mode, min, max) = (mode(nested.nesting_mode), nested.min_items, nested.max_items);
            let (inner, docs) = self.block(nested.block);
            let presence = if min > 0 { Presence::Required } else { Presence::Optional };
            let ty = collect(mode, self.object(inner));
            shape
                .fields
                .push(Field { docs, ..field(name, ty, Form::Block { mode, min, max }, presence) });
        }
        shape.fields.sort_by(|a, b| a.name.cmp(&b.name));
        (shape, docs(block.description, block.deprecated, block.deprecation_message))
    }

    fn attributes(
        &mut self,
        attributes: BTreeMap<String, raw::Attribute>,
        writable: bool,
    ) -> Shape {
        Shape {
            fields: attributes
                .into_iter()
                .map(|(name, raw)| self.attribute(name, raw, writable))
                .collect(),
            writable,
        }
    }

    fn attribute(&mut self, name: String, raw: raw::Attribute, in_writable: bool) -> Field {
        let presence = match (in_writable, raw.required, raw.optional) {
            (true, true, _) => Presence::Required,
            (true, _, true) => Presence::Optional,
            _ => Presence::Computed,
        };
        let writable = presence != Presence::Computed;
        let (ty, form) = match raw.nested_type {
            Some(nested) => {
                let (mode, inner) =
                    (mode(nested.nesting_mode), self.attributes(nested.attributes, writable));
                (collect(mode, self.object(inner)), Form::Object { mode, needs_all_fields: false })
            }
            None => self.plain(raw.ty, writable),
        };
        let docs = docs(raw.description, raw.deprecated, raw.deprecation_message);
        Field {
            sensitive: raw.sensitive,
            write_only: raw.write_only,
            docs,
            ..field(name, ty, form, presence)
        }
    }

    /// A plain type is set through a closure if it is an object or one collection of them.
    fn plain(&mut self, ty: raw::Type, writable: bool) -> (Type, Form) {
        let (mode, item) = match &ty {
            raw::Type::Collection(nesting, item) => (mode(*nesting), &**item),
            single => (Mode::Single, single),
        };
        // The fields to fill with null reach `cdk-core` as one string of words.
        let is_word = |name: &String| !name.is_empty() && !name.contains(char::is_whitespace);
        let has_builder =
            writable && matches!(item, raw::Type::Object(fields) if fields.keys().all(is_word));
        (
            self.ty(ty, has_builder),
            if has_builder { Form::Object { mode, needs_all_fields: true } } else { Form::Value },
        )
    }

    fn ty(&mut self, ty: raw::Type, writable: bool) -> Type {
        match ty {
            raw::Type::String => Type::String,
            raw::Type::Number => Type::Number,
            raw::Type::Bool => Type::Bool,
            raw::Type::Collection(nesting, item) => {
                collect(mode(nesting), self.ty(*item, writable))
            }
            raw::Type::Tuple(items) if (1..=LONGEST_TUPLE).contains(&items.len()) => {
                Type::Tuple(items.into_iter().map(|item| self.ty(item, false)).collect())
            }
            raw::Type::Tuple(_) | raw::Type::Dynamic => Type::Dynamic,
            raw::Type::Object(fields) => {
                let optional = |(name, ty)| {
                    (name, raw::Attribute { ty, optional: true, ..Default::default() })
                };
                let shape = self.attributes(fields.into_iter().map(optional).collect(), writable);
                self.object(shape)
            }
        }
    }

    /// The type of a nested object. [`name_objects`] names it later, together with its siblings.
    pub fn object(&mut self, shape: Shape) -> Type {
        let id = *self.ids.entry(shape).or_insert_with_key(|shape| {
            let mut shape = shape.clone();
            name_fields(&mut shape, None);
            self.named.push(shape);
            ShapeId(self.named.len() - 1)
        });
        Type::Object(Object { shape: id, names: TypeNames::default() })
    }

    fn functions(&mut self, schema: &Schema) -> Result<Vec<Function>> {
        let idents =
            names::methods(&Vec::from_iter(schema.raw.functions.keys().map(String::as_str)), &[]);
        let mut functions = Vec::new();
        for ((name, json), ident) in schema.raw.functions.iter().zip(&idents) {
            functions.push(self.function(name, ident.clone(), schema.decode(name, json)?));
        }
        // A handle is a tuple struct, so its name is also that of a function.
        let taken = Vec::from_iter(idents.iter().map(String::as_str));
        name_objects(
            functions.iter_mut().map(|function| (function.name.clone(), &mut function.returns)),
            &taken,
        );
        Ok(functions)
    }

    fn function(&mut self, name: &str, ident: String, raw: raw::Function) -> Function {
        let fixed = raw.parameters.len();
        let all = Vec::from_iter(raw.parameters.into_iter().chain(raw.variadic_parameter));
        let idents =
            names::methods(&Vec::from_iter(all.iter().map(|input| input.name.as_str())), &[]);
        let parameter = |(index, (raw, ident)): (usize, (raw::Parameter, String))| Parameter {
            ident,
            ty: self.ty(raw.ty, false).as_input().clone(),
            variadic: index >= fixed,
            description: raw.description,
        };
        let parameters = all.into_iter().zip(idents).enumerate().map(parameter).collect();
        let description = if raw.description.is_empty() { raw.summary } else { raw.description };
        let docs = docs(description, false, raw.deprecation_message);
        Function {
            name: name.to_owned(),
            ident,
            parameters,
            returns: self.ty(raw.return_type, false),
            docs,
        }
    }
}

pub fn field(name: String, ty: Type, form: Form, presence: Presence) -> Field {
    Field {
        name,
        ty,
        form,
        presence,
        sensitive: false,
        write_only: false,
        setter: None,
        getter: None,
        docs: Docs::default(),
    }
}

fn docs(description: String, deprecated: bool, message: String) -> Docs {
    Docs { description, deprecation: (deprecated || !message.is_empty()).then_some(message) }
}

fn mode(nesting: raw::Nesting) -> Mode {
    match nesting {
        raw::Nesting::Single => Mode::Single,
        raw::Nesting::List => Mode::List,
        raw::Nesting::Set => Mode::Set,
        raw::Nesting::Map => Mode::Map,
    }
}

pub fn collect(mode: Mode, item: Type) -> Type {
    match mode {
        Mode::Single => item,
        Mode::List => Type::List(Box::new(item)),
        Mode::Set => Type::Set(Box::new(item)),
        Mode::Map => Type::Map(Box::new(item)),
    }
}

/// Names the methods and nested types of an element of `kind`, or else of a nested object.
pub fn name_fields(shape: &mut Shape, kind: Option<Kind>) {
    let wire_names = Vec::from_iter(shape.fields.iter().map(|field| field.name.as_str()));
    let setters = names::methods(&wire_names, &names::builder_methods(kind));
    let getters = names::methods(&wire_names, &names::handle_methods(kind));
    let can_be_referred_to = !matches!(kind, Some(Kind::Provider | Kind::Action));
    for ((field, setter), getter) in shape.fields.iter_mut().zip(setters).zip(getters) {
        field.setter = (field.presence != Presence::Computed).then_some(setter);
        field.getter = (can_be_referred_to && !field.write_only).then_some(getter);
    }
    name_objects(shape.fields.iter_mut().map(|field| (field.name.clone(), &mut field.ty)), &[]);
}

/// Names the objects in `types`, which share a module, after what holds them.
pub fn name_objects<'a>(types: impl Iterator<Item = (String, &'a mut Type)>, reserved: &[&str]) {
    fn find<'a>(name: String, ty: &'a mut Type, found: &mut Vec<(String, &'a mut Object)>) {
        match ty {
            Type::String | Type::Number | Type::Bool | Type::Dynamic => {}
            Type::List(item) | Type::Set(item) | Type::Map(item) => find(name, item, found),
            Type::Tuple(items) => {
                items
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, item)| find(format!("{name}_{index}"), item, found));
            }
            Type::Object(object) => found.push((name, object)),
        }
    }
    let mut found = Vec::new();
    types.for_each(|(name, ty)| find(name, ty, &mut found));
    let all_names =
        names::types(&Vec::from_iter(found.iter().map(|(name, _)| name.as_str())), reserved);
    found.into_iter().zip(all_names).for_each(|((_, object), names)| object.names = names);
}
