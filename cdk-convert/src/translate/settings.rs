//! The `terraform` block.

use cdk_hcl::Checked;
use cdk_hcl::syntax::{self, Block, Entry, Expr};
use heck::ToUpperCamelCase;

use super::Translator;
use super::core_api::BACKENDS;
use super::types::Type;
use crate::code::{Code, row};

impl Translator<'_> {
    pub(super) fn settings(&mut self, item: &Block) -> Checked<()> {
        item.only(
            &["required_version"],
            &["required_providers", "backend", "cloud", "provider_meta"],
        )?;
        let mut calls = Vec::new();
        let versions = item.attributes().map(|constraint| constraint.value.constant_text());
        if let versions @ [_, ..] = &versions.collect::<Checked<Vec<_>>>()?[..] {
            calls.push(("required_version", vec![Code::string(&versions.join(", "))]));
        }
        match Vec::from_iter(item.blocks("backend").chain(item.blocks("cloud")))[..] {
            [] => {}
            [backend] => calls.push(("backend", vec![self.backend(backend)?])),
            [_, second, ..] => {
                return second
                    .at
                    .refuse("a configuration can have only one `backend` or `cloud` block");
            }
        }
        for meta in item.blocks("provider_meta") {
            meta.expect_labels(1)?;
            let path = Code::string(&format!("terraform.provider_meta.{}", meta.labels[0]));
            calls.push((
                "add_override",
                vec![path, self.constant(&as_object(meta), &Type::Dynamic)?],
            ));
        }
        let statement =
            |(method, arguments)| row![Code::from("stack").method(method, arguments), ";"];
        self.statement().before = calls.into_iter().map(statement).collect();
        Ok(())
    }

    fn backend(&mut self, block: &Block) -> Checked<Code> {
        block.expect_labels((block.keyword == "backend").into())?;
        let kind = block.labels.first().unwrap_or(&block.keyword);
        let typed = BACKENDS.iter().find(|(name, _)| name == kind).map(|(_, settings)| *settings);
        let mut builder = match typed {
            Some(_) => format!("backend::{}::builder()", kind.to_upper_camel_case()).into(),
            None => Code::call("backend::untyped", [Code::string(kind)]),
        };
        for entry in &block.body {
            let has_setter =
                typed.is_some_and(|settings| settings.split(' ').any(|name| name == entry.name()));
            let (setter, arguments) = match entry {
                Entry::Attribute(setting) if has_setter && setting.value.as_text().is_some() => {
                    (entry.name(), vec![self.constant_text(&setting.value)?])
                }
                Entry::Attribute(setting) => (
                    "set_argument",
                    vec![
                        Code::string(entry.name()),
                        self.constant(&setting.value, &Type::Dynamic)?,
                    ],
                ),
                Entry::Block(_) => ("set_block", self.untyped_setter(entry)?.1),
            };
            builder =
                builder.commented_method(self.comments(entry.at(), block.at), setter, arguments);
        }
        Ok(builder)
    }
}

fn as_object(block: &Block) -> Expr {
    let entry = |entry: &Entry| {
        let value = match entry {
            Entry::Attribute(attribute) => attribute.value.clone(),
            Entry::Block(inner) => as_object(inner),
        };
        (Expr::text(entry.name(), entry.at()), value)
    };
    Expr { kind: syntax::object(block.body.iter().map(entry).collect()), at: block.at }
}
