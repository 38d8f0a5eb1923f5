//! The entries of `terraformProviders`, `terraformModules` and `jsonSchemas`: each a string or an
//! object.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_derive::Deserialize;

use crate::module_source::{is_in_registry, is_relative_path};

/// Helm reads the first. Some charts keep one of the others, and make the first from it.
const HELM_SCHEMA_FILES: [&str; 3] =
    ["values.schema.json", "values.schema.yaml", "values.schema.yml"];

/// A provider that `cdktf.json` asks for.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(try_from = "Entry<ProviderFields>")]
pub struct ProviderRequest {
    /// The name of the generated crate, and of the provider in Terraform's configuration.
    pub name: String,
    /// `[host/]namespace/type`, in lower case.
    pub source: String,
    /// A Terraform version constraint.
    pub version: Option<String>,
    /// Globs of the type names to generate; all of them by default.
    pub include: Option<Vec<String>>,
    /// Whether the schema's descriptions become documentation.
    pub docs: bool,
    /// A saved `providers schema -json` file to use instead of Terraform, relative to the project
    /// folder.
    pub schema: Option<String>,
}

/// A Terraform module that `cdktf.json` asks for.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(try_from = "Entry<ModuleFields>")]
pub struct ModuleRequest {
    /// The name of the generated crate: letters in lower case, digits and dashes.
    pub name: String,
    /// A registry address, a URL, or a path relative to the project folder.
    pub source: String,
    /// A Terraform version constraint, for a module from a registry.
    pub version: Option<String>,
}

/// A file of JSON Schemas that `cdktf.json` asks for.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(try_from = "Entry<JsonSchemaFields>")]
pub struct JsonSchemaRequest {
    /// The name of the generated crate: letters in lower case, digits and dashes.
    pub name: String,
    /// A path relative to the project folder.
    pub source: String,
}

impl ProviderRequest {
    /// The same request under another name, if Terraform would take it.
    pub fn named(self, name: &str) -> Result<Self, String> {
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.split('-').all(is_word) {
            return Err(format!(
                "Terraform does not take `{name}` as a provider's name; give {} a `name` that \
                 starts with a letter and has only letters, digits and single dashes",
                self.source
            ));
        }
        Ok(Self { name: name.to_lowercase(), ..self })
    }

    /// The same request with another version constraint. `*` allows any version.
    pub fn constrained(self, written: &str) -> Self {
        Self { version: constraint(Some(written.into())), ..self }
    }

    /// The version that the constraint names, if it allows no other.
    pub fn exact_version(&self) -> Option<String> {
        crate::providers::exact_version(self.version.as_deref()?)
    }

    /// The last part of the source address, such as `aws`.
    pub fn type_name(&self) -> &str {
        last_part(&self.source)
    }

    /// A digest of all that decides the generated API. Bindings record it, so that stale ones are
    /// noticed.
    pub fn fingerprint(&self) -> String {
        let mut include = self.include.clone();
        include.iter_mut().for_each(crate::ordered::sort_unique);
        fingerprint(&serde_json::json!([self.source, self.version, include, self.schema]))
    }
}

impl ModuleRequest {
    /// Whether the source is a folder on this machine.
    pub fn is_local(&self) -> bool {
        is_relative_path(&self.source) || Path::new(&self.source).is_absolute()
    }

    /// A digest of the source and the constraint. Bindings record it, so that stale ones are
    /// noticed.
    pub fn fingerprint(&self) -> String {
        fingerprint(&serde_json::json!([self.source, self.version]))
    }
}

impl JsonSchemaRequest {
    /// Whether the file's name says that it describes the values of a Helm chart.
    pub fn is_helm_values(&self) -> bool {
        let source = self.source.to_lowercase();
        HELM_SCHEMA_FILES.iter().any(|name| source.ends_with(name))
    }
}

/// FNV-1a: unlike the standard library's hasher, it is the same in every release of Rust.
fn fingerprint(settings: &serde_json::Value) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", settings.to_string().bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// Reads `[[host/]namespace/]name[@constraint]`.
impl FromStr for ProviderRequest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Entry::Text(text.to_owned()).try_into()
    }
}

