//! The generated crates of `terraformProviders`.

use cdk_project::providers::BUILT_IN_SOURCE;
use cdk_project::{LockFile, LockedProvider, Problem, ProviderRequest};

use super::generated::{Code, Generated, stamp};
use super::{Run, Upgrade};
use crate::emit::{Place, parts, provider_code_in};
use crate::model::{Provider, names};
use crate::report::Report;
use crate::schema::allowed::Unasked;
use crate::{Error, Result, digest, schema};

/// The crate of each provider, all worked on at once. Records the chosen versions in `lock`.
pub fn plan(run: &Run<'_>, lock: &mut LockFile) -> Result<Vec<Generated>> {
    let requests = &run.config.terraform_providers;
    let planned = crate::in_parallel(requests, |request| plan_one(run, request));
    let mut crates = Vec::new();
    for (request, planned) in requests.iter().zip(planned) {
        let (generated, version) = planned?;
        let entry = LockedProvider {
            source: request.source.clone(),
            constraint: request.version.clone(),
            version,
        };
        lock.providers.insert(request.name.clone(), entry);
        crates.push(generated);
    }
    Ok(crates)
}

/// The crate, and the version to record.
fn plan_one(run: &Run<'_>, request: &ProviderRequest) -> Result<(Generated, Option<String>)> {
    let schemas = &run.get.schemas;
    let package = names::package(&request.name);
    let is_overridden = schemas.is_overridden(request);
    let exact = request.exact_version();
    let recorded =
        run.lock.version_for(request).or(exact.as_deref()).filter(|_| request.schema.is_none());
    let wanted = recorded.filter(|_| !run.upgrading.contains(&request.name));
    let saved = request
        .schema
        .as_ref()
        .map(|path| schema::read_file(&schemas.root.join(path)))
        .transpose()?;
    let saved = saved.map(|json| digest(json.replace("\r\n", "\n").trim_end()));
    let inputs = |version: Option<&str>| {
        serde_json::json!([request.name, request.fingerprint(), request.docs, version, saved])
            .to_string()
    };
    let generated = |version: Option<&str>, code, upgrade| {
        let detail =
            request.schema.as_deref().or(is_overridden.then_some("(dev_overrides)")).or(version);
        let origin =
            format!("{} {}", request.source, detail.unwrap_or_default()).trim_end().to_owned();
        Generated { package: package.clone(), origin, code, upgrade, warning: None }
    };

    // The built-in provider is the engine's own, and has no version to record.
    let is_settled = wanted.is_some() || saved.is_some() || request.source == BUILT_IN_SOURCE;
    if !is_overridden
        && let Some(code) = run.code_if_no_work(&package, is_settled.then(|| inputs(wanted)))
    {
        return Ok((generated(wanted, code, None), wanted.map(Into::into)));
    }

    let schema = schemas.load(request, wanted)?;
    let version = schema.version.as_deref();
    let (provider, code) = {
        let _step = (schemas.progress)("Generating", &package);
        let provider = Provider::new(request, &schema)?;
        let code = generate(&provider, &run.place(&package), &inputs(version))?;
        (provider, code)
    };
    let upgrade = upgrade(run, &provider);
    // A development build is one person's, so what the team has recorded stays.
    let to_record = if is_overridden { run.lock.version_for(request) } else { version };
    let warning = missing_values(&provider);
    Ok((Generated { warning, ..generated(version, code, upgrade) }, to_record.map(Into::into)))
}

fn generate(provider: &Provider, place: &Place, inputs: &str) -> Result<Code> {
    if !parts::is_large(provider) {
        return Ok(Code::New(stamp(inputs, &provider_code_in(provider, place))));
    }
    if let Place::Library(_) = place {
        let name = &provider.request.name;
        return Err(Error::request(
            format!(
                "every user of this library would compile {} types of `{name}`",
                provider.elements.len()
            ),
            format!(
                "name those that it needs, in `include` or with \
                 `cargo cdktf provider add {name} --include TYPE...`"
            ),
        ));
    }
    let parts::Split { facade, crates } = parts::split(provider);
    let crates = crates.into_iter().map(|(name, code)| (name, stamp(inputs, &code)));
    Ok(Code::Split(stamp(inputs, &facade), crates.collect()))
}

/// Says so if these bindings lack constants that they have on other machines.
fn missing_values(provider: &Provider) -> Option<Problem> {
    let Some(Unasked::Failed(cause)) = &provider.values.unasked else { return None };
    let (name, cause) = (&provider.request.name, cause.lines().next().unwrap_or_default());
    Some(Problem::new(
        format!(
            "the bindings of `{name}` have no constants, because the provider could not be asked \
             for its allowed values: {cause}"
        ),
        "if the program uses any, try again with `cargo cdktf get --force`, or commit bindings \
         that another machine has generated, or write the strings",
    ))
}

/// What changed, if the project had recorded another version of this provider.
fn upgrade(run: &Run<'_>, new: &Provider) -> Option<Upgrade> {
    let request = &new.request;
    let locked =
        run.lock.providers.get(&request.name).filter(|locked| locked.source == request.source)?;
    let (from, to) =
        locked.version.clone().zip(new.version.clone()).filter(|(from, to)| from != to)?;
    let old = run
        .get
        .schemas
        .load(request, Some(&from))
        .and_then(|schema| Provider::matching(request, &schema));
    Some(Upgrade { from, to, report: old.map(|old| Report::new(&old, new)) })
}
