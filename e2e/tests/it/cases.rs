//! Many expressions, each with its expected value, judged in one run of an engine.

use cdk_core::prelude::*;
use cdk_core::{Fits, Type};
use e2e::{Project, assert_formatted};
use serde_json::Value as Json;

/// Outputs in the making, with what each must come to.
pub struct Cases {
    pub stack: Stack,
    pub engine: &'static str,
    expected: Vec<(String, Json)>,
}

impl Cases {
    /// Expects `value` to come to `expected`. A failure names the line of this call.
    #[track_caller]
    pub fn expect(&mut self, value: impl Value, expected: Json) {
        // In a list, because an engine drops an output that is null.
        self.stack.output(format!("case{}", self.expected.len()), (value,));
        self.expected.push((std::panic::Location::caller().to_string(), expected));
    }

    /// `value` as a variable of its own type, which Terraform cannot take for a literal: a list,
    /// and not a tuple.
    pub fn variable<T: Type + Fits<T>, V: Value<Ty = T>>(&self, name: &str, value: V) -> T::Ref {
        Variable::<V>::builder().default(value).add_to(&self.stack, name)
    }
}

/// `results!(cases, expression => json, ...)`
macro_rules! results {
    ($cases:ident, $value:expr => $expected:tt $(, $($rest:tt)*)?) => {
        $cases.expect($value, serde_json::json!($expected));
        $(results!($cases, $($rest)*);)?
    };
    ($cases:ident,) => {};
}
pub(crate) use results;

/// Applies the cases that `program` adds with each engine and in each format, in a project that
/// `prepare` fills.
pub fn judge_in(prepare: impl Fn(&Project), program: impl Fn(&mut Cases)) {
    let runs = testkit::ENGINES.map(|engine| (engine, Project::default()));
    // JSON comes first, so that a failure can show the code. HCL differs only in the last step of
    // synthesis, so one engine is enough for it.
    for (engine, project) in
        runs.into_iter().chain([("terraform", Project::default().with_hcl_output())])
    {
        let mut expected = Vec::new();
        prepare(&project);
        project.synth(|stack| {
            let mut cases = Cases { stack: stack.clone(), engine, expected: Vec::new() };
            program(&mut cases);
            expected = cases.expected;
        });
        let terraform = project.engine(engine, "default");
        terraform.apply();
        terraform.assert_settled();
        let outputs = terraform.outputs();
        let is_json = project.folder("default").join("cdk.tf.json").exists();
        let config = if is_json { project.config("default") } else { Json::Null };
        let wrong = expected.iter().enumerate().filter_map(|(number, (place, expected))| {
            let name = format!("case{number}");
            let (found, code) = (&outputs[&name][0], &config["output"][&name]["value"][0]);
            (found != expected).then(|| format!("{place}: {code}\n  is {found}\n  not {expected}"))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{engine} disagrees:\n{}", wrong.join("\n"));

        // What was applied as JSON must plan no change once it is written as HCL.
        if engine == "terraform" && is_json {
            let project = project.with_hcl_output();
            project.synth(|stack| {
                program(&mut Cases { stack: stack.clone(), engine, expected: Vec::new() })
            });
            assert!(!project.folder("default").join("cdk.tf.json").exists());
            assert_formatted(&project.folder("default"));
            terraform.assert_settled();
        }
    }
}

/// [`judge_in`] an empty project.
pub fn judge(program: impl Fn(&mut Cases)) {
    judge_in(|_| {}, program);
}