impl TryFrom<Entry<ProviderFields>> for ProviderRequest {
    type Error = String;

    fn try_from(entry: Entry<ProviderFields>) -> Result<Self, String> {
        let fields = match entry {
            Entry::Fields(fields) => fields,
            Entry::Text(text) => {
                let (source, version) = text.split_once('@').unwrap_or((&text, ""));
                ProviderFields {
                    source: Some(source.into()),
                    version: Some(version.into()),
                    ..Default::default()
                }
            }
        };
        let written = fields
            .source
            .as_ref()
            .or(fields.name.as_ref())
            .ok_or("a provider needs a `name` or a `source`")?;
        let mut source = written.trim().to_lowercase();
        if !source.contains('/') {
            source = format!(
                "{}/{source}",
                fields.namespace.as_deref().unwrap_or("hashicorp").to_lowercase()
            );
        }
        let is_part = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c))
        };
        if source.split('/').count() > 3 || !source.split('/').all(is_part) {
            return Err(format!(
                "`{written}` is not a provider address; write [[host/]namespace/]name[@constraint]"
            ));
        }
        let name = fields.name.unwrap_or_else(|| last_part(&source).to_owned());
        let (version, docs) = (constraint(fields.version), fields.docs != Some(false));
        Self {
            name: String::new(),
            source,
            version,
            include: fields.include,
            docs,
            schema: fields.schema,
        }
        .named(&name)
    }
}

/// Reads a path, a URL, or a registry address with an optional `@constraint`.
impl FromStr for ModuleRequest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Entry::Text(text.to_owned()).try_into()
    }
}

impl TryFrom<Entry<ModuleFields>> for ModuleRequest {
    type Error = String;

    fn try_from(entry: Entry<ModuleFields>) -> Result<Self, String> {
        let ModuleFields { name, source, version } = match entry {
            Entry::Fields(fields) => fields,
            // Paths and URLs hold `@` too, as in `git@example.com:vpc.git`.
            Entry::Text(text) => match text.split_once('@') {
                Some((source, version)) if is_in_registry(source) => ModuleFields {
                    name: None,
                    source: source.into(),
                    version: Some(version.into()),
                },
                _ => ModuleFields { name: None, source: text, version: None },
            },
        };
        let (source, version) = (source.trim(), constraint(version));
        let source =
            if source.starts_with('.') { source.replace('\\', "/") } else { source.to_owned() };
        if version.is_some() && !is_in_registry(&source) {
            return Err(format!(
                "only a module from a registry takes a `version`, and {source} is not one; \
                 for Git, add `?ref=TAG`"
            ));
        }
        Ok(Self {
            name: crate_name(name.as_deref().unwrap_or_else(|| module_name(&source)), &source)?,
            source,
            version,
        })
    }
}

impl TryFrom<Entry<JsonSchemaFields>> for JsonSchemaRequest {
    type Error = String;

    fn try_from(entry: Entry<JsonSchemaFields>) -> Result<Self, String> {
        let JsonSchemaFields { name, source } = match entry {
            Entry::Fields(fields) => fields,
            Entry::Text(source) => JsonSchemaFields { name: None, source },
        };
        if source.contains("://") {
            return Err(format!(
                "`jsonSchemas` takes paths, not URLs: save {source} in the project"
            ));
        }
        let source = source.replace('\\', "/");
        let name = name.unwrap_or_else(|| schema_name(&source));
        Ok(Self { name: crate_name(&name, &source)?, source })
    }
}

/// What a file of JSON Schemas is called: its chart's values, its custom resource, or its name up
/// to the first dot.
fn schema_name(source: &str) -> String {
    let source = source.to_lowercase();
    let (folder, file) = source.rsplit_once('/').unwrap_or(("", &source));
    if HELM_SCHEMA_FILES.contains(&file) {
        return format!("{}-values", last_part(folder));
    }
    let start = file.split('.').next().unwrap_or(file);
    // Operators publish each definition as `GROUP_PLURAL.yaml`, so one group's files start alike.
    let stem = file.strip_suffix(".yaml").or(file.strip_suffix(".yml"));
    match stem.and_then(|stem| stem.rsplit_once('_')) {
        Some((group, plural)) if group.contains('.') && !plural.contains('.') => {
            format!("{start}-{plural}")
        }
        _ => start.into(),
    }
}

