//! Work that no peer is timed on, at two sizes, to show how its cost grows.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read};
use std::time::Duration;

use anyhow::{Result, ensure};
use cdk_gen::model::{Element, Field, Form, Kind, Presence, Type};
use serde_json::Value;

use crate::fixtures::Fixtures;
use crate::measure::{Job, Sample, median};
use crate::project::Tool::Ours;
use crate::project::{Profile, Project};
use crate::verify::resource_count;

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub sizes: [usize; 2],
    pub run: fn(&Fixtures, usize) -> Result<Sample>,
}

const fn row(
    name: &'static str,
    title: &'static str,
    sizes: [usize; 2],
    run: fn(&Fixtures, usize) -> Result<Sample>,
) -> Row {
    Row { name, title, sizes, run }
}

/// The resource types of [`SOME_AWS`](crate::project::SOME_AWS) and of
/// [`ALL_AWS`](crate::project::ALL_AWS).
const TYPES: [usize; 2] = [22, 1659];

pub const ROWS: &[Row] = &[
    row("check", "`cargo check` after an edit, with bindings for N resource types", TYPES, check),
    row("calls", "Edit and run a `main` with N different builders", [200, 2000], calls),
    row("map", "Edit and run a `main` with a `map!` of N entries", [2000, 20_000], long_map),
    row("list-diff", "`diff` of a list of N items, one in ten changed", [4000, 40_000], list_diff),
    row("stacks", "N stacks, each reading two others", [50, 500], stacks),
    row("depth", "A tree N deep, with 10 resources a level", [20, 200], |fixtures, n| {
        shape(fixtures, "depth", n, n * 10)
    }),
    row("aspects", "Two aspects over N resources", [10_000, 100_000], |fixtures, n| {
        shape(fixtures, "aspects", n, n)
    }),
    row("shared", "One expression in N resources", [1000, 10_000], |fixtures, n| {
        shape(fixtures, "shared", n, n)
    }),
    row("doubled", "One expression doubled N times", [15, 30], |fixtures, n| {
        shape(fixtures, "doubled", n, 1)
    }),
    row("asset", "An asset of N MB, new", [100, 1000], new_asset),
    row("asset-unchanged", "The same, unchanged", [100, 1000], unchanged_asset),
    row("hcl", "N resources as HCL", [1000, 10_000], hcl),
    row("plan", "`terraform plan` of N resources that we wrote", [100, 1000], plan_ours),
    row("plan-hcl", "The same resources, in plain HCL", [100, 1000], plan_plain),
];

fn check(fixtures: &Fixtures, types: usize) -> Result<Sample> {
    let project =
        if types == TYPES[0] { fixtures.queues(Ours) } else { fixtures.queues_with_all_aws(Ours) }?;
    let check = project.job("cargo check");
    check.time()?;
    median(|| project.edit().and_then(|()| check.time()))
}

fn calls(fixtures: &Fixtures, count: usize) -> Result<Sample> {
    let (aws, project) = (fixtures.aws()?, fixtures.queues_with_all_aws(Ours)?);
    let calls = Vec::from_iter(aws.elements.iter().filter_map(builder_call).take(count));
    ensure!(calls.len() == count, "only {} types can be built from plain values", calls.len());
    project.set_program(&format!(
        "#![allow(deprecated)]
        use cdk_core::prelude::*;
        fn main() -> cdk_core::Result<()> {{
            let app = App::new()?;
            let stack = app.default_stack();
            aws::Provider::builder().max_retries({}).add_to(&stack);
            {}
            app.synth()
        }}",
        project.timeout(),
        calls.concat()
    ))?;
    let run = project.job("cargo run");
    run.time()?;
    median(|| project.edit().and_then(|()| run.time()))
}

/// A statement that adds `element` with its required arguments and one more, if they all take
/// plain values.
fn builder_call(element: &Element) -> Option<String> {
    let setter_call = |field: &Field| {
        let value = match (field.form, &field.ty) {
            (Form::Value, Type::String) if !field.sensitive => "\"text\"",
            (Form::Value, Type::Number) => "1",
            (Form::Value, Type::Bool) => "true",
            (Form::Value, Type::List(item) | Type::Set(item)) if **item == Type::String => {
                "[\"text\"]"
            }
            _ => return None,
        };
        Some(format!(".{}({value})", field.setter.as_ref()?))
    };
    let fields =
        |presence| element.shape.fields.iter().filter(move |field| field.presence == presence);
    let required: String = fields(Presence::Required).map(setter_call).collect::<Option<_>>()?;
    let optional = fields(Presence::Optional).find_map(setter_call).unwrap_or_default();
    let call = format!(
        "aws::{}::builder(){required}{optional}.add_to(&stack, \"main\");\n",
        element.path()
    );
    matches!(element.kind, Kind::Resource | Kind::DataSource).then_some(call)
}

