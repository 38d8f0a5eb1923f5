//! Builds the programs that the caller of the app needs, before anything refers to their paths.

use std::any::Any;
use std::path::PathBuf;
use std::rc::Rc;

use cdk_project::Problem;
use cdk_project::manifest::Level;

use crate::asset_files::data::{Absence, AssetData, Content, Entry, Form};
use crate::asset_files::recipe::AnyRecipe;
use crate::asset_files::scan::{self, Scanner, Selection};
use crate::error::{Fault, Locate};
use crate::model::tree::Tree;

/// An asset that has a recipe.
struct Job<'a> {
    asset: &'a AssetData,
    recipe: &'a AnyRecipe,
    is_wanted: bool,
}

/// Leaves each result in its asset, and each failure among the tree's faults.
pub(super) fn run(tree: &mut Tree) {
    let has_errors = tree.annotations.iter().any(|annotation| annotation.level == Level::Error);
    // A mistake in the program should not wait for a compiler.
    if !tree.scanner.needs.builds || has_errors || !tree.faults.is_empty() {
        return;
    }
    let mut jobs = Vec::new();
    for stack in tree.stacks.iter() {
        let is_wanted = tree.scanner.needs.covers(&stack.name);
        for asset in &stack.assets {
            if let Some(Absence::Unbuilt { recipe, .. }) = &asset.absence {
                jobs.push(Job { asset, recipe, is_wanted });
            }
        }
    }
    while let Some(first) = jobs.iter().find(|job| job.is_wanted) {
        let kind = (*first.recipe.recipe).type_id();
        let same =
            Vec::from_iter(jobs.extract_if(.., |job| (*job.recipe.recipe).type_id() == kind));
        tree.faults.extend(build(&same, &mut tree.scanner).err());
    }
}

/// Builds those of `jobs` that are wanted. All have recipes of one type.
fn build(jobs: &[Job<'_>], scanner: &mut Scanner) -> Result<(), Fault> {
    let wanted = Vec::from_iter(jobs.iter().filter(|job| job.is_wanted));
    let fault =
        |job: &Job<'_>, problem: Problem| problem.at(&job.asset.construct_path, job.asset.at);
    let all: Vec<&dyn Any> = jobs.iter().map(|job| &*job.recipe.recipe).collect();
    let chosen: Vec<&dyn Any> = wanted.iter().map(|job| &*job.recipe.recipe).collect();
    let files =
        (wanted[0].recipe.build)(&chosen, &all, &scanner.project_dir).map_err(|failure| {
            let job = wanted.get(failure.recipe).unwrap_or(&wanted[0]);
            fault(job, Problem::new(failure.cause, failure.fix))
        })?;
    if files.len() != wanted.len() {
        let cause = format!("a recipe gave {} files for {} programs", files.len(), wanted.len());
        return Err(fault(wanted[0], Problem::new(cause, "return one for each that is wanted")));
    }
    for (job, file) in wanted.into_iter().zip(files) {
        let entries = program(file, job.recipe, scanner).map_err(|problem| fault(job, problem))?;
        job.asset.set_built(Rc::new(job.asset.with_entries(entries)));
    }
    Ok(())
}

/// The entries of an archive that holds only the program `file`.
fn program(
    file: PathBuf,
    recipe: &AnyRecipe,
    scanner: &mut Scanner,
) -> Result<Vec<Entry>, Problem> {
    let selection = Selection::new(Form::File, file);
    let mut entries = scan::list(&selection, scanner)?.entries;
    for Entry { name, content } in &mut entries {
        name.clone_from(&recipe.file_name);
        // Windows has no such bit, and the archive must be the same there.
        if let Content::File(file) = content {
            file.executable = true;
        }
    }
    Ok(entries)
}
