use cdk_core::prelude::*;

#[derive(Value)]
pub struct Queue {
    pub name: &'static str,
    pub size: i64,
}

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    let queues = vec![Queue { name: "mail", size: 10 }, Queue { name: "jobs", size: 200 }];

    for item in &queues {
        TerraformData::builder()
            .input(item.size)
            .moved_from(format!("terraform_data.queue[{:?}]", item.name))
            .add_to(&stack, format!("queue-{}", item.name));
    }

    let zones = vec!["a", "b"];

    let mut zone = Vec::new();
    for item in &zones {
        zone.push((
            item,
            TerraformData::builder()
                .input(item)
                .moved_from(format!("terraform_data.zone[{item:?}]"))
                .add_to(&stack, format!("zone-{item}")),
        ));
    }
    let zone = Expr::from_entries(zone);

    stack.output("zones", zone.keys());

    app.synth()
}