fn long_map(fixtures: &Fixtures, count: usize) -> Result<Sample> {
    let project = fixtures.queues(Ours)?;
    let entry = |n| {
        format!(
            "\"key{}-{}\" => {},\n",
            n / 100,
            n % 100,
            if n == 0 { project.timeout() } else { 1 }
        )
    };
    let entries = String::from_iter((0..count).map(entry));
    project.set_program(&format!(
        "use cdk_core::prelude::*;
        fn main() -> cdk_core::Result<()> {{
            let app = App::new()?;
            app.default_stack().output(\"long\", map! {{ {entries} }});
            app.synth()
        }}"
    ))?;
    let run = project.job("cargo run");
    run.time()?;
    let sample = median(|| project.edit().and_then(|()| run.time()))?;
    let written =
        project.config()?["output"]["long"]["value"].as_object().map_or(0, |map| map.len());
    ensure!(written == count, "the map has {written} entries, not {count}");
    Ok(sample)
}

fn list_diff(fixtures: &Fixtures, count: usize) -> Result<Sample> {
    let project = fixtures.growth()?;
    let command = |line: &str, shape: &str| {
        project.job(line).arg("--app").arg(format!("cargo run {shape}")).env("SIZE", count)
    };
    command("cargo cdktf deploy --auto-approve", "list").time()?;
    let diff = command("cargo cdktf diff", "changed-list");
    let sample = median(|| diff.time())?;
    ensure!(diff.printed()?.contains("changed-0"), "the plan does not show the change");
    command("cargo cdktf destroy --auto-approve", "list").time().map(|_| sample)
}

fn program(project: &Project, shape: &str, size: usize) -> Result<Job> {
    Ok(project.build(Profile::Debug)?.arg(shape).env("SIZE", size))
}

fn synthesize(project: &Project, program: &Job) -> Result<Sample> {
    median(|| project.remove_output().and_then(|()| program.time()))
}

fn shape(fixtures: &Fixtures, shape: &str, size: usize, resources: usize) -> Result<Sample> {
    let project = fixtures.growth()?;
    let sample = synthesize(&project, &program(&project, shape, size)?)?;
    let count = resource_count(&project.config()?);
    ensure!(count == resources, "`{shape}` wrote {count} resources, not {resources}");
    Ok(sample)
}

fn stacks(fixtures: &Fixtures, count: usize) -> Result<Sample> {
    let project = fixtures.growth()?;
    let sample = synthesize(&project, &program(&project, "stacks", count)?)?;
    let written = cdk_project::Manifest::read(&project.folder.join("cdktf.out"))?.stacks.len();
    ensure!(written == count, "{written} stacks were written, not {count}");
    Ok(sample)
}

fn hcl(fixtures: &Fixtures, size: usize) -> Result<Sample> {
    let project = fixtures.growth()?;
    let sample = synthesize(
        &project,
        &program(&project, "pairs", size)?.env(cdk_project::env::HCL_OUTPUT, true),
    )?;
    let count =
        fs::read_to_string(project.folder.join("cdktf.out/cdk.tf"))?.matches("resource \"").count();
    ensure!(count == size, "the HCL has {count} resources, not {size}");
    Ok(sample)
}

fn new_asset(fixtures: &Fixtures, megabytes: usize) -> Result<Sample> {
    with_asset(fixtures, megabytes, synthesize)
}

fn unchanged_asset(fixtures: &Fixtures, megabytes: usize) -> Result<Sample> {
    with_asset(fixtures, megabytes, |_, program| {
        // The hash of a file that was written a moment ago is not remembered.
        std::thread::sleep(Duration::from_millis(3100));
        program.time()?;
        median(|| program.time())
    })
}

fn with_asset(
    fixtures: &Fixtures,
    megabytes: usize,
    time: fn(&Project, &Job) -> Result<Sample>,
) -> Result<Sample> {
    let (project, bytes) = (fixtures.growth()?, megabytes as u64 * 1_000_000);
    let (program, source) =
        (program(&project, "asset", megabytes)?, project.folder.join("image.bin"));
    io::copy(&mut io::repeat(b'x').take(bytes), &mut File::create(&source)?)?;
    let sample = time(&project, &program)?;
    let copy = project.config()?["resource"]["terraform_data"]["upload"]["input"].take();
    let copy = project.folder.join("cdktf.out").join(copy.as_str().unwrap_or_default());
    ensure!(
        copy.metadata().is_ok_and(|copy| copy.len() == bytes),
        "{} is not a copy of the asset",
        copy.display()
    );
    fs::remove_file(source)?;
    project.remove_output()?;
    Ok(sample)
}

fn plan_ours(fixtures: &Fixtures, size: usize) -> Result<Sample> {
    let project = fixtures.growth()?;
    project.remove_output()?;
    program(&project, "pairs", size)?.time()?;
    plan(&project, size)
}

fn plan_plain(fixtures: &Fixtures, size: usize) -> Result<Sample> {
    let (project, mut hcl) = (fixtures.growth()?, String::new());
    for n in 0..size / 2 {
        writeln!(hcl, "resource \"terraform_data\" \"queue{n}\" {{\n  input = \"queue-{n}\"\n}}")?;
        let url = format!("url=${{terraform_data.queue{n}.id}}");
        writeln!(hcl, "resource \"terraform_data\" \"parameter{n}\" {{\n  input = \"{url}\"\n}}")?;
    }
    project.remove_output()?;
    project.write("cdktf.out/main.tf", hcl)?;
    plan(&project, size)
}

fn plan(project: &Project, size: usize) -> Result<Sample> {
    project.job("terraform -chdir=cdktf.out init").time()?;
    let plan = project.job("terraform -chdir=cdktf.out plan -json");
    let sample = median(|| plan.time())?;
    let printed = plan.printed()?;
    let mut messages = printed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    ensure!(
        messages.any(|message| message["changes"]["add"] == size),
        "the plan does not add {size} resources"
    );
    Ok(sample)
}
