//! When two backends lead to the same state.

use std::path::Path;

use serde_json::Value;

use super::Backend;
use super::credentials::{keyword_pairs, text_without_credentials};
use crate::files::real_path;

/// The workspace that the engine uses unless it is told otherwise.
pub const DEFAULT_WORKSPACE: &str = "default";

/// Stands for all the workspaces that are not the default one.
pub const ANY_WORKSPACE: &str = "*";

/// For each backend, the settings that choose a state on a server, and those that choose the
/// server. A default follows `=`. For a backend that is not here, all settings choose the state.
const LOCATIONS: [(&str, &str, &str); 13] = [
    ("local", "path workspace_dir", ""),
    ("s3", "key bucket workspace_key_prefix=env:", "endpoint endpoints"),
    ("gcs", "prefix bucket", "storage_custom_endpoint"),
    ("azurerm", "key container_name", "storage_account_name environment=public"),
    ("pg", "schema_name=terraform_remote_state table_name=states", "conn_str"),
    ("http", "address", ""),
    ("consul", "path", "address datacenter"),
    (
        "kubernetes",
        "secret_suffix namespace=default",
        "host config_path config_paths config_context",
    ),
    ("remote", "workspaces organization", "hostname=app.terraform.io"),
    ("cloud", "workspaces organization", "hostname=app.terraform.io"),
    ("cos", "key=terraform.tfstate prefix bucket", ""),
    ("oss", "key=terraform.tfstate prefix=env: bucket", ""),
    ("oci", "key=terraform.tfstate bucket namespace", ""),
];

/// Equal for the same state, whoever logs in to it and however its settings are spelt.
///
/// The reverse does not hold: two host names, or a setting and the environment, can lead to one
/// state. Whoever deletes must also compare the states' contents.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(String);

impl StateId {
    /// The identity on a file system that ignores letter case.
    #[must_use]
    pub fn ignoring_case(self) -> Self {
        Self(self.0.to_lowercase())
    }
}

/// Whether the setting `name` says where the state of a `kind` backend is.
pub fn is_location_setting(kind: &str, name: &str) -> bool {
    let listed = LOCATIONS.iter().filter(|row| row.0 == kind);
    listed.flat_map(|row| settings(row.1).chain(settings(row.2))).any(|(known, _)| known == name)
}

fn settings(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split_whitespace().map(|setting| setting.split_once('=').unwrap_or((setting, "")))
}

impl Backend {
    /// The identity of a workspace's state, in the project at `root`.
    pub fn identity(&self, root: &Path, workspace: &str) -> StateId {
        StateId(match self.local_file(root, workspace) {
            Some(file) => real_path(&file).to_string_lossy().into(),
            None => self.describe(workspace),
        })
    }

    /// The setting that usually differs between the stacks of a project.
    pub fn distinguishing_setting(&self) -> &'static str {
        let listed = self.location_settings().and_then(|(chosen, _)| settings(chosen).next());
        listed.map_or("settings", |(name, _)| name)
    }

    /// Whether it has all that `partial` says of where the state is, and says more.
    pub fn completes(&self, partial: &Self) -> bool {
        let mut location =
            partial.settings.keys().filter(|name| is_location_setting(&self.kind, name));
        self.kind == partial.kind
            && location.all(|name| self.normal(name) == partial.normal(name))
            && self.describe(ANY_WORKSPACE) != partial.describe(ANY_WORKSPACE)
    }

    /// Whether it names its state and its server itself, so that the environment cannot lead it to
    /// another.
    pub fn is_self_contained(&self) -> bool {
        let needed = match &*self.kind {
            "local" => "",
            "s3" => "bucket key",
            "gcs" => "bucket",
            "azurerm" => "storage_account_name container_name key",
            "pg" => "conn_str",
            "http" => "address",
            "cloud" | "remote" => "organization workspaces",
            _ => return false,
        };
        needed.split_whitespace().all(|name| self.settings.contains_key(name))
    }

    /// Where a workspace's state is, for people. It is the same in every checkout, and has no
    /// credential. The names of the record's files depend on this text.
    pub fn describe(&self, workspace: &str) -> String {
        if self.is_local() {
            return self.local_path(workspace);
        }
        let mut parts = vec![self.family().to_owned()];
        let Some((chosen, server)) = self.location_settings() else {
            let mut all = Value::from(self.without_credentials().settings);
            all.sort_all_objects();
            return format!("{} {all} workspace={workspace}", self.kind);
        };
        let in_other_workspace = workspace != DEFAULT_WORKSPACE && self.has_workspaces();
        for (name, default) in settings(chosen).chain(settings(server)) {
            let value = match name {
                "workspace_key_prefix" if !in_other_workspace => continue,
                "workspaces" => self.hcp_workspace(workspace),
                _ => self.normal(name).unwrap_or(default.into()),
            };
            parts.extend((value != default).then(|| format!("{name}={value}")));
        }
        if in_other_workspace && self.family() != "remote" {
            parts.push(format!("workspace={workspace}"));
        }
        parts.join(" ")
    }

    /// Equal for two backends that may be given the same credentials.
    pub(super) fn server(&self) -> (&str, Vec<Option<String>>) {
        let values = match self.location_settings() {
            _ if self.kind == "http" => {
                vec![self.normal("address").and_then(|url| Some(url.split('/').next()?.into()))]
            }
            Some((_, server)) => settings(server).map(|(name, _)| self.normal(name)).collect(),
            None => vec![Some(self.describe(DEFAULT_WORKSPACE))],
        };
        (&self.kind, values)
    }

    fn location_settings(&self) -> Option<(&'static str, &'static str)> {
        LOCATIONS.iter().find(|row| row.0 == self.kind).map(|row| (row.1, row.2))
    }

    /// `cloud` and `remote` reach the same workspaces.
    fn family(&self) -> &str {
        if self.kind == "cloud" { "remote" } else { &self.kind }
    }

    /// A name in HCP Terraform holds for the whole organization, whatever the project and the tags.
    fn hcp_workspace(&self, workspace: &str) -> String {
        let block = self.settings.get("workspaces").unwrap_or(&Value::Null);
        match (self.fixed_workspace(), block["prefix"].as_str()) {
            (Some(name), _) => name.into(),
            (None, Some(prefix)) => format!("{prefix}{workspace}"),
            // No workspace is chosen yet, and the tags are all that tells two stacks apart.
            _ if [DEFAULT_WORKSPACE, ANY_WORKSPACE].contains(&workspace) => {
                let mut tags = block["tags"].clone();
                tags.sort_all_objects();
                format!("tagged:{tags}")
            }
            _ => workspace.into(),
        }
    }

    /// A setting in one spelling, without what only says who logs in and how.
    fn normal(&self, name: &str) -> Option<String> {
        let value = match (&*self.kind, name) {
            // The two settings mean the same.
            ("s3", "endpoints") => return None,
            ("s3", "endpoint") => {
                let nested = self.settings.get("endpoints").and_then(|all| all.get("s3"));
                nested.or(self.settings.get(name))?
            }
            _ => self.settings.get(name)?,
        };
        let Some(text) = value.as_str() else { return Some(value.to_string()) };
        let text = text_without_credentials(name, text);
        Some(match text.split_once("://") {
            _ if name == "conn_str" => postgres_database(&text),
            Some((_, url)) => without_user(url).1.trim_end_matches('/').into(),
            None if name == "hostname" => text.to_lowercase(),
            None => text.trim_matches('/').into(),
        })
    }
}

