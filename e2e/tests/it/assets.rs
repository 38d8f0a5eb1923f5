//! Files, folders and archives beside a stack.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use cdk_core::AssetBuilder;
use cdk_core::prelude::*;
use e2e::{Project, assert_mentions};
use serde_json::json;

fn project_with_site() -> Project {
    let project = Project::default();
    project.write("site/index.html", "<h1>home</h1>");
    project.write("site/css/main.css", "h1 {}");
    project
}

/// Synthesizes one asset, and returns the path of its copy in the project.
#[track_caller]
fn copy_of(project: &Project, asset: AssetBuilder) -> String {
    project.synth(|stack| stack.output("path", asset.add_to(stack, "site").path()));
    format!("cdktf.out/{}", project.config("default")["output"]["path"]["value"].as_str().unwrap())
}

/// Everything below `folder`, sorted.
fn listing(project: &Project, folder: &str) -> Vec<String> {
    fn below(folder: &Path, prefix: &str, found: &mut Vec<String>) {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let name = format!("{prefix}{}", entry.file_name().display());
            if entry.file_type().unwrap().is_dir() {
                below(&entry.path(), &format!("{name}/"), found);
            }
            found.push(name);
        }
    }
    let mut found = Vec::new();
    below(&project.root().join(folder), "", &mut found);
    found.sort();
    found
}