/// What a module is called: its folder, its name in a registry, or its repository or archive.
fn module_name(source: &str) -> &str {
    let address = source.split('?').next().unwrap_or(source).trim_end_matches('/');
    if is_in_registry(address) && !address.contains("//") {
        return address.rsplit('/').nth(1).unwrap_or(address);
    }
    let last = address.rsplit(['/', '\\', ':']).next().unwrap_or(address);
    last.split('.').next().unwrap_or(last)
}

/// `name` as the name of the crate that is generated from `source`.
fn crate_name(name: &str, source: &str) -> Result<String, String> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("-").to_lowercase();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(format!(
            "the crate for `{source}` needs a name that starts with a letter: \
             {{ \"name\": \"..\", \"source\": {source:?} }}"
        ));
    }
    Ok(name)
}

/// The version constraint, unless it allows any version, which CDKTF also writes as `*`.
fn constraint(written: Option<String>) -> Option<String> {
    written.map(|text| text.trim().to_owned()).filter(|text| !["", "*"].contains(&&**text))
}

fn last_part(source: &str) -> &str {
    source.rsplit('/').next().unwrap_or(source)
}

/// A provider, with all its settings.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct ProviderFields {
    /// The name of the generated crate, and of the provider in Terraform. By default the last part
    /// of `source`.
    name: Option<String>,
    /// `[[host/]namespace/]type`. By default `name`.
    source: Option<String>,
    /// The namespace of a source that names none. By default `hashicorp`.
    namespace: Option<String>,
    /// A Terraform version constraint, such as `~> 6.0`.
    version: Option<String>,
    /// Globs of the type names to generate, such as `aws_s3_*`. By default all types.
    include: Option<Vec<String>>,
    /// Whether the schema's descriptions become documentation. By default true.
    docs: Option<bool>,
    /// A saved `terraform providers schema -json` file, used with no Terraform.
    schema: Option<String>,
}

/// A module, with all its settings.
#[derive(Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct ModuleFields {
    /// The name of the generated crate. By default the module's name in its registry, or the last
    /// part of `source`.
    name: Option<String>,
    /// A registry address, a URL, or a path relative to the project folder.
    source: String,
    /// A Terraform version constraint, for a module from a registry.
    version: Option<String>,
}

/// A file of JSON Schemas, with all its settings.
#[derive(Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct JsonSchemaFields {
    /// The name of the generated crate. By default the file's, `CHART-values` for
    /// `CHART/values.schema.json`, or `GROUP-PLURAL` for `GROUP.DOMAIN_PLURAL.yaml`.
    name: Option<String>,
    /// The path of a JSON Schema, or of CustomResourceDefinitions in YAML or JSON.
    source: String,
}

/// A source address with an optional `@constraint`, or an object.
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema), schemars(untagged, inline))]
enum Entry<F> {
    Text(String),
    Fields(F),
}

// `#[serde(untagged)]` would replace the object's own errors with "did not match any variant".
impl<'de, F: Deserialize<'de>> Deserialize<'de> for Entry<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor(PhantomData))
    }
}

struct EntryVisitor<F>(PhantomData<F>);

