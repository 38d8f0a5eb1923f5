//! The environment of deployed code, for `run`.

use std::collections::BTreeMap;

use cdk_engine::state::Object;
use serde_json::Value;

use crate::context::Context;
use crate::rollout::{present_state, with_each_session};
use crate::secrets::{Redact, Secrets};
use crate::survey::Survey;
use crate::{Deployer, Error, Result, Stack};

const FUNCTION: &str = "aws_lambda_function";
const TASK: &str = "aws_ecs_task_definition";
const SERVICE: &str = "aws_ecs_service";

/// What a deployed function or service has in its environment. It may hold secrets, so it cannot be
/// printed.
#[non_exhaustive]
pub struct Environment {
    /// The variables, with `AWS_REGION`, which the platform sets.
    pub variables: BTreeMap<String, String>,
    /// The names of the variables that the platform fills from secrets. They are not among the
    /// others.
    pub from_secrets: Vec<String>,
}

/// Its values are for another program, which needs them as they are.
impl Redact for Environment {
    fn redact(&mut self, _: &Secrets) {}
}

impl Deployer<'_> {
    /// The environment of the one AWS Lambda function or ECS task definition at or below the
    /// construct `path`, as its state has it. This starts no provider.
    ///
    /// The path starts with the stack's name, which an app with one stack may leave out.
    pub fn environment(&self, path: &str) -> Result<Environment> {
        let (stack, path) = self.stack_of(path.trim_end_matches('/'))?;
        Context::run(self, |context| {
            let survey = Survey::new(context, &[stack])?;
            let mut found = with_each_session(&survey, &[stack], |session| {
                let state = present_state(&survey, stack)?;
                let objects = state.iter().flat_map(|state| state.objects());
                let named = objects.map(|object| (session.sources.name(&object.address), object));
                // An object that is being replaced is listed before the one that it replaces.
                let mut by_address = BTreeMap::new();
                for (name, object) in named {
                    by_address.entry(object.address.clone()).or_insert((name, object));
                }
                Ok(Vec::from_iter(by_address.into_values()))
            })?;
            survey.check_workspace_exists(&[stack], false)?;
            environment_at(&path, &found.remove(0))
        })
    }

    /// The stack that `path` is in, and the whole path.
    fn stack_of(&self, path: &str) -> Result<(&Stack, String)> {
        let first = path.split('/').next().unwrap_or_default();
        match (self.assembly.stack(first), self.assembly.stacks()) {
            (Some(stack), _) => Ok((stack, path.into())),
            (None, [only]) => Ok((only, format!("{}/{path}", only.name))),
            (None, all) => {
                let names = Vec::from_iter(all.iter().map(|stack| &*stack.name)).join(", ");
                Err(Error::refused(
                    format_args!("`{path}` does not start with the name of a stack"),
                    format_args!("write STACK/{path}, with one of {names}"),
                ))
            }
        }
    }
}

/// Picks the code at `path` among the `objects` of a stack, each with its construct path.
fn environment_at(path: &str, objects: &[(String, Object)]) -> Result<Environment> {
    let is_below = |(name, _): &&(String, Object)| {
        name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '[']))
    };
    let is_code = |(_, object): &&(String, Object)| [FUNCTION, TASK].contains(&&*object.kind);
    let code = Vec::from_iter(objects.iter().filter(is_code).filter(is_below));
    let [(_, object)] = code[..] else {
        let (how_many, choices) = match code.is_empty() {
            true => ("no", objects.iter().filter(is_code).collect()),
            false => ("more than one", code),
        };
        let choices = Vec::from_iter(choices.iter().map(|(name, _)| name.as_str())).join(", ");
        let fix = match choices.is_empty() {
            true => "deploy its stack first".into(),
            false => format!("choose among {choices}"),
        };
        let cause = format!("{how_many} function or service is deployed at `{path}`");
        return Err(Error::refused(cause, fix));
    };

    let mut environment = if object.kind == FUNCTION {
        let variables = object.attributes["environment"][0]["variables"].as_object();
        let pairs =
            variables.into_iter().flatten().map(|(name, value)| (name.clone(), text(value)));
        Environment { variables: pairs.collect(), from_secrets: Vec::new() }
    } else {
        let mut services = objects.iter().filter(|(_, other)| other.kind == SERVICE);
        let service = services
            .find(|(_, service)| service.attributes["task_definition"] == object.attributes["arn"]);
        let served = service.map(|(_, it)| &it.attributes["load_balancer"][0]["container_name"]);
        of_task(path, object, served)?
    };
    if let Some(region) = object.attributes["region"].as_str() {
        environment.variables.entry("AWS_REGION".into()).or_insert(region.into());
    }
    Ok(environment)
}

/// The environment of the container that a load balancer `serves`, or else of the only one.
fn of_task(path: &str, task: &Object, served: Option<&Value>) -> Result<Environment> {
    let containers: Vec<Value> =
        serde_json::from_str(&text(&task.attributes["container_definitions"])).unwrap_or_default();
    let is_main = |container: &&Value| containers.len() == 1 || Some(&container["name"]) == served;
    let container = containers.iter().find(is_main).ok_or_else(|| {
        Error::refused(
            format_args!("it is not clear which container of `{path}` is the main one"),
            "`run` takes a task with one container, or with one behind a load balancer",
        )
    })?;
    let entries = |list: &str| container[list].as_array().into_iter().flatten();
    let variables = entries("environment").map(|one| (text(&one["name"]), text(&one["value"])));
    let from_secrets = entries("secrets").map(|one| text(&one["name"])).collect();
    Ok(Environment { variables: variables.collect(), from_secrets })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
