//! Unit tests for resources. They run the resource's own code through the steps that the engine
//! would take, with the state in memory, and need no project and no Terraform.
//!
//! Use a plain `#[test]`, also for code that calls [`block_on`](crate::block_on).

use std::marker::PhantomData;
use std::sync::Arc;

use crate::call::Settings;
use crate::registry::{DataSourceType, ResourceType};
use crate::steps::{self, Applied, Plan};
use crate::value::{Data, Field, Fields};
use crate::{DefaultProvider, Error, Lifecycle, Lookup, Result, secrets};

/// What a deploy does to an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Nothing.
    None,
    /// There was none.
    Create,
    /// It is updated in place.
    Update,
    /// It is deleted, and another is created.
    Replace,
}

/// One object of the resource `R`, with its state.
pub struct Harness<R> {
    resource: ResourceType,
    settings: Settings,
    /// Null while there is no object.
    state: Data,
    /// Whether its `create` failed after a checkpoint.
    is_tainted: bool,
    owner: PhantomData<fn() -> R>,
}

impl<R: Lifecycle<Provider = DefaultProvider>> Harness<R> {
    /// Starts with no object.
    #[expect(clippy::new_without_default, reason = "only some resources have this")]
    pub fn new() -> Self {
        Self::with_provider(DefaultProvider)
    }
}

impl<R: Lifecycle> Harness<R> {
    /// Starts with no object, and with these settings of the provider.
    pub fn with_provider(provider: R::Provider) -> Self {
        secrets::learn(R::Provider::FIELDS, &provider.to_object());
        let (resource, settings) = (ResourceType::of::<R>(), Arc::new(provider));
        Self { resource, settings, state: Data::Null, is_tainted: false, owner: PhantomData }
    }

    /// [Applies](Self::apply) each of `editions` in turn, and then [destroys](Self::destroy) the
    /// object. It tries to destroy it after a failure too.
    pub fn check(mut self, editions: impl IntoIterator<Item = R>) -> Result<()> {
        let applied = editions.into_iter().try_for_each(|wanted| self.apply(&wanted).map(drop));
        applied.and(self.destroy())
    }

    /// Reads the object, and says what a deploy of `wanted` would do to it.
    pub fn plan(&mut self, wanted: &R) -> Result<Change> {
        shown(self.refresh_and_plan(&wanted.to_object()).map(|(change, _)| change))
    }

    /// Deploys `wanted`, and says what that did.
    ///
    /// It fails if the resource does not converge: if after the change, `read` does not find the
    /// object, finds other arguments than `wanted`, or changes a stable output.
    pub fn apply(&mut self, wanted: &R) -> Result<Change> {
        let config = wanted.to_object();
        let mut deploy = || {
            let (change, mut plan) = self.refresh_and_plan(&config)?;
            if change == Change::Replace {
                self.delete()?;
                plan = self.resource.plan(&Data::Null, &config)?;
            }
            if change != Change::None {
                self.change_to(&plan.state, &config)?;
                self.check_convergence(if change == Change::Update { "update" } else { "create" })?;
            }
            Ok(change)
        };
        shown(deploy())
    }

    /// Deletes the object. It fails if `read` still finds it.
    pub fn destroy(&mut self) -> Result<()> {
        shown(self.refresh().and_then(|()| self.delete()))
    }

    /// Adopts the existing object `id`.
    pub fn import(&mut self, id: &str) -> Result<()> {
        self.state = shown(self.resource.adopt(&self.settings, id))?;
        self.is_tainted = false;
        shown(self.refresh())?;
        self.state().map(drop).ok_or_else(|| Error::own("`read` does not find the imported object"))
    }

    /// Takes over a state that the struct saved when it had `version`, and upgrades it. `json` is
    /// the `attributes` of an instance in a state file.
    pub fn load(&mut self, version: u32, json: &str) -> Result<()> {
        if version > self.resource.signature.version {
            return Err(Error::own(format_args!("the struct has no version {version} yet")));
        }
        (self.state, self.is_tainted) = (shown(self.resource.load(version, json))?, false);
        Ok(())
    }

