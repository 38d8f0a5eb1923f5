//! The generated crates of `terraformModules`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cdk_project::module_source::is_git;
use cdk_project::stack_folder::DATA_DIR;
use cdk_project::{LockFile, LockedModule, ModuleRequest, closest};
use regex::Regex;
use serde_json::json;

use super::generated::{Code, Generated, stamp};
use super::{Get, Outcome, Run};
use crate::emit::module_code;
use crate::model::{Module, names};
use crate::schema::{Schemas, Workspace};
use crate::{Error, Result};

impl Get {
    /// Moves the modules called `names`, or all if there is none, to the newest version that their
    /// constraint allows or to the commit that their `ref` names now, and generates their bindings.
    pub fn upgrade_modules(&self, names: &[String]) -> Result<Outcome> {
        self.write(|text| {
            let all = Vec::from_iter(
                text.config.terraform_modules.iter().map(|request| request.name.clone()),
            );
            let names =
                Vec::from_iter(names.iter().map(|name| name.to_lowercase().replace('_', "-")));
            let Some(unknown) = names.iter().find(|name| !all.contains(name)) else {
                return Ok(if names.is_empty() { all } else { names });
            };
            let fix = match closest(unknown, all.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "add it to `terraformModules`".into(),
            };
            Err(Error::request(format!("cdktf.json has no module `{unknown}`"), fix))
        })
    }
}

/// The crate of each module. Records what they resolved to in `lock`.
pub fn plan(run: &Run<'_>, lock: &mut LockFile) -> Result<Vec<Generated>> {
    let mut crates = Vec::new();
    for request in &run.config.terraform_modules {
        let package = names::package(&request.name);
        let (code, locked) = plan_one(run, request, &package)?;
        let resolved = locked.version.as_ref().or(locked.commit.as_ref());
        let origin = resolved
            .map_or_else(|| request.source.clone(), |at| format!("{} {at}", request.source));
        crates.push(Generated { package, origin, code, upgrade: None, warning: None });
        lock.modules.insert(request.name.clone(), locked);
    }
    Ok(crates)
}

fn plan_one(run: &Run<'_>, request: &ModuleRequest, package: &str) -> Result<(Code, LockedModule)> {
    let schemas = &run.get.schemas;
    let inputs = |locked: &LockedModule| json!([request.name, locked]).to_string();
    let generate = |folder: &Path, locked: LockedModule| {
        let code = module_code(
            &Module::read(request, folder)?,
            &pinned_source(&locked),
            locked.version.as_deref(),
            &run.place(package),
        );
        Ok((Code::New(stamp(&inputs(&locked), &code)), locked))
    };
    let unresolved = LockedModule::unresolved(request);
    if request.is_local() && run.config.library {
        return Err(Error::request(
            format!("the apps that use this library do not have its folder {}", request.source),
            "give the module a source in Git or in a registry, or convert it to Rust",
        ));
    }
    if request.is_local() {
        // Reading it is as quick as telling whether it changed, and an edit that leaves its
        // interface alone then leaves the crate alone.
        return generate(&schemas.root.join(&request.source), unresolved);
    }

    let recorded = run.lock.module_for(request).filter(|_| !run.upgrading.contains(&request.name));
    let wanted = recorded.unwrap_or(&unresolved);
    if let Some(code) = run.code_if_no_work(package, recorded.map(inputs)) {
        return Ok((code, wanted.clone()));
    }
    let workspace = Workspace::new(schemas)?;
    let (folder, locked) = download(schemas, &workspace, wanted)?;
    generate(&folder, locked).map_err(|error| match error {
        // The workspace is gone by the time anyone reads this.
        Error::File(cdk_project::Error::Invalid { path, problem }) => {
            let file = path.strip_prefix(&folder).unwrap_or(&path).display();
            let path = format!("{} {file}", request.source).trim_end().into();
            cdk_project::Error::Invalid { path, problem }.into()
        }
        other => other,
    })
}

