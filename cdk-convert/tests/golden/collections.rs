use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    // One call of each function whose result depends on the types of its arguments.
    let names = Variable::<List<String>>::builder()
        .default(["b", "a", "b"])
        .add_to(&stack, "names");

    let sizes = Variable::<Map<Number>>::builder()
        .default(map! { "a" => 1, "b" => 2 })
        .add_to(&stack, "sizes");

    Output::builder(object!({
        "chunks": fns::chunklist(&names, 2).at(0).at(0).upper(),
        "first": fns::coalesce(list![names.at(0), "none"]).upper(),
        "filled": fns::coalescelist(list![names, ["none"]]).at(0).upper(),
        "twice": fns::concat(list![names, names]).at(0).upper(),
        "found": fns::contains(&names, "a").and(fns::index(&names, "a").lt(names.len())),
        "distinct": fns::element(fns::reverse(fns::distinct(&names)), 3).upper(),
        "flat": fns::one(fns::slice(fns::flatten(list![names, names]), 0, 1)).upper(),
        "matched": fns::matchkeys(&names, names.dynamic(), object!(["a"])).at(0).upper(),
        "lines": fns::formatlist("%s!", list![fns::tolist(&names)]),
        "text": fns::format("%s and %d", object!([names.at(0), 2])),
        "tried": fns::try_(list![names.at(7), names.at(8), "none"]).upper(),
        "plain": fns::nonsensitive(fns::sensitive(names.at(0))).upper(),
    }))
    .sensitive(false)
    .add_to(&stack, "of_lists");

    stack.output(
        "of_sets",
        object!({
            "both": fns::setintersection(list![fns::toset(&names), fns::toset(["a"])]),
            "either": fns::setunion(list![fns::toset(&names), fns::toset(["c"])]),
            "without": fns::setsubtract(names.dynamic(), object!(["a"])),
            "pairs": fns::setproduct(object!([names, [1]])),
        }),
    );

    stack.output(
        "of_maps",
        object!({
            "key": sizes.keys().at(0).upper(),
            "value": fns::tomap(&sizes).values().at(0) + fns::merge(list![sizes, sizes])
                .lookup("c", 3),
            "zipped": fns::zipmap(["x", "y", "z"], &names).at("x").upper(),
        }),
    );

    app.synth()
}