    /// The arguments and the outputs in the state, if it has an object.
    pub fn state(&self) -> Option<(R, R::State)> {
        let state = Some(&self.state).filter(|state| !state.is_null())?;
        R::from_object(state).ok().zip(Fields::from_object(state).ok())
    }

    fn refresh(&mut self) -> Result<()> {
        if !self.state.is_null() {
            self.state = self.resource.refresh(&self.settings, &self.state)?;
        }
        Ok(())
    }

    fn refresh_and_plan(&mut self, config: &Data) -> Result<(Change, Plan)> {
        first(steps::validate(R::FIELDS, self.resource.validate, config))?;
        self.refresh()?;
        let plan = self.resource.plan(&self.state, config)?;
        let change = if self.state.is_null() {
            Change::Create
        } else if self.is_tainted || !plan.replacing.is_empty() {
            Change::Replace
        } else if R::FIELDS.iter().any(|it| it.differs(&self.state, &plan.state)) {
            Change::Update
        } else {
            Change::None
        };
        Ok((change, plan))
    }

    fn change_to(&mut self, planned: &Data, config: &Data) -> Result<()> {
        let Applied { state, error } =
            self.resource.apply(&self.settings, &self.state, planned, config);
        if self.state.is_null() {
            self.is_tainted = error.is_some();
        }
        self.state = state;
        error.map_or(Ok(()), Err)
    }

    fn delete(&mut self) -> Result<()> {
        let last = self.state.clone();
        if last.is_null() {
            return Ok(());
        }
        self.change_to(&Data::Null, &Data::Null)?;
        if self.resource.refresh(&self.settings, &last)?.is_null() {
            return Ok(());
        }
        Err(Error::own("`read` still finds the object after `delete`"))
    }

    fn check_convergence(&mut self, method: &str) -> Result<()> {
        let applied = self.state.clone();
        self.refresh()?;
        let lead = format!("the resource does not converge: after `{method}`, `read`");
        if self.state.is_null() {
            // The object probably exists, so it must still be deleted.
            self.state = applied;
            return Err(Error::own(format_args!("{lead} does not find the object")));
        }
        let stable = R::State::FIELDS.iter().filter(|it| it.changes_with.is_some());
        let differing =
            R::FIELDS.iter().chain(stable).filter(|it| it.differs(&applied, &self.state));
        let describe = |Field { name, sensitive, shape, .. }: &Field| {
            if *sensitive || shape.has_secrets() {
                return format!("another `{name}`");
            }
            format!("`{name}` = {:?} instead of {:?}", self.state.get(name), applied.get(name))
        };
        match Vec::from_iter(differing.map(describe)).join(", and ") {
            differences if differences.is_empty() => Ok(()),
            differences => Err(Error::own(format_args!("{lead} finds {differences}"))),
        }
    }
}

/// Validates and reads a data source. For one that names no provider, pass [`DefaultProvider`].
pub fn look_up<D: Lookup>(provider: D::Provider, arguments: &D) -> Result<D::Output> {
    secrets::learn(D::Provider::FIELDS, &provider.to_object());
    let (source, config) = (DataSourceType::of::<D>(), arguments.to_object());
    let found = first(steps::validate(D::FIELDS, source.validate, &config))
        .and_then(|()| source.look_up(&(Arc::new(provider) as Settings), &config));
    Fields::from_object(&shown(found)?)
}

fn first(errors: Vec<Error>) -> Result<()> {
    errors.into_iter().next().map_or(Ok(()), Err)
}

/// A failed test prints its error, and the log of CI is no place for a secret either.
fn shown<T>(result: Result<T>) -> Result<T> {
    result.map_err(|error| Error::own(secrets::hide(&error.to_string())))
}

#[cfg(test)]
mod tests;