fn set_time(path: &Path, time: SystemTime) {
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn terraform_reads_each_form_also_from_another_stack() {
    let project = project_with_site();
    project.write("${odd} name.txt", "odd");
    project.synth_app(|app| {
        let (base, web) = (app.stack("base"), app.stack("web"));
        let site = Asset::folder("site").add_to(&base, "site");
        web.output("css", fns::file(template!("{}/css/main.css", site.path())));
        web.output(
            "file",
            fns::file(Asset::file("${odd} name.txt").add_to(&web.scope("a"), "b").path()),
        );
        let archive = Asset::zip("site").add_to(&web, "bundle");
        let read = local::data::File::builder().filename(archive.path()).add_to(&web, "bundle");
        local::Provider::builder().add_to(&web);
        web.output("zip", read.content_base64());
        web.output("site", site.path());
        assert_eq!(site.hash().len(), 32);
    });
    let terraform = project.engine("terraform", "web");
    terraform.apply();
    let outputs = terraform.outputs();
    assert_eq!([&outputs["css"], &outputs["file"]], [&json!("h1 {}"), &json!("odd")]);
    assert!(outputs["zip"].as_str().unwrap().starts_with("UEsDB"));
    // The hash is part of what Terraform stores, so it must not change between releases.
    assert_eq!(outputs["site"], "assets/site/7B1C0CF0BD552AAA0A2F215B7B627A1F");
}

#[test]
fn a_change_gives_a_new_path_and_only_our_old_files_go() {
    let project = project_with_site();
    let first = copy_of(&project, Asset::folder("site"));
    fs::rename(project.root().join("site/index.html"), project.root().join("site/home.html"))
        .unwrap();
    let renamed = copy_of(&project, Asset::folder("site"));
    assert_ne!(renamed, first);
    assert!(!project.root().join(first).exists());

    project.write(&format!("{renamed}/css/notes.txt"), "mine");
    project.write("site/home.html", "<h1>HOME</h1>");
    let edited = copy_of(&project, Asset::folder("site"));
    assert_eq!(project.read(&format!("{edited}/home.html")), "<h1>HOME</h1>");
    assert_eq!(listing(&project, &renamed), ["css", "css/notes.txt"]);

    fs::remove_dir_all(project.root().join(renamed)).unwrap();
    project.synth(|stack| stack.output("nothing", 1));
    assert!(!project.root().join("cdktf.out/assets").exists());
}

#[test]
fn an_unchanged_copy_is_left_alone_and_a_damaged_one_is_repaired() {
    let project = project_with_site();
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    for asset in [Asset::zip, Asset::file] {
        let copy = project.root().join(copy_of(&project, asset("site/index.html")));
        let content = fs::read(&copy).unwrap();
        set_time(&copy, long_ago);
        copy_of(&project, asset("site/index.html"));
        assert_eq!(copy.metadata().unwrap().modified().unwrap(), long_ago);

        fs::write(&copy, vec![0; content.len()]).unwrap();
        set_time(&copy, SystemTime::now() + Duration::from_secs(5));
        copy_of(&project, asset("site/index.html"));
        assert_eq!(fs::read(&copy).unwrap(), content);
        fs::remove_file(&copy).unwrap();
        copy_of(&project, asset("site/index.html"));
        assert_eq!(fs::read(&copy).unwrap(), content);
    }
}

#[test]
fn an_explicit_hash_keeps_the_path_while_the_copy_follows_the_source() {
    let project = project_with_site();
    let copy = copy_of(&project, Asset::folder("site").hash("24D8"));
    assert_eq!(copy, "cdktf.out/assets/site/24D8");
    fs::remove_dir_all(project.root().join("site")).unwrap();
    project.write("site/css", "now a file");
    project.write("site/index.html/now", "a folder");
    assert_eq!(copy_of(&project, Asset::folder("site").hash("24D8")), copy);
    assert_eq!(listing(&project, &copy), ["css", "index.html", "index.html/now"]);
}

#[test]
fn the_whole_project_as_an_asset_leaves_out_output_state_and_builds() {
    let project = Project::default();
    project.write("cdktf.json", r#"{ "output": "out" }"#);
    let hidden = "terraform.web.tfstate terraform.web.tfstate.backup terraform.web.tfstate.d/a/b \
                  OLD.TFSTATE .terraform/x .git/HEAD target/debug/x docs/cdktf.out/x a.log \
                  docs/b.log secret/key prod.tfvars a.auto.tfvars.json";
    let kept = ["Cargo.toml", "docs/keep.log", "docs/secret", "docs/target/page", "tfstate.md"];
    hidden.split_whitespace().chain(kept).for_each(|path| project.write(path, ""));
    let program = |stack: &Stack| {
        let asset =
            Asset::folder(".").exclude("\u{feff}*.log\r\n!keep.log\r\n").exclude("./secret");
        stack.output("path", asset.hash("all").add_to(stack, "all").path());
    };
    project.synth(program).synth(program);
    let expected = "Cargo.toml cdktf.json docs docs/keep.log docs/secret docs/target \
                    docs/target/page tfstate.md";
    assert_eq!(listing(&project, "out/assets/all/all").join(" "), expected);
}

#[cfg(unix)]
#[test]
fn links_modes_and_empty_folders_are_kept_and_an_archive_has_the_same_bytes() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let set_mode =
        |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let make = |mode| {
        let project = project_with_site();
        let site = project.root().join("site");
        project.write("site/run.sh", "#!/bin/sh");
        set_time(
            &site.join("run.sh"),
            SystemTime::now() - Duration::from_secs(u64::from(mode) * 1000),
        );
        set_mode(&site.join("run.sh"), mode);
        fs::create_dir(site.join("empty")).unwrap();
        symlink("..", site.join("css/cycle")).unwrap();
        project
    };
    let project = make(0o755);
    let copy = project.root().join(copy_of(&project, Asset::folder("site")));
    assert_eq!(fs::read_link(copy.join("css/cycle")).unwrap(), Path::new(".."));
    assert_eq!(copy.join("run.sh").metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert!(copy.join("empty").is_dir());

    let archive = |project: &Project| {
        let path = copy_of(project, Asset::zip("site"));
        (fs::read(project.root().join(&path)).unwrap(), path)
    };
    let (bytes, path) = archive(&project);
    assert_eq!(archive(&make(0o700)), (bytes.clone(), path.clone()));
    assert_ne!(archive(&make(0o644)).1, path);
    assert_eq!(listing(&project, "site").len(), 6, "cleaning up followed a link into the source");

    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    zip.extract(project.root().join("unpacked")).unwrap();
    assert_eq!(listing(&project, "unpacked"), listing(&project, "site"));
    assert_eq!(project.read("unpacked/css/cycle/index.html"), "<h1>home</h1>");
    assert_eq!(zip.by_name("run.sh").unwrap().unix_mode(), Some(0o100755));

    symlink("../../cdktf.json", project.root().join("site/css/outside")).unwrap();
    let error =
        project.try_synth(|app| drop(Asset::folder("site").add_to(&app.default_stack(), "site")));
    assert_mentions(&error.unwrap_err().to_string(), &["css/outside leads out of the asset"]);
}

#[cfg(unix)]
#[test]
fn a_large_file_is_not_read_again_until_it_changes_even_with_its_size_and_time_kept() {
    let (project, hashes) = (Project::default(), "cdktf.out/.asset-hashes.json");
    let (source, long_ago) =
        (project.root().join("large"), SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000));
    let settle = |byte| {
        project.write("large", vec![byte; 1 << 20]);
        set_time(&source, long_ago);
        let before = fs::read(project.root().join(hashes)).ok();
        testkit::wait_until("the hash is remembered", || {
            std::thread::sleep(Duration::from_millis(500));
            let copy = copy_of(&project, Asset::file("large"));
            (fs::read(project.root().join(hashes)).ok() != before).then_some(copy)
        })
    };
    let first = settle(1);
    // A wrong entry shows in the path only if the file is not read.
    project.write(hashes, project.read(hashes).replace("\":\"", "\":\"0"));
    assert_ne!(copy_of(&project, Asset::file("large")), first);
    assert_eq!(fs::read(project.root().join(settle(2))).unwrap()[0], 2);
}

#[test]
fn state_under_an_unusual_name_is_refused() {
    let project = project_with_site();
    project.write("site/prod.json", "{}");
    let error = project.try_synth(|app| {
        Asset::zip("site").add_to(&app.stack("web"), "site");
        app.stack("prod").backend(backend::Local::builder().path("site/prod.json"));
    });
    assert_mentions(
        &error.unwrap_err().to_string(),
        &["prod.json, which is Terraform's state", "(web/site)"],
    );
}

#[test]
fn a_ledger_that_names_other_files_deletes_none() {
    let project = project_with_site();
    project.write("cdktf.out/mine.txt", "mine");
    let paths = [
        "mine.txt",
        "assets/../mine.txt",
        &project.root().join("cdktf.out/mine.txt").display().to_string(),
    ];
    let ledger: serde_json::Value = paths.into_iter().map(|path| (path, "file")).collect();
    project.write("cdktf.out/assets/.written.json", ledger.to_string());
    copy_of(&project, Asset::folder("site"));
    assert_eq!(project.read("cdktf.out/mine.txt"), "mine");
}

#[test]
fn the_copies_of_a_run_that_was_cut_short_are_cleared_up() {
    let project = project_with_site();
    let cut_short = project.try_synth(|app| {
        Asset::folder("site").hash("same").add_to(&app.default_stack(), "site");
        app.default_stack().output("any", "");
        project.write("site/index.html", "still being built");
    });
    assert!(
        cut_short.is_err()
            && project.root().join("cdktf.out/assets/site/same/css/main.css").exists()
    );
    fs::remove_dir_all(project.root().join("site/css")).unwrap();
    let copy = copy_of(&project, Asset::folder("site").hash("same"));
    assert_eq!(listing(&project, &copy), ["index.html"]);
}

#[test]
fn copy_in_deletes_only_its_own_copies_and_never_picks_between_two_files() {
    let project = project_with_site();
    project.write("cdktf.json", r#"{"output": "."}"#);
    for text in ["one", "two"] {
        project.write("notes.txt", text);
        project.write("site/index.html", text);
        project.synth_app(|app| _ = app.stack("web").copy_in("site"));
        assert_eq!(project.read("stacks/web/index.html"), text);
        project.synth(|stack| stack.copy_in("notes.txt").output("text", text));
    }
    project.synth(|stack| stack.output("text", ""));
    assert_eq!(project.read("notes.txt"), "two");

    project.write("other/index.html", "other");
    let error = project.try_synth(|app| _ = app.stack("web").copy_in("site").copy_in("other"));
    assert_mentions(&error.unwrap_err().to_string(), &["different files to `index.html`"]);
}

#[test]
fn faults_name_their_cause() {
    let project = project_with_site();
    let error = project.try_synth(|app| {
        let stack = app.stack("web");
        Asset::file("missing.txt").add_to(&stack, "missing");
        Asset::file("site").add_to(&stack, "folder");
        Asset::folder("site/index.html").add_to(&stack, "file");
        Asset::folder("site").exclude("{a").add_to(&stack, "pattern");
        Asset::folder("site").hash("../up").add_to(&stack, "hash");
        Asset::folder("site").hash("same").add_to(&stack, "twice");
        Asset::folder("site/css").hash("same").add_to(&stack, "twice");
    });
    let causes = [
        "missing.txt",
        "(web/missing)",
        "assets.rs:",
        "is a folder",
        "is not a folder",
        "{a",
        "\"../up\"",
    ];
    let error = error.unwrap_err().to_string();
    assert_mentions(&error, &causes);
    assert_mentions(&error, &["6 faults", "`assets/twice/same`"]);
    assert!(!project.root().join("cdktf.out").exists());

    let error = project.try_synth(|app| {
        Asset::folder("site").add_to(&app.stack("web"), "site");
        project.write("site/index.html", "still being built");
    });
    assert_mentions(
        &error.unwrap_err().to_string(),
        &["index.html changed after its asset was added"],
    );
    assert!(!project.folder("web").join("cdk.tf.json").exists());
}

#[test]
fn copy_in_keeps_the_stack_folder_in_step_with_the_project() {
    let project = project_with_site();
    project.write("site/manifest.json", "the site's own");
    project.write("extra.txt", "extra");
    let program = |stack: &Stack| {
        stack.copy_in("site").copy_in("extra.txt");
        let beside = fns::file(template!("{}/extra.txt", path::module()));
        stack.output(
            "read",
            list![path::project("site/css"), fns::file("site/manifest.json"), beside],
        );
    };
    let terraform = project.synth(program).terraform();
    terraform.apply();
    assert_eq!(terraform.outputs()["read"], json!(["./css", "the site's own", "extra"]));

    project.write("cdktf.out/index.html", "written by Terraform");
    project.write("extra.txt", "edited");
    fs::remove_dir_all(project.root().join("site/css")).unwrap();
    project.synth(program);
    assert_eq!(
        [project.read("cdktf.out/index.html"), project.read("cdktf.out/extra.txt")],
        ["written by Terraform", "edited"]
    );
    assert!(!project.root().join("cdktf.out/css").exists());

    project.write("cdktf.out/notes.txt", "the user's");
    project.write("site/notes.txt", "the project's");
    let refusal = project.try_synth(|app| program(&app.default_stack())).unwrap_err().to_string();
    assert_mentions(&refusal, &["notes.txt", "will not replace it"]);
    assert_eq!(project.read("cdktf.out/notes.txt"), "the user's");
}

const CREDENTIALS: [(&str, &str); 6] = [
    (".env", "MARK"),
    (".ssh/id_rsa", "MARK"),
    (".aws/credentials", "MARK"),
    ("envs/prod.tfvars", "MARK"),
    ("tls/server.pem", "-----BEGIN EC PRIVATE KEY-----\nMARK"),
    (".npmrc", "//registry.example/:_authToken=MARK"),
];

#[test]
fn credentials_are_shipped_only_when_named() {
    let project = Project::default();
    let ordinary = [".gitignore", "dist/app.js", "tls/ca.pem", ".env.example"];
    ordinary.iter().for_each(|name| project.write(&format!("site/{name}"), "dist"));
    CREDENTIALS.iter().for_each(|(name, text)| project.write(&format!("site/{name}"), text));
    let shipped = |named: &[&str]| {
        project.synth(|stack| {
            let site = named.iter().fold(Asset::folder("site"), |site, name| site.include(name));
            stack.output("files", fns::fileset(site.add_to(stack, "site").path(), "**"));
            stack.copy_in_including("site", named);
        });
        let terraform = project.terraform();
        terraform.apply();
        let files: Vec<String> =
            serde_json::from_value(terraform.outputs()["files"].take()).unwrap();
        assert!(ordinary.iter().all(|name| files.contains(&name.to_string())), "{files:?}");
        let is_shipped = |name: &&str| {
            let is_in_asset = files.contains(&name.to_string());
            assert_eq!(project.folder("default").join(name).exists(), is_in_asset, "{name}");
            is_in_asset
        };
        Vec::from_iter(CREDENTIALS.iter().map(|(name, _)| *name).filter(is_shipped))
    };
    assert_eq!(shipped(&["./.env", ".ssh/"]), [".env", ".ssh/id_rsa"]);
    assert_eq!(shipped(&[]), [""; 0]);
    assert_mentions(
        &project.read("cdktf.out/manifest.json"),
        &["are left out: `.aws/credentials`, `.env`,", "`include`", "`copy_in_including`"],
    );

    let missing = project.try_synth(|app| {
        Asset::folder("site").include(".evn").add_to(&app.default_stack(), "site");
    });
    assert_mentions(&missing.unwrap_err().to_string(), &["`.evn` is to be included"]);
}

/// The hashes are in users' states.
#[test]
fn the_hash_of_an_asset_is_frozen_and_naming_its_credentials_keeps_it() {
    let project = Project::default();
    project.write("site/css/main.css", "body {}");
    let hash = |asset: cdk_core::AssetBuilder| {
        let mut hash = String::new();
        project.synth(|stack| hash = asset.add_to(stack, "site").hash().into());
        hash
    };
    assert_eq!(hash(Asset::folder("site")), "DEB320992AB1B8C3F921A1D4FF2D0118");
    project.write("site/.env", "A=1");
    assert_eq!(hash(Asset::folder("site")), "DEB320992AB1B8C3F921A1D4FF2D0118");
    assert_eq!(hash(Asset::folder("site").include(".env")), "FD8FE5C08998423A52458E7A249A8F6B");
}

#[test]
fn a_path_that_crosses_in_a_local_or_an_argument_brings_a_copy() {
    let project = Project::default();
    ["a", "b", "c"].iter().for_each(|name| project.write(name, name));
    project.synth_app(|app| {
        let (base, web) = (app.stack("base"), app.stack("web"));
        let [a, b, c] = ["a", "b", "c"].map(|name| Asset::file(name).add_to(&base, name).path());
        let kept = TerraformData::builder().input(base.local("b", b)).add_to(&base, "kept");
        let paths = list![base.local("a", a), kept.output().cast::<String>()];
        web.output("read", paths.map(fns::file));
        web.output("text", base.local("c", fns::file(c)));
    });
    project.engine("terraform", "base").apply();
    let web = project.engine("terraform", "web");
    web.apply();
    assert_eq!(web.outputs(), serde_json::json!({ "read": ["a", "b"], "text": "c" }));
    assert!(!project.folder("web").join("assets/c").exists());
}