impl<'de, F: Deserialize<'de>> Visitor<'de> for EntryVisitor<F> {
    type Value = Entry<F>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string such as \"source@version\", or an object with a `source`")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Entry<F>, E> {
        Ok(Entry::Text(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry<F>, A::Error> {
        F::deserialize(de::value::MapAccessDeserializer::new(map)).map(Entry::Fields)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn provider_addresses() {
        for (entry, name, source, version) in [
            (json!("aws"), "aws", "hashicorp/aws", None),
            (json!("DataDog/Datadog@ ~> 3.0"), "datadog", "datadog/datadog", Some("~> 3.0")),
            (
                json!("example.com:8443/acme/in-house@1.0"),
                "in-house",
                "example.com:8443/acme/in-house",
                Some("1.0"),
            ),
            (
                json!({ "name": "old", "source": "random", "version": "3.1" }),
                "old",
                "hashicorp/random",
                Some("3.1"),
            ),
            (
                json!({ "name": "docker", "namespace": "kreuzwerker" }),
                "docker",
                "kreuzwerker/docker",
                None,
            ),
        ] {
            let request: ProviderRequest = from_value(entry).unwrap();
            assert_eq!(
                (&*request.name, &*request.source, request.version.as_deref()),
                (name, source, version)
            );
        }
        for wrong in ["", "a/b/c/d", "../aws", "acme/", "aws 6.0", "acme/1st", "a_b", "${x}"] {
            assert!(wrong.parse::<ProviderRequest>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn only_a_registry_module_takes_a_constraint() {
        for (text, version) in [
            ("acme/vpc/aws@~> 5.0", Some("~> 5.0")),
            ("acme/iam/aws//modules/role@5.0", Some("5.0")),
            ("git@example.com:acme/vpc.git", None),
            ("git::ssh://git@example.com/acme/vpc.git", None),
            ("./a/b@2", None),
        ] {
            assert_eq!(
                from_value::<ModuleRequest>(json!(text)).unwrap().version.as_deref(),
                version,
                "{text}"
            );
        }
    }

    #[test]
    fn a_module_is_named_after_its_source() {
        for (source, name) in [
            ("./modules/Web_App/", "web-app"),
            (r".\modules\db", "db"),
            ("acme/vpc/aws@5.0", "vpc"),
            ("example.com:8443/acme/vpc/aws", "vpc"),
            ("acme/iam/aws//modules/iam-role", "iam-role"),
            ("github.com/acme/network?ref=feature/x", "network"),
            ("git@example.com:network.git", "network"),
            ("https://example.com/a/network.tar.gz", "network"),
        ] {
            assert_eq!(source.parse::<ModuleRequest>().unwrap().name, name, "{source}");
        }
        assert!("./3tier".parse::<ModuleRequest>().unwrap_err().contains("starts with a letter"));
        let versioned = from_value::<ModuleRequest>(json!({ "source": "./vpc", "version": "1.0" }));
        assert!(versioned.unwrap_err().to_string().contains("only a module from a registry"));
    }

    #[test]
    fn a_file_of_schemas_is_named_after_what_it_describes() {
        for (source, name, is_helm_values) in [
            ("charts/shop/values.schema.json", "shop-values", true),
            ("charts/shop/Values.schema.YAML", "shop-values", true),
            ("charts/shop/values.schema.yml", "shop-values", true),
            ("shop.values.schema.yaml", "shop", true),
            ("crds/cert-manager.io_issuers.yaml", "cert-manager-issuers", false),
            ("crds/monitoring.coreos.com_probes.yml", "monitoring-probes", false),
            ("crds/issuers.cert-manager.io.yaml", "issuers", false),
            ("my_app.schema.yaml", "my-app", false),
            ("app.config_schema.json", "app", false),
        ] {
            let request: JsonSchemaRequest = from_value(json!(source)).unwrap();
            assert_eq!((&*request.name, request.is_helm_values()), (name, is_helm_values));
        }
    }

    #[test]
    fn the_fingerprint_follows_meaning_not_spelling() {
        let of = |entry| from_value::<ProviderRequest>(entry).unwrap().fingerprint();
        let with = |include: &[&str]| of(json!({ "name": "aws", "include": include }));
        assert_eq!(
            of(json!("aws@6")),
            of(json!({ "source": "hashicorp/aws", "version": "6", "docs": false }))
        );
        assert_eq!(with(&["a", "b"]), with(&["b", "a"]));
        assert_ne!(with(&["a"]), with(&["a", "b"]));
        assert_ne!(of(json!("aws@6")), of(json!("aws@5")));
    }
}
