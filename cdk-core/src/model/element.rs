//! Elements: the top-level blocks of a stack.

use std::rc::Rc;

use cdk_project::schema_table;

use super::body::Body;
use super::ids::ScopeId;
use crate::error::At;
use crate::schema::{ModuleSchema, ProviderSchema, Schema};

/// Every kind of top-level block.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ElementKind {
    Resource,
    DataSource,
    Ephemeral,
    Action,
    Module,
    Provider,
    Local,
    Variable,
    Output,
    Check,
    Import,
    Moved,
    Removed,
    /// A block that this crate knows nothing about.
    Other,
}

impl ElementKind {
    /// Each kind's keyword, and what stands before the labels in an address.
    const WORDS: [(Self, &str, &str); 13] = [
        (Self::Resource, "resource", ""),
        (Self::DataSource, "data", "data."),
        (Self::Ephemeral, "ephemeral", "ephemeral."),
        (Self::Action, "action", "action."),
        (Self::Module, "module", "module."),
        (Self::Provider, "provider", ""),
        (Self::Local, "locals", "local."),
        (Self::Variable, "variable", "var."),
        (Self::Output, "output", "output."),
        (Self::Check, "check", "check."),
        (Self::Import, "import", "import"),
        (Self::Moved, "moved", "moved"),
        (Self::Removed, "removed", "removed"),
    ];

    pub(crate) fn keyword(self) -> &'static str {
        Self::WORDS.get(self as usize).map_or("", |words| words.1)
    }

    pub(crate) fn address_prefix(self) -> &'static str {
        Self::WORDS.get(self as usize).map_or("", |words| words.2)
    }

    pub(crate) fn is_keyword(word: &str) -> bool {
        word == "terraform" || Self::WORDS.iter().any(|words| words.1 == word)
    }

    /// Whether a provider defines the element's type.
    pub(crate) fn has_type(self) -> bool {
        matches!(self, Self::Resource | Self::DataSource | Self::Ephemeral | Self::Action)
    }

    /// Whether the element can stand in `depends_on`, and have one from its scope.
    pub(crate) fn is_ordered(self) -> bool {
        matches!(self, Self::Resource | Self::DataSource | Self::Ephemeral | Self::Module)
    }
}

pub(crate) struct ElementData {
    pub kind: ElementKind,
    pub source: Source,
    pub scope: ScopeId,
    pub id: Rc<str>,
    pub at: At,
    pub body: Body,
}

/// What defines an element's arguments.
#[derive(Clone)]
pub(crate) enum Source {
    /// Terraform itself.
    Language,
    Schema(&'static Schema),
    Module(&'static ModuleSchema),
    /// The name of a resource type that has no bindings.
    Type(Rc<str>),
    UntypedProvider(Rc<Requirement>),
    /// A source address.
    UntypedModule(Rc<str>),
    /// The keyword and the labels of an [`ElementKind::Other`].
    Header(Rc<[String]>),
}

/// An entry of `required_providers`.
#[derive(Clone, PartialEq)]
pub(crate) struct Requirement {
    pub name: String,
    pub source: String,
    pub version: Option<String>,
}

impl From<&ProviderSchema> for Requirement {
    fn from(schema: &ProviderSchema) -> Self {
        Self {
            name: schema.name.into(),
            source: schema.source.into(),
            version: schema.version.map(Into::into),
        }
    }
}

impl ElementData {
    /// The name of a resource's type, or of a provider. Other elements have none.
    pub fn type_name(&self) -> &str {
        match &self.source {
            Source::Schema(schema) => schema.type_name,
            Source::Type(name) => name,
            Source::UntypedProvider(requirement) => &requirement.name,
            _ => "",
        }
    }

    /// The provider that Terraform picks when the block names none.
    pub fn implied_provider(&self) -> &str {
        let type_name = self.type_name();
        type_name.split_once('_').map_or(type_name, |(prefix, _)| prefix)
    }

    /// The local name of the provider that defines the element's type.
    pub fn provider_name(&self) -> &str {
        match &self.source {
            Source::Schema(schema) => schema.provider.name,
            Source::UntypedProvider(requirement) => &requirement.name,
            _ => self.implied_provider(),
        }
    }

    /// The source address of the provider that defines the element's type, if that is known.
    pub fn provider_source(&self) -> Option<&str> {
        match &self.source {
            Source::Schema(schema) => Some(schema.provider.source),
            Source::UntypedProvider(requirement) => Some(&requirement.source),
            _ => None,
        }
    }

    /// The type of a top-level argument, as in [`Schema::arguments`].
    pub fn argument_type(&self, name: &str) -> Option<&'static str> {
        let Source::Schema(schema) = self.source else { return None };
        schema_table::argument_type(schema.arguments, name)
    }

    /// Whether the schema has a top-level nested block called `name`.
    pub fn has_block(&self, name: &str) -> bool {
        self.argument_type(name) == Some(schema_table::BLOCK)
    }

    /// The paths of the sensitive attributes, as in [`Schema::secrets`].
    pub fn secrets(&self) -> &'static str {
        match &self.source {
            Source::Schema(schema) => schema.secrets,
            Source::Module(schema) => schema.secrets,
            _ => "",
        }
    }
}
