use anyhow::Result;

use super::state::Target;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The lock's id, from the error of the run that it stopped
    lock_id: String,
}

pub fn run(Args { target, lock_id }: Args) -> Result<()> {
    let place = target.place.run(|deployer| deployer.unlock(&target.stack, &lock_id))?;
    ui::status("Unlocked", format_args!("the state of stack {} in {place}", target.stack));
    ui::note(
        "If the run was killed while it applied, the state may lack what it had just created. \
         Read the next plan with that in mind.",
    );
    Ok(())
}
