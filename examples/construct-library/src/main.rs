//! A work queue for each name in the context of `cdktf.json`, from the library in `queues/`.

use cdk_core::prelude::*;
use queues::WorkQueue;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    app.tag_all(map! { "Environment" => app.context::<String>("environment")? });
    queues::enforce_policy(&app);

    let stack = app.default_stack();
    aws::Provider::builder().region("us-east-1").add_to(&stack);
    for name in app.context::<Vec<String>>("queues")? {
        let work = WorkQueue::new(&stack, &name, 3);
        stack.output(format!("{name}_url"), work.queue.url());
    }
    app.synth()
}