/// The source with its `ref` replaced by the recorded commit, so that what runs is what the
/// bindings describe.
fn pinned_source(LockedModule { source, commit, .. }: &LockedModule) -> String {
    let Some(commit) = commit else { return source.clone() };
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    // A shallow clone can start only from a branch or a tag.
    let is_kept = |setting: &&str| !matches!(setting.split('=').next(), Some("" | "ref" | "depth"));
    let kept =
        String::from_iter(query.split('&').filter(is_kept).map(|setting| format!("{setting}&")));
    format!("{address}?{kept}ref={commit}")
}

/// Has the engine fetch a module. Returns its folder, and what it resolved to.
fn download(
    schemas: &Schemas,
    workspace: &Workspace<'_>,
    wanted: &LockedModule,
) -> Result<(PathBuf, LockedModule)> {
    static FOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?mR)^- requested in (.+)$").expect("the pattern is valid"));
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^Downloading \S+ v?([0-9]\S*) for requested\.\.\.")
            .expect("the pattern is valid")
    });
    let mut call = json!({ "source": pinned_source(wanted) });
    let mut subject = wanted.source.clone();
    if let Some(version) = wanted.version.as_ref().or(wanted.constraint.as_ref()) {
        call["version"] = version.as_str().into();
        subject += &format!(" {version}");
    }
    let _step = (schemas.progress)("Fetching", &subject);
    workspace.configure(&json!({ "module": { "requested": call } }))?;
    let (output, errors) = workspace.run(&["get", "-no-color"])?;

    // Once it has the module, Terraform refuses a call that lacks the required inputs, and then
    // writes no `modules.json`. So only its output tells whether it got the module, and which
    // version.
    let reported = |line: &Regex| Some(line.captures(&output)?[1].to_owned());
    let Some(folder) = reported(&FOLDER)
        .map(|folder| workspace.path().join(folder))
        .filter(|folder| folder.is_dir())
    else {
        let fix = if schemas.root.join(&wanted.source).is_dir() {
            format!("a local path starts with `./`: write `./{}`", wanted.source)
        } else if wanted.version.is_some() || wanted.commit.is_some() {
            "check your access; if what cdktf.lock records is gone, run \
             `cargo cdktf get --upgrade-modules`"
                .into()
        } else {
            "check the address, the version and your access".into()
        };
        return Err(Error::request(
            format!("cannot get the module {subject}\n{}", errors.unwrap_or(output)),
            fix,
        ));
    };
    let commit =
        cloned_commit(&wanted.source, &workspace.path().join(DATA_DIR).join("modules/requested"))?;
    let version = reported(&VERSION).filter(|_| commit.is_none());
    Ok((folder, LockedModule { version, commit, ..wanted.clone() }))
}

/// The commit of the module that the engine has installed in `folder`, if `source` is in Git.
pub fn cloned_commit(source: &str, folder: &Path) -> Result<Option<String>> {
    if !is_git(source) {
        return Ok(None);
    }
    let mut git = Command::new("git");
    // Named outright, as `GIT_DIR` is the user's own repository inside a hook.
    let output = git.arg("--git-dir").arg(folder.join(".git")).args(["rev-parse", "HEAD"]).output();
    let output = output.map_err(cdk_project::Error::io("run git in", folder))?;
    if !output.status.success() {
        return Err(cdk_project::Error::invalid(
            folder,
            String::from_utf8_lossy(&output.stderr).trim(),
        )
        .into());
    }
    Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_replaces_only_the_ref_and_the_depth() {
        for (source, expected) in [
            ("git::https://example.com/a.git", "git::https://example.com/a.git?ref=abc"),
            ("git@example.com:a.git//b?ref=v1", "git@example.com:a.git//b?ref=abc"),
            (
                "git::ssh://example.com/a?depth=1&other=k&ref=main",
                "git::ssh://example.com/a?other=k&ref=abc",
            ),
        ] {
            let unresolved = LockedModule::unresolved(&source.parse().unwrap());
            assert_eq!(
                pinned_source(&LockedModule { commit: Some("abc".into()), ..unresolved }),
                expected
            );
        }
    }
}
