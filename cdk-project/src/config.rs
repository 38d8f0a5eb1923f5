//! The content of `cdktf.json`.

use serde_derive::Deserialize;
use serde_json::{Map, Value};

use crate::ordered::SmallMap;
use crate::{JsonSchemaRequest, ModuleRequest, Problem, ProviderRequest, closest};

/// The content of `cdktf.json`.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema), schemars(title = "cdktf.json"))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields, expecting = "a JSON object")]
pub struct Config {
    /// The shell command that synthesizes.
    pub app: String,
    /// Where synthesis writes.
    pub output: String,
    /// Where generated crates go.
    pub code_maker_output: String,
    /// Whether this is a construct library, whose bindings are modules in `src/bindings`.
    pub library: bool,
    /// The providers to generate crates for.
    pub terraform_providers: Vec<ProviderRequest>,
    /// The Terraform modules to generate crates for.
    pub terraform_modules: Vec<ModuleRequest>,
    /// The files of JSON Schemas to generate crates for: Helm's `values.schema.json`, or Kubernetes
    /// CRDs.
    pub json_schemas: Vec<JsonSchemaRequest>,
    /// Any JSON, handed to the app.
    pub context: Map<String, Value>,
    /// Globs of the files whose changes `watch` acts on.
    pub watch_pattern: Option<Vec<String>>,

    /// Where editors find the JSON Schema of this file.
    #[serde(rename = "$schema")]
    _schema: Value,
    /// A comment.
    #[serde(rename = "//")]
    _comment: Value,
    /// CDKTF's setting; ignored.
    #[serde(rename = "language")]
    _language: Value,
    /// CDKTF's setting; ignored.
    #[serde(rename = "languageOptions")]
    _language_options: Value,
    /// CDKTF's setting; ignored.
    #[serde(rename = "projectId")]
    _project_id: Value,
    /// CDKTF's setting; ignored.
    #[serde(rename = "sendCrashReports")]
    _send_crash_reports: Value,
    /// CDKTF's setting; ignored.
    #[serde(rename = "checkCodeMakerOutput")]
    _check_code_maker_output: Value,
    /// CDK Terrain's setting; ignored.
    #[serde(rename = "targetVersions")]
    _target_versions: Value,
    /// CDK Terrain's setting; ignored.
    #[serde(rename = "validateInstalledBinary")]
    _validate_installed_binary: Value,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            app: "cargo run".into(),
            output: "cdktf.out".into(),
            code_maker_output: "bindings".into(),
            library: false,
            terraform_providers: Vec::new(),
            terraform_modules: Vec::new(),
            json_schemas: Vec::new(),
            context: Map::new(),
            watch_pattern: None,
            _schema: Value::Null,
            _comment: Value::Null,
            _language: Value::Null,
            _language_options: Value::Null,
            _project_id: Value::Null,
            _send_crash_reports: Value::Null,
            _check_code_maker_output: Value::Null,
            _target_versions: Value::Null,
            _validate_installed_binary: Value::Null,
        }
    }
}

impl Config {
    /// Reads the text of a `cdktf.json`.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        // Serde would also take an array, as the fields in order.
        if !text.trim_start().starts_with('{') {
            let fix = "write `{}`, which gives every setting its default";
            return Err(Problem::new("the file must hold a JSON object", fix));
        }
        let config: Self = serde_json::from_str(text).map_err(explain)?;
        let mut sources = SmallMap::default();
        for ProviderRequest { name, source, .. } in &config.terraform_providers {
            if let Some(first) = sources.insert(name, source) {
                let entry = format!(r#"{{ "name": "other-{name}", "source": "{source}" }}"#);
                return Err(Problem::new(
                    format!("two providers are named `{name}`: {first} and {source}"),
                    format!("remove one, or name it: {entry}"),
                ));
            }
        }
        Ok(config)
    }

    /// The entry of `terraformProviders` with this name.
    pub fn provider(&self, name: &str) -> Option<&ProviderRequest> {
        self.terraform_providers.iter().find(|request| request.name == name)
    }

    /// The JSON Schema of `cdktf.json`, with which editors complete and check it.
    #[cfg(feature = "json-schema")]
    pub fn json_schema() -> Value {
        schemars::generate::SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<Self>()
            .to_value()
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion, at whatever depth
/// it arose.
fn explain(error: serde_json::Error) -> Problem {
    let message = error.to_string();
    let suggestion = || {
        let (field, expected) =
            message.strip_prefix("unknown field `")?.rsplit_once("`, expected ")?;
        let known = || expected.split('`').skip(1).step_by(2);
        let ends_alike =
            |name: &&str| field.len() > 3 && name.to_lowercase().ends_with(&field.to_lowercase());
        let meant = closest(field, known()).or_else(|| known().find(ends_alike))?;
        let cause = format!("unknown field `{field}` at line {}", error.line());
        Some(Problem::new(cause, format!("did you mean `{meant}`?")))
    };
    suggestion().unwrap_or_else(|| Problem::new(&message, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_cdktf_or_cdktn_is_accepted() {
        let config = Config::parse(
            r#"{ "language": "typescript", "app": "npx ts-node main.ts", "projectId": "1",
                 "sendCrashReports": "false", "validateInstalledBinary": true,
                 "targetVersions": { "terraform": ">=1.5.7", "opentofu": ">=1.6.0" },
                 "terraformProviders": [
                   "aws@~> 6.0", "random@*", { "name": "null", "version": " * " },
                   { "name": "docker", "source": "kreuzwerker/docker" }
                 ],
                 "terraformModules": ["acme/vpc/aws@5.0.0", "acme/eks/aws@*"],
                 "context": { "a": 1 } }"#,
        )
        .unwrap();
        assert_eq!(config.provider("docker").unwrap().source, "kreuzwerker/docker");
        assert_eq!(config.terraform_modules[0].version.as_deref(), Some("5.0.0"));
        assert_eq!(config.terraform_modules[1].version, None);
        assert_eq!(
            ["random", "null"].map(|name| &config.provider(name).unwrap().version),
            [&None; 2]
        );
        assert_eq!(config.code_maker_output, "bindings");
    }

    #[test]
    fn faults_name_their_cause() {
        for (text, expected) in [
            (r#"{ "terraformProvider": [] }"#, "did you mean `terraformProviders`?"),
            (r#"{ "providers": [] }"#, "did you mean `terraformProviders`?"),
            (r#"{ "code_maker_output": "" }"#, "did you mean `codeMakerOutput`?"),
            (
                r#"{ "terraformProviders": [{ "name": "aws", "includes": [] }] }"#,
                "did you mean `include`?",
            ),
            (r#"{ "zebra": 1 }"#, "unknown field `zebra`, expected one of `app`"),
            (
                r#"{ "terraformProviders": ["random", "acme/random"] }"#,
                "hashicorp/random and acme/random",
            ),
            (r#"{ "terraformProviders": [1] }"#, "expected a string such as"),
            (r#"{ "terraformProviders": [{}] }"#, "needs a `name` or a `source`"),
            ("[]", "must hold a JSON object"),
            ("", "must hold a JSON object"),
        ] {
            let message = Config::parse(text).unwrap_err().to_string();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }
}
