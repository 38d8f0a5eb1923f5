//! Calls the module beside this file. With an argument, it makes mistakes that synthesis must report.

use awkward::Awkward;
use cdk_core::prelude::*;
use cdk_core::untyped;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.stack("calls");
    untyped::provider("random", "hashicorp/random", "").add_to(&stack);
    let spare = untyped::provider("random", "hashicorp/random", "").alias("other").add_to(&stack);
    let token = Variable::<String>::builder().ephemeral(true).default("t").add_to(&stack, "token");
    let least = || Awkward::builder().name("least").untyped(1).listeners(|listener| listener.none());

    if std::env::args().len() > 1 {
        least().nothing(&token).add_to(&stack, "faulty");
        return app.synth();
    }

    let most = Awkward::builder()
        .name("${not.code}")
        .untyped(object!({ "a": [1, true] }))
        .nothing(None::<&str>)
        .listeners(|listener| listener.port(80))
        .listeners(|listener| listener.port(53).protocol("udp").health(|health| health.path("/up")))
        .disks(|disk| disk.keyed("boot").size(10).type_("ssd"))
        .routes(map! { "out" => list![object!({ "to": "gateway" })] })
        .pair(("b", 2))
        .zones(["z", "a", "z"])
        .type_("fancy")
        .add_to_(true)
        .password("literal")
        .token(&token)
        .replicas(3)
        .labels(map! { "team" => "web" })
        .pass_provider("random.spare", &spare)
        .add_to(&stack, "most");
    stack.output("name", most.name());
    stack.output("most", most.inputs());
    stack.output("second_port", most.ports().cast::<Vec<u16>>().at(1) + most.label_count().cast::<u8>());
    stack.output("password", most.password());

    let counted = least()
        .pass_provider("random.spare", &spare)
        .depends_on(&most)
        .count(2, |call, index| call.name(template!("copy-{index}")))
        .add_to(&stack, "counted");
    stack.output("least", counted.at(0).inputs());
    stack.output("copies", counted.map(|call| call.name()));
    stack.output("passwords", counted.map(|call| call.password()));
    app.synth()
}
