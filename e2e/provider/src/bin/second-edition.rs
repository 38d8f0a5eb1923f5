//! The program after an edit: `label` is now `title`, `delete` is mended, and `Marker` is gone.

use cdk_core::prelude::*;
use cdk_provider::{Lifecycle, OldState, Resource, Result};
use e2e_provider::{Acme, Saved};
use serde_json::Value as Json;

#[derive(Resource)]
#[resource(provider = Acme, version = 1)]
struct Row {
    #[resource(replace)]
    title: String,
    /// No earlier state has this.
    #[resource(replace, default = true)]
    visible: bool,
}

impl Lifecycle for Row {
    type State = Saved;

    fn create(&self) -> Result<Saved> {
        Err("this edition only takes over the rows of the first")?
    }

    fn read(self, saved: Saved) -> Result<Option<(Self, Saved)>> {
        let row = Self::provider().send("GET", &format!("/rows/{}", saved.id), Json::Null)?;
        Ok(row.map(|row| (self, Saved::of(&row))))
    }

    fn update(&self, _: &Self, saved: Saved) -> Result<Saved> {
        Ok(saved)
    }

    fn delete(&self, saved: Saved) -> Result<()> {
        Self::provider().send("DELETE", &format!("/rows/{}", saved.id), Json::Null).map(drop)
    }

    fn upgrade(_: u32, state: &mut OldState) -> Result<()> {
        state.set("title", state.get::<String>("label")?.to_uppercase());
        Ok(())
    }
}

fn main() -> cdk_core::Result<()> {
    let (app, wanted) = e2e_provider::start();
    let stack = app.stack(wanted["stack"].as_str().unwrap_or("main"));
    e2e_provider::configure(&stack);
    if let Some(title) = wanted["title"].as_str() {
        let soft = TerraformData::builder().input(5).add_to(&stack, "soft");
        let row = Row::builder().title(title).depends_on(&soft).add_to(&stack, "row");
        stack.output("key", row.key());
    }
    app.synth()
}
