//! The documents that JSON Schemas describe, as Rust sees them.
//!
//! Typify resolves a schema into a graph of types. They become the same builders as a provider's
//! blocks, not typify's own structs: those would need `Some(..)` and `.into()`, and take no
//! expression for a number.

use std::collections::{BTreeMap, HashMap};
use std::ops::Index;

use serde_json::{Value, from_value};
use typify_impl::{TypeDetails, TypeId, TypeSpace, TypeStruct};

use super::enums;
use super::lower::{Shapes, collect, field, name_fields};
use super::names::{self, TypeNames};
use super::values::{ValueTable, ValuesId};
use super::{Docs, Field, Form, Mode, Presence, Shape, ShapeId, Type};
use crate::schema::json::{Purpose, Root};
use crate::schema::structure::Structure;

/// Typify recurses with large frames; this is room for the deepest schema that it is given.
const STACK_BYTES: usize = 64 << 20;

/// The types of one generated crate.
pub struct Documents {
    /// By the module that holds them, which is the version for a custom resource. The root is "".
    pub modules: BTreeMap<String, Vec<Document>>,
    pub values: ValueTable,
    shapes: Vec<Shape>,
}

/// One top-level type.
pub struct Document {
    /// The `kind` of a custom resource.
    pub name: String,
    pub names: TypeNames,
    pub purpose: Purpose,
    pub shape: Shape,
    pub docs: Docs,
    pub values: ValuesId,
}

impl Documents {
    pub fn new(roots: Vec<Root>) -> Result<Self, String> {
        let worker =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| Self::lower(roots));
        worker
            .map_err(|cause| cause.to_string())?
            .join()
            .map_err(|_| "typify cannot resolve this schema")?
    }

    fn lower(roots: Vec<Root>) -> Result<Self, String> {
        let (mut shapes, mut modules) = (Shapes::default(), BTreeMap::<_, Vec<_>>::new());
        let mut table = ValueTable::default();
        for Root { name, schema, purpose } in roots {
            let shape = root_shape(&mut shapes, &schema, purpose == Purpose::HelmValues)
                .map_err(|cause| format!("in `{name}`, {cause}"))?;
            let values = table.add(&shapes.named, &shape, &enums::Schemas::of(&schema));
            let module = match &purpose {
                Purpose::CustomResource { version, .. } => {
                    names::types(&[version], &["missing"]).remove(0).module
                }
                _ => String::new(),
            };
            let docs = docs(schema["description"].as_str());
            modules.entry(module).or_default().push(Document {
                name,
                names: TypeNames::default(),
                purpose,
                shape,
                docs,
                values,
            });
        }
        for documents in modules.values_mut() {
            let all_names = names::types(
                &Vec::from_iter(documents.iter().map(|one| one.name.as_str())),
                &["missing"],
            );
            documents
                .iter_mut()
                .zip(all_names)
                .for_each(|(document, names)| document.names = names);
        }
        Ok(Self { modules, values: table, shapes: shapes.named })
    }
}

impl Index<ShapeId> for Documents {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.shapes[id.0]
    }
}

fn root_shape(shapes: &mut Shapes, schema: &Value, has_defaults: bool) -> Result<Shape, String> {
    let (mut structure, root) = Structure::of(schema)?;
    let mut space = TypeSpace::default();
    let mut resolve = || -> Result<TypeId, Box<dyn std::error::Error>> {
        let definitions = std::mem::take(&mut structure.definitions).into_iter();
        let definitions =
            definitions.map(|(name, schema)| from_value(schema).map(|schema| (name, schema)));
        space.add_ref_types(definitions.collect::<Result<Vec<_>, _>>()?)?;
        Ok(space.add_type(&from_value(root.clone())?)?)
    };
    let root = resolve().map_err(|cause| cause.to_string())?;

    let mut lowering =
        Lowering { space: &space, structure: &structure, shapes, objects: HashMap::new() };
    let Type::Object(object) = lowering.ty(&root, Some(has_defaults)) else {
        return Err("the schema does not describe an object with `properties`".into());
    };
    let mut shape = shapes.named[object.shape.0].clone();
    name_fields(&mut shape, None);
    let reserved = [names::builder_methods(None), vec!["build"]].concat();
    let setters = names::methods(
        &Vec::from_iter(shape.fields.iter().map(|field| field.name.as_str())),
        &reserved,
    );
    shape.fields.iter_mut().zip(setters).for_each(|(field, setter)| field.setter = Some(setter));
    Ok(shape)
}

