//! The logs: `STACKS` stacks of `SIZE` resources, half of them log groups and half parameters that
//! hold a group's ARN. Each stack also reads a parameter of the one before it.

use aws::{CloudwatchLogGroup, SsmParameter};
use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let number = |name| -> usize {
        std::env::var(name).ok().and_then(|text| text.parse().ok()).expect("it is a number")
    };
    let app = App::new()?;
    let mut inherited = template!("timeout={}", 3600);
    for s in 0..number("STACKS") {
        let stack = app.stack(format!("stack{s}"));
        aws::Provider::builder().region("us-east-1").add_to(&stack);
        let add_pair = |n| {
            let group = CloudwatchLogGroup::builder()
                .name(format!("group-{s}-{n}"))
                .retention_in_days(7)
                .add_to(&stack, format!("group{n}"));
            SsmParameter::builder()
                .name(format!("/groups/{s}/{n}"))
                .type_("String")
                // Under load, moto fails some requests that it has carried out.
                .overwrite(true)
                .insecure_value(template!("{} {}", &inherited, group.arn()))
                .add_to(&stack, format!("parameter{n}"))
        };
        inherited = Vec::from_iter((0..number("SIZE") / 2).map(add_pair))[0].insecure_value();
    }
    app.synth()
}
