//! An element, as aspects and policies see it.

use std::marker::PhantomData;
use std::panic::Location;

use cdk_project::manifest::Level;

use super::Argument;
use crate::builder::{Builder, body_of, builder_of};
use crate::construct::{Definition, Element, Scope, kind};
use crate::expr::{Expr, IntoExpr, Map, OptionalValue, Ref};
use crate::model::body::Body;
use crate::model::element::{ElementData, ElementKind, Source};
use crate::model::ids::ElementId;
use crate::model::term::{ForResult, Kind, Term};
use crate::model::tree::{Reference, SharedTree};

/// Which elements an aspect or a policy visits: [`AnyElement`], a generated type such as
/// `S3Bucket`, or a whole kind such as [`untyped::Resource`](crate::untyped::Resource).
///
/// A generated type also selects the untyped elements of its Terraform type.
pub trait Selector: 'static {
    #[doc(hidden)]
    #[expect(private_interfaces, reason = "it seals the trait")]
    fn selects(element: &ElementData) -> bool;
}

/// Selects every top-level block, variables, locals and outputs among them.
pub enum AnyElement {}

#[expect(private_interfaces, reason = "it seals the trait")]
impl Selector for AnyElement {
    fn selects(_: &ElementData) -> bool {
        true
    }
}

#[expect(private_interfaces, reason = "it seals the trait")]
impl<E: Element> Selector for E {
    fn selects(element: &ElementData) -> bool {
        element.kind == <E::Kind as kind::Kind>::KIND
            && match (E::DEFINITION, &element.source) {
                (Definition::Untyped, _) => true,
                (Definition::Provided(schema), _) => schema.type_name == element.type_name(),
                (Definition::Module(schema), Source::Module(own)) => schema.source == own.source,
                (Definition::Module(schema), Source::UntypedModule(source)) => {
                    schema.source == &**source
                }
                (Definition::Module(_), _) => false,
            }
    }
}

/// One element of the type `E`, as an [aspect](Scope::aspect) or a [policy](Scope::policy) sees it.
pub struct Node<E = AnyElement> {
    tree: SharedTree,
    element: ElementId,
    selector: PhantomData<fn() -> E>,
}

impl<E> Node<E> {
    pub(super) fn new(tree: &SharedTree, element: ElementId) -> Self {
        Self { tree: tree.clone(), element, selector: PhantomData }
    }

    fn read<R>(&self, read: impl FnOnce(&ElementData) -> R) -> R {
        read(self.tree.borrow().element(self.element))
    }

    fn write(&mut self, write: impl FnOnce(&mut Body)) {
        write(&mut self.tree.borrow_mut().elements[self.element].body);
    }

    /// The id that it was added with.
    pub fn id(&self) -> String {
        self.read(|data| data.id.to_string())
    }

    /// Its construct path, starting with the stack's name.
    pub fn path(&self) -> String {
        self.tree.borrow().element_path(self.element)
    }

    /// The scope that it is in, to which an aspect may add more.
    pub fn scope(&self) -> Scope {
        Scope { tree: self.tree.clone(), id: self.read(|data| data.scope) }
    }

