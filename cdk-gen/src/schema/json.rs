//! The JSON Schemas in a file: one of its own, a Helm chart's, or those of Kubernetes custom
//! resources.

use cdk_project::{JsonSchemaRequest, Problem};
use serde::Deserialize;
use serde_json::{Value, json};

/// The schema of one kind of document.
pub struct Root {
    /// What its type is named after.
    pub name: String,
    pub schema: Value,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Plain,
    /// Helm checks the schema only once it has merged the values with the chart's defaults.
    HelmValues,
    CustomResource {
        group: String,
        version: String,
    },
}

/// The schemas in `text`, which is the content of the file that `request` names.
pub fn roots(request: &JsonSchemaRequest, text: &str) -> Result<Vec<Root>, Problem> {
    let documents: Vec<Value> = if text.trim_start().starts_with('{') {
        vec![serde_json::from_str(text).map_err(|cause| Problem::new(cause, ""))?]
    } else {
        // Kubernetes has fields called `y` and `on`.
        let options = serde_saphyr::options! {
            strict_booleans: true,
            budget: serde_saphyr::budget! {
                max_depth: 128,
                max_events: 10_000_000,
                max_nodes: 10_000_000,
            },
        };
        serde_saphyr::from_multiple_with_options(text, options)
            .map_err(|cause| Problem::new(cause, ""))?
    };
    if let [schema] = &documents[..]
        && schema.get("apiVersion").is_none()
    {
        let (name, purpose) = if request.is_helm_values() {
            ("values", Purpose::HelmValues)
        } else {
            (request.name.as_str(), Purpose::Plain)
        };
        return Ok(vec![Root { name: name.into(), schema: schema.clone(), purpose }]);
    }

    // `kubectl get` wraps them in a list, and an installation's manifest has other objects among
    // them.
    let objects = documents
        .iter()
        .flat_map(|one| one["items"].as_array().map_or(std::slice::from_ref(one), Vec::as_slice));
    let mut roots = Vec::new();
    for definition in objects.filter(|object| object["kind"] == "CustomResourceDefinition") {
        let Definition { group, names, versions } = Definition::deserialize(&definition["spec"])
            .map_err(|cause| {
                let cause =
                    format!("in the definition {}: {cause}", definition["metadata"]["name"]);
                Problem::new(cause, "use one of `apiextensions.k8s.io/v1`")
            })?;
        roots.extend(versions.into_iter().filter(|version| version.served).map(|version| Root {
            name: names.kind.clone(),
            schema: as_manifest(version.schema.open_api),
            purpose: Purpose::CustomResource { group: group.clone(), version: version.name },
        }));
    }
    if roots.is_empty() {
        let cause =
            "this is neither a JSON Schema nor a CustomResourceDefinition with a served version";
        return Err(Problem::new(cause, ""));
    }
    Ok(roots)
}

#[derive(Deserialize)]
struct Definition {
    group: String,
    names: Names,
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Names {
    kind: String,
}

#[derive(Deserialize)]
struct Version {
    name: String,
    served: bool,
    schema: Validation,
}

#[derive(Deserialize)]
struct Validation {
    #[serde(rename = "openAPIV3Schema")]
    open_api: serde_json::Map<String, Value>,
}

/// The schema of a custom resource as its author writes it: with the `metadata` that definitions
/// leave out, and without the fields that the bindings or the cluster fill in.
fn as_manifest(schema: serde_json::Map<String, Value>) -> Value {
    let mut schema = Value::Object(schema);
    let is_written = |name: &str| !["apiVersion", "kind", "status"].contains(&name);
    let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
    properties.retain(|name, _| is_written(name));
    let (text, texts) =
        (json!({ "type": "string" }), json!({ "additionalProperties": { "type": "string" } }));
    let metadata = json!({
        "required": ["name"],
        "properties": {
            "name": text,
            "namespace": text,
            "labels": texts,
            "annotations": texts,
            "finalizers": { "items": text },
        },
    });
    properties.insert("metadata".into(), metadata);
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    schema["required"] = required.filter(|name| is_written(name)).chain(["metadata"]).collect();
    schema["properties"] = properties.into();
    schema
}