/// Splits a URL that has no scheme into its user and the rest.
fn without_user(url: &str) -> (&str, &str) {
    let authority = url.split(['/', '?']).next().unwrap_or_default();
    authority.rfind('@').map_or(("", url), |at| (&url[..at], &url[at + 1..]))
}

/// `HOST:PORT/DATABASE`, from either form of a connection string.
fn postgres_database(text: &str) -> String {
    let mut pairs = Vec::new();
    match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
        Some((_, url)) => {
            let (user, url) = without_user(url);
            let (place, query) = url.split_once('?').unwrap_or((url, ""));
            let (server, database) = place.split_once('/').unwrap_or((place, ""));
            let with_port = server.rsplit_once(':').filter(|(_, port)| !port.ends_with(']'));
            let (host, port) = with_port.unwrap_or((server, ""));
            pairs.extend([("user", user), ("host", host), ("port", port), ("dbname", database)]);
            pairs.extend(query.split('&').filter_map(|pair| pair.split_once('=')));
        }
        None => pairs.extend(keyword_pairs(text).0.into_iter().filter_map(|(keyword, pair)| {
            Some((keyword, pair.split_once('=')?.1.trim().trim_matches('\'')))
        })),
    }
    let value =
        |key| pairs.iter().rfind(|pair| pair.0 == key && !pair.1.is_empty()).map(|pair| pair.1);
    let host = value("host").unwrap_or_default().to_lowercase();
    let database = value("dbname").or(value("user")).unwrap_or_default();
    format!("{host}:{}/{database}", value("port").unwrap_or("5432"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::backend;
    use super::*;

    #[test]
    fn only_the_place_of_a_state_counts() {
        let pg = |text: &str| backend("pg", json!({ "conn_str": text }));
        let kubernetes = |namespace: Value| {
            backend("kubernetes", json!({"secret_suffix": "a", "namespace": namespace}))
        };
        let cloud = |block| backend("cloud", json!({"organization": "o", "workspaces": block}));
        let s3 = |name: &str, value| backend("s3", json!({"bucket": "b", "key": "k", name: value}));
        let remote =
            backend("remote", json!({"organization": "o", "workspaces": [{"prefix": "p"}]}));
        for (one, other, workspace, is_same) in [
            (
                pg("postgres://a:1@db/x"),
                pg("postgresql://b:2@DB:5432/x?sslmode=require"),
                "default",
                true,
            ),
            (pg("postgres://a@db/x"), pg("dbname='x' host=db password=1"), "prod", true),
            (pg("postgres://a@db/x"), pg("postgres://a@db/y"), "default", false),
            (pg("postgres://a@db"), pg("postgres://b@db"), "default", false),
            (kubernetes(json!("one")), kubernetes(json!("two")), "default", false),
            (kubernetes(json!("default")), kubernetes(Value::Null), "default", true),
            (
                cloud(json!({"name": "w", "project": "a"})),
                cloud(json!({"name": "w"})),
                "default",
                true,
            ),
            (cloud(json!({"tags": ["a"]})), cloud(json!({"tags": ["b"]})), "default", false),
            (cloud(json!({"tags": ["a"]})), cloud(json!({"tags": ["b"]})), "prod", true),
            (cloud(json!({"name": "prod"})), remote, "rod", true),
            (
                s3("endpoint", json!("http://e/")),
                s3("endpoints", json!({"s3": "http://e"})),
                "default",
                true,
            ),
            (s3("region", json!("r")), s3("workspace_key_prefix", json!("w")), "default", true),
            (s3("region", json!("r")), s3("workspace_key_prefix", json!("w")), "prod", false),
        ] {
            let identity = |backend: &Backend| backend.identity("/p".as_ref(), workspace);
            assert_eq!(identity(&one) == identity(&other), is_same, "{one:?} and {other:?}");
        }
    }
}
