use cdk_core::prelude::*;

#[derive(Value)]
pub struct Server {
    // Where it listens.
    #[value(default = 80)]
    pub port: f64,
    pub tags: Option<Vec<String>>,
}

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    stack.required_version(">= 1.9");

    let servers = Variable::<Map<Server>>::builder()
        .description("What to run.")
        .default(map! { "web" => Server { port: 80.0, tags: None } })
        .validation(|value| (value.len().gt(0), "Name a server."))
        .add_to(&stack, "servers");

    // As a construct id, this name would be left out of the address.
    let default = TerraformData::builder().logical_id("Default").add_to(&stack, "Default");

    let server = TerraformData::builder()
        .for_each(&servers, |b, each| {
            b.input(each.value.port().gt(1024).then_else("high", "low"))
                .depends_on(&default)
                .ignore_changes(|this| this.triggers_replace())
        })
        .add_to(&stack, "server");

    // Refers to a resource further down.
    stack.output("ports", server.map_values(|server_item| server_item.input()));

    stack.moved(r#"terraform_data.host["web"]"#, r#"terraform_data.server["web"]"#);

    app.synth()
}
