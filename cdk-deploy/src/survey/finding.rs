//! What a survey can find, and how each finding is put to the user.

use std::fmt;
use std::path::PathBuf;

use cdk_project::state::DEFAULT_WORKSPACE;
use serde::Serialize;

use crate::Problem;

/// Something in which the program, the record of stacks and the states disagree.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The stack that it is about.
    pub stack: String,
    /// The workspace.
    pub workspace: String,
    /// What was found.
    #[serde(flatten)]
    pub kind: FindingKind,
}

/// What a [`Finding`] is about. A place is a state's location, without any credential.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// An apply could not save its state, which waits in a file.
    UnsavedState {
        /// That file.
        file: PathBuf,
    },
    /// A local state that has held resources is missing or empty.
    MissingState {
        /// Its file.
        file: PathBuf,
        /// The engine's backup of it, if that tracks resources.
        backup: Option<PathBuf>,
    },
    /// The stack's folder had this workspace selected, and no longer says so.
    LostSelection,
    /// The state is empty, and the stack's earlier backend tracks resources.
    ChangedBackend {
        /// The earlier place.
        from: String,
        /// The present place.
        to: String,
        /// How many objects the earlier state tracks.
        objects: usize,
    },
    /// The stack's earlier backend and its present one each track objects of their own.
    TwoStates {
        /// The name under which the stack had the earlier backend.
        former_stack: String,
        /// The earlier place.
        from: String,
        /// The present place.
        to: String,
    },
    /// The state is empty, and a stack that has left the program has the same resources.
    LikelyRename {
        /// That stack.
        former_stack: String,
        /// How many objects its state tracks.
        objects: usize,
    },
    /// The state is one that another stack had, and tracks that stack's resources.
    TakenState {
        /// That stack.
        former_stack: String,
        /// The state's place.
        place: String,
        /// Whether that stack has left the program. Otherwise it has another backend now.
        has_left: bool,
    },
    /// The state is empty, and one that may have held the stack's resources cannot be read.
    UnreadableState {
        /// The stack that had that state.
        former_stack: String,
        /// Its place.
        from: String,
        /// Why it cannot be read.
        cause: String,
    },
    /// A later version of the program has moved the state away.
    MovedAway {
        /// The place that it went to.
        to: String,
    },
    /// The stack's folder has configuration files that the program did not put there.
    ExtraConfiguration {
        /// Those files.
        files: Vec<PathBuf>,
    },
    /// The state has a type that was written in Rust, and that the program no longer has.
    MissingType {
        /// That type.
        type_name: String,
        /// The resources of that type.
        addresses: Vec<String>,
    },
    /// The stack has left the program, and still has resources. This stops no command.
    LeftTheProgram {
        /// How many objects its state tracks.
        objects: usize,
    },
    /// An earlier backend still has a state, or cannot be read. This stops no command.
    LeftBehind {
        /// Its place.
        from: String,
        /// What is known of it.
        detail: String,
    },
}

impl Finding {
    /// Whether commands refuse to go on until it is settled.
    pub fn is_blocking(&self) -> bool {
        !matches!(self.kind, FindingKind::LeftTheProgram { .. } | FindingKind::LeftBehind { .. })
    }

