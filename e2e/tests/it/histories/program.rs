//! A program of linked stacks whose objects are files, and random edits to it.

use std::path::Path;

use cdk_core::prelude::*;

/// The same numbers for the same seed, on every platform.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())].clone())
    }
}

/// The file `data-N`, which must outlive every edit but its removal.
#[derive(Clone, Debug)]
pub struct Data {
    pub number: usize,
    pub id: String,
    /// Each earlier address, with its stack if that was another.
    pub formers: Vec<(Option<String>, String)>,
}

/// The file `link-N`, which uses a data file of another stack and says which.
#[derive(Clone, Debug)]
pub struct Link {
    pub number: usize,
    pub target: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Storage {
    InProject,
    SharedFolder(usize),
    Postgres(usize),
}

#[derive(Clone, Debug)]
pub struct StackModel {
    pub name: String,
    pub storage: Storage,
    pub former_names: Vec<String>,
    pub migrates: bool,
    pub data: Vec<Data>,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub stacks: Vec<StackModel>,
    counter: usize,
}

/// Where the files and the states are.
pub struct Places<'a> {
    pub world: &'a Path,
    pub postgres: &'a str,
    pub schema_prefix: &'a str,
}

impl Program {
    /// Three stacks, of which the second reads the first and the third reads one of those.
    pub fn start(dice: &mut Dice) -> Self {
        let mut program = Self::default();
        for index in 0..3 {
            program.add_stack(dice);
            if index > 0 {
                let target = program.stacks[dice.below(index)].data[0].number;
                let number = program.next();
                program.stacks[index].links.push(Link { number, target });
            }
        }
        program
    }

    /// Makes one random edit, as someone would who thinks of no migration. Says what it was.
    pub fn edit(&mut self, dice: &mut Dice) -> String {
        loop {
            let index = dice.below(self.stacks.len());
            let name = self.stacks[index].name.clone();
            if let Some(edit) = self.try_edit(dice, index) {
                return format!("{name}: {edit}");
            }
        }
    }

    fn try_edit(&mut self, dice: &mut Dice, index: usize) -> Option<String> {
        let (number, storage) = (self.next(), self.storage(dice));
        let numbers = Vec::from_iter(self.stacks[index].data.iter().map(|data| data.number));
        let (chosen, count) = (dice.pick(&numbers), self.stacks.len());
        Some(match dice.below(11) {
            0 => format!("add data-{}", self.add_data(index)),
            1 => {
                self.remove_data(chosen?, None);
                format!("remove data-{}", chosen?)
            }
            2 => {
                let (old, new) = (chosen?, self.add_data(index));
                self.remove_data(old, Some(new));
                format!("swap data-{old} for data-{new}")
            }
            3 => {
                let data =
                    self.stacks[index].data.iter_mut().find(|data| Some(data.number) == chosen)?;
                data.id = format!("renamed{number}");
                format!("rename data-{}", data.number)
            }
            4 => {
                let producer = dice.below(count);
                let target = dice
                    .pick(&self.stacks[producer].data)
                    .filter(|_| !self.reaches(producer, index))?
                    .number;
                self.stacks[index].links.push(Link { number, target });
                format!("add link-{number} to data-{target}")
            }
            5 => format!("drop link-{}", self.stacks[index].links.pop()?.number),
            6 => {
                self.stacks[index].name = format!("stack{number}");
                format!("rename to stack{number}")
            }
            7 => {
                self.stacks[index].storage = storage;
                format!("keep the state in {storage:?}")
            }
            8 if count == 3 => {
                numbers.into_iter().for_each(|number| self.remove_data(number, None));
                self.stacks.remove(index);
                "remove the stack".into()
            }
            8 | 9 if count < 3 => {
                self.add_stack(dice);
                "add a stack".into()
            }
            10 => {
                let (moved, other) = (chosen?, dice.below(count));
                let is_used = self
                    .stacks
                    .iter()
                    .flat_map(|stack| &stack.links)
                    .any(|link| link.target == moved);
                let position = numbers
                    .iter()
                    .position(|number| *number == moved)
                    .filter(|_| other != index && !is_used)?;
                let data = Data { formers: Vec::new(), ..self.stacks[index].data.remove(position) };
                self.stacks[other].data.push(data);
                format!("move data-{moved} to {}", self.stacks[other].name)
            }
            _ => return None,
        })
    }

