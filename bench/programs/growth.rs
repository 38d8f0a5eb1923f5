//! Programs of unusual shapes. The argument chooses one, and `SIZE` says how large it is.

use aws::SqsQueue;
use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let size: usize =
        std::env::var("SIZE").ok().and_then(|size| size.parse().ok()).expect("SIZE is a number");
    let app = App::new()?;
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "stacks" => stacks(&app, size),
        "depth" => depth(&app.default_stack(), size),
        "aspects" => aspects(&app, size),
        "shared" => shared(&app.default_stack(), size),
        "doubled" => doubled(&app.default_stack(), size),
        "asset" => asset(&app.default_stack()),
        "pairs" => pairs(&app.default_stack(), size),
        "list" => long_list(&app.default_stack(), size, "item"),
        "changed-list" => long_list(&app.default_stack(), size, "changed"),
        other => panic!("there is no shape `{other}`"),
    }
    app.synth()
}

/// Each stack reads the first stack and the one before it.
fn stacks(app: &App, count: usize) {
    let first = TerraformData::builder().add_to(&app.stack("stack0"), "link").id();
    (1..count).fold(first.clone(), |previous, n| {
        let stack = app.stack(format!("stack{n}"));
        TerraformData::builder().input(list![&first, previous]).add_to(&stack, "link").id()
    });
}

/// Each level has ten resources.
fn depth(scope: &Scope, levels: usize) {
    if levels > 0 {
        pairs(scope, 10);
        depth(&scope.scope(format!("level{levels}")), levels - 1);
    }
}

fn aspects(app: &App, count: usize) {
    let stack = app.default_stack();
    aws::Provider::builder().region("us-east-1").add_to(&stack);
    for n in 0..count {
        SqsQueue::builder().name(format!("queue-{n}")).add_to(&stack, format!("queue{n}"));
    }
    app.tag_all(map! { "env" => "prod", "team" => "platform" });
    app.aspect(|queue: &mut Node<SqsQueue>| {
        queue.edit(|queue| queue.sqs_managed_sse_enabled(true));
    });
}

/// One expression of a hundred parts, in every resource.
fn shared(stack: &Stack, uses: usize) {
    let names = Expr::list((0..100).map(|n| template!("name-{n}-{}", workspace())));
    for n in 0..uses {
        TerraformData::builder().input(&names).add_to(stack, format!("user{n}"));
    }
}

fn doubled(stack: &Stack, times: usize) {
    let one = Variable::<Number>::builder().default(1).add_to(stack, "one");
    TerraformData::builder().input((0..times).fold(one, |sum, _| &sum + &sum)).add_to(stack, "sum");
}

/// Every tenth item starts with `word`.
fn long_list(stack: &Stack, count: usize, word: &str) {
    let item = |n| format!("{}-{n}", if n % 10 == 0 { word } else { "item" });
    TerraformData::builder().input(Expr::list((0..count).map(item))).add_to(stack, "list");
}

fn asset(stack: &Stack) {
    let image = Asset::file("image.bin").add_to(stack, "image");
    TerraformData::builder().input(image.path()).add_to(stack, "upload");
}

/// Pairs of resources like those of the queues program, with no provider.
fn pairs(scope: &Scope, count: usize) {
    for n in 0..count / 2 {
        let queue =
            TerraformData::builder().input(format!("queue-{n}")).add_to(scope, format!("queue{n}"));
        TerraformData::builder()
            .input(template!("url={}", queue.id()))
            .add_to(scope, format!("parameter{n}"));
    }
}
