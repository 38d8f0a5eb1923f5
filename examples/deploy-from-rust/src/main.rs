//! `cargo run` synthesizes, like any app. `cargo run -- deploy` goes on to deploy, with no command
//! line in between.

use std::error::Error;

use cdk_core::prelude::*;
use cdk_deploy::{Assembly, Deployer, Engine, Event, Project};

/// The stack's outputs.
#[derive(serde::Deserialize)]
struct Database {
    name: String,
    port: u16,
    password: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    let app = App::new()?;
    let stack = app.stack("database");
    random::Provider::builder().add_to(&stack);
    stack.output("name", random::Pet::builder().prefix("db").add_to(&stack, "name").id());
    stack.output(
        "port",
        random::Integer::builder().min(5000).max(5999).add_to(&stack, "port").result(),
    );
    stack.output(
        "password",
        random::Password::builder().length(24).add_to(&stack, "password").result(),
    );
    app.synth()?;
    if std::env::args().nth(1).as_deref() != Some("deploy") {
        return Ok(());
    }

    let assembly = Assembly::read(&Project::of_app()?)?;
    let deployer = Deployer::new(&assembly, Engine::find()?).on_event(|stack, event| {
        if let Event::Planned(plan) = event {
            println!("{}: {}", stack.name, plan.summary);
        }
    });
    // Nobody is there to ask, so any plan is approved that loses nothing.
    let outputs = deployer.deploy(&["database"], |plan| !plan.summary.is_destructive())?;

    let Database { name, port, password } = outputs["database"].parse()?;
    println!("{name} has port {port} and a password of {} characters", password.len());
    Ok(())
}
