//! Writes Rust that calls every setter and getter of a generated type.

use std::collections::HashSet;
use std::fmt::Write;

use cdk_gen::model::{Element, Field, Form, Kind, Mode, Presence, Provider, Shape, ShapeId, Type};

/// A statement that adds `element` to `stack` as `id` with all its arguments, and reads every
/// attribute into a local. A shape that comes up again gets only what it requires, or wafv2 would
/// take 21,000 blocks.
pub fn exercise(provider: &Provider, element: &Element, id: &str) -> String {
    let path = format!("{}::{}", provider.crate_ident(), element.path());
    let setters = setters(provider, &element.shape, true, &mut HashSet::new());
    let mut code = match element.kind {
        Kind::Provider => format!("{path}::builder(){setters}.alias({id:?}).add_to(stack);\n"),
        _ => format!("let _it = {path}::builder(){setters}.add_to(stack, {id:?});\n"),
    };
    let mut reads = Vec::new();
    read(provider, &element.shape, "_it", &mut HashSet::new(), &mut reads);
    if !reads.is_empty() {
        let pushes = String::from_iter(reads.iter().map(|read| format!("reads.push({read});\n")));
        writeln!(code, "let mut reads = Vec::new();\n{pushes}let _ = stack.local({id:?}, reads);")
            .unwrap();
    }
    // A function of its own, since the compiler's time grows faster than a function's length.
    format!("fn {id}(stack: &Stack) {{\n{code}}}\n{id}(&stack);\n")
}

/// A statement that configures `provider` with only what it requires.
pub fn configure(provider: &Provider) -> String {
    let setters = setters(provider, &provider.elements[0].shape, false, &mut HashSet::new());
    format!("{}::Provider::builder(){setters}.add_to(&stack);\n", provider.crate_ident())
}

/// Statements that call each function of `provider`, without adding the result to any stack.
pub fn call_functions(provider: &Provider) -> String {
    let calls = provider.functions.iter().map(|function| {
        let arguments = function.parameters.iter().map(|input| match input.variadic {
            true => format!("[{}]", value(&input.ty)),
            false => value(&input.ty),
        });
        let arguments = Vec::from_iter(arguments).join(", ");
        format!("let _ = {}::functions::{}({arguments});\n", provider.crate_ident(), function.ident)
    });
    calls.collect()
}

fn setters(provider: &Provider, shape: &Shape, all: bool, seen: &mut HashSet<ShapeId>) -> String {
    let mut code = String::new();
    for field @ Field { ty, form, .. } in
        shape.fields.iter().filter(|field| all || field.presence == Presence::Required)
    {
        let Some(setter) = &field.setter else { continue };
        let (mode, times) = match *form {
            Form::Value => {
                write!(code, "\n.{setter}({})", value(ty.as_input())).unwrap();
                continue;
            }
            Form::Block { mode, min, .. } => (mode, min.max(1)),
            Form::Object { mode, .. } => (mode, 1),
        };
        let inner = ty.objects()[0].shape;
        for _ in 0..times {
            let key = if mode == Mode::Map { ".keyed(\"key\")" } else { "" };
            let setters = setters(provider, &provider[inner], all && seen.insert(inner), seen);
            write!(code, "\n.{setter}(|b| b{key}{setters})").unwrap();
        }
    }
    code
}

fn value(ty: &Type) -> String {
    match ty {
        Type::String | Type::Dynamic => "\"x\"".into(),
        Type::Number => "1".into(),
        Type::Bool => "true".into(),
        Type::List(item) | Type::Set(item) => format!("[{}]", value(item)),
        Type::Map(item) => format!("map! {{ \"key\" => {} }}", value(item)),
        Type::Tuple(_) | Type::Object(_) => "cdk_core::Null".into(),
    }
}

fn read(
    provider: &Provider,
    shape: &Shape,
    from: &str,
    seen: &mut HashSet<ShapeId>,
    reads: &mut Vec<String>,
) {
    for field in &shape.fields {
        let Some(getter) = &field.getter else { continue };
        let (mut path, mut ty) = (format!("{from}.{getter}()"), &field.ty);
        while let Type::List(item) | Type::Set(item) | Type::Map(item) = ty {
            path += if matches!(ty, Type::Map(_)) { ".at(\"key\")" } else { ".at(0)" };
            ty = item;
        }
        match ty {
            Type::Object(object) if seen.insert(object.shape) => {
                read(provider, &provider[object.shape], &path, seen, reads)
            }
            _ => reads.push(path + ".to_expr().dynamic()"),
        }
    }
}