    /// The keyword of its block, such as `resource`, `data`, `module` or `variable`.
    pub fn keyword(&self) -> &'static str {
        self.read(|data| data.kind.keyword())
    }

    /// Its Terraform type, such as `aws_s3_bucket`, or a provider's name. It is empty for the other
    /// blocks.
    pub fn type_name(&self) -> String {
        self.read(|data| data.type_name().into())
    }

    /// The type that its schema gives the top-level argument `name`, such as `map(string)` or
    /// `block`. There is none if it has no such argument, or no bindings.
    pub fn argument_type(&self, name: &str) -> Option<&'static str> {
        self.read(|data| data.argument_type(name))
    }

    /// The top-level argument or nested blocks called `name`, overrides included.
    pub fn argument(&self, name: &str) -> Argument {
        Argument::of_element(&self.tree, self.element, name)
    }

    /// Sets an argument by its Terraform name. `None` leaves it out.
    #[track_caller]
    pub fn set_argument(&mut self, name: impl Into<String>, value: impl OptionalValue) {
        let (value, at) = (value.to_optional_term(), Location::caller());
        self.write(|body| body.set(name.into(), value, at));
    }

    /// Adds to the argument `name` those of `defaults` whose keys it lacks, if the schema says that
    /// it is a map of strings. Returns whether it does.
    #[track_caller]
    pub fn merge_defaults(&mut self, name: &str, defaults: impl IntoExpr<Map<String>>) -> bool {
        let is_map = self.argument_type(name) == Some("map(string)");
        if is_map {
            let (defaults, at) = (defaults.into_expr().term, Location::caller());
            self.write(|body| {
                let at = body.entry(name).map_or(at, |own| own.at);
                body.set(name.to_owned(), Some(merged(defaults, body.value(name))), at);
            });
        }
        is_map
    }

    /// Like [`merge_defaults`](Self::merge_defaults) for the `tags` of a resource or a module call.
    pub(super) fn merge_tags(&mut self, tags: &Expr<Map<String>>) {
        let of_module = self.read(|data| match data.source {
            Source::Module(schema) => schema.tags,
            _ => None,
        });
        if let Some(default) = of_module {
            // Setting the input would otherwise drop the tags that the module has by default.
            let default = Expr::from_entries(default.iter().copied()).term;
            let at = self.read(|data| data.at);
            self.write(|body| {
                let at = body.entry("tags").map_or(at, |own| own.at);
                let own = body.value("tags").filter(|own| !matches!(own, Term::Null));
                body.set("tags", Some(merged(tags.term.clone(), own.or(Some(&default)))), at);
            });
        } else if self.read(|data| data.kind == ElementKind::Resource) {
            self.merge_defaults("tags", tags);
        }
    }

    /// Attaches a message, which synthesis prints with the place where the element was added.
    pub fn info(&self, message: impl Into<String>) {
        self.annotate(Level::Info, message.into());
    }

    /// Attaches a warning, which synthesis prints with the place where the element was added.
    pub fn warn(&self, message: impl Into<String>) {
        self.annotate(Level::Warning, message.into());
    }

    /// Attaches an error, which makes synthesis fail at the place where the element was added.
    pub fn error(&self, message: impl Into<String>) {
        self.annotate(Level::Error, message.into());
    }

    fn annotate(&self, level: Level, message: String) {
        let at = self.read(|data| data.at);
        self.tree.borrow_mut().annotate_element(self.element, level, message, at);
    }
}

impl<E: Element> Node<E> {
    /// Changes it with its builder, which starts from the arguments that it has.
    pub fn edit<R: Builder<Target = E>>(&mut self, change: impl FnOnce(E::Builder) -> R) {
        let mut body = Body::default();
        self.write(|own| std::mem::swap(own, &mut body));
        let body = body_of(change(builder_of(body)));
        self.write(|own| *own = body);
    }

    /// Its handle, unless it has `for_each` or `count`; see [`instances`](Self::instances).
    pub fn handle(&self) -> Option<E> {
        self.read(|data| data.body.repetition().is_none()).then(|| E::from_term(self.term()))
    }

    /// Its instances by key, however it is repeated: by its `for_each` keys, by its `count`
    /// indexes, or as one instance under the key `this`. An aspect passes them to `for_each` to
    /// give each a companion.
    pub fn instances(&self) -> Expr<Map<E>> {
        Expr::wrap(
            match self.read(|data| data.body.repetition().map(|repetition| repetition.counted)) {
                None => Term::object(vec![(Term::text("this"), self.term())]),
                Some(false) => self.term(),
                Some(true) => {
                    self.term().for_each(|each| (ForResult::Map(each.key()), each.value()))
                }
            },
        )
    }

    fn term(&self) -> Term {
        Term::new(Kind::Reference(Reference::new(&self.tree, self.element)))
    }
}

/// Literal maps are merged now, so that policies can read the result, and others by Terraform.
fn merged(defaults: Term, own: Option<&Term>) -> Term {
    fn literal(map: &Term) -> Option<&[(Term, Term)]> {
        let Kind::Object(entries) = map.kind()? else { return None };
        entries.iter().all(|(key, _)| key.as_text().is_some()).then_some(entries)
    }
    let Some(own) = own.filter(|own| !matches!(own, Term::Null)) else { return defaults };
    let Some((defaults, own)) = literal(&defaults).zip(literal(own)) else {
        return Term::call("merge", [defaults, own.clone()]);
    };
    let is_missing =
        |key: &Term| own.binary_search_by_key(&key.as_text(), |(key, _)| key.as_text()).is_err();
    Term::object(defaults.iter().filter(|(key, _)| is_missing(key)).chain(own).cloned().collect())
}
