//! The changes to states that come before any apply: whole states that move to another backend,
//! and objects that move to another stack.

use std::collections::BTreeMap;

use cdk_engine::State;

use crate::states::migration::migrate;
use crate::states::transfer::{Moved, Transfer};
use crate::states::{Earlier, Store};
use crate::survey::Survey;
use crate::{Error, Event, Result, Stack};

#[derive(Default)]
pub struct StateMoves<'s, 'a> {
    migrations: Vec<(&'a Stack, &'s Earlier<'a>)>,
    transfers: Vec<Transfer<'a>>,
    /// The state that each stack will have afterwards, if that is not the one that it has.
    pub states: BTreeMap<String, State>,
    /// The objects that each stack gets from others.
    pub arrivals: BTreeMap<String, Vec<Moved>>,
}

impl<'s, 'a> StateMoves<'s, 'a> {
    pub fn add_migration(
        &mut self,
        survey: &'s Survey<'a>,
        stack: &'a Stack,
        earlier: &'s Earlier<'a>,
    ) {
        if let Ok(Some(state)) = survey.inventory.held_in(earlier, &survey.context.workspace(stack))
        {
            self.states.insert(stack.name.clone(), state.clone());
        }
        self.migrations.push((stack, earlier));
    }

    /// Works out which transfers to or from `stacks` are not done yet. This comes after the
    /// migrations have been added.
    pub fn add_transfers(&mut self, survey: &Survey<'a>, stacks: &[&Stack]) -> Result<()> {
        let is_included = |name: &str| stacks.iter().any(|stack| stack.name == name);
        for transfer in Transfer::all(survey.context.assembly.stacks()) {
            if !is_included(transfer.from_stack) && !is_included(&transfer.to.name) {
                continue;
            }
            let names = [transfer.from_stack, &transfer.to.name];
            let (mut source, mut target) =
                (self.state_of(survey, names[0])?, self.state_of(survey, names[1])?);
            if !transfer.has_receipt(&target) {
                check_source_is_known(survey, &transfer)?;
            }
            let moved = transfer.carry(&mut source, &mut target)?;
            let mut is_pending = !moved.is_empty();
            for (name, mut state) in names.into_iter().zip([source, target]) {
                if is_included(name) && (!moved.is_empty() || !transfer.has_receipt(&state)) {
                    transfer.add_receipt(&mut state);
                    self.states.insert(name.into(), state);
                    is_pending = true;
                }
            }
            self.arrivals.entry(transfer.to.name.clone()).or_default().extend(moved);
            self.transfers.extend(is_pending.then_some(transfer));
        }
        Ok(())
    }

    /// Whether anything is done to a state of `stack`.
    pub fn affects(&self, stack: &Stack) -> bool {
        self.states.contains_key(&stack.name) || self.is_migrating(stack)
    }

    /// Whether consumers would not find the state of `stack` where the program tells them to look.
    pub fn is_migrating(&self, stack: &Stack) -> bool {
        self.migrations.iter().any(|(migrating, _)| migrating.name == stack.name)
    }

    /// What happens to the state of `stack`, as lines for people.
    pub fn describe(&self, survey: &Survey<'a>, stack: &Stack) -> Result<Vec<String>> {
        let (mut lines, store) = (Vec::new(), survey.inventory.store(stack)?);
        for (_, earlier) in
            self.migrations.iter().filter(|(migrating, _)| migrating.name == stack.name)
        {
            let workspaces =
                survey.inventory.holdings(earlier).into_iter().flat_map(BTreeMap::keys);
            lines.extend(workspaces.map(|name| {
                format!(
                    "the state moves from {} to {}",
                    earlier.store.describe(name),
                    store.describe(name)
                )
            }));
        }
        for (to_stack, moved) in
            self.arrivals.iter().flat_map(|(name, all)| all.iter().map(move |one| (name, one)))
        {
            if *to_stack == stack.name {
                lines.push(format!(
                    "{} comes from {} in stack {}",
                    moved.to, moved.from, moved.from_stack
                ));
            } else if moved.from_stack == stack.name {
                lines.push(format!("{} goes to {} in stack {to_stack}", moved.from, moved.to));
            }
        }
        Ok(lines)
    }

    /// Fails if objects move between a `chosen` stack and one that is not.
    pub fn check_chosen(&self, survey: &Survey<'a>, chosen: &[&Stack]) -> Result<()> {
        let is_missing = |name: &&String| {
            survey.context.assembly.stack(name).is_some()
                && chosen.iter().all(|stack| stack.name != **name)
        };
        for (to_stack, moved) in
            self.arrivals.iter().flat_map(|(name, all)| all.iter().map(move |one| (name, one)))
        {
            if [to_stack, &moved.from_stack].iter().any(is_missing) {
                return Err(Error::refused(
                    format_args!(
                        "{} is moving from stack {} to stack {to_stack}, which changes both states",
                        moved.from, moved.from_stack
                    ),
                    format_args!(
                        "run {}",
                        survey
                            .context
                            .command_line(format_args!("deploy {} {to_stack}", moved.from_stack))
                    ),
                ));
            }
        }
        Ok(())
    }

    /// Fails if objects are still to move between stacks, since destroying either would be a guess.
    pub fn check_no_arrivals(&self, survey: &Survey<'a>) -> Result<()> {
        self.check_chosen(survey, &[])
    }