struct Lowering<'a> {
    space: &'a TypeSpace,
    structure: &'a Structure<'a>,
    shapes: &'a mut Shapes,
    /// A definition is lowered once, however many paths lead to it.
    objects: HashMap<(TypeId, bool), Type>,
}

impl Lowering<'_> {
    /// `has_defaults` is whether Helm's merge can supply the fields of an object here. It is `None`
    /// where an object can have no builder, and is dynamic so that `object!` fits.
    fn ty(&mut self, id: &TypeId, has_defaults: Option<bool>) -> Type {
        self.within(id, has_defaults, false)
    }

    fn within(&mut self, id: &TypeId, has_defaults: Option<bool>, in_collection: bool) -> Type {
        let Ok(found) = self.space.get_type(id) else { return Type::Dynamic };
        let for_items = has_defaults.filter(|_| !in_collection);
        match (found.details(), has_defaults) {
            (TypeDetails::String, _) => Type::String,
            (TypeDetails::Builtin("bool"), _) => Type::Bool,
            (TypeDetails::Builtin("f64"), _) => Type::Number,
            (TypeDetails::Option(inner) | TypeDetails::Box(inner), _) => {
                self.within(&inner, has_defaults, in_collection)
            }
            (TypeDetails::Newtype(alias), _) => {
                self.within(&alias.inner(), has_defaults, in_collection)
            }
            // Helm replaces a list whole.
            (TypeDetails::Vec(item), _) => {
                collect(Mode::List, self.within(&item, for_items.map(|_| false), true))
            }
            (TypeDetails::Map(_, item), _) => match self.within(&item, for_items, true) {
                Type::Dynamic => Type::Dynamic,
                item => collect(Mode::Map, item),
            },
            (TypeDetails::Struct(object), Some(has_defaults)) => {
                self.object(id, &object, has_defaults)
            }
            _ => Type::Dynamic,
        }
    }

    fn object<'t>(&mut self, id: &TypeId, object: &'t TypeStruct<'t>, has_defaults: bool) -> Type {
        if let Some(known) = self.objects.get(&(id.clone(), has_defaults)) {
            return known.clone();
        }
        let mut fields = Vec::new();
        for property in object.properties_info() {
            let Some(name) = self.structure.property(property.name) else { continue };
            let ty = self.ty(&property.type_id, Some(has_defaults));
            let presence = if property.required && !has_defaults {
                Presence::Required
            } else {
                Presence::Optional
            };
            let form = form_of(&ty);
            fields.push(Field {
                docs: docs(property.description),
                ..field(name.into(), ty, form, presence)
            });
        }
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        let ty = if fields.is_empty() {
            Type::Dynamic
        } else {
            self.shapes.object(Shape { fields, writable: true })
        };
        self.objects.insert((id.clone(), has_defaults), ty.clone());
        ty
    }
}

fn form_of(ty: &Type) -> Form {
    let mode = match ty {
        _ if ty.objects().is_empty() => return Form::Value,
        Type::List(_) => Mode::List,
        Type::Map(_) => Mode::Map,
        _ => Mode::Single,
    };
    Form::Object { mode, needs_all_fields: false }
}

fn docs(description: Option<&str>) -> Docs {
    Docs { description: description.unwrap_or_default().into(), deprecation: None }
}
