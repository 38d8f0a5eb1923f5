use std::path::PathBuf;

use anyhow::{Context, Result};
use cdk_gen::scaffold::NewProject;
use cdk_project::ProviderRequest;

use super::convert;
use super::get::{generator, show};
use crate::{sdk, ui};

#[derive(clap::Args)]
#[command(mut_group("Choices", |group| group.requires("from_terraform_project")))]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    /// Providers to generate bindings for, such as aws or hashicorp/random@3.9.0
    #[arg(long, num_args = 1.., value_name = "PROVIDER")]
    providers: Vec<String>,
    /// The name of the Cargo package [default: the folder's name]
    #[arg(long, value_name = "NAME")]
    project_name: Option<String>,
    /// Where cdk-core comes from: a checkout of cdktf-rs, or its git URL [default: where this tool
    /// came from]
    #[arg(long, value_name = "PATH|GIT_URL")]
    sdk: Option<String>,
    /// Convert the Terraform configuration in this folder, as `convert` does
    #[arg(long, value_name = "SOURCE", conflicts_with = "providers")]
    from_terraform_project: Option<PathBuf>,
    #[command(flatten)]
    conversion: convert::Choices,
    /// Keep state in local files, which is the default
    #[arg(long = "local")]
    _local: bool,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(source) = &args.from_terraform_project {
        return convert::project(
            source,
            &args.folder,
            args.project_name,
            args.sdk.as_deref(),
            &args.conversion,
        );
    }
    // A comma separates providers, unless it is a part of a version constraint.
    let split = |list: &String| {
        Vec::from_iter(list.split(|c| c == ',' && !list.contains('@')).map(str::parse))
    };
    let providers =
        args.providers.iter().flat_map(split).collect::<Result<Vec<ProviderRequest>, _>>();
    let providers = providers.map_err(anyhow::Error::msg)?;

    let sources = [("main.rs".into(), include_str!("../../templates/main.rs").into())].into();
    let new =
        NewProject { name: args.project_name, sdk: sdk::locate(args.sdk.as_deref())?, sources };
    let project = new.create(&args.folder)?;
    ui::status("Created", format_args!("a project in {}", project.root.display()));
    if !providers.is_empty() {
        let added = generator(&project)?.add(&providers);
        let advice = "the project was made without its providers; add them there with \
                      `cargo cdktf provider add`";
        show(&project, &added.context(advice)?, false);
    }
    ui::note(
        "\nThe program is src/main.rs. Run `cargo cdktf deploy` in the project's folder to \
         apply it.",
    );
    Ok(())
}
