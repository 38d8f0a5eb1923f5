//! Sets every field of `awkward.schema.json`.

use awkward_document::AwkwardDocument;
use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    let seven = stack.local("seven", 7);
    let secret = Variable::<String>::builder().sensitive(true).default("hush").add_to(&stack, "secret");

    let most = AwkwardDocument::builder()
        .type_("${text}")
        .retries(&seven)
        .build_(true)
        .foo_bar(&seven)
        .foo_bar_(Null)
        .example_com_key("fixed")
        .port("http")
        .free(object!({ "a": [seven] }))
        .elsewhere(1)
        .maybe(|named| named.name("a"))
        .merged(|merged| merged.name("b").size(1.5))
        .tree(|node| node.label("root").children([object!({ "label": "leaf" })]))
        .same(|node| node.label("same"))
        .open(|open| open.tree(|node| node.label("inner")))
        .by_name(|named| named.keyed("k").name("c"))
        .grid([[object!({ "name": "d" })]])
        .ids([1, 2])
        .set_argument("undeclared", true)
        .build();
    stack.output("most", most);

    // What is `None` is left out. A null would make Helm drop the chart's defaults.
    let least = AwkwardDocument::builder().type_(secret).retries(None::<u8>).tree(|node| false.then_some(node));
    stack.output("least", least.build());
    app.synth()
}
