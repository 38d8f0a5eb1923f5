//! What each step of the engine means for a type. The server and the test helper both go through
//! these, which run the user's code and catch its panics.

use cdk_project::Problem;

use crate::call::{self, Settings};
use crate::registry::{DataSourceType, ResourceType, Signature};
use crate::value::{Data, Field, Shape};
use crate::{Error, OldState, Result, secrets};

/// What is wrong with the known parts of a configuration. `whole` checks one that is all known.
pub fn validate(
    arguments: &'static [Field],
    whole: fn(&Data) -> Result<()>,
    config: &Data,
) -> Vec<Error> {
    let check = || {
        let problems = Shape::Object(arguments).problems(config);
        if problems.is_empty() && arguments.iter().all(|it| config.get(it.name).is_wholly_known()) {
            whole(config)?;
        }
        Ok(problems)
    };
    secrets::learn(arguments, config);
    call::run(None, check).unwrap_or_else(|error| vec![error])
}

/// A configuration with its defaults.
pub fn complete(arguments: &'static [Field], config: &Data) -> Result<Data> {
    let complete = call::run(None, || Ok(Shape::Object(arguments).with_defaults(config)))?;
    secrets::learn(arguments, &complete);
    Ok(complete)
}

pub struct Plan {
    pub state: Data,
    /// The arguments whose change needs a new object.
    pub replacing: Vec<&'static str>,
}

/// The state after a change, which is saved even if the change has failed.
pub struct Applied {
    pub state: Data,
    pub error: Option<Error>,
}

impl Signature {
    fn learn_secrets(&self, state: &Data) {
        secrets::learn(self.arguments, state);
        secrets::learn(self.outputs, state);
    }

    /// `state` as it may be saved: with every attribute, but with no write-only value.
    fn storable(&self, state: &Data) -> Data {
        self.learn_secrets(state);
        Data::object(self.fields().map(|Field { name, shape, write_only, .. }| {
            (*name, if *write_only { Data::Null } else { shape.canonical(state.get(name)) })
        }))
    }

    /// Fails if the user's code has returned a number that no state can hold.
    fn check_finite(&self, state: &Data) -> Result<()> {
        match self.fields().find(|it| state.get(it.name).finite() != *state.get(it.name)) {
            Some(Field { name, .. }) => Err(Error::own(format_args!(
                "`{name}` is NaN or infinite, which Terraform cannot hold"
            ))),
            None => Ok(()),
        }
    }

    /// Fails if `saved` has a value for which there is no field. A colleague's newer program may
    /// have put it there, and would later take its absence for a change.
    fn check_nothing_is_dropped(&self, saved: &Data) -> Result<()> {
        let Data::Map(entries) = saved else { return Ok(()) };
        let is_unknown = |(name, value): (&String, &Data)| {
            let attribute = Data::object([(name.as_str(), value.clone())]);
            let is_argument = self.arguments.iter().any(|field| field.name == name);
            let fields = if is_argument { self.arguments } else { self.outputs };
            Shape::Object(fields).unknown_attribute(&attribute)
        };
        let Some(path) = entries.iter().find_map(is_unknown) else { return Ok(()) };
        Err(Error::own(Problem::new(
            format_args!("the state has a value for `{path}`, which the struct would lose"),
            format_args!(
                "if a newer program has deployed it, use that program\n\
                 if the field was removed or renamed, add `#[resource(version = {})]` to the \
                 struct, and convert the state in `Lifecycle::upgrade`",
                u64::from(self.version) + 1
            ),
        )))
    }

    /// What may be saved of a state that the user's code has returned.
    fn accept(&self, state: &Data) -> Result<Data> {
        let state = self.storable(state);
        self.check_finite(&state).map(|()| state)
    }
}

impl ResourceType {
    /// Plans the way from the `prior` state to `config`. Either is null where there is no object.
    pub(crate) fn plan(&self, prior: &Data, config: &Data) -> Result<Plan> {
        let Signature { arguments, outputs, .. } = *self.signature;
        if config.is_null() {
            return Ok(Plan { state: Data::Null, replacing: Vec::new() });
        }
        let mut state = self.signature.storable(&complete(arguments, config)?);
        let changed = Vec::from_iter(arguments.iter().filter(|it| it.differs(prior, &state)));
        let replacing = changed.iter().filter(|it| it.forces_replacement(prior, &state));
        let replacing = Vec::from_iter(replacing.filter(|_| !prior.is_null()).map(|it| it.name));
        let is_new = prior.is_null() || !replacing.is_empty();
        for output in outputs {
            let affects =
                |it: &&Field| output.changes_with.is_none_or(|all| all.contains(&it.name));
            let is_known = !is_new && !changed.iter().any(affects);
            state.set(
                output.name,
                if is_known { prior.get(output.name) } else { &Data::Unknown }.clone(),
            );
        }
        Ok(Plan { state, replacing })
    }