    pub fn define(&self, app: &App, places: &Places<'_>) {
        let file = |name: String| {
            local::File::builder()
                .filename(places.world.join("objects").join(name).display().to_string())
        };
        let mut handles = std::collections::HashMap::new();
        for model in &self.stacks {
            let stack = app.stack(&model.name);
            local::Provider::builder().add_to(&stack);
            match model.storage {
                Storage::InProject => &stack,
                Storage::SharedFolder(number) => {
                    let path =
                        places.world.join(format!("states/{number}.tfstate")).display().to_string();
                    stack.backend(
                        backend::Local::builder().workspace_dir(format!("{path}.d")).path(path),
                    )
                }
                // The schema follows the stack's name, as a key often does.
                Storage::Postgres(number) => {
                    let schema = format!("{}_{}_{number}", places.schema_prefix, model.name);
                    stack.backend(
                        backend::Pg::builder().conn_str(places.postgres).schema_name(schema),
                    )
                }
            };
            model.former_names.iter().for_each(|name| _ = stack.moved_from(name));
            if model.migrates {
                stack.migrate_state();
            }
            for Data { number, id, formers } in &model.data {
                let mut builder = file(format!("data-{number}")).content(format!("rows {number}"));
                for (former_stack, address) in formers {
                    builder = builder.moved_from(match former_stack {
                        Some(name) => Former::stack(name, address),
                        None => Former::address(address),
                    });
                }
                handles.insert(*number, builder.add_to(&stack, id));
            }
        }
        for model in &self.stacks {
            for Link { number, target } in &model.links {
                // An id is not known before its file is made, and a name is.
                let value =
                    if number % 2 == 0 { handles[target].id() } else { handles[target].filename() };
                let content = template!("{} {}", format!("data-{target}"), value);
                file(format!("link-{number}"))
                    .content(content)
                    .add_to(&app.stack(&model.name), format!("link{number}"));
            }
        }
    }

    /// The names of the files that `stack` should have made.
    pub fn files_of(stack: &StackModel) -> impl Iterator<Item = String> {
        let data = stack.data.iter().map(|data| format!("data-{}", data.number));
        data.chain(stack.links.iter().map(|link| format!("link-{}", link.number)))
    }

    pub fn stack_mut(&mut self, name: &str) -> &mut StackModel {
        self.stacks.iter_mut().find(|stack| stack.name == name).expect("the advice names a stack")
    }

    fn next(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    fn storage(&mut self, dice: &mut Dice) -> Storage {
        let number = self.next();
        [
            Storage::InProject,
            Storage::SharedFolder(number),
            Storage::SharedFolder(number),
            Storage::Postgres(number),
        ][dice.below(4)]
    }

    fn add_stack(&mut self, dice: &mut Dice) {
        let (name, storage) = (format!("stack{}", self.next()), self.storage(dice));
        let (former_names, migrates, data, links) = Default::default();
        self.stacks.push(StackModel { name, storage, former_names, migrates, data, links });
        self.add_data(self.stacks.len() - 1);
    }

    fn add_data(&mut self, index: usize) -> usize {
        let number = self.next();
        self.stacks[index].data.push(Data {
            number,
            id: format!("data{number}"),
            formers: Vec::new(),
        });
        number
    }

    /// Its links go too, unless they can use a `successor`.
    fn remove_data(&mut self, number: usize, successor: Option<usize>) {
        for stack in &mut self.stacks {
            stack.data.retain(|data| data.number != number);
            stack.links.retain(|link| link.target != number || successor.is_some());
            for link in stack.links.iter_mut().filter(|link| link.target == number) {
                link.target = successor.unwrap_or(number);
            }
        }
    }

    /// Whether the stack `from` is `to`, or reads it through any number of others.
    fn reaches(&self, from: usize, to: usize) -> bool {
        let owner = |link: &Link| {
            self.stacks
                .iter()
                .position(|stack| stack.data.iter().any(|data| data.number == link.target))
        };
        from == to
            || self.stacks[from].links.iter().filter_map(owner).any(|next| self.reaches(next, to))
    }
}
