//! The `include` globs of a request.

use cdk_project::{ProviderRequest, closest};
use globset::{Glob, GlobMatcher};

use super::lower::kinds;
use crate::schema::Schema;
use crate::{Error, Result};

pub struct Include<'a> {
    request: &'a ProviderRequest,
    globs: Vec<GlobMatcher>,
}

impl<'a> Include<'a> {
    pub fn new(request: &'a ProviderRequest) -> Result<Self> {
        let compile = |pattern: &String| {
            Glob::new(pattern).map(|glob| glob.compile_matcher()).map_err(|cause| {
                let cause = format!(
                    "`{pattern}` in the `include` of {} is not a glob: {}",
                    request.name,
                    cause.kind()
                );
                Error::request(cause, "write a type's name, with `*` for any text")
            })
        };
        Ok(Self {
            request,
            globs: request.include.iter().flatten().map(compile).collect::<Result<_>>()?,
        })
    }

    pub fn matches(&self, type_name: &str) -> bool {
        self.request.include.is_none() || self.globs.iter().any(|glob| glob.is_match(type_name))
    }

    /// Refuses a glob that matches no type of `schema`.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        let names =
            || kinds(schema).into_iter().flat_map(|(_, types)| types.keys()).map(String::as_str);
        let Some(unmatched) =
            self.globs.iter().find(|glob| !names().any(|name| glob.is_match(name)))
        else {
            return Ok(());
        };
        let (pattern, provider) = (unmatched.glob().glob(), &self.request.name);
        let version =
            schema.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let fix = match (suggestion(pattern, &Vec::from_iter(names())), names().next()) {
            _ if pattern.contains(',') && !pattern.contains('{') => {
                "give each name by itself, with no commas".into()
            }
            (Some(meant), _) => format!("did you mean `{meant}`?"),
            (None, Some(example)) => {
                format!("write whole Terraform names, such as `{example}`, or remove it")
            }
            (None, None) => "remove it: the provider has no types".into(),
        };
        Err(Error::request(
            format!(
                "`{pattern}` in the `include` of {provider} matches no type of {provider}{version}"
            ),
            fix,
        ))
    }
}

fn suggestion(pattern: &str, names: &[&str]) -> Option<String> {
    // A pattern that ends in `*` is compared with each name's leading words.
    let stem = pattern.trim_end_matches('*').trim_end_matches('_');
    let wildcard = &pattern[stem.len()..];
    let leading_words = |name: &&'_ str| {
        Vec::from_iter(name.match_indices('_').map(|(end, _)| name[..end].to_owned()))
    };
    let mut candidates = Vec::from_iter(names.iter().map(|name| (*name).to_owned()));
    if wildcard.contains('*') {
        candidates.extend(names.iter().flat_map(leading_words));
    }
    let candidates = || candidates.iter().map(String::as_str);
    let lacks_prefix =
        candidates().find(|name| name.split_once('_').is_some_and(|(_, rest)| rest == stem));
    let meant = lacks_prefix.or_else(|| closest(stem, candidates()))?;
    let has_longer =
        names.iter().any(|name| name.strip_prefix(meant).is_some_and(|rest| rest.starts_with('_')));
    Some(format!("{meant}{}", if has_longer && wildcard.contains('*') { wildcard } else { "" }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn suggestions() {
        let names = ["aws_instance", "aws_s3_bucket", "aws_s3_object", "aws_sqs_queue"];
        for (pattern, meant) in [
            ("aws_instnace", Some("aws_instance")),
            ("instance", Some("aws_instance")),
            ("AWS_Instance", Some("aws_instance")),
            ("s3_*", Some("aws_s3_*")),
            ("aws_sqz*", Some("aws_sqs*")),
            ("aws_instance_*", Some("aws_instance")),
            ("zebra", None),
        ] {
            assert_eq!(super::suggestion(pattern, &names).as_deref(), meant, "{pattern}");
        }
    }
}
