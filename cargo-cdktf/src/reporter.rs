//! Turns a deployer's events into live progress, plain lines or JSON, and asks for approval.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use anyhow::{Result, anyhow, ensure};
use cdk_deploy::{
    Action, Assembly, Deployer, Diagnostic, Engine, Error, Event, Options, Outputs, Plan, Prepared,
    Problem, Stack, Stage, Step,
};
use indicatif::ProgressBar;
use serde_json::{Value, json};

use crate::ui::{self, BAD, GOOD, NOTABLE, STRONG};
use crate::{args::StackArgs, render};

/// The live lines: by stack, and then by address, which is empty for the stack's own line.
type Spinners = HashMap<String, HashMap<String, ProgressBar>>;

pub struct Reporter {
    json: bool,
    /// Whether plans wait for an answer.
    asks: bool,
    /// Whether standard output is kept for a document, so that plans go to standard error.
    pub keeps_stdout: bool,
    engine: Engine,
    patterns: Vec<String>,
    spinners: Mutex<Spinners>,
    /// If diagnostics wait for the end of the command, those so far, each with its stack.
    collected: Option<Mutex<Vec<(String, Diagnostic)>>>,
}

impl Reporter {
    pub fn new(stacks: &StackArgs) -> Result<Self> {
        Ok(Self {
            json: stacks.json,
            asks: false,
            keeps_stdout: false,
            engine: Engine::find()?,
            patterns: stacks.patterns.clone(),
            spinners: Mutex::default(),
            collected: None,
        })
    }

    /// A reporter for a command that has no `--json` events.
    pub fn plain() -> Result<Self> {
        Self::new(&StackArgs { patterns: Vec::new(), json: false })
    }

    /// A reporter for `command`, which changes things.
    pub fn approving(stacks: &StackArgs, command: &str, auto_approve: bool) -> Result<Self> {
        ensure!(
            auto_approve || ui::can_ask(),
            "{}",
            Problem::new(
                format_args!(
                    "`{command}` needs approval, and there is no terminal to ask on; \
                     nothing was changed"
                ),
                "pass `--auto-approve`, or see the plan with `cargo cdktf diff`"
            )
        );
        Ok(Self { asks: !auto_approve, ..Self::new(stacks)? })
    }

    /// Starts the providers that the chosen stacks had in the `last` run, while the app compiles.
    pub fn prepare(&self, last: Option<Assembly>, options: &Options) -> Option<Prepared> {
        let deployer = Deployer::new(last.as_ref()?, self.engine.clone());
        Some(deployer.options(options.clone()).prepare(&self.patterns))
    }

    /// Makes the diagnostics wait for [`Reporter::show_collected`].
    pub fn collecting(self) -> Self {
        Self { collected: Some(Mutex::default()), ..self }
    }

    /// Shows each fault once, however many stacks have it.
    pub fn show_collected(&self) {
        let Some(mut collected) = self.collected.as_ref().map(ui::lock) else { return };
        collected.sort_by(|(one, _), (other, _)| one.cmp(other));
        render::distinct_diagnostics(&collected).into_iter().for_each(ui::note);
    }

