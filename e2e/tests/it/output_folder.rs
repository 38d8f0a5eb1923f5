//! What synthesis writes, and all that it leaves alone.

use std::fs;

use cdk_core::prelude::*;
use cdk_project::{Manifest, SourceMap};
use e2e::{Project, assert_mentions};
use testkit::Terraform;

fn marker(stack: &Stack) {
    TerraformData::builder().input(stack.name()).add_to(stack, "marker");
}

fn two_stacks(app: &App) {
    marker(&app.default_stack());
    marker(&app.stack("web"));
}

#[test]
fn state_survives_a_deleted_output_folder_and_a_moved_project() {
    let project = Project::default();
    project.synth_app(two_stacks);
    for stack in ["default", "web"] {
        let terraform = project.engine("terraform", stack);
        terraform.apply();
        terraform.run(&["workspace", "new", "blue"]);
        terraform.apply();
        assert!(project.root().join(format!("terraform.{stack}.tfstate")).exists());
    }

    fs::remove_dir_all(project.root().join("cdktf.out")).unwrap();
    let moved = Project::default();
    let root = moved.root().join("else where/é");
    fs::create_dir_all(root.parent().unwrap()).unwrap();
    fs::rename(project.root(), &root).unwrap();
    let app = App::in_project(&root).unwrap();
    two_stacks(&app);
    app.synth().unwrap();
    for folder in ["cdktf.out", "cdktf.out/stacks/web"] {
        let terraform = Terraform::new("terraform", root.join(folder)).init();
        terraform.assert_settled();
        terraform.run(&["workspace", "select", "blue"]);
        terraform.assert_settled();
    }
}

#[cfg(unix)]
#[test]
fn a_linked_output_folder_still_reaches_the_project() {
    let (project, elsewhere) = (Project::default(), tempfile::tempdir().unwrap());
    let real = elsewhere.path().join("deep/down");
    fs::create_dir_all(&real).unwrap();
    std::os::unix::fs::symlink(&real, project.root().join("cdktf.out")).unwrap();
    project.synth_app(two_stacks).engine("terraform", "web").apply();
    assert_mentions(&project.read("terraform.web.tfstate"), &["marker"]);
}

#[test]
fn an_unused_default_stack_is_not_written_and_a_dropped_stack_is_kept() {
    let project = Project::default();
    let before = project.synth_app(two_stacks).read("cdktf.out/cdk.tf.json");
    project.synth_app(|app| drop((app.default_stack(), app.stack("empty"))));

    let folder = project.root().join("cdktf.out");
    let manifest = Manifest::read(&folder).unwrap();
    assert_eq!(manifest.stacks.keys().collect::<Vec<_>>(), ["empty"]);
    assert_eq!(project.read("cdktf.out/cdk.tf.json"), before);
    let dropped: Vec<String> =
        manifest.dropped_stacks(&folder).into_iter().map(|stack| stack.name).collect();
    assert_eq!(dropped, ["default", "web"]);
}

#[test]
fn unchanged_files_are_not_touched_and_other_files_stay() {
    let project = Project::default();
    project.write("cdktf.out/stacks/web/notes.txt", "mine");
    let modified =
        || fs::metadata(project.folder("web").join("cdk.tf.json")).unwrap().modified().unwrap();
    project.synth_app(two_stacks);
    let first = modified();
    project.synth_app(|app| {
        two_stacks(app);
        app.default_stack().output("more", 1);
    });
    assert_eq!(modified(), first);
    assert_eq!(project.read("cdktf.out/stacks/web/notes.txt"), "mine");
}

#[test]
fn a_file_that_synthesis_did_not_write_is_not_replaced() {
    for path in ["cdktf.out/stacks/web/cdk.tf.json", "cdktf.out/manifest.json"] {
        let project = Project::default();
        project.write(path, r#"{"name": "mine"}"#);
        assert_mentions(
            &project.try_synth(two_stacks).unwrap_err().to_string(),
            &[path, "did not write this file"],
        );
        assert_eq!(project.read(path), r#"{"name": "mine"}"#);
        assert!(!project.root().join("cdktf.out/cdk.tf.json").exists());
    }
}

#[test]
fn workspace_states_inside_the_output_folder_are_not_stranded() {
    let project = Project::default();
    project.write("cdktf.out/stacks/web/terraform.tfstate.d/blue/terraform.tfstate", "{}");
    assert_mentions(
        &project.try_synth(two_stacks).unwrap_err().to_string(),
        &["move it to", "terraform.web.tfstate.d"],
    );
}

#[test]
fn the_source_map_leads_from_a_byte_to_its_setter() {
    let project = Project::default();
    let line = line!() + 3;
    project.synth(|stack| {
        let builder = TerraformData::builder().input("line\nbreak");
        builder.triggers_replace("needle").add_to(&stack.scope("a"), "b");
    });
    let byte = project.read("cdktf.out/cdk.tf.json").find("needle").unwrap();
    let map = SourceMap::read(&project.folder("default")).unwrap();
    let origin = map.at_byte(byte as u32).unwrap();
    assert_eq!(
        (origin.file, origin.line, origin.column, origin.construct_path),
        (file!(), line, 17, "default/a/b")
    );
}

#[test]
fn syntheses_at_the_same_time_leave_the_files_of_one_of_them() {
    let project = Project::default();
    std::thread::scope(|threads| {
        for run in 0..8 {
            let project = &project;
            threads.spawn(move || {
                project.synth_app(|app| {
                    (0..20).for_each(|stack| app.stack(format!("s{stack}")).output("run", run))
                });
            });
        }
    });
    let runs: Vec<_> =
        (0..20).map(|stack| project.config(&format!("s{stack}"))["output"]["run"].take()).collect();
    assert!(runs.iter().all(|run| *run == runs[0] && run["value"].is_number()), "{runs:?}");
}

#[test]
fn a_damaged_output_folder_is_mended() {
    let project = Project::default();
    let files =
        ["manifest.json", "cdk.tf.json", "source-map.json"].map(|file| format!("cdktf.out/{file}"));
    project.synth_app(two_stacks);
    let whole = project.read(&files[1]);
    for damage in
        [|text: &str| text[..text.len() / 2].to_owned(), |text: &str| "\0".repeat(text.len())]
    {
        files.iter().for_each(|file| project.write(file, damage(&project.read(file))));
        assert_eq!(project.synth_app(two_stacks).read(&files[1]), whole);
        assert_eq!(Manifest::read(&project.folder("default")).unwrap().stacks.len(), 2);
    }
}
