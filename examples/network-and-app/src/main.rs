//! Two stacks, the second of which uses values of the first.
//!
//! With `{"sharedState": true}` in the context, a team shares their state in PostgreSQL, at the
//! address in `PG_CONN_STR`. Otherwise it is local.

use cdk_core::prelude::*;

/// What the network offers to other stacks.
struct Network {
    subnets: Expr<Map<String>>,
    join_token: Expr<String>,
}

fn network(stack: &Stack) -> Network {
    random::Provider::builder().add_to(stack);
    let octet = random::Integer::builder().min(0).max(255).add_to(stack, "octet");
    let range = template!("10.{}.0.0/16", octet.result());
    let subnets = [("public", 0), ("private", 1)]
        .map(|(tier, number)| (tier, fns::cidrsubnet(&range, 8, number)));
    let token = random::Password::builder().length(32).special(false).add_to(stack, "join-token");
    Network {
        subnets: stack.local("subnets", Expr::from_entries(subnets)),
        join_token: token.result(),
    }
}

/// Using the network's values is all it takes: the outputs, the remote state and the order of the
/// stacks follow.
fn application(stack: &Stack, network: &Network) {
    local::Provider::builder().add_to(stack);
    local::SensitiveFile::builder()
        .for_each(&network.subnets, |file, subnet| {
            file.filename(template!("{}.conf", subnet.key)).content(template!(
                "subnet={}\ntoken={}\n",
                subnet.value,
                network.join_token
            ))
        })
        .add_to(stack, "node");
    stack.output("gateway", fns::cidrhost(network.subnets.at("public"), 1));
}

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stacks = ["network", "app"].map(|name| app.stack(name));
    if app.context::<Option<bool>>("sharedState")?.unwrap_or(false) {
        for stack in &stacks {
            stack.backend(backend::Pg::builder().schema_name(stack.name()));
        }
    }
    application(&stacks[1], &network(&stacks[0]));
    app.synth()
}