    /// Carries out a plan. `config` has the write-only values.
    pub(crate) fn apply(
        &self,
        settings: &Settings,
        prior: &Data,
        planned: &Data,
        config: &Data,
    ) -> Applied {
        self.signature.learn_secrets(prior);
        if planned.is_null() {
            let error = call::run(Some(settings), || (self.delete)(prior)).err();
            return Applied { state: error.as_ref().map_or(Data::Null, |_| prior.clone()), error };
        }
        let mut arguments = planned.clone();
        for Field { name, .. } in self.signature.arguments.iter().filter(|it| it.write_only) {
            arguments.set(name, config.get(name).clone());
        }
        self.signature.learn_secrets(&arguments);
        let change = || match prior {
            Data::Null => (self.create)(&arguments),
            _ => (self.update)(prior, &arguments),
        };
        let (outputs, checkpoint) =
            call::run_with_checkpoint(Some(settings), Some(self.id), change);
        let (state, result) = match (outputs, checkpoint) {
            (Ok(outputs), _) => {
                let mut state = planned.clone().merged(outputs);
                let result = self.keep_promises(prior, planned, &mut state);
                (state, result)
            }
            (Err(error), None) => return Applied { state: prior.clone(), error: Some(error) },
            // The engine marks a new object as tainted. An update is tried again, since the state
            // keeps the earlier arguments.
            (Err(error), Some(outputs)) => {
                (if prior.is_null() { planned } else { prior }.clone().merged(outputs), Err(error))
            }
        };
        // Whatever is wrong with the outputs, the object exists and must be recorded.
        let error = result.and_then(|()| self.signature.check_finite(&state)).err();
        Applied { state: self.signature.storable(&state).finite(), error }
    }

    /// Fails if an update has changed an output that the plan showed as known.
    fn keep_promises(&self, prior: &Data, planned: &Data, state: &mut Data) -> Result<()> {
        let is_promised = |it: &&Field| *planned.get(it.name) != Data::Unknown;
        let promised = Vec::from_iter(self.signature.outputs.iter().filter(is_promised));
        self.keep_exact_values(promised.iter().copied(), prior, state)?;
        match promised.iter().find(|it| it.differs(planned, state)) {
            Some(Field { name, .. }) => Err(Error::own(Problem::new(
                format_args!(
                    "`update` has changed the output `{name}`, which the plan showed as unchanged; \
                     the new value is saved"
                ),
                format_args!(
                    "list the arguments that can change it, with `#[resource(changes_with(..))]` \
                     on `{name}`"
                ),
            ))),
            None => Ok(()),
        }
    }

    /// Puts back each value of `prior` that the user's code has left as it got it. A Rust type can
    /// round a number or fill in a default, which must not look like a change.
    fn keep_exact_values(
        &self,
        fields: impl Iterator<Item = &'static Field>,
        prior: &Data,
        state: &mut Data,
    ) -> Result<()> {
        let changed = Vec::from_iter(fields.filter(|it| it.differs(prior, state)));
        if !changed.is_empty() {
            let as_given = call::run(None, || (self.through_rust)(prior))?;
            for field in changed {
                if !field.differs(&as_given, state) {
                    state.set(field.name, prior.get(field.name).clone());
                }
            }
        }
        Ok(())
    }

    /// The state of the object as it is now, or null if it is gone.
    pub(crate) fn refresh(&self, settings: &Settings, prior: &Data) -> Result<Data> {
        self.signature.learn_secrets(prior);
        let Some(found) = call::run(Some(settings), || (self.read)(prior))? else {
            return Ok(Data::Null);
        };
        let mut state = self.signature.accept(&found)?;
        self.keep_exact_values(self.signature.fields(), prior, &mut state)?;
        Ok(state)
    }

    /// The first state of an existing object. The engine refreshes it next.
    pub(crate) fn adopt(&self, settings: &Settings, id: &str) -> Result<Data> {
        self.signature.accept(&call::run(Some(settings), || (self.import)(id))?)
    }

    /// Reads a saved state of `version`, which is at most today's.
    pub(crate) fn load(&self, version: u32, json: &str) -> Result<Data> {
        let Signature { arguments, outputs, version: current, .. } = *self.signature;
        // The parser's own message may quote a value.
        let saved = Data::from_json(json).map_err(|_| Error::own("the state is not JSON"))?;
        self.signature.learn_secrets(&saved);
        if version == current {
            self.signature.check_nothing_is_dropped(&saved)?;
        }
        let mut saved = OldState(saved);
        call::run(None, || (version..current).try_for_each(|it| (self.upgrade)(it, &mut saved)))?;
        // A field that is new must not look changed, which could replace the object.
        let state = self.signature.accept(&complete(outputs, &complete(arguments, &saved.0)?)?)?;
        if let Err(error) = call::run(None, || (self.through_rust)(&state)) {
            let fix = if version < current {
                "have `Lifecycle::upgrade` set it".into()
            } else {
                format!(
                    "if the field is new, make it an `Option` or give it a default\n\
                     otherwise add `#[resource(version = {})]` to the struct, and convert the \
                     state in `Lifecycle::upgrade`",
                    u64::from(current) + 1
                )
            };
            let cause = format!("the state does not fit the struct: {error}");
            return Err(Error::own(Problem::new(cause, fix)));
        }
        Ok(state)
    }
}

impl DataSourceType {
    /// The arguments and the outputs.
    pub(crate) fn look_up(&self, settings: &Settings, config: &Data) -> Result<Data> {
        let config = complete(self.signature.arguments, config)?;
        let outputs = call::run(Some(settings), || (self.read)(&config))?;
        self.signature.accept(&config.merged(outputs))
    }
}
