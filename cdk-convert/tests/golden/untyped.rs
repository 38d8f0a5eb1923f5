use std::collections::BTreeMap;

use cdk_core::prelude::*;

#[derive(Default, Value)]
pub struct Retry {
    pub times: Option<f64>,
    pub after: Option<String>,
}

#[derive(Default, Value)]
pub struct Owner {
    pub team: Option<String>,
    pub mail: Option<String>,
}

#[derive(Value)]
pub struct Limits {
    #[value(default = 2)]
    pub cpu: f64,
    pub zones: Option<Vec<String>>,
    #[value(default = Retry::default())]
    pub retry: Retry,
    #[value(default = Owner { team: Some("web".into()), ..Default::default() })]
    pub owner: Owner,
}

// The configuration gives this no type. These are the attributes that it reads.
#[derive(Value)]
pub struct Settings {
    pub names: BTreeMap<String, String>,
    pub prefix: String,
}

// The configuration gives this no type. These are the attributes that it reads.
#[derive(Value)]
pub struct Data {
    pub name: String,
    pub size: f64,
    pub spot: Option<bool>,
}

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    let pools = Variable::<List<Map<Dynamic>>>::builder()
        .default(object!([
            { "name": "small", "size": 1 },
            { "name": "large", "size": 8, "spot": true },
        ]))
        .add_to(&stack, "pools");

    let limits = Variable::<Limits>::builder()
        .default(Limits {
            cpu: 2.0,
            zones: Some(vec!["a".into()]),
            retry: Retry::default(),
            owner: Owner { team: Some("web".into()), ..Default::default() },
        })
        .add_to(&stack, "limits");

    let enabled = Variable::<bool>::builder().default(true).add_to(&stack, "enabled");

    let settings = stack
        .local(
            "settings",
            fns::merge(object!([
                fns::jsondecode(r#"{"prefix": "app"}"#),
                { "names": { "small": "s" } },
            ])),
        )
        .cast::<Settings>();

    TerraformData::builder()
        .for_each(
            pools.key_by(|pool_item| pool_item.at("name").cast::<String>()),
            |b, each| {
                let data = each.value.cast::<Data>();
                b.input(object!({
                    "name": template!(
                        "{}-{}",
                        settings.prefix(),
                        settings.names().lookup(&each.key, data.name()),
                    ),
                    "size": data.size() * limits.cpu().or_if_missing(1),
                    "price": data.spot().or_if_missing(false).then_else("low", "high"),
                    "whole": each.value,
                }))
            },
        )
        .add_to(&stack, "pool");

    TerraformData::builder()
        .only_if(&enabled, |b| {
            b.input(object!([
                settings.prefix().upper(),
                limits.attr("memory").or_if_missing(512),
                limits,
            ]))
        })
        .add_to(&stack, "optional");

    TerraformData::builder()
        .only_if(!&enabled, |b| b.input((!&enabled).then_else(["off"], list![])))
        .add_to(&stack, "never");

    app.synth()
}