    /// What is at stake, and the commands or lines that go on.
    pub fn problem(&self) -> Problem {
        let Self { stack, workspace, kind } = self;
        let flag = if workspace == DEFAULT_WORKSPACE {
            String::new()
        } else {
            format!(" --workspace {workspace}")
        };
        let forget = |stack: &str| format!("`cargo cdktf state forget {stack}`");
        let line = |call: &str| format!("`app.stack({stack:?}).{call};`");
        let side_by_side = format!(
            "if both are to live side by side, as one for each branch does, add {}",
            line("one_of_many()")
        );
        let (cause, fix) = match kind {
            FindingKind::UnsavedState { file } => (
                format!(
                    "an apply of stack {stack} could not save its state, so what it made is \
                    recorded only in {}",
                    file.display()
                ),
                vec![format!(
                    "once the disk or the backend works again, run `cargo cdktf state \
                    restore {stack}`"
                )],
            ),
            FindingKind::MissingState { file, backup } => (
                format!(
                    "stack {stack} has had resources, but {} is missing or empty, so they \
                    would be created a second time",
                    file.display()
                ),
                vec![
                    match backup {
                        Some(backup) => format!(
                            "put the file back; {} has the state before the last apply",
                            backup.display()
                        ),
                        None => "bring the file here from the folder that deployed the stack; a \
                            remote backend is in every checkout"
                            .into(),
                    },
                    format!(
                        "if those resources are gone, run `cargo cdktf state forget \
                        {stack}{flag}`"
                    ),
                ],
            ),
            FindingKind::LostSelection => (
                format!(
                    "stack {stack} had the workspace {workspace} selected, and its default \
                    workspace is empty, so its resources would be created a second time"
                ),
                vec![format!(
                    "pass `--workspace {workspace}`, or `--workspace default` if you mean \
                    that one"
                )],
            ),
            FindingKind::ChangedBackend { from, to, objects } => (
                format!(
                    "the backend of stack {stack} has changed: {from} tracks {}, which would \
                    be created a second time for {to}",
                    resources(*objects)
                ),
                vec![
                    format!(
                        "to move the state, add {} or pass `--migrate-state`",
                        line("migrate_state()")
                    ),
                    side_by_side,
                ],
            ),
            FindingKind::TwoStates { former_stack, from, to } => (
                format!(
                    "stack {stack} had its state in {from}, and its new backend already tracks \
                    resources in {to}; going on would lose track of the first or change the \
                    second"
                ),
                vec![
                    "if the new backend is a mistake, give the stack its earlier one again".into(),
                    format!("if the earlier state is out of date, run {}", forget(former_stack)),
                    side_by_side,
                ],
            ),
            FindingKind::LikelyRename { former_stack, objects } => (
                format!(
                    "stack {stack} has no state yet, and stack {former_stack} has left the \
                    program with {} like its own, which would be created a second \
                    time",
                    resources(*objects)
                ),
                vec![
                    format!(
                        "if it was renamed, add {}",
                        line(&format!("moved_from({former_stack:?})"))
                    ),
                    format!(
                        "if it takes the other's place, first run `cargo cdktf destroy \
                        {former_stack}{flag}`"
                    ),
                    side_by_side,
                ],
            ),
            FindingKind::TakenState { former_stack, place, has_left } => (
                format!(
                    "stack {stack} has its state in {place}, which tracks the resources of \
                    stack {former_stack}; going on would change or delete them"
                ),
                vec![
                    if *has_left {
                        format!(
                            "if it was renamed, add {}",
                            line(&format!("moved_from({former_stack:?})"))
                        )
                    } else {
                        format!(
                            "if they are to belong to stack {stack}, run {}",
                            forget(former_stack)
                        )
                    },
                    format!("otherwise give stack {stack} a backend of its own"),
                ],
            ),
            FindingKind::UnreadableState { former_stack, from, cause } => (
                format!(
                    "stack {stack} has no state yet, and its resources may exist already: the \
                    state of stack {former_stack} in {from} cannot be read: {cause}"
                ),
                vec![format!(
                    "make that state readable, or if it tracks nothing, run {}",
                    forget(former_stack)
                )],
            ),
            FindingKind::MovedAway { to } => (
                format!(
                    "the state of stack {stack} has moved to {to}, so its resources would be \
                    created a second time here"
                ),
                vec![
                    "use the version of the program that moved it".into(),
                    "to move it back, take `cdktf.stacks` from that version, and pass \
                     `--migrate-state`"
                        .into(),
                    format!(
                        "if this is a new stack in the old one's place, run `cargo cdktf state \
                        forget {stack}{flag}`"
                    ),
                ],
            ),
            FindingKind::ExtraConfiguration { files } => (
                format!(
                    "the engine would apply {} with stack {stack}, although the program did \
                    not write \
                    that",
                    Vec::from_iter(files.iter().map(|file| file.to_string_lossy())).join(", ")
                ),
                vec![
                    format!(
                        "to keep such a file, move it into the project, and unless it holds \
                        variables add {}",
                        line("copy_in(\"FILE\")")
                    ),
                    "otherwise delete it, or pass `--allow-extra-configuration`".into(),
                ],
            ),
            FindingKind::MissingType { type_name, addresses } => (
                format!(
                    "the program no longer has the type `{type_name}`, but the state of stack \
                    {stack} has {} of it, such as {}",
                    resources(addresses.len()),
                    addresses.first().unwrap_or(type_name)
                ),
                vec![cdk_project::own_providers::advice_on_missing_type(type_name)],
            ),
            FindingKind::LeftTheProgram { objects } => (
                format!(
                    "stack {stack} has left the program, and still has {}",
                    resources(*objects)
                ),
                vec![
                    format!(
                        "run `cargo cdktf destroy {stack}{flag}`, or to leave them as they \
                    are, {}",
                        forget(stack)
                    ),
                    format!(
                        "if it was renamed, give its successor `.moved_from({stack:?})` instead"
                    ),
                ],
            ),
            FindingKind::LeftBehind { from, detail } => (
                format!("stack {stack} had a state in {from}, which {detail}"),
                vec![format!("if it is no longer needed, run {}", forget(stack))],
            ),
        };
        Problem::new(cause, fix.join("\n"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problem().fmt(f)
    }
}

/// Such as `1 resource` or `2 resources`.
pub(crate) fn resources(count: usize) -> String {
    format!("{count} resource{}", if count == 1 { "" } else { "s" })
}
