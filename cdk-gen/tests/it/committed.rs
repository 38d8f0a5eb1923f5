//! The generated files in this repository are what the generator gives today.

use cdk_gen::Get;
use cdk_project::{Config, Project};
use testkit::repo_root;

#[test]
fn committed_bindings_are_fresh() {
    let listed = testkit::succeed(testkit::git(repo_root()).args(["ls-files", "*cdktf.json"]));
    for file in listed.lines().filter(|file| !file.contains("/tests/")) {
        let root = repo_root().join(file).with_file_name("");
        let project = Project::open(&root).unwrap();
        let with_docs = project.config.terraform_providers.iter().find(|request| request.docs);
        assert_eq!(with_docs, None, "committed bindings hold none of a provider's own text");
        let stale = Get { force: true, ..Get::new(&project) }.check().unwrap().changed;
        assert!(
            stale.is_empty(),
            "run `cargo cdktf get --force` in {}, for {stale:?}",
            root.display()
        );
    }
}

#[test]
fn the_json_schema_of_cdktf_json_is_fresh() {
    let schema = format!("{:#}\n", Config::json_schema());
    let path = repo_root().join("cdktf.schema.json");
    let was_stale = cdk_project::files::write_if_changed(&path, schema.as_bytes()).unwrap();
    assert!(!was_stale, "{} was out of date and has been rewritten; commit it", path.display());
}
