//! Variables, outputs and `#[derive(Value)]`.

use std::collections::{BTreeMap, BTreeSet};

use cdk_core::prelude::*;
use e2e::{Project, assert_mentions};
use serde_json::json;
use testkit::ENGINES;

#[derive(Value, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Small,
    ExtraLarge,
    #[value(rename = "t3.nano")]
    Nano,
}

#[derive(Value)]
struct Disk {
    #[value(rename = "sizeGb")]
    size: u32,
    tier: Option<Tier>,
}

#[derive(Value)]
struct Server {
    name: String,
    r#type: Option<String>,
    #[value(default = 80)]
    port: u16,
    #[value(default = "${not} a template")]
    note: Option<String>,
    #[value(default = Tier::Small)]
    tier: Tier,
    disks: Option<BTreeMap<String, Disk>>,
}

fn server(name: &str) -> Server {
    Server { name: name.into(), r#type: None, port: 1, note: None, tier: Tier::Nano, disks: None }
}

#[test]
fn a_derived_type_constrains_completes_and_reads_a_variable() {
    for engine in ENGINES {
        let project = Project::default();
        project.synth(|stack| {
            let servers = Variable::<Vec<Server>>::builder()
                .default([server("default")])
                .validation(|servers| {
                    (!servers.is_empty(), template!("{} servers are too few.", servers.len()))
                })
                .add_to(stack, "servers");
            let tiers =
                Variable::<BTreeSet<Tier>>::builder().default([Tier::Nano]).add_to(stack, "tiers");
            let pair = Variable::<(String, u8)>::builder()
                .default(("a", 1))
                .nullable(false)
                .add_to(stack, "pair");
            let first = servers.at(0);
            stack.output("servers", &servers);
            stack.output(
                "read",
                (first.port() + pair.parts().1, first.tier().eq(Tier::Small), first.r#type()),
            );
            stack.output("literal", stack.local("server", server("local")));
            stack.output("equal", servers.contains(server("default")));
            let each =
                TerraformData::builder().for_each(tiers, |data, each| data.input(each.value));
            stack.output("tiers", each.add_to(stack, "tier").keys());
        });
        let terraform = project.engine(engine, "default");
        terraform.apply();
        let complete = |name: &str, port: u16, tier: &str, disks| {
            json!({ "name": name,
            "type": null, "port": port, "note": "${not} a template", "tier": tier,
            "disks": disks })
        };
        let expected = json!({
            "servers": [complete("default", 1, "t3.nano", json!(null))],
            "read": [2, false, null],
            "literal": complete("local", 1, "t3.nano", json!(null)),
            "equal": true,
            "tiers": ["t3.nano"],
        });
        assert_eq!(terraform.outputs(), expected);

        let give = |values| project.write("cdktf.out/terraform.tfvars", values);
        give(
            "pair = null\nservers = [{ name = \"a\", disks = { boot = { sizeGb = 8, tier = \
             \"extra_large\" } } }]",
        );
        terraform.apply();
        let outputs = terraform.outputs();
        let disks = json!({ "boot": { "sizeGb": 8, "tier": "extra_large" } });
        assert_eq!(outputs["servers"], json!([complete("a", 80, "small", disks)]));
        assert_eq!(outputs["read"], json!([81, true, null]));

        let refusal = |values| {
            give(values);
            terraform.fail(&["plan", "-no-color"]).replace('\n', " ")
        };
        assert_mentions(&refusal("servers = [{ port = 1 }]"), &["attribute \"name\" is required"]);
        let both = refusal("servers = []\ntiers = [\"huge\"]");
        assert_mentions(
            &both,
            &["0 servers are too few.", "tiers[*] must be one of: small, extra_large, t3.nano."],
        );
        let deep = refusal(
            "servers = [{ name = \"a\", disks = { boot = { sizeGb = 8, tier = \"huge\" } } }]",
        );
        assert_mentions(&deep, &["servers[*].disks[*].tier must be one of"]);
    }
}

/// An engine refuses an unmarked secret, so a miss fails the apply. A needless mark fails the
/// comparison.
#[test]
fn exactly_the_outputs_that_hold_a_secret_are_marked() {
    for engine in ENGINES {
        let project = Project::default();
        project.synth(|stack| {
            random::Provider::builder().add_to(stack);
            let token =
                Variable::<String>::builder().sensitive(true).default("t").add_to(stack, "token");
            let password = random::Password::builder().length(8).add_to(stack, "password");
            let many = random::Password::builder()
                .count(1, |password, _| password.length(8))
                .add_to(stack, "many");
            let pet = random::Pet::builder()
                .keepers(map! { "a" => &token, "b" => "b" })
                .add_to(stack, "pet");
            let mixed = stack.local("mixed", object!({ "secret": token, "plain": 1 }));
            let pair = stack.local("pair", (&token, "plain"));
            let secret = [
                token.dynamic(),
                password.to_expr().dynamic(),
                template!("x{}", password.result()).dynamic(),
                token.len().dynamic(),
                token.eq("t").then_else(1, 2).dynamic(),
                many.splat(|password| password.result()).dynamic(),
                pet.keepers().at("a").dynamic(),
                mixed.attr("secret"),
                mixed.values().dynamic(),
                mixed.to_json().dynamic(),
                pair.parts().0.dynamic(),
                list!["t"].filter(|item| item.eq(&token)).dynamic(),
                fns::sensitive(1).dynamic(),
                list![&token, "plain"].reverse().at(1).dynamic(),
                list!["plain"].concat([&token]).at(1).dynamic(),
                list![&token, "plain"].element(2).dynamic(),
                list![&token, "plain"].to_set().at(1).dynamic(),
                fns::nonsensitive(&mixed),
                fns::merge(fns::tolist([&mixed])).dynamic(),
            ];
            let plain = [
                password.length().dynamic(),
                many.map(|password| password.length()).dynamic(),
                many.len().dynamic(),
                pet.keepers().at("b").dynamic(),
                mixed.attr("plain"),
                mixed.keys().dynamic(),
                pair.parts().1.dynamic(),
                fns::nonsensitive(&token).dynamic(),
                fns::issensitive(&token).dynamic(),
            ];
            (0..)
                .zip(secret)
                .for_each(|(number, value)| stack.output(format!("secret{number}"), value));
            (0..)
                .zip(plain)
                .for_each(|(number, value)| stack.output(format!("plain{number}"), value));
            Output::builder("by choice").sensitive(true).add_to(stack, "secret");
        });
        let terraform = project.engine(engine, "default");
        terraform.apply();
        let outputs = terraform.json(&["output", "-json"]);
        assert_eq!(outputs.as_object().unwrap().len(), 29);
        for (name, output) in outputs.as_object().unwrap() {
            assert_eq!(output["sensitive"], name.starts_with("secret"), "{engine}: {name}");
        }
    }
}

#[test]
fn an_ephemeral_value_reaches_a_provisioner_and_no_state() {
    for engine in ENGINES {
        let project = Project::default();
        project.synth(|stack| {
            random::Provider::builder().add_to(stack);
            let token = Variable::<String>::builder().ephemeral(true).add_to(stack, "token");
            let passwords = random::ephemeral::Password::builder()
                .postcondition(|password| (password.result().len().eq(12), "Too short."))
                .count(1, |password, _| password.length(12).special(false))
                .add_to(stack, "password");
            let both = stack.local("both", template!("{token}{}", passwords.at(0).result()));
            TerraformData::builder()
                .provisioner(|_| {
                    LocalExec::command("printf %s $BOTH > both")
                        .environment(map! { "BOTH" => both })
                })
                .add_to(stack, "user");
            stack.output("token", fns::ephemeralasnull(object!({ "token": token, "kept": 1 })));
        });
        let terraform = project.engine(engine, "default").envs([("TF_VAR_token", "fleeting")]);
        terraform.apply();
        assert_eq!(terraform.outputs()["token"], json!({ "token": null, "kept": 1 }));
        let (written, state) =
            (project.read("cdktf.out/both"), project.read("terraform.default.tfstate"));
        let password = written.strip_prefix("fleeting").unwrap();
        assert_eq!(password.len(), 12);
        assert!(!state.contains("fleeting") && !state.contains(password), "{state}");
    }
}

#[test]
fn an_ephemeral_value_where_it_would_be_stored_is_a_fault() {
    let message = e2e::app_faults(|app| {
        let stack = app.default_stack();
        let token = Variable::<String>::builder().ephemeral(true).add_to(&stack, "token");
        let tokens = stack.local("tokens", [token.upper()]);
        TerraformData::builder().input(&tokens).add_to(&stack, "stored");
        TerraformData::builder().count(token.len(), |data, _| data).add_to(&stack, "counted");
        stack.output("token", &token);
        app.stack("other").local("token", token);
    });
    let parts = [
        "4 faults",
        "`input` is stored",
        "`count` is stored",
        "`value` is stored",
        "cannot cross to another stack",
    ];
    assert_mentions(&message, &parts);
}
