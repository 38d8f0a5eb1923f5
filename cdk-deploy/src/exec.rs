//! Running any of the engine's commands on one stack.

use std::ffi::{OsStr, OsString};
use std::process::ExitStatus;

use cdk_project::state::ENGINE_STATE_FILE;

use crate::context::Context;
use crate::rollout::{check_annotations, present_state, with_each_session};
use crate::secrets::{Redact, Secrets};
use crate::session::Session;
use crate::states::{free_name, rescue};
use crate::survey::Survey;
use crate::{Deployer, Error, Finding, Problem, Result};

/// The commands that use no state, and that must work where `init` does not.
const WITHOUT_INIT: [&str; 5] = ["init", "fmt", "version", "login", "logout"];

/// The commands that may be the first to use a workspace.
const MAY_START_A_WORKSPACE: [&str; 4] = ["plan", "apply", "import", "workspace"];

/// The commands that take variables in every version of both engines.
const WITH_VARIABLES: [&str; 7] =
    ["plan", "apply", "destroy", "refresh", "import", "console", "test"];

/// The commands whose name may have a second word.
const GROUPS: [&str; 5] = ["state", "workspace", "providers", "metadata", "stacks"];

/// The engine's arguments, split where flags may be added.
struct Line<'a> {
    /// Such as `state` and `mv`. It is empty for `-version`.
    words: Vec<&'a str>,
    rest: &'a [OsString],
}

impl Deployer<'_> {
    /// Runs the engine with `args` in the folder of `stack`, after the survey and any `init`. It
    /// gets the workspace, and the variables if the command takes them.
    ///
    /// The engine has this process's standard streams, so it can ask questions, and no secret is
    /// taken out of what it prints. If standard input is a terminal, the terminal's Ctrl-C reaches
    /// the engine itself. Otherwise the [interrupt](Self::interrupt) is passed on, once.
    pub fn exec(&self, stack: &str, args: &[impl AsRef<OsStr>]) -> Result<ExitStatus> {
        let args = Vec::from_iter(args.iter().map(|arg| arg.as_ref().to_owned()));
        let (stack, line) = (self.assembly.select_one(Some(stack))?, Line::new(&args)?);
        if line.is_any_of(&["plan", "apply"]) {
            check_annotations(&[stack])?;
            stack.check_assets()?;
        }
        Context::run(self, |context| {
            context.variables.check_declared(&[stack])?;
            let mut survey = Survey::new(context, &[stack])?;
            survey.tolerates_missing_types = line.is_any_of(&["state"]);
            let mut statuses =
                with_each_session(&survey, &[stack], |session| run(&survey, session, &line))?;
            Ok(statuses.remove(0))
        })
    }
}

fn run(survey: &Survey<'_>, session: &Session<'_>, line: &Line<'_>) -> Result<ExitStatus> {
    let (context, stack) = (survey.context, session.stack);
    if !line.words.is_empty() && !line.is_any_of(&WITHOUT_INIT) {
        present_state(survey, stack)?;
        if !line.is_any_of(&MAY_START_A_WORKSPACE) {
            survey.check_workspace_exists(&[stack], line.is_any_of(&["destroy"]))?;
        }
        session.make_ready()?;
    }
    if line.is_any_of(&["apply", "destroy"]) {
        let cause =
            "the engine alone checks neither for renames nor for the stacks that use this one";
        context.warn(stack, Problem::new(cause, "`cargo cdktf deploy` and `destroy` do"));
    }
    let mut args = Vec::from_iter(line.words.iter().map(OsString::from));
    // Later flags win, so the user's own come last.
    let variables = context.variables.args(&session.config.tree);
    if !variables.is_empty() && line.takes_variables(context, session) {
        args.extend(variables);
    }
    let state_file = survey.inventory.store(stack)?.local_file(&context.workspace(stack));
    if let (Some(file), ["state", "mv" | "rm" | "replace-provider"]) = (state_file, &line.words[..])
    {
        // The engine would put it in the output folder, and for a workspace it fails to.
        args.extend(["-backup".into(), free_name(&file, "backup").into()]);
    }
    args.extend(line.rest.iter().cloned());
    let writes_state = line.is_any_of(&["apply", "destroy", "refresh", "import"]);
    let placeholders = writes_state.then(|| session.prepare_private_files()).transpose()?;
    let status = session.hand_over(&args)?;
    drop(placeholders);
    // The `state` commands leave their backups in the stack's folder, whatever the backend.
    let in_folder = stack.folder.join(ENGINE_STATE_FILE);
    for state in session.local_state_file()?.into_iter().chain([in_folder]) {
        crate::private::restrict_state(&state);
    }

    // The command may have changed the state, the selected workspace or a file to keep.
    rescue::collect(context.root(), stack, &context.workspace(stack))?;
    let mut unsaved = survey.of_project();
    unsaved.retain(Finding::is_blocking);
    if !unsaved.is_empty() {
        return Err(Error::AtRisk(unsaved));
    }
    survey.inventory.state_has_changed(stack)?;
    survey.inventory.record(stack)?;
    context.kept_files(stack).update()?;
    Ok(status)
}

impl<'a> Line<'a> {
    fn new(args: &'a [OsString]) -> Result<Self> {
        let is_flag = |arg: &&OsString| arg.as_encoded_bytes().starts_with(b"-");
        let word = |index: usize| args.get(index).filter(|arg| !is_flag(arg))?.to_str();
        let mut words = Vec::from_iter(word(0));
        if words.is_empty() && args.len() > 1 {
            // `-chdir` would lead to a folder that the survey has not seen.
            return Err(Error::refused(
                "the engine's arguments do not start with a command",
                "put the command first, and leave `-chdir` out: it runs in the stack's folder",
            ));
        }
        words.extend(word(0).filter(|first| GROUPS.contains(first)).and_then(|_| word(1)));
        Ok(Self { rest: &args[words.len()..], words })
    }

    fn is_any_of(&self, commands: &[&str]) -> bool {
        self.words.first().is_some_and(|first| commands.contains(first))
    }

    fn takes_variables(&self, context: &Context<'_>, session: &Session<'_>) -> bool {
        let is_file = |arg: &OsString| session.stack.folder.join(arg).is_file();
        let before_last = self.rest.iter().nth_back(1).and_then(|arg| arg.to_str());
        let is_flags_value = before_last.is_some_and(|flag| flag.ends_with("-var-file"));
        if self.is_any_of(&["apply"]) && self.rest.last().is_some_and(is_file) && !is_flags_value {
            // A saved plan holds every variable but the ephemeral ones.
            return session.config.variables().any(|(_, body)| body["ephemeral"] == true);
        }
        // Which other commands take them differs between the engines, and between their versions.
        let help =
            || context.engine.run(&session.stack.folder, &[&self.words, &["-help"][..]].concat());
        self.is_any_of(&WITH_VARIABLES)
            || !self.words.is_empty()
                && help().is_ok_and(|text| String::from_utf8_lossy(&text).contains("-var-file"))
    }
}

/// It is only a number.
impl Redact for ExitStatus {
    fn redact(&mut self, _: &Secrets) {}
}
