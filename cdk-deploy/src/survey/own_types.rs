//! A state with a type that was written in Rust, and that the program no longer has.

use std::collections::BTreeMap;

use cdk_hcl::ProviderLocks;
use cdk_project::own_providers::{Catalog, name_of};

use super::{FindingKind, Survey};
use crate::{Result, Stack};

impl Survey<'_> {
    /// The engine would stop at such a type too, but would call it a bug of its own.
    pub(super) fn missing_types(&self, stack: &Stack) -> Result<Vec<FindingKind>> {
        let catalog = Catalog::read(self.context.assembly.output_dir())?;
        // Reading a remote state takes time, so that needs a sign of such a provider.
        let is_locked = || {
            let locks = ProviderLocks::read(&stack.folder);
            locks.is_ok_and(|it| it.providers().iter().any(|lock| name_of(&lock.address).is_some()))
        };
        let is_local = self.inventory.store(stack)?.backend.kind == "local";
        if self.tolerates_missing_types
            || !is_local && catalog.providers().is_empty() && !is_locked()
        {
            return Ok(Vec::new());
        }
        // The engine reads the same state, and reports what is wrong with it.
        let Ok(Some(state)) = self.inventory.state(stack) else { return Ok(Vec::new()) };
        let mut missing = BTreeMap::<_, Vec<_>>::new();
        for resource in state.resources() {
            let Some(provider) = name_of(resource.provider_source()) else { continue };
            // A data source is dropped without its type, but not without its provider.
            let is_served = catalog.present.get(provider).is_some_and(|types| {
                !resource.is_managed() || types.contains(resource.type_name())
            });
            if !is_served {
                missing.entry(resource.type_name()).or_default().push(resource.address());
            }
        }
        let finding = |(name, addresses): (&str, _)| FindingKind::MissingType {
            type_name: name.into(),
            addresses,
        };
        Ok(missing.into_iter().map(finding).collect())
    }
}