    /// Moves whole states now, and leaves the rest as it is.
    pub fn migrate_now(&mut self, survey: &Survey<'a>) -> Result<()> {
        for (stack, earlier) in std::mem::take(&mut self.migrations) {
            migrate(survey.context, &survey.inventory, stack, earlier)?;
            if self
                .transfers
                .iter()
                .all(|transfer| transfer.from_stack != stack.name && transfer.to.name != stack.name)
            {
                self.states.remove(&stack.name);
            }
        }
        Ok(())
    }

    /// Moves the states and the objects.
    pub fn carry_out(&self, survey: &Survey<'a>) -> Result<()> {
        for (stack, earlier) in &self.migrations {
            migrate(survey.context, &survey.inventory, stack, earlier)?;
        }
        self.transfers.iter().try_for_each(|transfer| self.transfer(survey, transfer))
    }

    fn transfer(&self, survey: &Survey<'a>, transfer: &Transfer<'a>) -> Result<()> {
        survey.context.check_interrupt()?;
        let source = Side::read(survey, transfer.from_stack)?;
        let target = Side::read(survey, &transfer.to.name)?;
        let [mut leaving, mut arriving] = [&source, &target].map(|side| {
            side.as_ref().and_then(|side| side.state.clone()).unwrap_or_else(new_state)
        });
        let moved = transfer.carry(&mut leaving, &mut arriving)?;
        // The target comes first, so that at every moment some state has the objects.
        for (side, mut state) in [(target, arriving), (source, leaving)] {
            let Some(Side { stack, store, workspace, state: before }) = side else { continue };
            let is_in_program = survey.context.assembly.stack(&stack.name).is_some();
            if moved.is_empty()
                && (!self.states.contains_key(&stack.name) || transfer.has_receipt(&state))
            {
                continue;
            }
            if is_in_program {
                transfer.add_receipt(&mut state);
            }
            store.replace(&workspace, before.as_ref(), state.clone())?;
            if !store
                .read(&workspace)?
                .is_some_and(|saved| saved.covers(&state) && state.covers(&saved))
            {
                let cause = format!(
                    "{} does not hold what was just saved there",
                    store.describe(&workspace)
                );
                return Err(Error::refused(
                    cause,
                    "run the command again, which finishes the move",
                ));
            }
            if is_in_program {
                survey.inventory.state_has_changed(stack)?;
            }
        }
        for Moved { from_stack, from, to } in moved {
            let text = format!("moved {from} of stack {from_stack} to {to}");
            survey.context.emit(transfer.to, Event::Log { text: &text });
        }
        Ok(())
    }

    fn state_of(&self, survey: &Survey<'a>, name: &str) -> Result<State> {
        if let Some(state) = self.states.get(name) {
            return Ok(state.clone());
        }
        let state = match survey.context.assembly.stack(name) {
            Some(stack) => survey.deployed_state(stack)?.map(|state| (*state).clone()),
            None => Side::read(survey, name)?.and_then(|side| side.state),
        };
        Ok(state.unwrap_or_else(new_state))
    }
}

/// Fails if the project never had the stack that `transfer` takes from, since the objects would be
/// created anew. A stack that is one of many has no record that could tell.
fn check_source_is_known(survey: &Survey<'_>, transfer: &Transfer<'_>) -> Result<()> {
    let (name, record) = (transfer.from_stack, survey.inventory.snapshot());
    let has_name = |stack: &Stack| {
        stack.name == name || stack.intent.former_names.iter().any(|former| former == name)
    };
    let is_known = survey.context.assembly.stacks().iter().any(has_name)
        || survey.inventory.left().iter().any(|left| left.entry.stack == name)
        || record.entries().any(|entry| entry.stack == name || entry.former_names.contains(name));
    if is_known || transfer.to.intent.is_one_of_many {
        return Ok(());
    }
    Err(Error::refused(
        format_args!(
            "resources move to stack {} from stack {name}, which this project does not know",
            transfer.to.name
        ),
        "correct the name in `Former::stack`, or remove that line if there is nothing left to move",
    ))
}

/// One of the two states of a transfer.
struct Side<'s, 'a> {
    stack: &'s Stack,
    store: &'s Store<'a>,
    workspace: String,
    state: Option<State>,
}

impl<'s, 'a> Side<'s, 'a> {
    /// `None` for a stack that has left the program and has nothing in this workspace.
    fn read(survey: &'s Survey<'a>, name: &str) -> Result<Option<Self>> {
        let (context, inventory) = (survey.context, &survey.inventory);
        let mut found = context
            .assembly
            .stack(name)
            .map(|stack| Ok::<_, Error>((stack, inventory.store(stack)?)))
            .transpose()?;
        for left in inventory.left().iter().filter(|left| left.entry.stack == name) {
            let unreadable = |cause| {
                Error::refused(
                    format_args!(
                        "resources move here from stack {name}, whose state cannot be read: {cause}"
                    ),
                    "make that state readable",
                )
            };
            if inventory
                .held_in(left, &context.workspace(&left.stack))
                .map_err(unreadable)?
                .is_some()
            {
                found = Some((&left.stack, &left.store));
            }
        }
        let Some((stack, store)) = found else { return Ok(None) };
        let workspace = context.workspace(stack);
        Ok(Some(Self { stack, store, state: store.read(&workspace)?, workspace }))
    }
}

/// The state of a stack that has none yet.
pub fn new_state() -> State {
    use std::hash::{BuildHasher, RandomState};
    State::empty(&format!("{:016x}", RandomState::new().hash_one(std::process::id())))
}