    /// Runs `command` on a deployer that reports here.
    pub fn run<T>(
        &self,
        assembly: &Assembly,
        options: Options,
        command: impl FnOnce(&Deployer<'_>) -> cdk_deploy::Result<T>,
    ) -> Result<T> {
        let deployer = Deployer::new(assembly, self.engine.clone())
            .options(options)
            .interrupt(ui::interrupt().clone());
        command(&deployer.on_event(|stack, event| self.show(stack, event))).map_err(|error| {
            match error {
                // Each has been shown as it happened.
                Error::Unfinished(stacks) => {
                    let names: Vec<_> = stacks.iter().map(|(name, _)| name.as_str()).collect();
                    let how = if ui::interrupt().is_raised() { "interrupted; " } else { "" };
                    anyhow!(
                        "{how}{} {} did not finish",
                        if names.len() == 1 { "stack" } else { "stacks" },
                        names.join(", ")
                    )
                }
                other => other.into(),
            }
        })
    }

    pub fn approve(&self, plan: &Plan) -> bool {
        !self.asks
            || ui::confirm(format_args!(
                "{}\n{STRONG}Apply this plan to stack {}, workspace {}?{STRONG:#} \
                 Only `yes` goes ahead: ",
                render::plan(plan),
                plan.stack,
                plan.workspace
            ))
    }

    pub fn show_outputs(&self, all: &BTreeMap<String, Outputs>) {
        for (stack, outputs) in all {
            if self.json {
                let hidden =
                    outputs.iter().filter(|(_, output)| output.sensitive).map(|(name, _)| name);
                let hidden = Value::from_iter(hidden);
                ui::print(json!({
                    "type": "outputs",
                    "stack": stack,
                    "values": outputs.by_name(false),
                    "sensitive": hidden,
                }));
            } else if outputs.iter().next().is_some() {
                ui::print(format_args!("{STRONG}{stack}{STRONG:#}"));
                outputs
                    .iter()
                    .for_each(|(name, output)| ui::print(format_args!("  {name} = {output:?}")));
            }
        }
    }

    fn show(&self, stack: &Stack, event: Event<'_>) {
        let stack = &stack.name;
        if self.json && matches!(event, Event::Idle) {
            return;
        }
        if self.json {
            let mut object = json!(event);
            object["stack"] = json!(stack);
            return ui::print(object);
        }
        if !matches!(event, Event::Resource { .. } | Event::Log { .. } | Event::Warning(_)) {
            ui::lock(&self.spinners).remove(stack);
        }
        let print = |text: String| if self.keeps_stdout { ui::note(text) } else { ui::print(text) };
        match event {
            Event::Started { step } => {
                let line = ui::spinner(step_verb(step), step_subject(step, stack));
                ui::lock(&self.spinners).insert(stack.clone(), [(String::new(), line)].into());
            }
            Event::Resource { address, name, action, stage, seconds } => {
                let name =
                    if name == address { format!("{stack}: {address}") } else { name.to_owned() };
                self.show_resource(stack, address, &name, (action, stage), seconds);
            }
            Event::Log { text } => ui::styled_status(STRONG, stack, text),
            Event::Warning(diagnostic) => self.show_diagnostic(stack, diagnostic),
            // The question shows the plan, so that no other stack's lines come between the two.
            Event::Planned(plan) if self.asks && plan.has_changes => {}
            Event::Planned(plan) => print(render::plan(plan)),
            Event::Applied(plan) => ui::print(render::applied(plan)),
            Event::Deferred { dependency, reason } => {
                print(format!("Stack {stack}: cannot be planned until {dependency} is deployed"));
                match reason {
                    Some(Error::Rejected(errors)) => {
                        errors.iter().for_each(|one| self.show_diagnostic(stack, one))
                    }
                    Some(error) => ui::note(error),
                    None => {}
                }
            }
            Event::Failed(Error::Rejected(errors)) => {
                errors.iter().for_each(|one| self.show_diagnostic(stack, one))
            }
            Event::Failed(
                error @ (Error::Declined
                | Error::Interrupted
                | Error::Blocked(_)
                | Error::DeletesHeld(_)),
            ) => {
                ui::styled_status(NOTABLE, "Stopped", format_args!("{stack}: {error}"));
            }
            Event::Failed(error) => ui::error(format_args!("in stack {stack}: {error}")),
            _ => {}
        }
    }

    fn show_diagnostic(&self, stack: &str, diagnostic: &Diagnostic) {
        match &self.collected {
            Some(collected) => ui::lock(collected).push((stack.to_owned(), diagnostic.clone())),
            None => ui::note(render::diagnostic(stack, diagnostic)),
        }
    }

    fn show_resource(
        &self,
        stack: &str,
        address: &str,
        name: &str,
        (action, stage): (Action, Stage),
        seconds: u64,
    ) {
        let (doing, done) = match action {
            Action::Create => ("Creating", "Created"),
            Action::Delete => ("Deleting", "Deleted"),
            Action::Replace => ("Replacing", "Replaced"),
            Action::Read => ("Reading", "Read"),
            Action::Invoke => ("Invoking", "Invoked"),
            _ => ("Updating", "Updated"),
        };
        let mut spinners = ui::lock(&self.spinners);
        let lines = spinners.entry(stack.to_owned()).or_default();
        let (style, verb) = match stage {
            Stage::Started => {
                return drop(lines.insert(address.to_owned(), ui::spinner(doing, name)));
            }
            Stage::Running if lines.get(address).is_some_and(|line| !line.is_hidden()) => return,
            Stage::Running => return ui::status(doing, format_args!("{name}, for {seconds}s now")),
            Stage::Done => (if action.is_destructive() { BAD } else { GOOD }, done),
            Stage::Failed => (BAD, "Failed"),
        };
        lines.remove(address);
        ui::styled_status(
            style,
            verb,
            if seconds == 0 { name.to_owned() } else { format!("{name} in {seconds}s") },
        );
    }
}

fn step_verb(step: Step) -> &'static str {
    match step {
        Step::Wait => "Waiting",
        Step::Init => "Initializing",
        Step::Validate => "Validating",
        Step::Plan => "Planning",
        Step::Preview => "Previewing",
        Step::Check => "Checking",
        Step::Apply => "Applying",
    }
}

fn step_subject(step: Step, stack: &str) -> String {
    if step == Step::Wait {
        format!("for another run to finish with {stack}")
    } else {
        stack.to_owned()
    }
}
