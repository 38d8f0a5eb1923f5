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
    /// Make a construct library instead of an app
    #[arg(long, conflicts_with = "from_terraform_project")]
    lib: bool,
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

    let (file, template) = match args.lib {
        true => ("lib.rs", include_str!("../../templates/lib.rs")),
        false => ("main.rs", include_str!("../../templates/main.rs")),
    };
    let (sdk, sources) =
        (sdk::locate(args.sdk.as_deref())?, [(file.into(), template.into())].into());
    let new = NewProject { name: args.project_name, sdk, sources };
    let project =
        if args.lib { new.create_library(&args.folder)? } else { new.create(&args.folder)? };
    let kind = if args.lib { "library" } else { "project" };
    ui::status("Created", format_args!("a {kind} in {}", project.root.display()));
    if args.lib {
        // This writes the module `bindings`, even if it is empty.
        generator(&project)?.run()?;
    }
    if !providers.is_empty() {
        let added = generator(&project)?.add(&providers);
        let advice = "the project was made without its providers; add them there with \
                      `cargo cdktf provider add`";
        show(&project, &added.context(advice)?, false);
    }
    ui::note(match args.lib {
        true => "\nThe constructs are in src/lib.rs. Run `cargo test` in the library's folder.",
        false => {
            "\nThe program is src/main.rs. Run `cargo cdktf deploy` in the project's folder to \
                  apply it."
        }
    });
    Ok(())
}
