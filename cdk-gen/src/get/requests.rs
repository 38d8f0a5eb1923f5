//! `provider add` and `provider upgrade`: edits to `cdktf.json` that are kept only if generation
//! succeeds.

use cdk_project::{Config, ProviderRequest, closest};

use super::{Get, Outcome};
use crate::{Error, Result};

impl Get {
    /// Adds providers to `cdktf.json` and generates their bindings.
    ///
    /// One without a constraint gets `~> major.minor` of its newest version. For one that is there
    /// already, a constraint replaces its own, and `include` widens its own.
    pub fn add(&self, requests: &[ProviderRequest]) -> Result<Outcome> {
        self.write(|text| {
            for request in requests {
                match text.config.provider(&request.name).cloned() {
                    Some(old) => text.update(&merged(old, request)?)?,
                    None => text.append(&self.with_newest_series(request)?)?,
                }
            }
            Ok(Vec::new())
        })
    }

    /// Moves providers to the newest versions that their constraints allow, and generates their
    /// bindings.
    ///
    /// Each target is a name or a source address, optionally with a new `@constraint`. None means
    /// all.
    pub fn upgrade(&self, targets: &[String]) -> Result<Outcome> {
        self.write(|text| {
            if targets.is_empty() {
                return Ok(text
                    .config
                    .terraform_providers
                    .iter()
                    .map(|request| request.name.clone())
                    .collect());
            }
            let mut names = Vec::new();
            for target in targets {
                let (provider, constraint) = target.split_once('@').unwrap_or((target, ""));
                let mut request = find(&text.config, provider)?.clone();
                if !constraint.trim().is_empty() {
                    request = request.constrained(constraint);
                    text.update(&request)?;
                }
                names.push(request.name);
            }
            Ok(names)
        })
    }

    /// `request` with `~> major.minor` of the newest version, unless it has a constraint.
    fn with_newest_series(&self, request: &ProviderRequest) -> Result<ProviderRequest> {
        let mut request = request.clone();
        if request.version.is_none() {
            let newest = self.schemas.load(&request, None)?.version;
            request.version = newest
                .as_deref()
                .and_then(|version| version.rsplit_once('.'))
                .map(|(series, _)| format!("~> {series}"));
        }
        Ok(request)
    }
}

fn merged(mut old: ProviderRequest, new: &ProviderRequest) -> Result<ProviderRequest> {
    if old.source != new.source {
        let cause = format!("the name `{}` is taken by {}", old.name, old.source);
        return Err(Error::request(cause, format!("give {} another with `--name`", new.source)));
    }
    old.version = new.version.clone().or(old.version);
    for glob in new.include.iter().flatten() {
        // With no `include`, it has every type already.
        if let Some(include) = old.include.as_mut().filter(|include| !include.contains(glob)) {
            include.push(glob.clone());
        }
    }
    Ok(old)
}

fn find<'a>(config: &'a Config, provider: &str) -> Result<&'a ProviderRequest> {
    let (provider, all) = (provider.trim().to_lowercase(), &config.terraform_providers);
    let by_source = Vec::from_iter(all.iter().filter(|request| request.source == provider));
    match (config.provider(&provider), &by_source[..]) {
        (Some(request), _) | (None, &[request]) => Ok(request),
        (None, [first, ..]) => Err(Error::request(
            format!("cdktf.json lists {provider} more than once"),
            format!("use a name, such as `{}`", first.name),
        )),
        (None, []) => {
            let fix = match closest(&provider, all.iter().map(|request| request.name.as_str())) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("run `cargo cdktf provider add {provider}`"),
            };
            Err(Error::request(format!("cdktf.json has no provider `{provider}`"), fix))
        }
    }
}
