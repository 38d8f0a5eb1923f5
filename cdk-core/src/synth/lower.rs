//! From the body of a builder to the items of a document.

use cdk_project::Problem;

use super::document::{Item, ItemContent, Items, NestedBlock};
use super::sharing::{MAX_BLOCK_MIB, too_large};
use crate::address::is_identifier;
use crate::error::At;
use crate::model::body::{Body, Content, Context, Override};
use crate::model::nested::{Instance, Nested, Origin};
use crate::model::term::{Binder, Name, Term};
use crate::render::{Names, Rendered, Renderer, Variables};

pub(super) struct Lowerer<'a> {
    renderer: Renderer<'a>,
    /// How the block that is being lowered refers to itself.
    pub own_name: &'a str,
    /// What was wrong with the bodies lowered so far.
    pub problems: Vec<(Problem, At)>,
}

impl<'a> Lowerer<'a> {
    pub fn new(names: &'a dyn Names) -> Self {
        Self { renderer: Renderer::new(names), own_name: "self", problems: Vec::new() }
    }

    pub fn value(&mut self, term: &Term, context: Context, at: At) -> ItemContent {
        ItemContent::Value(self.rendering(at, |renderer| renderer.render(term, context)), context)
    }

    /// The value of the local that stands for `term` everywhere else.
    pub fn definition(&mut self, term: &Term, at: At) -> ItemContent {
        ItemContent::Value(
            self.rendering(at, |renderer| renderer.render_unnamed(term, Context::Template)),
            Context::Template,
        )
    }

    fn rendering(
        &mut self,
        at: At,
        render: impl FnOnce(&mut Renderer<'a>) -> Rendered,
    ) -> Rendered {
        let rendered = render(&mut self.renderer);
        while let Some(problem) = self.renderer.problems.pop() {
            self.problems.push((problem, at));
        }
        rendered
    }

    /// Runs `inside` with the variables of `binder` written as `key` and `value`.
    pub fn binding<R>(
        &mut self,
        binder: &Binder,
        key: &str,
        value: &str,
        inside: impl FnOnce(&mut Self) -> R,
    ) -> R {
        self.renderer
            .loops
            .push((binder.clone(), Variables { key: key.into(), value: value.into() }));
        let result = inside(self);
        self.renderer.loops.pop();
        result
    }

    pub fn items(&mut self, body: &Body) -> Items {
        let mut items = Items(Vec::with_capacity(body.entries.len()));
        let mut dynamic = Vec::new();
        for entry in &body.entries {
            let (name, at) = (entry.name.clone(), entry.at);
            if matches!(name, Name::Owned(_)) && !is_identifier(&name) {
                let problem = Problem::new(
                    format!("{name:?} cannot name an argument or a block"),
                    "use its name in Terraform",
                );
                self.problems.push((problem, at));
            }
            let content = match &entry.content {
                Content::Value(term, context) => self.value(term, *context, at),
                Content::Nested(nested) if nested.nesting.object_fields.is_some() => {
                    self.value(&nested.to_term(&name), Context::Template, at)
                }
                Content::Nested(nested) => match self.blocks(&name, nested, at, &mut dynamic) {
                    blocks if blocks.is_empty() => continue,
                    blocks => ItemContent::Blocks(blocks, nested.nesting.limit() == Some(1)),
                },
            };
            items.0.push(Item { name, content, at });
        }
        if let Some(at) = dynamic.first().map(|block| block.at) {
            items.put("dynamic", ItemContent::Blocks(dynamic, false), at);
        }
        items
    }

    /// The static blocks. If any is dynamic, all go to `dynamic` instead, because JSON has no other
    /// way to keep their order.
    fn blocks(
        &mut self,
        name: &Name,
        nested: &Nested,
        at: At,
        dynamic: &mut Vec<NestedBlock>,
    ) -> Vec<NestedBlock> {
        if let Some(problem) = nested.problem(name) {
            self.problems.push((problem, nested.instances.last().map_or(at, |last| last.at)));
            return Vec::new();
        }
        let is_plain = |instance: &Instance| {
            instance.is_static() && instance.key().is_none_or(|key| key.as_text().is_some())
        };
        if !nested.instances.iter().all(is_plain) {
            dynamic
                .extend(nested.instances.iter().map(|instance| self.dynamic_block(name, instance)));
            return Vec::new();
        }
        let block = |instance: &Instance| {
            let key = instance.key().and_then(Term::as_text).map(|key| key.to_owned().into());
            let items = match &instance.origin {
                Origin::WithSelf(binder) => {
                    self.binding(binder, "", self.own_name, |this| this.items(&instance.body))
                }
                _ => self.items(&instance.body),
            };
            NestedBlock { label: instance.label.clone().or(key), items, at: instance.at }
        };
        nested.instances.iter().map(block).collect()
    }

    fn dynamic_block(&mut self, name: &Name, instance: &Instance) -> NestedBlock {
        let at = instance.at;
        let (binder, collection) = match &instance.origin {
            Origin::ForEach(binder, collection, _) => (binder.clone(), collection.clone()),
            _ => (Binder::default(), Term::list(vec![Term::Int(0)])),
        };
        let iterator = format!("each{}", self.renderer.loops.len() + 1);
        let mut items = Items::default();
        items.put("for_each", self.value(&collection, Context::Template, at), at);
        self.binding(&binder, &format!("{iterator}.key"), &format!("{iterator}.value"), |this| {
            items.put_block("content", None, this.items(&instance.body), at);
            if let Some(key) = instance.key() {
                items.put(
                    "labels",
                    this.value(&Term::list(vec![key.clone()]), Context::Template, at),
                    at,
                );
            }
        });
        items.put("iterator", ItemContent::Value(Rendered::Code(iterator), Context::Address), at);
        NestedBlock { label: Some(name.clone()), items, at }
    }

    /// Carries out `change` from its step `start` on.
    pub fn apply(&mut self, change: &Override, start: usize, items: &mut Items, context: Context) {
        const MAX_STEPS: usize = 256;
        let Override { path, value, at } = change;
        let outcome = match value {
            _ if path.len() > MAX_STEPS => Err(Problem::new(
                format!("the path has more than the limit of {MAX_STEPS} steps"),
                "shorten it",
            )),
            Some(value) if u64::from(value.weight()) > MAX_BLOCK_MIB << 20 => Err(too_large()),
            Some(value) => {
                let mut render =
                    |context| self.rendering(at, |renderer| renderer.render(value, context));
                items.replace(&path[start..], Some(&mut render), context, at)
            }
            None => items.replace(&path[start..], None, context, at),
        };
        self.problems.extend(outcome.err().map(|problem| (problem, *at)));
    }
}
