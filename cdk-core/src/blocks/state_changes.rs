//! `import`, `moved` and `removed`: blocks that change what the state holds, and no real object.

use std::panic::Location;

use super::Provisioner;
use crate::address::parse_address;
use crate::builder::{Draft, body_of, plain_builder, update};
use crate::construct::{Element, Scope, kind};
use crate::error::At;
use crate::expr::{Collection, Each, IntoExpr, Value};
use crate::model::body::{Body, Context, Repetition};
use crate::model::element::{ElementKind, Source};
use crate::model::nested::Instance;
use crate::model::term::{Binder, Term};
use crate::untyped;

/// The builder of an `import` block. For one resource and its id, there is also
/// [`import_from`](crate::ResourceBuilder::import_from).
#[must_use = "call `add_to`"]
pub struct Import(Draft<()>);

plain_builder!(Import => Import);

impl Import {
    /// Imports to a resource, or to one instance of it.
    #[track_caller]
    pub fn to(resource: &impl Element<Kind = kind::Resource>) -> Self {
        Self::to_term(resource.to_term())
    }

    /// Imports to an address, such as that of a resource inside a module.
    #[track_caller]
    pub fn to_address(address: &str) -> Self {
        Self::to_term(address_term(address))
    }

    #[track_caller]
    fn to_term(target: Term) -> Self {
        update(Self(Draft::EMPTY), |body, at| body.set_in(Context::Address, "to", Some(target), at))
    }

    /// One import for each item of `collection`.
    #[track_caller]
    pub fn for_each<V: Value<Ty: Collection>>(
        collection: V,
        build: impl FnOnce(Each<V::Ty>) -> Self,
    ) -> Self {
        let binder = Binder::default();
        update(build(Each::of(&binder)), |body, at| {
            body.meta_mut().repetition =
                Some(Repetition { binder, over: collection.to_term(), counted: false, at });
        })
    }

    /// The object's id, in the form that its provider documents.
    #[track_caller]
    pub fn id(self, id: impl IntoExpr<String>) -> Self {
        Self(self.0.set::<String>("id", id.into_expr()))
    }

    /// The object's identity, for providers that take one in place of an id.
    #[track_caller]
    pub fn identity(self, identity: impl Value) -> Self {
        update(self, |body, at| body.set("identity", Some(identity.to_term()), at))
    }

    /// Adds the block to the stack of `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope) {
        scope.add(ElementKind::Import, Source::Language, "import", body_of(self));
    }
}

/// What becomes of an object whose resource has left the program.
#[must_use]
pub struct Removal {
    body: Body,
    /// Whether it asks for no more than Terraform does without a `removed` block.
    is_plain_delete: bool,
}

impl Removal {
    /// It leaves the state, and goes on existing.
    #[track_caller]
    pub fn forget() -> Self {
        Self::new(false, Location::caller())
    }

    /// It is destroyed.
    #[track_caller]
    pub fn destroy() -> Self {
        Self::new(true, Location::caller())
    }

    // Always written out: without it, Terraform destroys and OpenTofu forgets.
    fn new(destroy: bool, at: At) -> Self {
        let mut body = Body::default();
        body.section("lifecycle", at).set("destroy", Some(Term::Bool(destroy)), at);
        Self { body, is_plain_delete: destroy }
    }

    /// Runs a provisioner before the object is destroyed. `build` gets `self`.
    #[track_caller]
    pub fn provisioner<P: Provisioner>(
        mut self,
        build: impl FnOnce(untyped::Resource) -> P,
    ) -> Self {
        let at = Location::caller();
        self.is_plain_delete = false;
        self.body.push_block(
            "provisioner",
            Instance::with_self(|this| Instance::provisioner(build(this).when_destroying(), at)),
        );
        self
    }
}

impl Scope {
    /// Adds a `moved` block between two Terraform addresses. `moved_from` finds the addresses by
    /// itself.
    #[track_caller]
    pub fn moved(&self, from: &str, to: &str) {
        let mut body = Body::default();
        body.set_in(Context::Address, "from", Some(address_term(from)), Location::caller());
        body.set_in(Context::Address, "to", Some(address_term(to)), Location::caller());
        self.add(ElementKind::Moved, Source::Language, "moved", body);
    }

    /// Adds a `removed` block for the resource or module that was at the Terraform address `from`.
    /// With [`Removal::destroy`] that may also be one instance, such as `local_file.page["old"]`.
    #[track_caller]
    pub fn removed(&self, from: &str, Removal { mut body, is_plain_delete }: Removal) {
        // Terraform refuses an instance here, and deletes it anyway. Only the deployer needs to
        // know.
        if is_plain_delete && from.contains('[') && parse_address(from).is_some() {
            let stack = self.stack_id();
            return self.tree.borrow_mut().stacks[stack].intent.removed_instances.push(from.into());
        }
        body.set_in(Context::Address, "from", Some(address_term(from)), Location::caller());
        self.add(ElementKind::Removed, Source::Language, "removed", body);
    }
}

pub(crate) fn address_term(address: &str) -> Term {
    match parse_address(address) {
        Some(_) => Term::symbol(address.to_owned()),
        None => Term::invalid(
            format!("`{address}` is not the address of a resource or a module"),
            "write it as `terraform state list` does, such as \
             `module.web[\"a\"].local_file.config`",
        ),
    }
}
