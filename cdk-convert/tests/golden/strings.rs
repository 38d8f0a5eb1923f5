use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    let fruit = Variable::<List<String>>::builder()
        .default(["apple", "pear"])
        .add_to(&stack, "fruit");

    // A separator with a newline, in a map.
    TerraformData::builder()
        .count(1, |b, _| b.input(map! { "text" => fruit.join("\n  - "), "title" => "menu" }))
        .add_to(&stack, "menu");

    // Outside a macro, text of several lines keeps them.
    let script = stack.local(
        "script",
        template!(
            r#"#!/bin/sh
for fruit in {}; do
  echo "There is a fruit that is called $fruit, and this line is long enough to be broken"
done
"#,
            fruit.join(" "),
        ),
    );

    // Inside one, its value must not depend on how it is indented.
    let files = stack.local("files", map! {
        "config.yaml" => "fruit:\n\
         \x20 - name: apple\n\
         \x20   note: a line that is long enough for the string not to fit on one line of Rust\n",
    });

    stack.output("strings", object!([script, files, r"C:\temp", "${not.code}"]));

    app.synth()
}
