//! Recognizes the files in a folder that hold credentials. Synthesis leaves them out of copies
//! unless the program names them, so `convert` has to name the same ones.

use std::fs;
use std::path::Path;

/// Names that mean a credential wherever they are.
const NAMES: [&str; 18] = [
    ".boto",
    ".env",
    ".envrc",
    ".git-credentials",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".terraformrc",
    ".vault-token",
    "_netrc",
    "application_default_credentials.json",
    "credentials.tfrc.json",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "terraform.rc",
];

/// Folders in which tools keep credentials, each with how the paths of those start.
const FOLDERS: [(&str, &[&str]); 8] = [
    (".aws", &["credentials", "cli/", "login/", "sso/"]),
    (".azure", &[""]),
    (".cargo", &["credentials"]),
    (".config", &["gcloud/", "gh/hosts.yml"]),
    (".docker", &["config.json"]),
    (".gnupg", &[""]),
    (".kube", &["config"]),
    (".ssh", &[""]),
];

/// What these folders hold was published by others, test keys and all.
const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];

/// A key file is smaller than this, so larger files are not searched.
const MAX_SEARCHED_SIZE: u64 = 16 << 10;

/// Whether `folder` is one in which a tool keeps credentials. An asset of it asks for them.
pub fn is_store(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| FOLDERS.iter().any(|row| name == row.0))
}

/// Whether the file `source` of `size` bytes, at `path` in an asset, holds credentials.
pub fn is_credential(path: &str, source: &Path, size: u64) -> bool {
    let path = format!("/{}", path.to_ascii_lowercase());
    let name = path.rsplit('/').next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_public = matches!(extension, "dist" | "example" | "pub" | "sample" | "template")
        || ["/.ssh/authorized_keys", "/.ssh/config", "/.ssh/known_hosts"]
            .iter()
            .any(|end| path.ends_with(end));
    if is_public || path.split('/').any(|step| PACKAGE_FOLDERS.contains(&step)) {
        return false;
    }
    let is_in_store = path.match_indices("/.").any(|(start, _)| {
        let Some((folder, inside)) = path[start + 1..].split_once('/') else { return false };
        let mut starts = FOLDERS.iter().filter(|row| row.0 == folder).flat_map(|row| row.1);
        starts.any(|start| inside.starts_with(start))
    });
    // A file that cannot be read is reported when it is hashed.
    let holds = |mark: &str| {
        size <= MAX_SEARCHED_SIZE
            && source.is_file()
            && fs::read(source).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(mark))
    };
    is_in_store
        || NAMES.contains(&name)
        || name.starts_with(".env.")
        || crate::stack_folder::is_variable_file(name)
        || name == ".npmrc" && (holds("_auth") || holds("_password"))
        || matches!(extension, "json" | "key" | "pem") && holds("PRIVATE KEY-----")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_what_only_resembles_them() {
        let by_name = |path| is_credential(path, "".as_ref(), 0);
        for path in [
            ".env",
            "app/.ENV.production",
            "home/.ssh/deploy",
            "keys/id_rsa",
            ".aws/credentials",
            ".aws/sso/cache/a.json",
            "envs/prod.auto.tfvars.json",
        ] {
            assert!(by_name(path), "{path}");
        }
        for path in [
            ".env.example",
            "env",
            "credentials",
            ".ssh/id_rsa.pub",
            ".ssh/authorized_keys",
            ".aws/config",
            ".config/app.toml",
            "node_modules/dotenv/tests/.env",
        ] {
            assert!(!by_name(path), "{path}");
        }
    }
}
