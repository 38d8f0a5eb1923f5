use anyhow::{Result, bail};
use cdk_convert::ResourceTypes;
use cdk_deploy::{Existing, Problem};

use super::state::Place;
use crate::ui;

/// Stands between one type's ids and the next type.
const SEPARATOR: &str = "+";

#[derive(clap::Args)]
#[command(
    after_help = "Example: cargo cdktf import aws_vpc vpc-0a1 + aws_subnet subnet-0b2 subnet-0c3"
)]
pub struct Args {
    /// A resource type and import ids; after a `+` comes another type
    #[arg(required = true, value_name = "TYPE ID")]
    objects: Vec<String>,
    /// The stack whose providers read the objects; needed if the app has more than one
    #[arg(long)]
    stack: Option<String>,
    /// The provider configuration for the types that this provider has, such as aws.west
    #[arg(long, value_name = "NAME[.ALIAS]")]
    provider: Option<String>,
    #[command(flatten)]
    place: Place,
}

pub fn run(args: Args) -> Result<()> {
    let mut objects = Vec::new();
    for group in args.objects.split(|word| word == SEPARATOR) {
        let [kind, ids @ ..] = group else { bail!("`+` must stand between two types") };
        if ids.is_empty() {
            bail!(Problem::new("a type has no id after it", "write `TYPE ID... + TYPE ID...`"));
        }
        objects.extend(ids.iter().map(|id| Existing::new(kind, id)));
    }
    let kinds = Vec::from_iter(objects.iter().map(|object| &*object.kind));
    let chosen = args.provider.as_deref().and_then(|provider| provider.split('.').next());
    let progress = Some(super::get::progress());
    let types = ResourceTypes::find(&crate::args::current_project()?, &kinds, chosen, progress)?;
    for object in &mut objects {
        let name = types.provider_of(&object.kind);
        let provider = if name == chosen { args.provider.as_deref() } else { name };
        object.provider = provider.unwrap_or_default().into();
    }
    if let Some(provider) = args.provider.filter(|it| objects.iter().all(|one| one.provider != *it))
    {
        bail!("the provider {provider} has none of these types");
    }

    let stack = args.stack.as_deref().unwrap_or("*");
    let adoption = args.place.run(|deployer| deployer.describe_existing(stack, &objects))?;
    ui::print(types.builders(&adoption.configuration)?);
    adoption.notes.iter().for_each(ui::warning);
    ui::note("\nAdd this to the program. `cargo cdktf diff` should then show only imports.");
    Ok(())
}
