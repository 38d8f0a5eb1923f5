//! Assets that a tool has to build.

use std::any::Any;
use std::path::{Path, PathBuf};

/// How to build a program for [`Asset::built`](crate::Asset::built).
///
/// Synthesis calls [`build`](Self::build) once for all the recipes of one type, and not at all if
/// the command needs none of them, as in a unit test.
pub trait Recipe: Sized + 'static {
    /// Builds the program of each of `work.wanted`, and returns their files in that order.
    fn build(work: &Work<'_, Self>) -> Result<Vec<PathBuf>, BuildFailure>;
}

/// What a [`Recipe`] is asked to build.
#[non_exhaustive]
pub struct Work<'a, R> {
    /// The recipes to carry out.
    pub wanted: Vec<&'a R>,
    /// Every recipe of this type in the app. A program should come out the same whichever of them
    /// are wanted.
    pub all: Vec<&'a R>,
    /// The folder of `cdktf.json`.
    pub project_dir: &'a Path,
}

impl<R> Work<'_, R> {
    /// Names the files and folders that the build reads, for `cargo cdktf watch`. Call it before
    /// building, so that a build which fails is tried again after an edit.
    pub fn reads(&self, inputs: &[PathBuf]) {
        // Only `watch` asks, and it still follows the project's folder without an answer.
        let _ = cdk_project::assets::report_inputs(inputs);
    }
}

/// Why a [`Recipe`] could not be carried out.
#[derive(Debug)]
pub struct BuildFailure {
    /// The position in [`Work::wanted`] of the recipe at which to show the fault.
    pub recipe: usize,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub fix: String,
}

type Build = fn(&[&dyn Any], &[&dyn Any], &Path) -> Result<Vec<PathBuf>, BuildFailure>;

/// A recipe of any type, and the name of its program in the archive.
pub(crate) struct AnyRecipe {
    pub recipe: Box<dyn Any>,
    /// Takes the wanted recipes, all recipes and the project's folder.
    pub build: Build,
    pub file_name: String,
}

impl AnyRecipe {
    pub fn new<R: Recipe>(recipe: R, file_name: String) -> Self {
        fn of_type<'a, R: Recipe>(recipes: &[&'a dyn Any]) -> Vec<&'a R> {
            recipes.iter().filter_map(|recipe| recipe.downcast_ref()).collect()
        }
        let build: Build = |wanted, all, project_dir| {
            R::build(&Work { wanted: of_type(wanted), all: of_type(all), project_dir })
        };
        Self { recipe: Box::new(recipe), build, file_name }
    }
}
