//! An expression that a program uses many times is written once.

use cdk_core::prelude::*;
use e2e::{Project, assert_mentions, faults};

fn doubled(start: Expr<Number>, times: u32) -> Expr<Number> {
    (0..times).fold(start, |sum, _| &sum + &sum)
}

#[test]
fn an_expression_doubled_thirty_times_stays_small_and_right() {
    let project = Project::default();
    project.synth(|stack| {
        let one = Variable::<Number>::builder().default(1).sensitive(true).add_to(stack, "one");
        stack.output("sum", doubled(one, 30));
    });
    assert!(project.read("cdktf.out/cdk.tf.json").len() < 20_000);
    let terraform = project.terraform();
    terraform.apply();
    assert_eq!(terraform.outputs()["sum"], 1 << 30);
}

#[test]
fn a_large_expression_in_many_resources_is_written_once() {
    let project = Project::default();
    project.synth(|stack| {
        let large = Expr::list((0..500).map(|n| template!("needle-{n}-{}", workspace())));
        (0..20).for_each(|n| {
            drop(TerraformData::builder().input(&large).add_to(stack, format!("r{n}")))
        });
    });
    assert_eq!(project.read("cdktf.out/cdk.tf.json").matches("needle-499").count(), 1);
    assert_eq!(
        project.terraform().plan()["resource_changes"][19]["change"]["after"]["input"][499],
        "needle-499-default"
    );
}

#[test]
fn a_guarded_expression_is_not_computed_ahead_of_its_guard() {
    let outputs = e2e::applied_outputs("terraform", |stack| {
        let empty = stack.local("empty", Vec::<u8>::new());
        stack.output("value", stack.local("never", false).then_else(doubled(empty.at(0), 10), -1));
    });
    assert_eq!(outputs["value"], -1);
}

#[test]
fn what_cannot_be_shared_and_is_too_large_is_refused() {
    let message =
        faults(|stack| stack.output("sums", Expr::new([1]).map(|item| doubled(item, 60))));
    assert_mentions(&message, &["larger than the limit of 64 MiB", "(default/sums)"]);
}
