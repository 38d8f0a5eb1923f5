//! Values of every supported type, through a real engine and back. This test's own program is the
//! provider.

use cdk_core::prelude::*;
use e2e_provider::echo::{Echo, Everything, Numbers, Part, Tier};
use proptest::collection::{btree_map, btree_set, hash_map, hash_set, vec};
use proptest::prelude::*;
use proptest::{num, option, sample};
use testkit::ENGINES;

use crate::project::Project;

fn text() -> BoxedStrategy<String> {
    let awkward = vec!["", "${a}", "%{if}", "$${", "//", "null", "1.50", "\\u0041", "a\r\n", "\0"];
    prop_oneof![sample::select(awkward).prop_map(Into::into), "[ -~\n\té中😀]{0,12}"].boxed()
}

/// Any finite number but the negative zero, which Terraform does not tell from zero.
fn float() -> BoxedStrategy<f64> {
    let any = num::f64::POSITIVE | num::f64::NEGATIVE | num::f64::NORMAL | num::f64::SUBNORMAL;
    let awkward = vec![0.0, 0.1, -0.5, 1e22, 1e23, 2_f64.powi(63), 2_f64.powi(-30), f64::MAX];
    prop_oneof![any, -1e6..1e6, sample::select(awkward)].boxed()
}

macro_rules! whole {
    ($($number:ty),*) => {
        ($(prop_oneof![any::<$number>(), Just(<$number>::MIN), Just(<$number>::MAX)],)*)
    };
}

fn numbers() -> BoxedStrategy<Numbers> {
    let signed = whole!(i8, i16, i32, i64, i128, isize);
    let unsigned = whole!(u8, u16, u32, u64, u128, usize);
    let single = num::f32::POSITIVE | num::f32::NEGATIVE | num::f32::NORMAL;
    (signed, unsigned, single, float())
        .prop_map(
            |((i8, i16, i32, i64, i128, isize), (u8, u16, u32, u64, u128, usize), f32, f64)| {
                Numbers { i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64 }
            },
        )
        .boxed()
}

fn part() -> BoxedStrategy<Part> {
    (sample::select(vec![Tier::FreeOfCharge, Tier::Gold]), any::<i64>(), option::of(text()))
        .prop_map(|(r#type, size, note)| Part { r#type, size, note })
        .boxed()
}

prop_compose! {
    fn everything()(
        (text, flag, numbers, part) in (text(), any::<bool>(), numbers(), option::of(part())),
        list in vec(option::of(text()), 0..4),
        parts in vec(part(), 0..3),
        set in btree_set(part(), 0..3),
        map in btree_map(text(), part(), 0..3),
        deep in btree_map(text(), vec(btree_set(part(), 0..3), 0..3), 0..3),
        hash_set in hash_set(any::<u128>(), 0..4),
        hash_map in hash_map(text(), float(), 0..4),
    ) -> Everything {
        Everything { text, flag, numbers, part, list, parts, set, map, deep, hash_set, hash_map }
    }
}

#[test]
fn every_value_reaches_rust_and_comes_back_unchanged() {
    const EACH: usize = 25;
    let samples = testkit::samples(everything(), 4 * EACH);
    let mut batches = samples.chunks(EACH);
    for engine in ENGINES {
        let project = Project::new(engine);
        // The first batch is created, and the second is an update of it.
        for (round, values) in batches.by_ref().take(2).enumerate() {
            let app = App::in_project(&project.root).unwrap();
            let stack = app.default_stack();
            for (index, value) in values.iter().enumerate() {
                let echo = Echo::builder().value(value).add_to(&stack, format!("echo-{index}"));
                let is_same = echo.copy().to_expr().eq(echo.value());
                stack.output(format!("echo-{index}"), (echo.seen(), is_same));
            }
            app.synth().unwrap();
            let terraform = project.terraform("cdktf.out");
            let terraform = if round == 0 { terraform.init() } else { terraform };
            terraform.apply();
            terraform.assert_settled();
            let outputs = terraform.outputs();
            for (index, value) in values.iter().enumerate() {
                let expected = serde_json::json!([value.description(), true]);
                assert_eq!(outputs[format!("echo-{index}")], expected, "on {engine}");
            }
        }
    }
}
